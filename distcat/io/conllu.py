"""CoNLL-U in memory, so that it can be written back with only some cells changed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints, offsets_of, rows_of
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
    prefixes: pa.Array | None = None  # for each line, more lines to write before it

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
        texts = _spaced(forms, unspaced, offsets)
        names = pa.array(before + 1 + np.flatnonzero(sentences.lengths)).cast(STRING)
        comments = pc.binary_join_element_wise(text("# sent_id = "), names, text("\n# text = "), texts, text(""))
        starts = offsets[:-1] + 2 * np.arange(len(texts))  # both comments count as one line, and a blank one follows
        is_word = np.ones(len(sentence) + 2 * len(texts), bool)
        is_word[starts] = is_word[starts - 1] = False
        lines = pc.replace_with_mask(pa.repeat(text(""), len(is_word)), is_word, words)
        lines = pc.replace_with_mask(lines, np.isin(np.arange(len(lines)), starts), comments)
        cells, word_lines = pc.split_pattern(words, "\t").flatten(), np.flatnonzero(is_word) + 1
        return cls(lines, is_word, cells, offsets, word_lines, word_lines[offsets[:-1]])

    def with_comments(self, before: int) -> "Conllu":
        """With a `sent_id`, counted after so many sentences, and a `text`, for each sentence that lacks one."""
        lines, is_blank = self.lines, numbers(pc.binary_length(self.lines)) == 0
        paragraph = np.cumsum(is_blank)
        wanted = np.unique(paragraph[self.is_word])

        def matching(pattern: str) -> Bools:
            return numbers(pc.match_substring_regex(lines, pattern))

        has_id, has_text = (np.isin(wanted, paragraph[matching(rf"^#\s*{name}\s*=")]) for name in ("sent_id", "text"))
        if has_id.all() and has_text.all():
            return self
        rows = np.flatnonzero(matching(r"^\d+(-\d+)?\t"))
        rows = rows[np.isin(paragraph[rows], wanted)]
        names = pa.array(before + 1 + np.flatnonzero(np.diff(self.offsets))).cast(STRING)
        texts = _texts(lines.take(rows), np.searchsorted(wanted, paragraph[rows]), len(wanted))
        comments = [
            pc.if_else(has, text(""), pc.binary_join_element_wise(text(f"# {name} = "), values, text("\n"), text("")))
            for name, has, values in (("sent_id", has_id, names), ("text", has_text, texts))
        ]
        # They go after the sentence's own comments, as a part of its first row.
        firsts = np.flatnonzero(~is_blank & ~matching("^#"))
        firsts = firsts[np.searchsorted(paragraph[firsts], wanted)]
        added = pc.binary_join_element_wise(*comments, text(""))
        is_first = np.isin(np.arange(len(lines)), firsts)
        return replace(self, prefixes=pc.replace_with_mask(pa.repeat(text(""), len(lines)), is_first, added))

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
        lines = pc.replace_with_mask(self.lines, self.is_word, words)
        if self.prefixes is not None:
            lines = pc.binary_join_element_wise(self.prefixes, lines, text(""))
        return as_lines(lines.filter(kept))


def _spaced(forms: pa.Array, unspaced: Bools, offsets: Ints) -> pa.Array:
    spaced = pc.binary_join_element_wise(forms, pc.if_else(unspaced, text(""), text(" ")), text(""))
    return pc.utf8_rtrim(joined(spaced, offsets, ""), " ")


def _texts(rows: pa.Array, sentence: Ints, sentences: int) -> pa.Array:
    """Each sentence as its rows spell it. A multiword token stands for its words."""
    ids, forms, misc = (pc.list_element(pc.split_pattern(rows, "\t"), column) for column in (0, 1, 9))
    is_range = numbers(pc.match_substring(ids, "-"))
    last = numbers(pc.replace_substring_regex(ids, r"^.*-|\d{10,}", "0").cast(pa.int64())) + (sentence << 32)
    is_token = is_range | (last > np.maximum.accumulate(last * is_range))
    unspaced = numbers(pc.match_substring_regex(misc, r"(^|\|)SpaceAfter=No($|\|)"))[is_token]
    return _spaced(forms.filter(is_token), unspaced, offsets_of(np.bincount(sentence[is_token], minlength=sentences)))
