"""A parser's accuracy against gold trees, beside that of taking a neighbour for the head."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Ints, rows_of, take_rows
from distcat.errors import UserError
from distcat.io.conllu import Conllu
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import read_conllu
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from distcat.parsing.model.tagsets import is_punctuation
from distcat.parsing.model.trees import NO_HEAD, without_tokens
from distcat.parsing.parser import Parser
from distcat.parsing.printing import checked
from distcat.parsing.reading import TOO_LONG, Passage, TagReader, as_conllu, tags_in
from distcat.parsing.settings import GroupSettings
from distcat.text.sentences import numbers, text


def score(parser: Parser, gold: list[Source], reading: InputSettings, max_words: int = 10) -> dict[str, Any]:
    """Over sentences of 1 to `max_words` words. Punctuation is not scored; arcs from the root are."""
    counts, reader = Counter[str](), parser.reader()
    for source in as_conllu(gold, reading, "gold trees must be CoNLL-U"):
        progress = Reading(Piece(source), reading)
        blocks = map(reader.of_conllu, read_conllu(progress))
        for block in checked(reader, parser.grammar.inventory.tags, blocks, source):
            counts.update(dict(_count_right(parser, reader, block, progress, max_words)))
    sentences, words = counts.pop("sentences", 0), counts.pop("words", 0)
    if not words:
        raise UserError(f"{gold[0].label} has no sentence of at most {max_words} words to score")
    return {name: 100 * right / words for name, right in counts.items()} | {"sentences": sentences, "words": words}


def _gold_heads(conllu: Conllu, reading: Reading) -> tuple[Ints, Ints]:
    """The heads, and whether each sentence has them all."""
    cells, rows = conllu.column("head"), rows_of(conllu.offsets)
    heads = numbers(pc.if_else(pc.match_substring_regex(cells, r"^\d{1,9}$"), cells, text("-1")).cast(pa.int64()))
    is_bad = (heads < 0) | (heads > np.diff(conllu.offsets)[rows])
    for line in conllu.word_lines[is_bad]:
        reading.reject(line, "a gold HEAD must be 0 or the number of a word of its sentence")
    return heads, np.bincount(rows[is_bad], minlength=len(conllu.offsets) - 1) == 0


def _count_right(
    parser: Parser, reader: TagReader, block: Passage, reading: Reading, max_words: int
) -> Iterator[tuple[str, int]]:
    """The parser sees whole sentences; then the gold's punctuation is taken out of both trees alike."""
    assert block.conllu is not None
    conllu, words = block.conllu, block.words
    gold, is_whole = _gold_heads(conllu, reading)
    is_mark = is_punctuation(words, tags_in(conllu, "upos"), GroupSettings())
    lengths = words.keep_tokens(~is_mark).lengths
    is_scored = is_whole & (lengths > 0) & (lengths <= max_words)
    for line in conllu.sentence_lines[is_scored & (words.lengths > LONGEST_SENTENCE)]:
        reading.reject(line, TOO_LONG)
    rows = np.flatnonzero(is_scored & (words.lengths <= LONGEST_SENTENCE))
    offsets, tokens = take_rows(words.offsets, rows)
    found = parser.trees(reader.tagged(words.take(rows), block.tags and block.tags.take(rows))).heads
    found, gold = (without_tokens(heads, is_mark[tokens], offsets) for heads in (found, gold[tokens]))

    length = np.repeat(lengths[rows], lengths[rows])
    start = np.repeat(np.cumsum(lengths[rows]) - lengths[rows], lengths[rows])
    place = np.arange(len(gold)) - start + 1
    for name, heads in {"": found, "next_word_": (place + 1) % (length + 1), "previous_word_": place - 1}.items():
        is_right = (heads == gold) & (gold != NO_HEAD)
        is_reversed = (heads > 0) & (gold[start + heads - 1] == place)
        yield f"{name}directed", int(is_right.sum())
        yield f"{name}undirected", int((is_right | is_reversed).sum())
    yield "sentences", len(rows)
    yield "words", len(gold)
