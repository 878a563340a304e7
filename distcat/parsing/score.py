"""A parser's accuracy against gold trees, beside that of taking a neighbour for the head."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints, rows_of, take_rows
from distcat.errors import UserError
from distcat.io.conllu import Conllu
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import read_conllu
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from distcat.parsing.model.relations import without_subtypes
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.trees import NO_HEAD, Trees, without_tokens
from distcat.parsing.parser import Parser
from distcat.parsing.printing import checked
from distcat.parsing.reading import TOO_LONG, Passage, TagReader, as_conllu, tags_in
from distcat.parsing.settings import GroupSettings
from distcat.progress import warn
from distcat.text.sentences import numbers, text

_MOST_TOKENS = 100  # in a sentence that counts towards UAS and LAS


class _Gold(NamedTuple):
    heads: Ints
    relations: pa.Array
    is_mark: Bools
    offsets: Ints


def score(parser: Parser, gold: list[Source], reading: InputSettings, max_words: int = 10) -> dict[str, Any]:
    """Punctuation is not scored; arcs from the root are. A score with nothing to go by is None."""
    whole, short, reader = Counter[str](), Counter[str](), parser.reader()
    corrections, given = parser.grammar.corrections, 0
    for source in as_conllu(gold, reading, "gold trees must be CoNLL-U"):
        progress = Reading(Piece(source), reading)
        passages = map(reader.of_conllu, read_conllu(progress))
        for passage in checked(reader, parser.grammar.inventory.tags, passages, source):
            found, right = _both_trees(parser, reader, passage, progress, max_words)
            whole.update(dict(_attachments(found, right)))
            given += int((corrections.rows(passage.words) >= 0).sum()) if corrections else 0
            short.update(dict(_in_short_sentences(found, right, max_words)))
    if not whole["scored_words"] and not short["words"]:
        raise UserError(f"{gold[0].label} has no sentence of at most {max(max_words, _MOST_TOKENS)} words to score")
    if given:
        warn(f"The parser was given the trees of {given:,} of these sentences, so the scores are too high.")
    scores = _in_percent(whole, "scored_sentences", "scored_words") | _in_percent(short, "sentences", "words")
    return scores | ({} if scores.pop("labelled") else {"las": None})


def _in_percent(counts: Counter[str], sentences: str, words: str) -> dict[str, float | None]:
    total = counts[words]
    shares = {name: 100 * right / total if total else None for name, right in counts.items()}
    return shares | {sentences: counts[sentences], words: total}


def _gold_heads(conllu: Conllu, reading: Reading) -> tuple[Ints, Ints]:
    """The heads, and whether each sentence has them all."""
    cells, rows = conllu.column("head"), rows_of(conllu.offsets)
    heads = numbers(pc.if_else(pc.match_substring_regex(cells, r"^\d{1,9}$"), cells, text("-1")).cast(pa.int64()))
    is_bad = (heads < 0) | (heads > np.diff(conllu.offsets)[rows])
    for line in conllu.word_lines[is_bad]:
        reading.reject(line, "a gold HEAD must be 0 or the number of a word of its sentence")
    return heads, np.bincount(rows[is_bad], minlength=len(conllu.offsets) - 1) == 0


def _both_trees(
    parser: Parser, reader: TagReader, passage: Passage, reading: Reading, max_words: int
) -> tuple[Trees, _Gold]:
    """Of the sentences that either kind of score counts. The parser sees them whole, and never their trees."""
    assert passage.conllu is not None
    conllu, words = passage.conllu, passage.words
    heads, is_whole = _gold_heads(conllu, reading)
    is_mark = is_punctuation(words, tags_in(conllu, "upos"), GroupSettings())
    lengths = words.keep_tokens(~is_mark).lengths
    is_scored = is_whole & (lengths > 0) & ((lengths <= max_words) | (words.lengths <= _MOST_TOKENS))
    for line in conllu.sentence_lines[is_scored & (words.lengths > LONGEST_SENTENCE)]:
        reading.reject(line, TOO_LONG)
    rows = np.flatnonzero(is_scored & (words.lengths <= LONGEST_SENTENCE))
    offsets, tokens = take_rows(words.offsets, rows)
    found = parser.trees(reader.tagged(words.take(rows), passage.tags and passage.tags.take(rows)))
    return found, _Gold(heads[tokens], conllu.column("deprel").take(tokens), is_mark[tokens], offsets)


def _neighbours(lengths: Ints) -> tuple[Ints, Ints, dict[str, Ints]]:
    """Each token's place, where its sentence starts, and the heads of the two baselines."""
    start = np.repeat(np.cumsum(lengths) - lengths, lengths)
    place = np.arange(len(start)) - start + 1
    return place, start, {"next_word_": (place + 1) % (np.repeat(lengths, lengths) + 1), "previous_word_": place - 1}


def _attachments(found: Trees, gold: _Gold) -> Iterator[tuple[str, int]]:
    """Relations are compared without their subtypes."""
    lengths = np.diff(gold.offsets)
    is_scored = np.repeat(lengths <= _MOST_TOKENS, lengths) & ~gold.is_mark
    ours, theirs = (without_subtypes(trees.relations) for trees in (found, gold))
    is_attached = is_scored & (found.heads == gold.heads)
    yield "uas", int(is_attached.sum())
    yield "las", int((is_attached & numbers(pc.equal(ours, theirs))).sum())
    for name, heads in _neighbours(lengths)[2].items():
        yield f"{name}uas", int((is_scored & (heads == gold.heads)).sum())
    yield "labelled", int((is_scored & numbers(pc.not_equal(theirs, text("_")))).sum())
    yield "scored_sentences", int((lengths <= _MOST_TOKENS).sum())
    yield "scored_words", int(is_scored.sum())


def _in_short_sentences(found: Trees, right: _Gold, max_words: int) -> Iterator[tuple[str, int]]:
    """The gold's punctuation is taken out of both trees alike."""
    lengths = np.bincount(rows_of(right.offsets)[~right.is_mark], minlength=len(right.offsets) - 1)
    ours, gold = (without_tokens(trees.heads, right.is_mark, right.offsets) for trees in (found, right))
    (place, start, baselines), is_scored = _neighbours(lengths), np.repeat(lengths <= max_words, lengths)
    for name, heads in ({"": ours} | baselines).items():
        is_right = (heads == gold) & (gold != NO_HEAD)
        is_reversed = (heads > 0) & (gold[start + heads - 1] == place)
        yield f"{name}directed", int((is_scored & is_right).sum())
        yield f"{name}undirected", int((is_scored & (is_right | is_reversed)).sum())
    yield "sentences", int((lengths <= max_words).sum())
    yield "words", int(is_scored.sum())
