"""Refusing a file that was taken for plain text only because its name says nothing else that we read."""

import re
from itertools import pairwise, takewhile

from distcat.errors import UserError
from distcat.io.formats import formats
from distcat.io.source import Source

_MARKED_UP_NAME = re.compile(r"(?i)\.(html?|xml|rtf)(\.(gz|bz2|xz|zstd?))?$")
_UNREAD_SIGNATURES = {
    "HTML": r"(?i:<!doctype html|<html[\s>])",
    "XML": r"<\?xml\s",
    "RTF": r"\{\\rtf",
    "WebVTT": r"WEBVTT\s",
    "SubRip": r"\d+ *\n[\d:,]+ --> ",
    "TextGrid": r'File type = "ooTextFile',
}
_COUNTED_WORD = re.compile(r" *(\d{1,15})[ \t]+\S+ *|\S+[ \t]+(\d{1,15}) *")
_LINES_OF_A_LIST = 5


def check_is_plain(source: Source, start: str) -> None:
    if doubt := _doubt(source.name, start[:100_000]):
        raise UserError(source.label + doubt + "; --members chooses among an archive's files" * bool(source.stream))


def _doubt(name: str, start: str) -> str | None:
    if not (named := _MARKED_UP_NAME.search(name)):
        if _is_word_list(start):
            advice = "give running text, or read the numbers as words with --input-format text"
            return f" looks like a word list with counts, which has no contexts; {advice}"
        for own, format in formats().items():
            if any(pattern and pattern.match(start) for pattern in (format.SIGNATURE, format.OPENING)):
                return f" does not look like plain text; give --input-format {own} (or text)"
    signed = (kind for kind, signature in _UNREAD_SIGNATURES.items() if re.match(rf"\s*{signature}", start))
    advice = "save its text as plain text, JSON Lines or Parquet, or read all of it with --input-format text"
    return (kind := named[1].upper() if named else next(signed, None)) and f": {kind} is not an input format; {advice}"


def _is_word_list(start: str) -> bool:
    """Numbers that only rise are those of the lines."""
    lines = [line for line in start.split("\n", 200)[:-1] if line.strip()]
    counts = [int(found[1] or found[2]) for found in takewhile(bool, map(_COUNTED_WORD.fullmatch, lines)) if found]
    return len(counts) == len(lines) >= _LINES_OF_A_LIST and any(one >= other for one, other in pairwise(counts))
