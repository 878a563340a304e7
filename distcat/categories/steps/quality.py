"""How well the categories predict sentences whose own counts are left out, against a unigram model."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array, Int64s
from distcat.categories.steps.counting import Counted
from distcat.job.job import Job
from distcat.progress import notice, warn
from distcat.store.location import Location
from distcat.store.run import Quality
from distcat.store.tables import read_table
from distcat.text.sentences import Sentences, numbers, places_among

_FEW_TOKENS = 200  # fewer prove nothing
_WHY = "The words may be out of order or wrongly split, or too few for this many classes."
_CHANCE_GAIN = 0.01  # for each doubling of the classes, since more of them fit more noise


def assess(job: Job, held: Sentences, counted: Counted, lexicon: list[Location], pairs: Int64s) -> Quality | None:
    """`lexicon` is in parts, and `pairs` counts category bigrams. None if no held-out token can be predicted."""
    known = pa.concat_tables(job.engines.tables.map(partial(_look_up, counted, lexicon, held.words), counted.parts))
    known = known.combine_chunks().take(places_among(held.words, known["word"]))
    job.summary.quality = quality = score(held, numbers(known["count"]), numbers(known["category"]), pairs)
    if quality:
        _tell(quality, len(pairs) - 1)
    elif len(held.ids):
        warn(f"The model has learnt next to nothing: all {len(held.ids):,} held-out tokens are unseen words. {_WHY}")
    else:
        notice("The model's quality was not measured, since the corpus has too few sentences to hold one out.")
    return quality


def _look_up(counted: Counted, lexicon: list[Location], words: pa.Array, part: int) -> pa.Table:
    rows = counted.vocabulary(part).append_column("category", read_table(lexicon[part], ["category"])["category"])
    return rows.filter(pc.is_in(rows["word"], words))


def score(held: Sentences, counts: Int64s, categories: Array, pairs: Int64s) -> Quality | None:
    """`counts` and `categories` are of the sentences' words. All counts are the corpus's, and so include theirs."""
    classes, own = len(pairs) - 1, categories[held.ids]
    left = (counts - np.bincount(held.ids, minlength=len(counts)))[held.ids]
    if not (is_seen := left > 0).any():
        return None
    totals = pairs[:classes].sum(1) - np.bincount(own, minlength=classes)
    openings, before, follows_seen = held.offsets[:-1][held.lengths > 0], np.roll(own, 1), np.roll(is_seen, 1)
    before[openings], follows_seen[openings] = classes, True
    pairs = pairs[:, :classes].copy()
    np.subtract.at(pairs, (before, own), 1)
    left, own, before, follows_seen = left[is_seen], own[is_seen], before[is_seen], follows_seen[is_seen]
    # Witten-Bell: a category backs off to the unigram model by the number of categories seen after it.
    kinds, shares = np.maximum(np.count_nonzero(pairs, axis=1), 1)[before], totals[own] / totals.sum()
    lifts = np.where(follows_seen, (pairs[before, own] / shares + kinds) / (pairs.sum(1)[before] + kinds), 1)
    unigram = np.exp(-np.log(left / totals.sum()).mean())
    return Quality(
        perplexity=round(unigram / np.exp(np.log(lifts).mean()), 1),
        unigram_perplexity=round(unigram, 1),
        unseen=round(100 * (1 - is_seen.mean()), 1),
        tokens=len(is_seen),
    )


def _tell(quality: Quality, classes: int) -> None:
    notice(
        f"Held-out perplexity is {quality.perplexity:,.1f}, against {quality.unigram_perplexity:,.1f} for a unigram"
        f" model; {quality.unseen:.1f}% of {quality.tokens:,} held-out tokens are unseen."
    )
    gain = 1 - quality.perplexity / quality.unigram_perplexity
    if quality.tokens >= _FEW_TOKENS and gain < _CHANCE_GAIN * np.log2(classes):
        warn(f"The model has learnt next to nothing: a word's neighbours predict it hardly better than chance. {_WHY}")
