"""CoNLL-U, read so that it can be written back with only some cells changed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array, offsets_of, rows_of
from distcat.io.decoding import BLANK_LINE, Chunk, chunks
from distcat.io.pieces import Reading
from distcat.text.sentences import STRING, Sentences, as_lines, grouped, numbers, text

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_THROUGH_LAST_BLANK_LINE = re.compile(r"(?s).*\n[ \t]*\n")


@dataclass(frozen=True)
class Conllu:
    """Whole sentences. Their words are the syntactic ones: comments, ranges and empty nodes are kept, but not read."""

    lines: pa.Array
    is_word: Array  # for each line
    cells: pa.Array  # ten for each word
    offsets: Array  # of the sentences, among the words; a skipped sentence is empty
    word_lines: Array  # each word's line number in its file
    sentence_lines: Array

    @classmethod
    def from_sentences(cls, sentences: Sentences) -> "Conllu":
        """Bare CoNLL-U for other text. The format has no empty sentences, so those are left out."""
        sentence = rows_of(sentences.offsets)
        ids = pa.array(np.arange(len(sentence)) - sentences.offsets[sentence] + 1).cast(STRING)
        forms = pc.replace_substring_regex(sentences.words, r"[\t\n\r]", " ").take(sentences.ids)
        words = pc.binary_join_element_wise(ids, forms, text("\t".join("_" * 8)), text("\t"))
        kept = sentences.lengths[sentences.lengths > 0]
        is_word = np.ones(len(sentence) + len(kept), bool)
        is_word[np.cumsum(kept + 1) - 1] = False
        lines = pc.replace_with_mask(pa.repeat(text(""), len(is_word)), is_word, words)
        offsets, word_lines = offsets_of(kept), np.flatnonzero(is_word) + 1
        return cls(
            lines, is_word, pc.split_pattern(words, "\t").flatten(), offsets, word_lines, word_lines[offsets[:-1]]
        )

    def column(self, name: str) -> pa.Array:
        return self.cells.take(np.arange(COLUMNS.index(name), len(self.cells), len(COLUMNS)))

    def sentences(self, column: str = "form") -> Sentences:
        return Sentences.from_lists(grouped(self.column(column), self.offsets))

    def render(self, changes: Mapping[str, pa.Array]) -> bytes:
        """The lines, with some columns replaced by a string for each word."""
        columns = (changes[name].cast(STRING) if name in changes else self.column(name) for name in COLUMNS)
        words = pc.binary_join_element_wise(*columns, text("\t"))
        # One blank line ends a sentence. More, as a skipped sentence leaves, are not valid.
        has_text = numbers(pc.binary_length(self.lines)) > 0
        kept = has_text | np.append(False, has_text[:-1])
        return as_lines(pc.replace_with_mask(self.lines, self.is_word, words).filter(kept))


def read_conllu(reading: Reading) -> Iterator[Conllu]:
    def cut(waiting: str) -> int:
        return found.end() if (found := _THROUGH_LAST_BLANK_LINE.match(waiting)) else 0

    for chunk in chunks(reading, cut, BLANK_LINE, by_paragraph=True):
        reading.sentences += len((conllu := _parse(chunk, reading)).sentence_lines)
        yield conllu


def _parse(chunk: Chunk, reading: Reading) -> Conllu:
    lines = pc.utf8_trim_whitespace(chunk.lines())
    if lines[-1].as_py():
        lines = pa.concat_arrays([lines, pa.array([""], STRING)])
    line_numbers = np.arange(len(lines)) + chunk.first_line

    def matching(pattern: str) -> Array:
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
