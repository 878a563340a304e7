"""Text as lines of symbols, with its spaces left out: grapheme clusters, or the phones of wordseg's format."""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from distcat.arrays import Bools, Ints, offsets_of, rows_of
from distcat.errors import BadRowError, UserError
from distcat.io.archives import parts
from distcat.io.blocks import Block
from distcat.io.decoding import CHUNK, decode, through_last_line
from distcat.io.formats.text import plain_text
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import unchecked_blocks
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.progress import notice, warn
from distcat.store.location import Location
from distcat.text.forms import normalise
from distcat.text.sentences import STRING, Sentences, as_lines, joined, numbers
from distcat.text.settings import TextSettings
from distcat.text.shards import Columns, read_shard

LONGEST_SYMBOL = 1000  # characters
STRETCH = 100_000  # a longer line is cut after every so many symbols, and no word spans a cut
WORD_END = ";eword"
ZERO_WIDTH_SPACE = "\u200b"
AT_SPACES = TextSettings(tokenizer="whitespace")

_MARKS = re.compile(r"(?<!\S);e(?:word|syll)(?!\S)")
_SPACES = re.compile(r"[^\S\n]+")
_PHONES = re.compile(r"\S+|\n")
_GRAPHEMES = regex.compile(r"\X")
_GAP = "\t"  # stands for kept spaces, as no grapheme cluster takes it in
_SLICE = 1 << 18  # characters that are split at once, since each becomes a Python string for a moment


class Passage(NamedTuple):
    text: str  # lines that end in a line feed; a very long one may go on in the next passage
    lines: Ints  # the number of each in its file


class Stretches(NamedTuple):
    symbols: Sentences  # spelt as in the text
    ends_line: Bools  # false for each stretch of a long line but its last

    def cut_at_gaps(self) -> "Stretches":
        kept, cuts = _without_gaps(self.symbols)
        places = np.searchsorted(kept.offsets, cuts)
        symbols = Sentences(kept.words, kept.ids, np.insert(kept.offsets, places, cuts))
        return Stretches(symbols, np.insert(self.ends_line, places - 1, False))


def _without_gaps(lines: Sentences) -> tuple[Sentences, Ints]:
    """And the symbols that followed one inside a line."""
    is_gap = numbers(pc.equal(lines.words, _GAP))[lines.ids]
    kept = lines.keep_tokens(~is_gap)
    return kept, np.setdiff1d(np.flatnonzero(is_gap) - np.arange(np.count_nonzero(is_gap)), kept.offsets)


def _with_gaps_attached(lines: Sentences) -> Sentences:
    """Each joins the symbol before it, so that a shard's tokens are still its symbols."""
    kept, cuts = _without_gaps(lines)
    kept.ids[cuts - 1] += len(kept.words)
    spaced = pc.binary_join_element_wise(kept.words, pa.scalar(_GAP, STRING), pa.scalar("", STRING))
    return Sentences(pa.concat_arrays([kept.words, spaced]), kept.ids, kept.offsets)


def read_passages(reading: Reading) -> Iterator[Passage]:
    """Any input format as plain lines."""
    return (passage for part in parts(reading) for passage in _passages(part))


def _passages(reading: Reading) -> Iterator[Passage]:
    if reading.piece.source.format == "text":
        for chunk in plain_text(reading, lambda text: through_last_line(text) or (len(text) - 1) * (len(text) > CHUNK)):
            yield Passage(chunk.text, np.arange(chunk.text.count("\n") + 1) + chunk.first_line)
        return
    yield from map(passage_of, unchecked_blocks(reading, AT_SPACES))


def passage_of(block: Block) -> Passage:
    words = pc.binary_join(pc.utf8_split_whitespace(block.sentences.words), pa.scalar("", STRING))
    lines = joined(words.take(block.sentences.ids), block.sentences.offsets, " ")
    return Passage(as_lines(lines).decode(), block.lines)


def has_word_marks(text: str) -> bool:
    return ";e" in text and bool(_MARKS.search(text))


def detect_unit(sources: list[Source], settings: InputSettings, listed: Container[str], keeps_spaces: bool) -> str:
    """Spaces alone never change a model: only wordseg's marks, or a list of the phones, show that they part phones."""
    start = _start_of(sources, settings)
    tokens = set(start.split()[:-1])  # the last may be cut short
    has_clusters = any(not _GRAPHEMES.fullmatch(token) for token in tokens)
    if has_word_marks(start) or (has_clusters and all(token in listed for token in tokens)):
        return "phones"
    if has_clusters and len(tokens) < 100 < start.count(" ") and max(map(len, tokens)) <= 4:
        warn("The spaces in this text are ignored. If they separate phones, give --symbols phones.")
    elif not keeps_spaces and start.count(" ") > len(start) / 20:
        notice("The spaces in this text are ignored. To split its words into their parts, give --morphs.")
    return "graphemes"


def _start_of(sources: list[Source], settings: InputSettings) -> str:
    for source in sources:
        reading = Reading(Piece(source), settings.model_copy(update={"skip_bad_rows": True}))
        texts = decode(reading) if source.format == "text" else (passage.text for passage in read_passages(reading))
        if start := next(filter(str.strip, texts), "").lstrip():
            return unicodedata.normalize("NFC", start[:_SLICE])
    return ""


@dataclass(frozen=True)
class SymbolFormat:
    is_ordered: ClassVar[bool] = False
    unit: str  # graphemes or phones
    fold_case: bool
    keeps_zero_width: bool = False  # release 0.2 took a zero-width space for a symbol
    keep_spaces: bool = False  # then a space ends a stretch

    @property
    def identity(self) -> object:
        return ["symbols", self.unit, self.fold_case, self.keeps_zero_width, *["spaces"] * self.keep_spaces]

    def plainly_spaced(self, text: str) -> str:
        return text if self.keeps_zero_width else text.replace(ZERO_WIDTH_SPACE, " ")

    def _split(self, text: str) -> Sentences:
        """The last line is what follows the last line feed."""
        gap = _GAP * self.keep_spaces
        found = _PHONES.findall(text) if self.unit == "phones" else _GRAPHEMES.findall(_SPACES.sub(gap, text))
        encoded = pa.array(found, STRING).dictionary_encode()
        ids = numbers(encoded.indices)
        is_break = ids == (ids[found.index("\n")] if "\n" in found else -1)
        offsets = np.concatenate(([0], is_break.nonzero()[0], [len(found)]))
        return Sentences(encoded.dictionary, ids, offsets).keep_tokens(~is_break)

    def stretches(self, passages: Iterable[Passage], reading: Reading | None = None) -> Iterator[Stretches]:
        """Where they are cut depends on the symbols alone. Every line gives at least one, if only an empty one."""
        found = self._with_gaps(passages, reading)
        return map(Stretches.cut_at_gaps, found) if self.keep_spaces else found

    def _with_gaps(self, passages: Iterable[Passage], reading: Reading | None) -> Iterator[Stretches]:
        unfinished = ""
        for passage in passages:
            line = 0
            for start in range(0, len(passage.text), _SLICE):
                text = unfinished + self.plainly_spaced(passage.text[start : start + _SLICE])
                if self.unit == "phones":
                    # A mark at the very end may yet turn out to be the start of a longer phone.
                    whole = len(text) - (0 if text[-1].isspace() else len(text.rsplit(maxsplit=1)[-1]))
                    lines, tail = self._split(_MARKS.sub("", text[:whole])), text[whole:]
                else:
                    lines, tail = self._split(text), ""
                self._check(text, lines, tail, passage.lines[line:], reading)
                line += len(lines) - 1
                pieces = np.maximum(1, -(-lines.lengths // STRETCH))
                rows = np.arange(len(lines)).repeat(pieces)
                starts = lines.offsets[rows] + STRETCH * (np.arange(len(rows)) - offsets_of(pieces)[rows])
                waiting = lines.words.take(rest).to_pylist() if len(rest := lines.ids[starts[-1] :]) else []
                unfinished = (" " if self.unit == "phones" else "").join([*waiting, tail])
                if len(starts) > 1:
                    yield Stretches(Sentences(lines.words, lines.ids[: starts[-1]], starts), rows[1:] > rows[:-1])

    def _check(self, text: str, lines: Sentences, tail: str, numbering: Ints, reading: Reading | None) -> None:
        is_long = numbers(pc.utf8_length(lines.words)) > LONGEST_SYMBOL
        if np.count_nonzero(is_long) or len(tail) > LONGEST_SYMBOL:
            row = [*rows_of(lines.offsets)[is_long[lines.ids]][:1], len(lines) - 1][0]
            problem = f"a symbol is longer than the limit of {LONGEST_SYMBOL:,} characters"
        elif self.unit == "graphemes" and has_word_marks(text):
            row = next(row for row, line in enumerate(text.split("\n")) if has_word_marks(line))
            problem = f"{WORD_END} or ;esyll marks text in phones, but the symbols here are graphemes; see --symbols"
        else:
            return
        if reading is None:
            raise UserError(f"line {numbering[row]}: {problem}")
        raise BadRowError(reading.piece.source.label, int(numbering[row]), problem)

    def normalised(self, symbols: Sentences) -> Sentences:
        return normalise(symbols, TextSettings(fold_case=self.fold_case))

    def read(self, reading: Reading) -> Iterator[Columns]:
        for symbols, _ in self._with_gaps(read_passages(reading), reading):
            lines = _with_gaps_attached(symbols) if self.keep_spaces else symbols
            yield {"symbols": self.normalised(lines.take(np.flatnonzero(lines.lengths)))}

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        return {}


def read_symbols(shard: Location) -> Sentences:
    """Whole lines. Statistics must not see kept spaces: the networks would take each piece for a sentence."""
    return _bare(read_shard(shard)["symbols"])


def _bare(lines: Sentences) -> Sentences:
    return lines.respelt(pc.utf8_rtrim(lines.words, _GAP))


def read_stretches(shard: Location) -> Sentences:
    """The lines, cut at the spaces that were kept."""
    lines = read_shard(shard)["symbols"]
    ends = np.flatnonzero(numbers(pc.ends_with(lines.words, _GAP))[lines.ids]) + 1
    bare = _bare(lines)
    return Sentences(bare.words, bare.ids, np.union1d(lines.offsets, ends)) if len(ends) else lines
