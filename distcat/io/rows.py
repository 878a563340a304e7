"""What the formats with a token on each line share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Bools, Ints
from distcat.errors import UserError
from distcat.io.blocks import Block
from distcat.io.pieces import Reading
from distcat.text.sentences import Sentences, grouped, numbers

_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}


def matching(lines: pa.Array, pattern: str) -> Bools:
    return numbers(pc.match_substring_regex(lines, pattern))


def unescaped(texts: pa.Array) -> pa.Array:
    """For markup that is not XML, where any other & stands for itself."""
    for entity, character in _ENTITIES.items() if pc.any(pc.match_substring(texts, "&")).as_py() else ():
        texts = pc.replace_substring(texts, entity, character)
    return texts


def column_number(reading: Reading) -> int | None:
    """The column that the user chose, from 0."""
    if (column := reading.settings.column) is None:
        return None
    if not (column.isdecimal() and int(column)):
        advice = "so --text-column takes a number, counted from 1"
        raise UserError(f"{reading.piece.source.label} has no names for its columns, {advice}")
    return int(column) - 1


def cells_at(rows: pa.Array, column: int) -> pa.Array:
    """Of rows that are lists of cells. Null where a row is too short."""
    offsets = numbers(rows.offsets)
    return rows.values.take(pa.array(offsets[:-1] + column, mask=np.diff(offsets) <= column))


def token_block(words: pa.Array, lines: Ints, sentence: Ints, problem: str, reading: Reading) -> Block:
    """Each word has its line, and a number that it shares with its sentence. A missing word spoils the sentence."""
    starts = np.flatnonzero(np.diff(sentence, prepend=-1))
    if (is_missing := numbers(pc.binary_length(words).fill_null(0)) == 0).any():
        spoilt, firsts = np.unique(sentence[is_missing], return_index=True)
        for line in lines[is_missing][firsts]:
            reading.reject(line, problem)
        words = pc.if_else(np.isin(sentence, spoilt), None, words)
    reading.sentences += len(starts)
    return Block(Sentences.from_lists(grouped(words, np.append(starts, len(words)))), lines[starts])
