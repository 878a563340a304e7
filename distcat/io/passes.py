"""Reading whole files once, as the commands that apply a stored model do."""

from collections.abc import Iterable, Iterator

from distcat.io.columns import Agreement
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.progress import notice, warn


def readings_of(sources: Iterable[Source], settings: InputSettings) -> Iterator[Reading]:
    """The rows that each one skipped are reported when the next is asked for."""
    agreement = Agreement()
    for source in sources:
        agreement.add(source, None)
        yield (reading := Reading(Piece(source), settings, agreement=agreement))
        report_skipped(reading)


def workers_for(sources: Iterable[Source], workers: int | None) -> int | None:
    """One for a pipe: reading ahead would keep a program that feeds it line by line waiting for its answer."""
    return 1 if any(source.is_pipe for source in sources) else workers


def report_skipped(reading: Reading) -> None:
    for line, reason in reading.bad_rows:
        notice(f"Skipped {reading.piece.source.label}, line {line}: {reason}")
    if reading.bad_rows:
        warn(f"Skipped {len(reading.bad_rows):,} bad rows of {reading.piece.source.label} in all.")
