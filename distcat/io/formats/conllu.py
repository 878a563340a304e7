"""CoNLL-U: sentences of syntactic words."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, offsets_of, rows_of
from distcat.io.blocks import Block
from distcat.io.conllu import COLUMNS, Conllu
from distcat.io.decoding import Chunk, paragraphs
from distcat.io.pieces import Reading
from distcat.text.sentences import STRING, as_lines, numbers, text
from distcat.text.settings import TextSettings

EXTENSIONS, IS_DIVISIBLE = ("conllu", "conll"), True
OPENING = re.compile(r"(?:#.*\n|\n)*1(?:-\d+)?(?:\t[^\t\n]+){9}\n")


def read_blocks(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    return (Block(conllu.sentences(), conllu.sentence_lines, conllu=conllu) for conllu in read_conllu(reading))


def read_conllu(reading: Reading) -> Iterator[Conllu]:
    return (parsed(chunk, reading) for chunk in paragraphs(reading))


def parsed(chunk: Chunk, reading: Reading) -> Conllu:
    reading.sentences += len((conllu := _parse(chunk, reading)).sentence_lines)
    return conllu


def _parse(chunk: Chunk, reading: Reading) -> Conllu:
    lines = pc.utf8_trim_whitespace(chunk.lines())
    if lines[-1].as_py():
        lines = pa.concat_arrays([lines, pa.array([""], STRING)])
    line_numbers = np.arange(len(lines)) + chunk.first_line

    def matching(pattern: str) -> Bools:
        return numbers(pc.match_substring_regex(lines, pattern))

    is_blank, is_word = numbers(pc.binary_length(lines)) == 0, matching(r"^\d{1,9}\t[^\t]")
    sentence = np.cumsum(is_blank) - is_blank
    tabs = numbers(pc.count_substring(lines, "\t"))
    is_row = ~is_blank & ~matching("^#")
    problems = {}
    for line in np.flatnonzero(is_row & ~is_word & ~matching(r"^\d+[-.]\d+\t")):
        problems[line] = "a CoNLL-U row starts with a word number, a tab and a form"
    for line in np.flatnonzero(is_row & (tabs != len(COLUMNS) - 1)):
        problems[line] = f"a CoNLL-U row has 10 tab-separated columns, and this has {tabs[line] + 1}"
    if not problems:
        cells = pc.split_pattern(lines.filter(is_word), "\t")
        lengths = np.bincount(sentence[is_word])
        offsets = offsets_of(lengths[lengths > 0])
        expected = np.arange(len(cells)) - offsets[rows_of(offsets)] + 1
        wrong = np.flatnonzero(numbers(pc.list_element(cells, 0).cast(pa.int64())) != expected)
        if not len(wrong):
            word_lines = line_numbers[is_word]
            starts = np.sort(np.append(word_lines[offsets[:-1]], np.array(chunk.skipped, int)))
            offsets = np.append(np.searchsorted(word_lines, starts), len(word_lines))
            return Conllu(lines, is_word, cells.flatten(), offsets, word_lines, starts)
        for line, number in zip(np.flatnonzero(is_word)[wrong], expected[wrong], strict=True):
            problems[line] = f"word {number} was expected here; is a word or a blank line missing?"
    bad = np.array(sorted(problems))
    firsts = bad[np.unique(sentence[bad], return_index=True)[1]]
    for line in firsts:
        reading.reject(line_numbers[line], problems[line])
    blanked = pc.if_else(np.isin(sentence, sentence[bad]), text(""), lines)
    return _parse(Chunk(as_lines(blanked).decode(), chunk.first_line, (*chunk.skipped, *line_numbers[firsts])), reading)
