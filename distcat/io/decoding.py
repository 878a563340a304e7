"""From a piece of a file to text, a bounded chunk at a time."""

import codecs
import io
import lzma
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from distcat.errors import UserError
from distcat.io.delta import scanned
from distcat.io.pieces import Reading
from distcat.io.source import STANDARD_INPUT
from distcat.text.sentences import STRING

LINE_BREAK, BLANK_LINE = rb"\n", rb"\n\r?\n"
LONGEST_RECORD = 64 << 20  # characters in a line of JSON or a CoNLL-U sentence
CHUNK = 4 << 20
STREAM_ERRORS = OSError, EOFError, lzma.LZMAError, pa.ArrowInvalid

_THROUGH_LAST_BLANK_LINE = re.compile(r"(?s).*\n[ \t]*\n")
_UNREADABLE = re.compile("[\0\ud800-\udfff]")


class Chunk(NamedTuple):
    text: str
    first_line: int
    skipped: tuple[int, ...] = ()  # a line of each record that could not be decoded, and is now blank

    def lines(self) -> pa.Array:
        return pc.split_pattern(pa.array([self.text.removesuffix("\n")], STRING), "\n").flatten()


def decompressed(file: Any, compression: str | None) -> Any:
    if compression == "xz":
        return lzma.LZMAFile(file)
    return pa.CompressedInputStream(file, compression) if compression else file


@contextmanager
def opened(reading: Reading, separator: bytes = LINE_BREAK) -> Iterator[Callable[[int], bytes]]:
    """A function that reads the piece's bytes, decompressed. It returns as soon as a pipe has any."""
    piece, source = reading.piece, reading.piece.source
    try:
        with ExitStack() as stack:
            file: Any
            if source.stream:
                file = source.stream
            elif source.location.url == STANDARD_INPUT:
                file = sys.stdin.buffer
            elif source.is_pipe:
                path = stack.enter_context(scanned(source.table, source.predicate)) if source.table else None
                file = stack.enter_context(Path(path or source.location.url).open("rb"))
            else:
                file = stack.enter_context(source.location.open())
            if piece.start or piece.end:
                start, end = piece.aligned(file, separator)
                file = file.get_stream(start, end - start)
            file = decompressed(file, source.compression)
            yield file.read1 if source.is_pipe and not source.compression else file.read
    except STREAM_ERRORS as error:
        source.check_unchanged()
        raise UserError(f"{source.label} cannot be read, and may be truncated: {error}") from None
    source.check_unchanged()


def seekable(reading: Reading) -> pa.NativeFile:
    """For a format whose index comes last. A file that cannot seek to it is held in memory."""
    if not ((source := reading.piece.source).compression or source.is_pipe):
        return source.location.open()
    with opened(reading) as read:
        return pa.BufferReader(b"".join(iter(lambda: read(CHUNK), b"")))


def decode(reading: Reading, separator: bytes = LINE_BREAK) -> Iterator[str]:
    """The text, cut anywhere, with every line break as a line feed. Undecodable bytes become lone surrogates."""
    encoding = reading.settings.encoding
    characters = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder = io.IncrementalNewlineDecoder(characters, translate=False)  # keeps CR and LF together
    lone_return = ""
    with opened(reading, separator) as read:
        while True:
            data = read(CHUNK)
            try:
                decoded = decoder.decode(data, final=not data)
            except UnicodeError as error:
                label = reading.piece.source.label
                raise UserError(f"{label} is not {encoding} ({error}); {_advice(reading)}") from None
            if "\r" in decoded:
                # Where line feeds end the lines, a stray CR must not add one: outputs are matched to inputs by line.
                decoded = decoded.replace("\r\n", "\n")
                if "\r" in decoded and not lone_return:
                    lone_return = " " if decoded.count("\n") + reading.lines >= decoded.count("\r") else "\n"
                decoded = decoded.replace("\r", lone_return)
            yield decoded.replace("\ufeff", "")  # files joined with `cat` have byte-order marks in the middle too
            if not data:
                return


def chunks(
    reading: Reading, cut: Callable[[str], int], separator: bytes = LINE_BREAK, by_paragraph: bool = False
) -> Iterator[Chunk]:
    """Checked text. `cut` says how much of the text so far forms whole records; the rest waits for more.

    What cannot be decoded spoils its line or, with `by_paragraph`, all the lines between two blank ones.
    """

    def checked(text: str) -> Chunk:
        chunk = Chunk(text, reading.lines + 1)
        reading.lines += text.count("\n")
        return chunk if _is_readable(text) else _without_unreadable(chunk, reading, by_paragraph)

    waiting = ""
    for text in decode(reading, separator):
        waiting += text
        if end := cut(waiting):
            whole, waiting = waiting[:end], waiting[end:]
            yield checked(whole)
        elif len(waiting) > LONGEST_RECORD:
            where = f"{reading.piece.source.label} has a record"
            raise UserError(f"{where} of more than {LONGEST_RECORD:,} characters, which is the limit")
    if waiting:
        yield checked(waiting if waiting.endswith("\n") else waiting + "\n")


def through_last_line(text: str) -> int:
    return text.rfind("\n") + 1


def whole_lines(reading: Reading) -> Iterator[Chunk]:
    return chunks(reading, through_last_line)


def paragraphs(reading: Reading) -> Iterator[Chunk]:
    """For records that end at a blank line."""

    def cut(waiting: str) -> int:
        return found.end() if (found := _THROUGH_LAST_BLANK_LINE.match(waiting)) else 0

    return chunks(reading, cut, BLANK_LINE, by_paragraph=True)


def marked_fields(reading: Reading, marks: str) -> Iterator[tuple[int, str]]:
    """Each line that starts with one of these marks, with its number, and with the lines that continue it."""

    def cut(waiting: str) -> int:
        return max(waiting.rfind(f"\n{mark}") for mark in marks) + 1

    for chunk in chunks(reading, cut):
        line = chunk.first_line
        for field in re.split(rf"\n(?=[{re.escape(marks)}])", chunk.text):
            if field.strip():
                yield line, field
            line += field.count("\n") + 1


def _advice(reading: Reading) -> str:
    others = "a word processor's file, or an archive or a compressed file without its extension"
    return f"the file may not be plain text ({others}); if it is, {reading.encoding_advice}"


def _is_readable(text: str) -> bool:
    """Encoding finds a surrogate faster than a search does."""
    try:
        return b"\0" not in text.encode()
    except UnicodeEncodeError:
        return False


def _without_unreadable(chunk: Chunk, reading: Reading, by_paragraph: bool) -> Chunk:
    lines, skipped = chunk.text.split("\n"), dict[int, int]()
    records = list(accumulate(int(not by_paragraph or not line.strip()) for line in lines))
    for number, (line, record) in enumerate(zip(lines, records, strict=True), chunk.first_line):
        if record not in skipped and (found := _UNREADABLE.search(line)):
            byte, place = ord(found[0]) & 0xFF, f"at character {found.start() + 1}"
            problem = f"byte 0x{byte:02x} {place} is not {reading.settings.encoding} text"
            reading.reject(number, f"{problem}; {_advice(reading)}")
            skipped[record] = number
    text = "\n".join("" if record in skipped else line for line, record in zip(lines, records, strict=True))
    return Chunk(text, chunk.first_line, tuple(skipped.values()))
