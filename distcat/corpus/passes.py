"""Reading whole files once, as the commands that apply a stored model do."""

from collections.abc import Iterable, Iterator

from distcat.corpus.pieces import Piece, Reading
from distcat.corpus.sources import Source
from distcat.progress import notice
from distcat.settings.text import InputSettings


def readings_of(sources: Iterable[Source], settings: InputSettings) -> Iterator[Reading]:
    """The rows that each one skipped are reported when the next is asked for."""
    for source in sources:
        yield (reading := Reading(Piece(source), settings))
        report_skipped(reading)


def report_skipped(reading: Reading) -> None:
    for line, reason in reading.bad_rows:
        notice(f"Skipped {reading.piece.source.label}, line {line}: {reason}")
