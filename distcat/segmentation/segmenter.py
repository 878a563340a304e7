"""A stored segmentation model, and applying it to text."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arguments import checked
from distcat.arrays import Int64s
from distcat.io.readers import readings_of
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.io.source import PathLike, Source
from distcat.io.streams import items_of, text_array
from distcat.job.applying.frames import annotate_dataframe
from distcat.job.dataframes import Frame
from distcat.job.model import SegmentingModel
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.unigram import Decoder
from distcat.segmentation.symbols import WORD_END, Passage, Stretches, SymbolFormat, read_passages
from distcat.settings import Overrides, check_choice, load_settings
from distcat.store.run import LEXICON, Facts
from distcat.store.tables import read_arrays, read_table
from distcat.text.forms import without_byte_order_marks
from distcat.text.sentences import STRING, Sentences, joined, split_on_spaces, text

MODEL = "model.parquet"
FORMATS = ("text", "wordseg")


class SegmentationFacts(Facts):
    unit: str
    keeps_zero_width: bool = True
    runs: tuple[str, ...] = ()  # the kinds of symbol of which a run is never cut
    length_penalty: float | None = None
    descriptions: tuple[dict[str, float], ...] = ()  # their lengths, for each penalty that was tried


@checked
class Segmenter(SegmentingModel):
    """Finds the words in lines of text. Its spaces are ignored, unless the model was told to keep them."""

    KIND = "segmentation"

    @cached_property
    def symbols(self) -> SymbolFormat:
        chosen, facts = self.version.manifest.settings["symbols"], SegmentationFacts.of(self.version)
        return SymbolFormat(facts.unit, chosen["fold_case"], facts.keeps_zero_width, chosen.get("keep_spaces", False))

    @cached_property
    def _decoder(self) -> Decoder:
        log_scores = (arrays := read_arrays(self.version.verified(MODEL))).pop("log_scores")
        return Decoder(Substrings(**arrays), log_scores, SegmentationFacts.of(self.version).runs)

    def lexicon(self) -> pa.Table:
        """The words of the training text."""
        return read_table(self.version.verified(LEXICON))

    def segment(self, lines: Iterable[str]) -> list[list[str]]:
        """The words of each line."""
        texts = without_byte_order_marks(text_array(list(items_of(lines))))
        plain = [line.replace("\n", " ") + "\n" for line in texts.to_pylist()]
        stretches = self.symbols.stretches([Passage("".join(plain), np.arange(len(plain) + 1) + 1)])
        found, ends = list[str](), [0]
        for some in stretches:
            words, offsets = self.words(some)
            ends += (offsets[1:][some.ends_line] + len(found)).tolist()
            found += words.to_pylist()
        return [found[start:stop] for start, stop in pairwise(ends)]

    def tokens(self, sentences: pa.Array) -> Sentences:
        if self.symbols.unit == "phones":
            return Sentences.of(self.segment(sentences.to_pylist()))
        spaced = split_on_spaces(sentences)
        return spaced.expanded(Sentences.of(self.segment(spaced.words.to_pylist())))[0]

    def segment_files(
        self, files: PathLike | Iterable[PathLike] | None = None, *, format: str = "text", settings: Overrides = None
    ) -> Iterator[bytes]:
        """UTF-8, a line for each line of the files, or of the training text. `settings` say how files are read."""
        check_choice("--format", format, FORMATS)
        return self._lines(*self._input(files, load_settings(ReadingSettings, None, settings).input), format)

    def segment_dataframe(self, dataframe: Frame, column: str | None = None, *, settings: Overrides = None) -> Frame:
        """A Spark DataFrame with the columns that `segment_corpus` adds. `column` names the one that holds the text."""
        return annotate_dataframe(self, dataframe, column, settings)

    def _lines(self, sources: list[Source], settings: InputSettings, format: str) -> Iterator[bytes]:
        for reading in readings_of(sources, settings):
            for stretches in self.symbols.stretches(read_passages(reading), reading):
                yield self._write(stretches, format)

    def words(self, stretches: Stretches, gap: str = "") -> tuple[pa.Array, Int64s]:
        """With `gap` between their symbols, and the offset of each stretch among them."""
        symbols = stretches.symbols
        starts = self._decoder.word_starts(self.symbols.normalised(symbols))
        words = joined(symbols.tokens(), np.append(starts, len(symbols.ids)), gap)
        return words, starts.searchsorted(symbols.offsets)

    def _write(self, stretches: Stretches, format: str) -> bytes:
        words, offsets = self.words(stretches, " " * (format == "wordseg"))
        if format == "wordseg":
            words = pc.binary_join_element_wise(words, text(WORD_END), text(" "))
        lines = joined(words, offsets, " ")
        ended = pc.binary_join_element_wise(lines, pa.array(np.where(stretches.ends_line, "\n", " "), STRING), text(""))
        return "".join(ended.to_pylist()).encode()
