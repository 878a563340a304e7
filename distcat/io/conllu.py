"""CoNLL-U in memory, so that it can be written back with only some cells changed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints, rows_of
from distcat.text.sentences import STRING, Sentences, as_lines, grouped, joined, numbers, text

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")


@dataclass(frozen=True)
class Conllu:
    """Whole sentences. Their words are the syntactic ones: comments, ranges and empty nodes are kept, but not read."""

    lines: pa.Array
    is_word: Bools  # for each line
    cells: pa.Array  # ten for each word
    offsets: Ints  # of the sentences, among the words; a skipped sentence is empty
    word_lines: Ints  # each word's line number in its file
    sentence_lines: Ints

    @classmethod
    def from_sentences(cls, sentences: Sentences, unspaced: Bools, before: int) -> "Conllu":
        """For other text, numbered after so many sentences. The format has no empty ones, so those are left out.

        `unspaced` marks each token that has no space after it.
        """
        sentence, offsets = rows_of(sentences.offsets), np.unique(sentences.offsets)
        ids = pa.array(np.arange(len(sentence)) - sentences.offsets[sentence] + 1).cast(STRING)
        forms = pc.replace_substring_regex(sentences.words, r"[\t\n\r]", " ").take(sentences.ids)
        misc = pc.if_else(unspaced, text("SpaceAfter=No"), text("_"))
        words = pc.binary_join_element_wise(ids, forms, text("_\tX" + "\t_" * 5), misc, text("\t"))
        spaced = pc.binary_join_element_wise(forms, pc.if_else(unspaced, text(""), text(" ")), text(""))
        texts = pc.utf8_rtrim(joined(spaced, offsets, ""), " ")
        names = pa.array(before + 1 + np.flatnonzero(sentences.lengths)).cast(STRING)
        comments = pc.binary_join_element_wise(text("# sent_id = "), names, text("\n# text = "), texts, text(""))
        starts = offsets[:-1] + 2 * np.arange(len(texts))  # both comments count as one line, and a blank one follows
        is_word = np.ones(len(sentence) + 2 * len(texts), bool)
        is_word[starts] = is_word[starts - 1] = False
        lines = pc.replace_with_mask(pa.repeat(text(""), len(is_word)), is_word, words)
        lines = pc.replace_with_mask(lines, np.isin(np.arange(len(lines)), starts), comments)
        cells, word_lines = pc.split_pattern(words, "\t").flatten(), np.flatnonzero(is_word) + 1
        return cls(lines, is_word, cells, offsets, word_lines, word_lines[offsets[:-1]])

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
