"""CoNLL-U in memory, so that it can be written back with only some cells changed."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints, offsets_of, rows_of
from distcat.text.sentences import STRING, Sentences, as_lines, grouped, numbers, text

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
