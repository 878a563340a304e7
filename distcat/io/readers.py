"""Any input format as blocks of sentences, spelt as in the file."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array, rows_of
from distcat.errors import UserError
from distcat.io.conllu import Conllu, read_conllu
from distcat.io.decoding import BLANK_LINE, CHUNK, LINE_BREAK, Chunk, chunks, decode
from distcat.io.pieces import Piece, Reading
from distcat.io.records import Records, read_records
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.text.sentences import STRING, Sentences, numbers
from distcat.text.settings import TextSettings, Tokenizer
from distcat.text.tokenizers import choose_tokenizer, prose_sentences, split_on_spaces, split_prose

LONGEST_TOKEN = 100_000  # characters
TOKEN_TOO_LONG = f"a token is longer than the limit of {LONGEST_TOKEN:,} characters"

_SAMPLE_CHARACTERS = 100_000
_SAMPLE_FILES = 16
_ENOUGH_WORDS, _SPACES_IN_A_SENTENCE = 20, 3  # to tell a list of sentences from one of tokens
_THROUGH_LAST_SPACE = re.compile(r"(?s).*\s")
_MARKED_UP_NAME = re.compile(r"(?i)\.(csv|tsv|html?|xml|eaf|rtf)(\.(gz|bz2|xz|zstd?))?$")
_OPENINGS = {
    "conllu": re.compile(r"(?:#.*\n|\n)*1(?:-\d+)?(?:\t[^\t\n]+){9}\n"),
    "jsonl": re.compile(r'\s*\{"[^"\n]+": ?["\[{\dntf]'),
}


@dataclass(frozen=True)
class Block:
    sentences: Sentences
    lines: Array  # the line or row at which each sentence starts
    is_open: bool = False  # the last sentence was too long for one block, and goes on in the next
    conllu: Conllu | None = None
    records: Records | None = None


def read_blocks(reading: Reading, settings: TextSettings, keep_columns: bool = False) -> Iterator[Block]:
    return _checked(unchecked_blocks(reading, settings, keep_columns), reading)


def unchecked_blocks(reading: Reading, settings: TextSettings, keep_columns: bool = False) -> Iterator[Block]:
    """With tokens of any length."""
    format = reading.piece.source.format
    if format == "conllu":
        return (Block(conllu.sentences(), conllu.sentence_lines, conllu=conllu) for conllu in read_conllu(reading))
    if format == "text":
        return _prose(reading, settings) if settings.tokenizer == "unicode" else _lines(reading)
    tables = read_records(reading, [reading.settings.column], keep_columns)
    return (_tokenise_records(records, reading, settings) for records in tables)


def _checked(blocks: Iterator[Block], reading: Reading) -> Iterator[Block]:
    goes_on = False  # the line that was last refused
    for block in blocks:
        sentences = block.sentences
        if (is_long := numbers(pc.utf8_length(sentences.words)) > LONGEST_TOKEN).any() or goes_on:
            sentence, is_bad = rows_of(sentences.offsets), np.zeros(len(sentences), bool)
            is_bad[sentence[is_long[sentences.ids]]] = True
            for line in block.lines[goes_on:][is_bad[goes_on:]]:
                reading.reject(line, TOKEN_TOO_LONG)
            is_bad[0] |= goes_on
            goes_on = block.is_open and bool(is_bad[-1])
            block = replace(block, sentences=sentences.keep_tokens(~is_bad[sentence]))
        yield block


def plain_text(reading: Reading, cut: Callable[[str], int], separator: bytes = LINE_BREAK) -> Iterator[Chunk]:
    """Refuses a table or markup that was taken for text only because its name says nothing else that we read."""
    source, is_doubtful = reading.piece.source, reading.settings.format == "auto" and not reading.piece.start
    if is_doubtful and (named := _MARKED_UP_NAME.search(source.name)):
        advice = "save its text as plain text, JSON Lines or Parquet, or read all of it with --input-format text"
        raise UserError(f"{source.label}: {named[1].upper()} is not an input format; {advice}")
    for chunk in chunks(reading, cut, separator):
        for format, opening in _OPENINGS.items() if is_doubtful else ():
            if opening.match(chunk.text, 0, _SAMPLE_CHARACTERS):
                raise UserError(f"{source.label} does not look like plain text; give --input-format {format} (or text)")
        is_doubtful = False
        yield chunk


def _whole_lines_or_words(waiting: str) -> int:
    if len(waiting) < CHUNK or "\n" in waiting:
        return waiting.rfind("\n") + 1
    # The space stays behind, so that the line still has an end if nothing else follows.
    return (found.end() - 1 if (found := _THROUGH_LAST_SPACE.match(waiting)) else 0) or len(waiting) - 1


def _lines(reading: Reading) -> Iterator[Block]:
    for chunk in plain_text(reading, _whole_lines_or_words):
        sentences = split_on_spaces(chunk.lines())
        yield Block(sentences, np.arange(len(sentences)) + chunk.first_line, not chunk.text.endswith("\n"))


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
    return Block(split_prose(sentences, settings), lines)


def _tokenise_records(records: Records, reading: Reading, settings: TextSettings) -> Block:
    sentences, counts = tokenise(records.texts[0], settings)
    if records.texts[0].type != STRING and len(sentences.words) >= _ENOUGH_WORDS:
        spaces = numbers(pc.count_substring(sentences.words, " "))
        if np.median(spaces) >= _SPACES_IN_A_SENTENCE:
            advice = "a list must be the tokens of one sentence, so put each text in a row of its own"
            raise UserError(f"{reading.piece.source.label} has lists of whole texts; {advice}")
    return Block(sentences, np.repeat(records.lines, counts), records=records)


def tokenise(column: pa.Array, settings: TextSettings) -> tuple[Sentences, Array]:
    """A column of text or of token lists as sentences, and how many each row gave: at least one, maybe empty."""
    if column.type != STRING:
        return Sentences.from_lists(column), np.ones(len(column), int)
    texts = column.fill_null("")
    content = (texts.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    if settings.tokenizer != "unicode" and not any(mark.encode() in content for mark in "\n\r\ufeff"):
        return split_on_spaces(texts), np.ones(len(texts), int)  # the usual case, in one pass
    texts = pc.replace_substring(texts, "\ufeff", "")
    texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
    if settings.tokenizer == "unicode":
        each = [prose_sentences(prose, settings) or [""] for prose in texts.to_pylist()]
        return split_prose([one for some in each for one in some], settings), np.array(list(map(len, each)), int)
    lines = pc.split_pattern(pc.utf8_rtrim_whitespace(texts), "\n")
    return split_on_spaces(lines.flatten()), numbers(pc.list_value_length(lines))


def detect_tokenizer(sources: list[Source], settings: InputSettings) -> Tokenizer:
    """Judge by the start of a few files from all over the corpus."""
    untokenised = [source for source in sources if source.format != "conllu" and source.size]
    samples = []
    for source in untokenised[:: max(1, len(untokenised) // _SAMPLE_FILES)]:
        reading = Reading(Piece(source), settings.model_copy(update={"skip_bad_rows": True}))
        if source.format == "text":
            samples.append(next(decode(reading), "")[:_SAMPLE_CHARACTERS])
        elif (records := next(read_records(reading, [settings.column]), None)) and records.texts[0].type == STRING:
            samples.append("\n".join(pa.array(records.texts[0]).drop_null()[:2000].to_pylist())[:_SAMPLE_CHARACTERS])
    return choose_tokenizer("\n".join(samples))
