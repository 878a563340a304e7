"""Splitting and printing megabytes of text. Words are moved eight bytes at a time, so most need no loop."""

import numpy as np
import pyarrow as pa

from distcat.arrays import Int32s, Int64s, Ints, UInt8s, UInt64s, take_rows
from distcat.compiled import kernel

WORTHWHILE_BYTES = range(2 << 20, 1 << 31)  # Arrow splits less before numba could start, and the edges are int32
_SLASH, _SPACE, _LINE_FEED, _TAB, _RETURN = b"/ \n\t\r"
_MIXER = 0x9E3779B97F4A7C15
at = np.uint64  # numba tests the sign of any other index


def _padded(strings: pa.Array) -> tuple[Int64s, UInt8s]:
    """Of large strings: where each starts, and their bytes with room to read past the end."""
    _, offsets, content = strings.buffers()
    starts = np.frombuffer(offsets or bytes(8), np.int64)[strings.offset : strings.offset + len(strings) + 1]
    letters = np.frombuffer(content or b"", np.uint8)[starts[0] : starts[-1]]
    return starts - starts[0], np.concatenate((letters, np.zeros(8, np.uint8)))


@kernel
def _eight(letters: UInt8s, start: np.uint64) -> np.uint64:
    """The compiler makes this one load."""
    value = at(0)
    for i in range(8):
        value |= at(letters[start + at(i)]) << at(8 * i)
    return value


def split_and_encode(lines: pa.Array) -> tuple[pa.Array, Int32s, Int64s]:
    """The fields of `Sentences`, for large strings without nulls that are split at ASCII's spaces."""
    line_starts, letters = _padded(lines)
    edges, offsets = np.empty(len(letters) + len(lines), np.int32), np.zeros(len(lines) + 1, np.int64)
    _find_edges(line_starts, letters, edges, offsets)
    tokens = int(offsets[-1])
    ids, firsts, heads = np.empty(tokens, np.int32), np.empty(2 * tokens, np.int32), np.empty(tokens, np.uint64)
    words = _encode(letters, edges, np.full(1 << (tokens * 5 // 4).bit_length(), -1, np.int32), ids, firsts, heads)
    starts, places = take_rows(firsts[: 2 * words], np.arange(0, 2 * words, 2))
    return pa.LargeStringArray.from_buffers(words, pa.py_buffer(starts), pa.py_buffer(letters[places])), ids, offsets


@kernel
def _find_edges(line_starts: Int64s, letters: UInt8s, edges: Int32s, offsets: Int64s) -> None:
    """Each token's start and end in turn, and the tokens before each line."""
    found = at(0)
    for line in range(len(offsets) - 1):
        was_inside = False
        for i in range(at(line_starts[line]), at(line_starts[line + 1])):
            is_inside = (letters[i] != _SPACE) & ((letters[i] < _TAB) | (letters[i] > _RETURN))
            edges[found] = i
            found, was_inside = found + at(is_inside != was_inside), is_inside
        edges[found] = line_starts[line + 1]
        found += at(was_inside)
        offsets[line + 1] = found >> at(1)


@kernel
def _encode(letters: UInt8s, edges: Int32s, slots: Int32s, ids: Int32s, firsts: Int32s, heads: UInt64s) -> int:
    """Number the distinct tokens as they come, by a hash table. Each keeps its first edges and first eight bytes."""
    words, last, one = 0, at(len(slots) - 1), at(1)
    for token in range(len(ids)):
        start, end = edges[at(2 * token)], edges[at(2 * token + 1)]
        head = _eight(letters, at(start)) << at(8 * max(8 - (end - start), 0))
        state = head * at(_MIXER)
        for i in range(start + 8, end, 8):
            state = (state ^ (state >> at(29)) ^ _eight(letters, at(min(i, end - 8)))) * at(_MIXER)
        slot = ((state ^ (state >> at(32))) * at(_MIXER) >> at(32)) & last
        while True:
            if slots[slot] < 0:
                slots[slot], firsts[2 * words], firsts[2 * words + 1], heads[words] = words, start, end, head
                words += 1
            word = slots[slot]
            other = firsts[at(2 * word)]
            differs = (heads[at(word)] != head) | (firsts[at(2 * word + 1)] - other != end - start)
            for i in range(8, 0 if differs else end - start, 8):
                place = min(i, end - start - 8)
                differs |= _eight(letters, at(start + place)) != _eight(letters, at(other + place))
            if not differs:
                break
            slot = (slot + one) & last
        ids[token] = word
    return words


def labelled_lines(words: pa.Array, ids: Ints, offsets: Int64s, labels: pa.Array) -> bytes:
    """A line for each sentence, with each token as word/label. Arrow would copy the text three times."""
    (word_starts, letters), (label_starts, marks) = _padded(words), _padded(labels)
    lines = np.empty(np.diff(word_starts).take(ids).sum() + len(marks) + 2 * len(ids) + len(offsets), np.uint8)
    return lines[: _print(word_starts, letters, label_starts, marks, ids, offsets, lines)].tobytes()


@kernel
def _copy(letters: UInt8s, start: int, stop: int, lines: UInt8s, end: int) -> int:
    """Up to eight bytes past the new end are spoilt."""
    done = 0
    while True:
        value = _eight(letters, at(start + done))
        for i in range(8):
            lines[at(end + done) + at(i)] = value >> at(8 * i)
        done += 8
        if done >= stop - start:
            return end + stop - start


@kernel
def _print(
    word_starts: Int64s, letters: UInt8s, label_starts: Int64s, marks: UInt8s, ids: Ints, offsets: Int64s, lines: UInt8s
) -> int:
    end = 0
    for sentence in range(len(offsets) - 1):
        for token in range(offsets[sentence], offsets[sentence + 1]):
            word = ids[at(token)]
            end = _copy(letters, word_starts[at(word)], word_starts[at(word + 1)], lines, end)
            lines[at(end)] = _SLASH
            end = _copy(marks, label_starts[at(token)], label_starts[at(token + 1)], lines, end + 1)
            lines[at(end)], end = _SPACE, end + 1
        end += offsets[sentence] == offsets[sentence + 1]
        lines[end - 1] = _LINE_FEED  # in place of the last space
    return end
