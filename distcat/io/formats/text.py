"""Plain text: a sentence on each line, or prose."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.io.blocks import HEAD_BYTES, LONGEST_TOKEN, Block, settled
from distcat.io.decoding import BLANK_LINE, CHUNK, LINE_BREAK, Chunk, chunks, opened
from distcat.io.doubts import check_is_plain
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.text.characters import pattern
from distcat.text.sentences import STRING, numbers
from distcat.text.settings import TextSettings
from distcat.text.tokenizers import split_texts
from distcat.text.wrapping import passages_of

EXTENSIONS, IS_DIVISIBLE = ("txt",), True
_THROUGH_LAST_SPACE = re.compile(r"(?s).*\s")
_SURE_STOP = r"(?<=[\p{Ll}\p{Lo}\p{M}]{9}\.|\w[!?。！？।։።؟۔])"  # after a word too long to be an abbreviation
_SURE_LINE_END = rf"(?r)\n[^\S\n]*\n|{_SURE_STOP}\n(?![\p{{Ll}}\p{{Pf}}])"
_SURE_END = rf"(?r){_SURE_STOP}(?: (?=[\p{{Lu}}\p{{Lo}}])|(?=\p{{Han}}))"


def read_blocks(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    head = "" if reading.piece.is_whole or settings.tokenizer == "whitespace" else _head(reading.piece.source)
    is_live = reading.piece.source.is_pipe and not reading.piece.source.stream
    own, is_judged = settled(settings, reading, lambda: head) if head else settings, bool(head)

    def cut(waiting: str) -> int:
        nonlocal own, is_judged
        if not is_judged:  # a live stream may have shown nothing yet
            own, is_judged = settled(settings, reading, lambda: waiting), not is_live
        return _whole_paragraphs(waiting, is_live) if _may_wrap(own) else whole_lines_or_words(waiting)

    has_paragraphs = _may_wrap(own) and (own.has_old_rules or not _has_only_lines(head, own))
    for chunk in plain_text(reading, cut, BLANK_LINE if has_paragraphs else LINE_BREAK):
        yield _block(chunk, own)


def plain_text(reading: Reading, cut: Callable[[str], int], separator: bytes = LINE_BREAK) -> Iterator[Chunk]:
    is_doubtful = reading.settings.format == "auto" and not reading.piece.start
    for chunk in chunks(reading, cut, separator):
        if is_doubtful:
            check_is_plain(reading.piece.source, chunk.text)
        is_doubtful = is_doubtful and not chunk.text.strip()
        yield chunk


def whole_lines_or_words(waiting: str) -> int:
    if len(waiting) < CHUNK or "\n" in waiting:
        return waiting.rfind("\n") + 1
    # The space stays behind, so that the line still has an end if nothing else follows.
    return (found.end() - 1 if (found := _THROUGH_LAST_SPACE.match(waiting)) else 0) or len(waiting) - 1


def _head(source: Source) -> str:
    """Only uncompressed UTF-8 is read in ranges."""
    with opened(Reading(Piece(source), InputSettings())) as read:
        return re.sub("\r\n?", "\n", read(HEAD_BYTES).decode("utf-8-sig", "ignore"))


def _may_wrap(settings: TextSettings) -> bool:
    return settings.tokenizer != "whitespace" and bool(settings.unwrap)


def _has_only_lines(head: str, settings: TextSettings) -> bool:
    """Such a file can be shared out at any line, though it has no blank ones."""
    if not head or "\n\n" in head:
        return False
    return len(passages_of(pa.array([head], STRING), settings)[0]) > head.count("\n") > 1


def _whole_paragraphs(waiting: str, is_live: bool) -> int:
    """Or, of a paragraph that goes on and on, the sentences that have surely ended."""
    if len(waiting) < CHUNK // 4 and not is_live:
        return 0
    if (blank := waiting.rfind("\n\n")) >= 0:
        return blank + 2
    if found := pattern(_SURE_LINE_END).search(waiting):
        return int(found.end())
    if len(waiting) < CHUNK:
        return 0
    return int(found.end()) if (found := pattern(_SURE_END).search(waiting)) else whole_lines_or_words(waiting)


def _block(chunk: Chunk, settings: TextSettings) -> Block:
    sentences, _, lines, texts = split_texts(pa.array([chunk.text.removesuffix("\n")], STRING), settings, True)
    if settings.tokenizer == "whitespace":
        return Block(sentences, lines + chunk.first_line, not chunk.text.endswith("\n"), texts)
    assert texts is not None
    for index in np.flatnonzero(numbers(pc.binary_length(texts)) > LONGEST_TOKEN):  # these may be refused
        longest = max(texts[index].as_py().split(), key=len)
        lines[index] = chunk.text.count("\n", 0, max(0, chunk.text.find(longest[:1000])))
    return Block(sentences, lines + chunk.first_line, texts=texts)
