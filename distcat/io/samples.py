"""A look at the start of some files from all over a corpus, before it is read."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from distcat.io.archives import parts
from distcat.io.decoding import decode
from distcat.io.formats import has_columns
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import read_records
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.text.judging import choose_tokenizer, start_of
from distcat.text.sentences import STRING
from distcat.text.settings import Tokenizer

_CHARACTERS = 1_000_000  # of raw text, in all
_FILES, _MOST_FILES = 16, 256  # more are opened only while raw text is found, but too little


class Sample(NamedTuple):
    label: str
    text: str
    tokenizer: Tokenizer | None  # the one that suits it

    @property
    def is_raw(self) -> bool:
        return self.tokenizer in ("unicode", "spaced")


def samples_of(sources: list[Source], settings: InputSettings) -> list[Sample]:
    """Files with a token on each line are left out. The order in which the files were named does not count."""
    files = [source for source in sources if source.size and (source.format == "text" or has_columns(source.format))]
    files.sort(key=lambda source: (source.name, source.size))
    spread = files[:: -(-len(files) // _MOST_FILES) or 1]
    step, share = -(-len(spread) // _FILES), _CHARACTERS // max(1, min(len(files), _FILES))
    samples: list[Sample] = []
    for turn in range(step):
        for source in spread[turn::step]:
            samples += islice(_starts(source, settings, share), _FILES)
        if not 0 < sum(len(sample.text) for sample in samples if sample.is_raw) < _CHARACTERS / 2:
            break
    return samples


def raw_text(samples: list[Sample]) -> str:
    return "\n\n".join(sample.text for sample in samples)[:_CHARACTERS]


def _starts(source: Source, settings: InputSettings, characters: int) -> Iterator[Sample]:
    for reading in parts(Reading(Piece(source), settings.model_copy(update={"skip_bad_rows": True}))):
        own = reading.piece.source
        if own.format == "text":
            text = next(decode(reading), "")[:characters].encode(errors="replace").decode()
            yield Sample(own.label, text, choose_tokenizer(text))
        elif has_columns(own.format):
            for column, *_ in (records.texts for records in islice(read_records(reading, [settings.column]), 1)):
                if column.type == STRING:
                    yield Sample(own.label, start_of(column, characters, "\n\n"), choose_tokenizer(start_of(column)))
