"""A stored segmentation model, and applying it to text."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.errors import UserError
from distcat.io.passes import readings_of
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.io.source import PathLike, Source
from distcat.io.sources import find_sources
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.unigram import Decoder
from distcat.segmentation.symbols import WORD_END, Passage, Stretches, SymbolFormat, read_passages
from distcat.settings import check_choice, load_settings
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays, read_table
from distcat.text.sentences import STRING, joined, text

MODEL = "model.parquet"
FORMATS = ("text", "wordseg")


class Segmenter:
    def __init__(self, version: Version) -> None:
        self.version = version
        manifest, arrays = version.manifest, read_arrays(version.verified(MODEL))
        self.symbols = SymbolFormat(manifest.facts["unit"], manifest.settings["symbols"]["fold_case"])
        log_scores = arrays.pop("log_scores")
        self._decoder = Decoder(Substrings(**arrays), log_scores)

    def lexicon(self) -> pa.Table:
        """The words of the training text."""
        return read_table(self.version.verified(LEXICON))

    def segment(self, lines: Iterable[str]) -> list[list[str]]:
        """The words of each line. Any spaces that it has are ignored."""
        if isinstance(lines, str):
            raise UserError("segment takes a list of lines, not a string")
        plain = [line.replace("\n", " ") + "\n" for line in lines]
        stretches = self.symbols.stretches([Passage("".join(plain), np.arange(len(plain) + 1) + 1)])
        written = b"".join(self._write(some, "text") for some in stretches)
        return [line.split() for line in written.decode().split("\n")[:-1]]

    def segment_files(
        self, files: PathLike | Iterable[PathLike], *, format: str = "text", settings: Mapping[str, Any] | None = None
    ) -> Iterator[bytes]:
        """UTF-8, a line for each line of the files. `settings` may change those under `input`."""
        reading = load_settings(ReadingSettings, None, settings).input
        return self.segment_sources(find_sources(files, reading), reading, format)

    def segment_sources(self, sources: list[Source], settings: InputSettings, format: str) -> Iterator[bytes]:
        check_choice("--format", format, FORMATS)
        for reading in readings_of(sources, settings):
            for stretches in self.symbols.stretches(read_passages(reading), reading):
                yield self._write(stretches, format)

    def _write(self, stretches: Stretches, format: str) -> bytes:
        symbols, is_wordseg = stretches.symbols, format == "wordseg"
        starts, _ = self._decoder.decode(self.symbols.normalised(symbols))
        words = joined(symbols.tokens(), np.append(starts, len(symbols.ids)), " " * is_wordseg)
        if is_wordseg:
            words = pc.binary_join_element_wise(words, text(WORD_END), text(" "))
        lines = joined(words, np.searchsorted(starts, symbols.offsets), " ")
        ended = pc.binary_join_element_wise(lines, pa.array(np.where(stretches.ends_line, "\n", " "), STRING), text(""))
        return "".join(ended.to_pylist()).encode()
