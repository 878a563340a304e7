"""Running text and word lists, as lines and as shards of words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int64s
from distcat.io.archives import parts
from distcat.io.decoding import chunks, decode
from distcat.io.doubts import check_is_plain
from distcat.io.formats.text import whole_lines_or_words
from distcat.io.pieces import Reading
from distcat.io.readers import unchecked_blocks
from distcat.segmentation.lists import COUNTED, HEADER, is_list
from distcat.segmentation.morphs.settings import LetterSettings
from distcat.segmentation.morphs.words import folded, words_in
from distcat.segmentation.symbols import AT_SPACES
from distcat.store.location import Location
from distcat.text.sentences import STRING, as_lines, joined, split_on_spaces
from distcat.text.shards import Columns


class Lines(NamedTuple):
    text: str  # as written; a very long line may go on in the next
    are_counted: bool

    def each(self) -> pa.Array:
        return pc.split_pattern(pa.array([self.text.removesuffix("\n")], STRING), "\n").flatten()


def _is_plain(reading: Reading) -> bool:
    """A table of words, or of words and counts, needs no header and is printed whole."""
    source, settings = reading.piece.source, reading.settings
    if source.format not in ("tsv", "csv") or settings.format != "auto" or settings.column:
        return source.format == "text"
    if source.is_pipe or source.conditions:
        return False
    start = next(decode(replace(reading)))
    return is_list(start) or is_list(start, r"^[^\s,;]+\s*$")


def read_lines(reading: Reading) -> Iterator[Lines]:
    """Of any format. One that is not plain text gives a line for each sentence, with spaces between its tokens."""
    for part in parts(reading):
        if is_plain := _is_plain(part):
            texts = (chunk.text for chunk in chunks(part, whole_lines_or_words))
        else:
            blocks = (block.sentences for block in unchecked_blocks(part, AT_SPACES))
            texts = (as_lines(joined(own.tokens(), own.offsets, " ")).decode() for own in blocks)
        is_counted = None
        for text in filter(None, texts):
            if is_counted is None and text.strip():
                is_counted = is_list(text)
                if is_plain and not (is_counted or part.piece.start) and part.settings.format == "auto":
                    check_is_plain(part.piece.source, text)
            yield Lines(text, bool(is_counted))


@dataclass(frozen=True)
class WordFormat:
    """A shard has the words of each line and, of a list, the line's count."""

    is_ordered: ClassVar[bool] = False
    letters: LetterSettings

    @property
    def identity(self) -> object:
        return ["words", self.letters]

    def read(self, reading: Reading) -> Iterator[Columns]:
        for lines in read_lines(reading):
            texts = lines.each()
            counts = pa.nulls(len(texts), STRING)
            if lines.are_counted:
                is_entry = pc.match_substring_regex(texts, COUNTED)
                counts = pc.if_else(is_entry, pc.replace_substring_regex(texts, COUNTED, r"\1\4"), counts)
                texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, HEADER, ""), COUNTED, r"\2\3")
            words = folded(words_in(split_on_spaces(texts), self.letters), self.letters)
            rows = np.flatnonzero(words.lengths)
            yield {"words": words.take(rows), "counts": split_on_spaces(counts).take(rows)}

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        return {}


def word_counts(columns: Columns) -> tuple[pa.Array, Int64s]:
    """A shard's words, and how often each distinct one occurs."""
    words, given = columns["words"], columns["counts"]
    each = np.ones(len(words), np.int64)
    each[given.lengths > 0] = given.tokens().cast(pa.int64())
    np.add.at(counts := np.zeros(len(words.words), np.int64), words.ids, np.repeat(each, words.lengths))
    return words.words, counts
