"""A stored model of morphs, and applying it to text."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arguments import checked
from distcat.arrays import offsets_of
from distcat.io.readers import readings_of
from distcat.io.settings import InputSettings, ReadingSettings
from distcat.io.source import PathLike, Source
from distcat.io.streams import items_of, text_array
from distcat.job.applying.frames import annotate_dataframe
from distcat.job.dataframes import Frame
from distcat.job.model import SegmentingModel
from distcat.segmentation.morphs.model.decoder import Decoder
from distcat.segmentation.morphs.reading import Lines, read_lines
from distcat.segmentation.morphs.settings import LetterSettings
from distcat.segmentation.morphs.splitting import Split, split_words
from distcat.segmentation.morphs.words import around_words, escaped
from distcat.settings import Overrides, check_choice, load_settings
from distcat.store.run import LEXICON
from distcat.store.tables import read_arrays, read_table
from distcat.text.characters import pattern
from distcat.text.forms import without_byte_order_marks
from distcat.text.memo import Memo
from distcat.text.sentences import STRING, Sentences, as_lines, joined, numbers, split_on_spaces

MODEL = "model.parquet"
_OTHER_TOKEN = r"\d+(?:[.,:]\d+)*|\X"
_MARKED_WORDS, _SPLIT_WORDS = 500_000, 50_000  # remembered while files are read, and between calls


@checked
class Morphology(SegmentingModel):
    """Splits words into prefixes, stems and suffixes, whether or not it has seen them."""

    KIND = "morphology"

    @cached_property
    def _letters(self) -> LetterSettings:
        return LetterSettings(**self.version.manifest.settings["symbols"])

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder.from_arrays(read_arrays(self.version.verified(MODEL)))

    @cached_property
    def _morphs(self) -> Memo[list[tuple[str, str]]]:
        return Memo(_SPLIT_WORDS)

    def lexicon(self) -> pa.Table:
        """The morphs of the training text, with their kinds and examples."""
        return read_table(self.version.verified(LEXICON))

    def segment(self, lines: Iterable[str]) -> list[list[str]]:
        """The morphs of each word or line. A number or a punctuation mark is an item of its own."""
        return self.tokens(without_byte_order_marks(text_array(list(items_of(lines))))).to_lists()

    def analyse(self, line: str) -> list[tuple[str, str | None]]:
        """Each morph with its kind: prefix, stem or suffix, or None for what is no word."""
        morphs, kinds = self.tokens_and_kinds(split_on_spaces(without_byte_order_marks(text_array([line]))))
        return list(zip(morphs.tokens().to_pylist(), kinds.to_pylist(), strict=True))

    def segment_files(
        self, files: PathLike | Iterable[PathLike] | None = None, *, format: str = "text", settings: Overrides = None
    ) -> Iterator[bytes]:
        """UTF-8: each line of the files, or of the training text, with + between morphs."""
        check_choice("--format", format, ("text",))
        return self._lines(*self._input(files, load_settings(ReadingSettings, None, settings).input))

    def segment_dataframe(self, dataframe: Frame, column: str | None = None, *, settings: Overrides = None) -> Frame:
        """A Spark DataFrame with the columns that `segment_corpus` adds. `column` names the one that holds the text."""
        return annotate_dataframe(self, dataframe, column, settings)

    def tokens(self, sentences: pa.Array) -> Sentences:
        return self.tokens_and_kinds(split_on_spaces(sentences))[0]

    def tokens_and_kinds(self, spaced: Sentences) -> tuple[Sentences, pa.Array]:
        pieces = [around_words(string, self._letters) for string in spaced.words.to_pylist()]
        split = iter(self._morphs([word for own in pieces for word in own[1::2]], lambda new: self._split(new).pairs()))
        others = pattern(_OTHER_TOKEN).findall
        rows = [
            [
                pair
                for place, piece in enumerate(own)
                if piece
                for pair in (next(split) if place % 2 else ((token, None) for token in others(piece)))
            ]
            for own in pieces
        ]
        parts = Sentences.of([[token for token, _ in row] for row in rows])
        kinds = pa.array([kind for row in rows for _, kind in row], STRING)
        numbered = spaced.expanded(Sentences(kinds, np.arange(len(kinds)), parts.offsets))[0]
        return Sentences(parts.words, parts.ids[numbered.ids], numbered.offsets), numbered.tokens()

    def _split(self, words: list[str]) -> Split:
        return split_words(self._decoder, words, self._letters)

    def _lines(self, sources: list[Source], settings: InputSettings) -> Iterator[bytes]:
        known = Memo[str](_MARKED_WORDS)
        for reading in readings_of(sources, settings):
            for lines in read_lines(reading):
                yield self._marked(lines, known)

    def _marked(self, lines: Lines, known: Memo[str]) -> bytes:
        """Each distinct string between spaces is looked at once, and each word is split once."""
        strings = pc.split_pattern(lines.each(), " ")
        distinct = strings.flatten().dictionary_encode()
        pieces = around_words(escaped(as_lines(distinct.dictionary).decode(), self._letters), self._letters)
        pieces[1::2] = known(pieces[1::2], lambda new: self._split(new).marked().to_pylist())
        marked = Lines("".join(pieces), False).each().take(distinct.indices)
        written = as_lines(joined(marked, offsets_of(numbers(pc.list_value_length(strings))), " "))
        return written if lines.text.endswith("\n") else written[:-1]
