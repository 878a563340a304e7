"""A tagger's scores on held-out or gold text."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints, rows_of
from distcat.categories.decoder import Decoder
from distcat.categories.metrics import contingency, meta_accuracy, standard_scores
from distcat.categories.stored import HEAD, CategoryFacts
from distcat.categories.tagger import Tagger
from distcat.errors import UserError
from distcat.io.readers import read_blocks, readings_of
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.store.tables import read_arrays
from distcat.text.forms import normalise
from distcat.text.sentences import Sentences, numbers


@dataclass(frozen=True)
class _Tagged:
    words: Sentences
    found: Ints
    tags: Sentences
    is_guessed: Bools | None  # whether each token's own tag is the gold one


def score(
    tagger: Tagger, gold: list[Source], reading: InputSettings, column: str = "upos", confusion: bool = False
) -> dict[str, Any]:
    """Text without gold tags gets its perplexity alone."""
    if column not in ("upos", "xpos"):
        raise UserError(f"--column takes upos or xpos, not {column!r}")
    decoder, tokens, events, unseen = tagger.decoder, 0, 0, 0
    likelihood, labelled, tagger = 0.0, [], tagger.with_answers()
    has_tags = tagger.has_universal and (column == "upos" or tagger.overlay.changes_tags)
    for source, progress in zip(gold, readings_of(gold, reading), strict=True):
        for block in read_blocks(progress, decoder.splitting):
            words = normalise(block.sentences, decoder.text)
            tokens += len(words.ids)
            events += len(words.ids) + int(np.count_nonzero(words.lengths))  # a sentence's end is predicted too
            unseen += int((decoder.rows(words.words) < 0)[words.ids].sum())
            likelihood += decoder.log_likelihood(words)
            if block.conllu and len(block.conllu.cells):
                if len(tags := block.conllu.sentences(column)) != len(words) or len(tags.ids) != len(words.ids):
                    raise UserError(f"{source.label} has a word whose {column.upper()} cell is empty")
                is_guessed = numbers(pc.equal(tagger.universal_tags(words)[0], tags.tokens())) if has_tags else None
                labelled.append(_Tagged(words, decoder.categories(words), tags, is_guessed))
    if not tokens:
        raise UserError(f"there are no words in {gold[0].label}")
    entropy = -likelihood / events / np.log(2)
    scores = _against_gold(decoder, labelled, column, confusion) if labelled else {}
    return scores | {"tokens": tokens, "unseen_tokens": unseen, "entropy": entropy, "perplexity": 2**entropy}


def _against_gold(decoder: Decoder, blocks: list[_Tagged], column: str, confusion: bool) -> dict[str, Any]:
    words, tags = Sentences.join([b.words for b in blocks]), Sentences.join([b.tags for b in blocks]).sorted()
    names = tags.words.to_pylist()
    is_scored = tags.ids != (names.index("_") if "_" in names else -1)
    if not is_scored.any():
        raise UserError(
            f"the gold file has no {column.upper()} tags; try --column {'xpos' if column == 'upos' else 'upos'}"
        )
    found, gold, ids = np.concatenate([b.found for b in blocks])[is_scored], tags.ids[is_scored], words.ids[is_scored]
    shape = decoder.classes, len(names)
    table = contingency(found, gold, shape)
    is_right = table.argmax(1)[found] == gold
    is_first_half = rows_of(words.offsets)[is_scored] < len(words) // 2
    first = contingency(found[is_first_half], gold[is_first_half], shape)

    def accuracy(among: Bools) -> float | None:
        return float(100 * is_right[among].mean()) if among.any() else None

    def per_word(labels: Ints) -> float:
        return len(np.unique(ids.astype(np.int64) * (int(labels.max()) + 1) + labels)) / len(np.unique(ids))

    shortlist = read_arrays(decoder.version.verified(HEAD))["words"]
    is_unseen = (decoder.rows(words.words) < 0)[ids]
    ranks = np.where(is_unseen, -1, numbers(pc.index_in(words.words, shortlist).fill_null(len(shortlist) - 1))[ids])
    stages = pairwise([0, *CategoryFacts.of(decoder.version).stage_ends])
    guessed = [block.is_guessed for block in blocks if block.is_guessed is not None]
    scores: dict[str, Any] = standard_scores(table) | {
        "upos_accuracy": float(100 * np.concatenate(guessed)[is_scored].mean()) if guessed else None,
        "meta_accuracy": meta_accuracy(first, table - first),
        "unseen_accuracy": accuracy(is_unseen),
        "accuracy_by_stage": [accuracy((start <= ranks) & (ranks < end)) for start, end in stages],
        "categories_per_word": per_word(found),
        "gold_tags_per_word": per_word(gold),
    }
    return scores | ({"confusion": {"tags": names, "counts": table.tolist()}} if confusion else {})
