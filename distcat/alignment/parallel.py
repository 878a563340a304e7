"""Two parallel files as runs of lines, which workers read apart, and read again only when their bytes change."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from distcat.alignment.bitext import Bitext, read_parallel
from distcat.alignment.settings import BitextTokenizer
from distcat.alignment.tokens import tokenised
from distcat.io.decoding import CHUNK, opened
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.job.job import Job
from distcat.store.work import digest

_BYTES_IN_A_PAIR = 200  # about

_Runs = list[tuple[int, str]]  # where each ends, and its checksum; the last has the lines that are left over


@dataclass(frozen=True, kw_only=True)
class Lines(Source):
    """The same lines of both files. Its size and stamp are theirs, and all else is the first file's."""

    pieces: tuple[Piece, Piece]
    before: int  # the lines before them
    settings: InputSettings

    def read(self, reading: Reading, tokenizer: BitextTokenizer) -> Iterator[Bitext]:
        if self.before and tokenizer == "auto":  # files are judged by their first lines
            tokenizer = "whitespace"
        readings = [Reading(piece, self.settings, self.before) for piece in self.pieces]
        for block in tokenised(read_parallel(readings), reading, tokenizer, self.before):
            reading.sentences += len(block[0])
            yield block
        reading.set_aside += [(one.piece.source.label, *row) for one in readings for row in one.bad_rows]


def runs_of_lines(job: Job) -> list[Source]:
    """Of the job's two files. Those in which no worker can seek are one run."""
    source, target = files = job.sources

    def run(pieces: tuple[Piece, Piece], before: int, content: object) -> Source:
        own: dict[str, Any] = {
            "size": sum(piece.size for piece in pieces),
            "stamp": digest(before, content, target.label),
        }
        return Lines(
            **vars(replace(source, is_divisible=False)) | own, pieces=pieces, before=before, settings=job.reading
        )

    can_seek = job.reading.encoding == "utf-8" and all(one.format == "text" and not one.compression for one in files)
    if not can_seek or source.size + target.size < job.reading.shard_bytes:
        return [run((Piece(source), Piece(target)), 0, [Piece(file).identity for file in files])]
    lines = job.reading.shard_bytes // _BYTES_IN_A_PAIR
    step = job.step("lines", [Piece(file).identity for file in files], lines)
    first, second = found = step.result(lambda: list(job.engines.tables.map(partial(_scan, lines), files)))

    def piece(file: Source, runs: _Runs, number: int, is_last: bool) -> Piece:
        """A piece starts and ends after the next line break."""
        return Piece(file, runs[number - 1][0] - 1 if number else 0, None if is_last else runs[number][0] - 1)

    count, runs = min(map(len, found)), []
    for number in range(count):
        stop = None if (is_last := number == count - 1) else number + 1
        pieces = piece(source, first, number, is_last), piece(target, second, number, is_last)
        runs.append(run(pieces, number * lines, [checksum for side in found for _, checksum in side[number:stop]]))
    return runs


def _scan(lines: int, file: Source) -> _Runs:
    runs, checksum, position, breaks_before = [], hashlib.sha256(), 0, 0
    with opened(Reading(Piece(file), InputSettings())) as read:
        while chunk := read(CHUNK):
            breaks, start = np.flatnonzero(np.frombuffer(chunk, np.uint8) == ord("\n")) + 1, 0
            for end in breaks[(-breaks_before - 1) % lines :: lines].tolist():
                checksum.update(chunk[start:end])
                runs.append((position + end, checksum.hexdigest()))
                checksum, start = hashlib.sha256(), end
            checksum.update(chunk[start:])
            position, breaks_before = position + len(chunk), breaks_before + len(breaks)
    return [*runs, (position, checksum.hexdigest())]
