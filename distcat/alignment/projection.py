"""`project`: the tags of one side of a bitext cross its links, and become evidence for the other side's tagger."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from distcat.alignment.aligner import Aligner
from distcat.alignment.bitext import SIDES, Bitext
from distcat.alignment.fit import align
from distcat.alignment.settings import ApplyingSettings
from distcat.arguments import checked
from distcat.arrays import Ints, rows_of
from distcat.categories.answers.records import Record, sentence_digests
from distcat.categories.answers.teacher import Answer, Teacher
from distcat.categories.tagger import Tagger
from distcat.categories.tagging.unseen import warn_if_mostly_unseen
from distcat.categories.universal.tags import TAGS
from distcat.engines.execution import Execution
from distcat.errors import BadRowError, UserError
from distcat.io.readers import read_conllu, readings_of
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike
from distcat.io.sources import find_sources
from distcat.progress import notice, warn
from distcat.settings import Overrides, check_choice, load_settings
from distcat.store.archive import is_saved_model
from distcat.store.location import Location
from distcat.store.run import MARKER, RunPath
from distcat.text.forms import normalise
from distcat.text.sentences import STRING, Sentences, places_among

MOST_WORDS = 20_000  # each answer is learnt on top of them, and must not be slow
_UNIT = 1000  # confidences are summed as whole numbers, so that it is no matter how the text is cut

Tagging = Callable[[Sentences], Ints]  # each token's place in TAGS, or -1


@checked
def project(
    run: RunPath,
    bitext: PathLike | None = None,
    target: PathLike | None = None,
    *,
    tags: RunPath | Tagger | None = None,
    aligner: RunPath | Aligner | None = None,
    onto: str = "target",
    settings: Overrides = None,
    workers: int | None = None,
    by: str | None = None,
) -> Answer | None:
    """Carry universal tags across a bitext's links, as evidence for the tagger in the run folder `run`.

    `bitext` and `target` are as for `align`, and `onto` is the side in the run's language. `tags` is CoNLL-U that has
    the other side's sentences, or a tagger for them; by default, that side's own file. Without `aligner`, one is
    learnt from these pairs; without `bitext`, the aligner's training text is read. Returns the stored projection,
    which `Teacher.retract` takes back, or None if the run has it already.
    """
    check_choice("--onto", onto, SIDES)
    side, chosen = SIDES.index(onto), load_settings(ApplyingSettings, None, settings)
    teacher = Teacher(run)
    own = Tagger(teacher.version)
    _ = own.universal  # refuses a model that has none
    if bitext is None and aligner is None:
        raise UserError("give the sentence pairs, or --aligner to use those that it learnt from")
    if tags is None and bitext is not None and target is not None:
        tags = (target, bitext)[side]
        if any(source.is_pipe for source in find_sources([tags], chosen.input)):
            raise UserError(
                f"the {SIDES[1 - side]} side is read twice, for its words and its tags, so it must be a file"
            )
    if tags is None:
        raise UserError(
            f"give the {SIDES[1 - side]} side's tags as --tags: CoNLL-U, or a run folder of word categories"
        )
    tagging, origin = _tagging(tags, chosen.input)
    with Location.scratch() as scratch:
        if aligner is None and bitext is not None:
            align(bitext, aligner := scratch, target=target, settings=settings, execution=Execution(workers=workers))
            bitext = target = None  # a pipe cannot be read again
        model = aligner if isinstance(aligner, Aligner) else Aligner.load(aligner or "")
        blocks = model.read(bitext, target, chosen.input, chosen.text.tokenizer)
        counts, text = _carried(blocks, model, side, tagging, own, workers)
    if not counts:
        raise UserError(
            f"no tag crossed a link: {origin} must tag the {SIDES[1 - side]} side's sentences, token for token"
        )
    totals = Counter[str]()
    for (word, _), count in counts.items():
        totals[word] += count
    kept = set(sorted(totals, key=lambda word: (-totals[word], word))[:MOST_WORDS])
    words, names, amounts = zip(
        *sorted((*key, count / _UNIT) for key, count in counts.items() if key[0] in kept), strict=True
    )
    notice(f"Carried tags from {origin} to {len(kept):,} words.")
    return teacher.keep_projection(
        Record("projection", origin, sentence=text, words=words, tags=names, counts=amounts), by
    )


def _tagging(tags: RunPath | Tagger, settings: InputSettings) -> tuple[Tagging, str]:
    """With a name for where the tags come from."""
    if not isinstance(tags, Tagger):
        place = Location.of(tags)
        if not (is_saved_model(place) if place.stat() else (place / MARKER).stat()):
            return _of_treebank(tags.url if isinstance(tags, Location) else tags, settings), place.name
        tags = Tagger.load(place)
    tagger = tags.with_answers()
    _ = tagger.universal
    if not set(TAGS) <= set(tagger.overlay.said.tags):
        raise UserError(f"{tagger.version.run.folder} has a tag set of its own, and only universal tags are projected")
    known = pa.array(TAGS, STRING)
    return lambda sentences: places_among(tagger.universal_tags(sentences)[0], known), tagger.version.run.folder.name


def _of_treebank(path: PathLike, settings: InputSettings) -> Tagging:
    """A sentence is known by its words, so the treebank may have others too, in any order."""
    known: dict[str, Ints] = {}
    plain = InputSettings(encoding=settings.encoding, skip_bad_rows=settings.skip_bad_rows)
    sources = (replace(one, format="conllu") if one.is_pipe else one for one in find_sources([path], plain))
    for reading in readings_of(sources, plain):
        for treebank in read_conllu(reading):
            given = treebank.column("upos")
            tags = places_among(given, pa.array(["_", *TAGS], STRING)).astype(np.int8) - 1
            for token in np.flatnonzero(tags < -1)[:1]:
                problem = f"{given[token].as_py()!r:.90} is not a universal tag, and only those are projected"
                raise BadRowError(reading.piece.source.label, int(treebank.word_lines[token]), problem)
            known |= zip(sentence_digests(treebank.sentences()), np.split(tags, treebank.offsets[1:-1]), strict=False)

    def tagging(sentences: Sentences) -> Ints:
        tags, starts = np.full(len(sentences.ids), -1), sentences.offsets.tolist()
        for row, digest in enumerate(sentence_digests(sentences)):
            if len(own := known.get(digest, ())) == starts[row + 1] - starts[row]:
                tags[starts[row] : starts[row + 1]] = own
        return tags

    return tagging


def _carried(
    blocks: Iterable[Bitext], aligner: Aligner, side: int, tagging: Tagging, tagger: Tagger, workers: int | None
) -> tuple[Counter[tuple[str, str]], str]:
    """The confidence of the links that brought each tag to each of the tagger's words, and a digest of the pairs."""
    counts, text, pairs, untagged = Counter[tuple[str, str]](), hashlib.sha256(), 0, 0
    for block in blocks:
        if not pairs:
            _check_side(block, side, tagger)
        text.update("".join(map("".join, zip(*map(sentence_digests, block), strict=True))).encode())
        tags, lengths = tagging(block[1 - side]), block[0].lengths
        is_tagged = np.bincount(rows_of(block[1 - side].offsets)[tags >= 0], minlength=len(lengths)) > 0
        pairs, untagged = pairs + int((lengths > 0).sum()), untagged + int((lengths[~is_tagged] > 0).sum())
        tags, rows = tags[np.repeat(is_tagged, block[1 - side].lengths)], np.flatnonzero(is_tagged)
        some = block[0].take(rows).compacted(), block[1].take(rows).compacted()
        ends = aligner.align_block(some, "posterior", workers).ends(some)
        weights = aligner.weigher.of_links(some, ends) * (tags[ends[1 - side]] >= 0)
        for own in ends:  # a word with two partners may be like either
            weights *= np.bincount(own)[own] == 1
        forms, ends = normalise(some[side], tagger.decoder.text), [own[weights > 0] for own in ends]
        keys = forms.ids[ends[side]].astype(np.int64) * len(TAGS) + tags[ends[1 - side]]
        keys, places = np.unique(keys, return_inverse=True)
        words, names = forms.words.take(keys // len(TAGS)).to_pylist(), (TAGS[tag] for tag in keys % len(TAGS))
        amounts = np.bincount(places, (weights[weights > 0] * _UNIT).round()).astype(np.int64).tolist()
        counts.update(dict(zip(zip(words, names, strict=True), amounts, strict=True)))
    if counts and untagged:
        warn(f"{untagged:,} of the {pairs:,} pairs were left out, as no tagged sentence has just their words.")
    return counts, text.hexdigest()[:16]


def _check_side(block: Bitext, side: int, tagger: Tagger) -> None:
    """Tags that went the wrong way would only teach the tagger another language's words."""
    forms = (normalise(one, tagger.decoder.text) for one in block)
    known = [np.mean((tagger.decoder.rows(one.words) >= 0)[one.ids]) if len(one.ids) else 0 for one in forms]
    if known[1 - side] > known[side]:
        raise UserError(
            f"{tagger.version.run.folder} knows {known[1 - side]:.0%} of the {SIDES[1 - side]} side's tokens and only "
            f"{known[side]:.0%} of the {SIDES[side]} side's; give the side in its language as --onto"
        )
    warn_if_mostly_unseen(round((1 - known[side]) * len(block[side].ids)), len(block[side].ids))
