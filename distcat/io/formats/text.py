"""Plain text: a sentence on each line, or prose."""

import re
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa

from distcat.errors import UserError
from distcat.io.blocks import LONGEST_TOKEN, Block
from distcat.io.decoding import BLANK_LINE, CHUNK, LINE_BREAK, Chunk, chunks
from distcat.io.formats import check_is_plain
from distcat.io.pieces import Reading
from distcat.text.sentences import STRING
from distcat.text.settings import TextSettings
from distcat.text.tokenizers import prose_sentences, split_on_spaces, split_prose

EXTENSIONS, IS_DIVISIBLE = ("txt",), True
_THROUGH_LAST_SPACE = re.compile(r"(?s).*\s")
_MARKED_UP_NAME = re.compile(r"(?i)\.(html?|xml|rtf)(\.(gz|bz2|xz|zstd?))?$")


def read_blocks(reading: Reading, settings: TextSettings, keep_columns: bool) -> Iterator[Block]:
    return _prose(reading, settings) if settings.tokenizer == "unicode" else _lines(reading)


def plain_text(reading: Reading, cut: Callable[[str], int], separator: bytes = LINE_BREAK) -> Iterator[Chunk]:
    """Refuses a table or markup that was taken for text only because its name says nothing else that we read."""
    source, is_doubtful = reading.piece.source, reading.settings.format == "auto" and not reading.piece.start
    if is_doubtful and (named := _MARKED_UP_NAME.search(source.name)):
        advice = "save its text as plain text, JSON Lines or Parquet, or read all of it with --input-format text"
        raise UserError(f"{source.label}: {named[1].upper()} is not an input format; {advice}")
    for chunk in chunks(reading, cut, separator):
        if is_doubtful:
            check_is_plain(chunk.text, source.label)
        is_doubtful = False
        yield chunk


def _whole_lines_or_words(waiting: str) -> int:
    if len(waiting) < CHUNK or "\n" in waiting:
        return waiting.rfind("\n") + 1
    # The space stays behind, so that the line still has an end if nothing else follows.
    return (found.end() - 1 if (found := _THROUGH_LAST_SPACE.match(waiting)) else 0) or len(waiting) - 1


def _lines(reading: Reading) -> Iterator[Block]:
    for chunk in plain_text(reading, _whole_lines_or_words):
        sentences = split_on_spaces(lines := chunk.lines())
        yield Block(sentences, np.arange(len(sentences)) + chunk.first_line, not chunk.text.endswith("\n"), lines)


def _prose(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    unfinished = ""
    for chunk in plain_text(reading, _whole_lines_or_words, BLANK_LINE if settings.unwrap else LINE_BREAK):
        prose = unfinished + chunk.text
        sentences = prose_sentences(prose, settings)
        is_finished = re.search(r"\n\s*\n\Z" if settings.unwrap else r"\n\Z", prose[-80:])
        unfinished = sentences.pop() if sentences and not is_finished and len(sentences[-1]) < CHUNK else ""
        yield _prose_block(sentences, chunk.text, chunk.first_line, settings)
    yield _prose_block([unfinished] * bool(unfinished), "", reading.lines, settings)


def _prose_block(sentences: list[str], prose: str, first_line: int, settings: TextSettings) -> Block:
    lines = np.full(len(sentences), first_line)
    for index, sentence in enumerate(sentences):
        if len(sentence) > LONGEST_TOKEN:  # no other sentence can be refused, so no other needs its own line
            lines[index] += prose.count("\n", 0, max(0, prose.find(max(sentence.split(), key=len)[:1000])))
    return Block(split_prose(sentences, settings), lines, texts=pa.array(map(str.rstrip, sentences), STRING))
