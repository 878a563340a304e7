"""Gold links: a line of i-j for each sentence pair, or a line for each link, as the NAACL 2003 shared task has them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from distcat.errors import BadRowError, UserError
from distcat.io.decoding import whole_lines
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.progress import warn

_LINK = re.compile(r"([0-9]{1,9})([-?pP])([0-9]{1,9})")
_ROW = re.compile(r"\s*([0-9]{1,6})\s+([0-9]{1,9})\s+([0-9]{1,9})(?:\s+([SP]))?(?:\s+[0-9.]+)?\s*")
_ENOUGH_LINES = 5  # that never link a first word, to show that no word is numbered 0


class GoldLine(NamedTuple):
    label: str
    number: int
    sure: set[tuple[int, int]]
    possible: set[tuple[int, int]]  # the sure ones too

    def add(self, source: str, target: str, is_sure: bool) -> None:
        for links in (self.possible, self.sure)[: 1 + is_sure]:
            links.add((int(source), int(target)))


def read_gold(sources: list[Source], settings: InputSettings, first: int | None) -> tuple[list[GoldLine], int]:
    """The links, counted from 0, and the number that the files gave a first word.

    A blank line is a sentence pair without links, except at the very end. From 1, a link with a 0 marks a word that
    has no partner.
    """
    if first not in (None, 0, 1):
        raise UserError(f"--links-from takes 0 or 1, not {first}")
    lines = []
    for source in sources:
        texts = list(_numbered_lines(source, settings))
        is_by_link = bool(_ROW.fullmatch(next((text for _, text in texts if text.strip()), "")))
        lines += (_by_link if is_by_link else _by_pair)(source.label, texts)
        first = 1 if is_by_link and first is None else first
    while lines and not lines[-1].possible:
        lines.pop()
    first = _first_number(lines) if first is None else first

    def shifted(links: set[tuple[int, int]]) -> set[tuple[int, int]]:
        return {(i - first, j - first) for i, j in links if min(i, j) >= first}

    lines = [line._replace(sure=shifted(line.sure), possible=shifted(line.possible)) for line in lines]
    if not any(line.sure for line in lines):
        raise UserError(f"{sources[0].label} has no sure links (i-j)")
    return lines, first


def _first_number(lines: list[GoldLine]) -> int:
    linked = [line.possible for line in lines if line.possible]
    if not linked or any((0, 0) in links for links in linked):
        return 0
    if not any(0 in link for links in linked for link in links):
        first = int(len(linked) >= _ENOUGH_LINES)
        reason = f"No link of {lines[0].label} has a 0" + ("" if first else ", but they are few")
        warn(f"{reason}, so its words are taken to count from {first}; --links-from says which is meant.")
        return first
    if len(linked) >= _ENOUGH_LINES and 2 * sum((1, 1) in links for links in linked) > len(linked):
        problem = "often links 1-1 and never 0-0, so it may count from 1, with 0 for no word"
        raise UserError(f"{lines[0].label} {problem}; give 0 or 1 as --links-from")
    return 0


def _numbered_lines(source: Source, settings: InputSettings) -> Iterator[tuple[int, str]]:
    for chunk in whole_lines(Reading(Piece(source), InputSettings(encoding=settings.encoding))):
        yield from enumerate(chunk.lines().to_pylist(), chunk.first_line)


def _by_pair(label: str, texts: list[tuple[int, str]]) -> list[GoldLine]:
    lines = [GoldLine(label, number, set(), set()) for number, _ in texts]
    for line, (number, text) in zip(lines, texts, strict=True):
        for token in text.split():
            if not (found := _LINK.fullmatch(token)):
                raise BadRowError(label, number, f"{token[:40]!r} is neither a sure link i-j nor a possible i?j")
            line.add(found[1], found[3], found[2] == "-")
    return lines


def _by_link(label: str, texts: list[tuple[int, str]]) -> list[GoldLine]:
    lines: dict[int, GoldLine] = {}
    for number, text in (one for one in texts if one[1].strip()):
        if not (found := _ROW.fullmatch(text)) or not (pair := int(found[1])):
            raise BadRowError(label, number, "expected a pair's number from 1, two positions, and perhaps S or P")
        lines.setdefault(pair, GoldLine(label, number, set(), set())).add(found[2], found[3], found[4] != "P")
    return [lines.get(pair) or GoldLine(label, 0, set(), set()) for pair in range(1, max(lines) + 1)]
