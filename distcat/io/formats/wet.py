"""Common Crawl's WET files: WARC records that hold the text of a page, with a block of it on each line."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import rows_of
from distcat.errors import BadRowError
from distcat.io.blocks import Records, in_batches, lone_column, table_blocks
from distcat.io.decoding import LONGEST_RECORD, opened
from distcat.io.pieces import Reading
from distcat.text.sentences import STRING, numbers

EXTENSIONS, SIGNATURE = ("wet", "warc"), re.compile(r"WARC/\d\.\d+\n")
_LONGEST_HEADER = 1 << 20  # bytes


class _Stream(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _pages(reading: Reading) -> Iterator[tuple[str, int, str | None]]:
    """The text of each, its first line, and its address."""
    from warcio.statusandheaders import StatusAndHeadersParser

    parser, label = StatusAndHeadersParser([], verify=False), reading.piece.source.label
    with opened(reading) as read:
        stream = io.BufferedReader(_Stream(read), 1 << 20)
        while opening := stream.readline(_LONGEST_HEADER):
            reading.lines += 1
            if not (opening := opening.removeprefix(b"\xef\xbb\xbf")).strip():
                continue
            if not opening.startswith(b"WARC/"):
                raise BadRowError(label, reading.lines, "expected a WARC record; is the last Content-Length wrong?")
            start, lines, left = reading.lines, [opening], _LONGEST_HEADER
            while lines[-1].strip() and (left := left - len(lines[-1])) > 0:
                lines.append(stream.readline(left))
            header = parser.parse(io.BytesIO(b"".join(lines))).get_header
            if not re.fullmatch(r"[0-9]{1,18}", length := header("Content-Length", "")) or left <= 0:
                raise BadRowError(label, start, "this record has no Content-Length")
            if int(length) > LONGEST_RECORD:
                raise BadRowError(label, start, f"a record is longer than the limit of {LONGEST_RECORD:,} bytes")
            if len(content := stream.read(int(length))) < int(length):
                raise BadRowError(label, start, "the file ends inside this record, so it may be truncated")
            reading.lines += len(lines) - 1 + content.count(b"\n")
            reading.sentences += 1
            kind, first = header("WARC-Type"), start + len(lines)
            if kind == "response":
                raise BadRowError(label, start, "this record holds a page as it was fetched; give the crawl's WET file")
            if kind in ("conversion", "resource") and header("Content-Type", "text/plain").startswith("text/plain"):
                try:
                    yield content.decode(reading.settings.encoding), first, header("WARC-Target-URI")
                except UnicodeDecodeError as error:
                    problem = f"byte 0x{content[error.start]:02x} is not {reading.settings.encoding} text"
                    reading.reject(first + content.count(b"\n", 0, error.start), problem)


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    for pages in in_batches(_pages(reading), lambda page: len(page[0])):
        texts, firsts, addresses = zip(*pages, strict=True)
        lines = pc.split_pattern(pa.array((text.replace("\0", " ") for text in texts), STRING), "\n")
        page, blocks = rows_of(offsets := numbers(lines.offsets)), pc.utf8_trim_whitespace(lines.flatten())
        kept = np.flatnonzero(numbers(pc.binary_length(blocks)))
        numbering = (np.array(firsts) - offsets[:-1])[page[kept]] + kept
        others = {"url": pa.array(addresses, STRING).take(page[kept])} if keep_all else {}
        if len(kept):
            yield lone_column(reading, columns, blocks.take(kept), numbering, keep_all, **others)


read_blocks = partial(table_blocks, read_records)
