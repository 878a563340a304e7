"""What every format gives: blocks of sentences, spelt as in the file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints, offsets_of
from distcat.errors import UserError
from distcat.io.conditions import meeting
from distcat.io.conllu import Conllu
from distcat.io.decoding import CHUNK
from distcat.io.pieces import Piece, Reading
from distcat.io.schemas import taken
from distcat.text.judging import JUDGED_CHARACTERS, choose_tokenizer, start_of
from distcat.text.offsets import character_spans
from distcat.text.sentences import STRING, Sentences, numbers
from distcat.text.settings import TextSettings
from distcat.text.tokenizers import tokenise

LONGEST_TOKEN = 100_000  # characters
TOKEN_TOO_LONG = f"a token is longer than the limit of {LONGEST_TOKEN:,} characters"
HEAD_BYTES = 8 * JUDGED_CHARACTERS  # by which a worker judges a file that it reads only a range of
_ENOUGH_WORDS, _SPACES_IN_A_SENTENCE = 20, 3  # to tell a list of sentences from one of tokens

Item = TypeVar("Item")


class Records(NamedTuple):
    texts: list[pa.Array]  # for each column asked for: strings, or lists of tokens
    lines: Ints  # each record's line or row number
    table: pa.Table | None  # all the columns, on request

    def take(self, rows: Ints) -> "Records":
        table = None if self.table is None else taken(self.table, rows)
        return Records([column.take(rows) for column in self.texts], self.lines[rows], table)


@dataclass(frozen=True)
class Block:
    sentences: Sentences
    lines: Ints  # the line or row at which each sentence starts
    is_open: bool = False  # the last sentence was too long for one block, and goes on in the next
    texts: pa.Array | None = None  # of plain text, each sentence as it was written
    conllu: Conllu | None = None
    firsts: Ints | None = None  # each record's first sentence
    records: pa.Array | None = None  # each one's text or tokens

    def unspaced(self) -> Bools:
        """Whether the next token follows each with nothing between them."""
        sentences, found = self.sentences, np.zeros(len(self.sentences.ids), bool)
        if self.texts is not None:
            texts, firsts = self.texts, sentences.offsets
        elif self.records is not None and self.firsts is not None and self.records.type == STRING:
            texts, firsts = self.records, np.append(sentences.offsets[self.firsts], len(found))
        else:
            return found
        starts, ends = character_spans(texts, sentences, firsts.astype(np.int64))
        found[:-1] = (starts[1:] == ends[:-1]) & (ends[:-1] > 0)
        found[firsts[firsts > 0] - 1] = False
        return found


ReadRecords = Callable[[Reading, Sequence[str | None], bool], Iterator[Records]]


def chosen_records(
    read: ReadRecords, reading: Reading, columns: Sequence[str | None], keep_all: bool, keys: Sequence[str] = ()
) -> Iterator[Records]:
    """Those that meet the source's conditions. Their table has at least the columns `keys`."""
    conditions = reading.piece.source.conditions
    reading.only = () if keep_all else (*keys, *(condition.key for condition in conditions))
    for records in read(reading, columns, keep_all or bool(reading.only)):
        if conditions and len(rows := np.flatnonzero(meeting(records.table, conditions))):
            reading.chosen += len(rows)
            yield records.take(rows)
        elif not conditions:
            yield records


def settled(settings: TextSettings, reading: Reading, start: Callable[[], str]) -> TextSettings:
    """With the tokeniser that suits the start of the file, if none was named. Every piece of a file gets the same."""
    if settings.tokenizer != "auto":
        return settings
    if not reading.tokenizers and (chosen := choose_tokenizer(start())):
        reading.tokenizers.add(chosen)
    return settings.model_copy(update={"tokenizer": next(iter(reading.tokenizers), "whitespace")})


def _for_records(settings: TextSettings, reading: Reading, records: Records, read: ReadRecords | None) -> TextSettings:
    def start() -> str:
        first, piece = records, reading.piece
        if read and not piece.is_whole:
            head = Reading(
                Piece(piece.source, 0, HEAD_BYTES), reading.settings.model_copy(update={"skip_bad_rows": True})
            )
            first = next(chosen_records(read, head, [reading.settings.column], False), records)
        return start_of((first if first.texts[0].type == STRING else records).texts[0])

    return settled(settings, reading, start) if records.texts[0].type == STRING else settings


def table_blocks(read: ReadRecords, reading: Reading, settings: TextSettings) -> Iterator[Block]:
    for records in chosen_records(read, reading, [reading.settings.column], False):
        yield block_of(records, reading, settings, read)


def block_of(
    records: Records, reading: Reading, settings: TextSettings, read: ReadRecords | None, is_by_sentence: bool = False
) -> Block:
    settings = _for_records(settings, reading, records, read)
    if is_by_sentence or reading.piece.source.is_by_sentence:
        sentences = whole_sentences(records.texts[0], settings)
        return Block(sentences, records.lines, firsts=np.arange(len(sentences)), records=records.texts[0])
    sentences, counts = tokenise(records.texts[0], settings)
    if records.texts[0].type != STRING and len(sentences.words) >= _ENOUGH_WORDS:
        spaces = numbers(pc.count_substring(sentences.words, " "))
        if np.median(spaces) >= _SPACES_IN_A_SENTENCE:
            advice = "a list must be the tokens of one sentence, so put each text in a row of its own"
            raise UserError(f"{reading.piece.source.label} has lists of whole texts; {advice}")
    return Block(sentences, np.repeat(records.lines, counts), firsts=offsets_of(counts)[:-1], records=records.texts[0])


def whole_sentences(texts: pa.Array, settings: TextSettings) -> Sentences:
    """One for each text, whatever stops it holds."""
    sentences, counts = tokenise(texts, settings)
    return Sentences(sentences.words, sentences.ids, sentences.offsets[offsets_of(counts)])


def sentence_blocks(read: ReadRecords, reading: Reading, settings: TextSettings) -> Iterator[Block]:
    """For a format in which each record is one sentence."""
    for records in chosen_records(read, reading, [reading.settings.column], False):
        yield block_of(records, reading, settings, read, True)


def lone_column(
    reading: Reading, columns: Sequence[str | None], texts: pa.Array, lines: Ints, keep_all: bool, **others: pa.Array
) -> Records:
    """The records of a format that has one column of text, whatever the user calls it."""
    if len(columns) > 1:
        source = reading.piece.source
        raise UserError(f"{source.label} is read as {source.format}, which has one column of text, but this needs two")
    if not keep_all:
        return Records([texts], lines, None)
    table = {name: column.cast(pa.string()) for name, column in others.items()}
    own = {"text": texts.cast(pa.string())} if texts.type == STRING else {}  # tagging adds the tokens anyway
    return Records([texts], lines, pa.table(table | own))


def in_batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Of about a chunk's characters."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item) + 20) >= CHUNK:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
