"""Hashing and binary search, over Arrow arrays of words."""

import numpy as np
import pyarrow as pa

from distcat.arrays import Bools, Int32s, Int64s, UInt8s, UInt64s
from distcat.compiled import kernel
from distcat.text.sentences import Sentences, byte_offsets, large


def buffers(words: pa.Array) -> tuple[Int64s, UInt8s]:
    words = large(words)
    starts, letters = byte_offsets(words), np.frombuffer(words.buffers()[2] or b"", np.uint8)
    starts.setflags(write=False)  # one signature for the kernels, whoever made the array
    letters.setflags(write=False)
    return starts, letters


def cut_at(content: UInt8s, edges: Int64s) -> pa.Array:
    """The strings between the edges, without a copy."""
    return pa.LargeStringArray.from_buffers(len(edges) - 1, pa.py_buffer(edges), pa.py_buffer(content))


def hash_words(words: pa.Array) -> UInt64s:
    """Uniform numbers in [0, 2^64), the same on every machine."""
    offsets, content = buffers(words)
    values = np.arange(256, dtype=np.uint64)
    return _hash_rows(offsets.copy(), content.astype(np.int32), values)


def hash_sentences(sentences: Sentences) -> UInt64s:
    return _hash_rows(sentences.offsets, sentences.ids, hash_words(sentences.words))


@kernel
def _hash_rows(offsets: Int64s, ids: Int32s, values: UInt64s) -> UInt64s:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        state = np.uint64(0x243F6A8885A308D3)
        for j in range(offsets[row], offsets[row + 1]):
            state = (state ^ values[ids[j]]) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        hashes[row] = state * np.uint64(0xBF58476D1CE4E5B9)
    return hashes


def search_sorted(ordered: pa.Array, words: pa.Array) -> tuple[Int64s, Bools]:
    """Where each word would go among the ordered ones, and whether it is already there."""
    return search_buffers(buffers(ordered), words)


def places_in_order(words: pa.Array, ordered: pa.Array, missing: int = -1) -> Int32s:
    """`places_among` words that are in order, which need not be hashed for each call."""
    places, found = search_sorted(ordered, words)
    places[~found] = missing
    return places.astype(np.int32)


def search_buffers(ordered: tuple[Int64s, UInt8s], words: pa.Array) -> tuple[Int64s, Bools]:
    """`search_sorted`, for a caller who searches often."""
    places, found = np.empty(len(words), np.int64), np.zeros(len(words), np.bool_)
    _search(*ordered, *buffers(words), places, found)
    return places, found


@kernel
def _search(
    starts: Int64s, letters: UInt8s, word_starts: Int64s, word_letters: UInt8s, places: Int64s, found: Bools
) -> None:
    for word in range(len(places)):
        start, length = word_starts[word], word_starts[word + 1] - word_starts[word]
        low, high = 0, len(starts) - 1
        while low < high:
            middle = (low + high) // 2
            other, order = starts[middle], starts[middle + 1] - starts[middle] - length
            for i in range(length + min(order, 0)):
                if letters[other + i] != word_letters[start + i]:
                    order = 1 if letters[other + i] > word_letters[start + i] else -1
                    break
            if order < 0:
                low = middle + 1
            else:
                high = middle
                found[word] |= order == 0
        places[word] = low
