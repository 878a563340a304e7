"""Sentences as flat arrays: a dictionary, token ids and offsets."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array, Bools, Int32s, Int64s, Ints, lengths_of, offsets_of, take_rows
from distcat.text.bulk import WORTHWHILE_BYTES, split_and_encode
from distcat.text.memo import Memo

STRING = pa.large_string()
BY_FREQUENCY = [("count", "descending"), ("word", "ascending")]  # how a table of words is sorted
SPACE = r"[\pZ\t-\r\x1c-\x1f\x85]"  # any white space, for Arrow's regular expressions
FEW_WORDS, _INDEXED_WORDS, _FEW_TIMES = 100, 500, 10
_MAY_BE_A_SPACE = re.compile(rb"[\x1c-\x1f\xc2\xe1-\xe3]")  # the first bytes of those that only Unicode counts
_FEW_BYTES = 500
_matched = defaultdict[str, Memo[bool]](lambda: Memo(1000))  # by pattern


def text(value: str) -> pa.Scalar:
    """A constant to join with large strings, which Arrow will not mix with plain ones."""
    return pa.scalar(value, STRING)


def large(strings: pa.Array) -> pa.Array:
    return strings if strings.type == STRING else strings.cast(STRING)


def numbers(column: pa.Array | pa.ChunkedArray) -> Array:
    """An Arrow column as a NumPy array that kernels accept."""
    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    return whole.to_numpy(zero_copy_only=False, writable=True)


def filled(values: pa.Array, blank: object) -> pa.Array:
    return values.fill_null(blank) if values.null_count else values


def some_of(words: pa.Array, rows: Ints) -> list[str]:
    """As Python's strings. A few are all converted in less time than a call to Arrow takes."""
    if len(words) > FEW_WORDS:
        return list(words.take(rows).to_pylist())
    return list(map(words.to_pylist().__getitem__, rows.tolist()))


def grouped(values: pa.Array | Ints, offsets: Int64s) -> pa.Array:
    return pa.LargeListArray.from_arrays(offsets, values)


def joined(strings: pa.Array, offsets: Int64s, separator: str) -> pa.Array:
    """Each row of a ragged array of strings as one string."""
    return pc.binary_join(grouped(large(strings), offsets), text(separator))


def as_lines(strings: pa.Array) -> bytes:
    """UTF-8, with a line break after each string."""
    return joined(strings, np.array([0, len(strings)]), "\n")[0].as_buffer().to_pybytes() + b"\n" * bool(len(strings))


def places_among(words: pa.Array, known: pa.Array, missing: int = -1) -> Int32s:
    """Each word's index among the known ones, or `missing`."""
    return numbers(filled(pc.index_in(words, known), missing))


class Index:
    """`places_among` the same words, many times. Arrow hashes them all anew, however few it is asked about."""

    def __init__(self, known: pa.Array) -> None:
        self._known, self._times = known, 0

    def __len__(self) -> int:
        return len(self._known)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in reversed(list(enumerate(self._known.to_pylist())))}

    def __call__(self, words: pa.Array, missing: int = -1) -> Int32s:
        self._times += 1
        if len(words) > _INDEXED_WORDS or self._times < _FEW_TIMES:
            return places_among(words, self._known, missing)
        return np.array([self._places.get(word, missing) for word in words.to_pylist()], np.int32)


def matching(words: pa.Array, pattern: str, among: Bools) -> Bools:
    """Only those `among` can match. Arrow compiles a pattern in each call, which is slow with Unicode classes."""
    found = np.zeros(len(words), bool)
    if np.count_nonzero(among):
        some = words.filter(among)
        is_few = some.nbytes < _FEW_BYTES  # and most often punctuation that was asked about before
        found[among] = (
            _matched[pattern](some.to_pylist(), partial(_match, pattern)) if is_few else _match(pattern, some)
        )
    return found


def _match(pattern: str, words: pa.Array | list[str]) -> Bools:
    return numbers(pc.match_substring_regex(pa.array(words, STRING) if isinstance(words, list) else words, pattern))


def byte_offsets(words: pa.Array) -> Int64s:
    """Of large strings, without a copy."""
    return np.frombuffer(words.buffers()[1] or bytes(8), np.int64, len(words) + 1, 8 * words.offset * bool(len(words)))


def in_order(words: pa.Array) -> tuple[pa.Array, Int32s]:
    """The words in code point order, and where each went."""
    order = numbers(pc.sort_indices(words))
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    return words.take(order), rank


def unified(dictionaries: Sequence[pa.Array]) -> tuple[pa.Array, list[Int32s]]:
    """One dictionary for several, and where the words of each went."""
    encoded = pa.concat_arrays(dictionaries).dictionary_encode()
    return encoded.dictionary, np.split(
        numbers(encoded.indices), np.cumsum([len(words) for words in dictionaries[:-1]])
    )


def in_use(words: pa.Array, ids: Int32s) -> tuple[pa.Array, Int32s]:
    """Only the words that the ids name, and the ids into those."""
    is_used = np.zeros(len(words), bool)
    is_used[ids] = True
    if np.count_nonzero(is_used) == len(is_used):
        return words, ids
    return words.filter(is_used), (is_used.cumsum(dtype=np.int32) - 1)[ids]


@dataclass(frozen=True)
class Sentences:
    """A sentence may be empty; a word never is."""

    words: pa.Array  # distinct
    ids: Ints  # into `words`
    offsets: Int64s

    @classmethod
    def from_lists(cls, lists: pa.Array) -> "Sentences":
        """From an Arrow array of token lists. Null rows become empty; null and empty tokens are left out."""
        tokens = lists.flatten()
        encoded = filled(large(tokens), "").dictionary_encode()
        offsets = offsets_of([len(tokens)] if len(lists) == 1 else numbers(filled(pc.list_value_length(lists), 0)))
        return cls(encoded.dictionary, numbers(encoded.indices), offsets).without_empty_words()

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> "Sentences":
        return cls.from_lists(pa.array(sentences, pa.large_list(STRING)))

    @classmethod
    def in_a_row(cls, tokens: pa.Array) -> "Sentences":
        """One sentence, with each token as a word of its own, for work that does not need them to be distinct."""
        return cls(tokens, np.arange(len(tokens), dtype=np.int32), np.array([0, len(tokens)]))

    @classmethod
    def join(cls, parts: Sequence["Sentences"]) -> "Sentences":
        if len(parts) == 1:
            return parts[0]
        words, renumbering = unified([part.words for part in parts])
        ids = np.concatenate([new[part.ids] for new, part in zip(renumbering, parts, strict=True)])
        return cls(words, ids, offsets_of(np.concatenate([part.lengths for part in parts])))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Int64s:
        return lengths_of(self.offsets)

    @property
    def edges(self) -> Int64s:
        """The offsets, but for those of empty sentences."""
        return self.offsets if np.count_nonzero(self.lengths) == len(self) else np.unique(self.offsets)

    def tokens(self) -> pa.Array:
        return self.words.take(self.ids)

    def to_lists(self) -> list[list[str]]:
        tokens = some_of(self.words, self.ids)
        return [tokens[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def take(self, rows: Int64s) -> "Sentences":
        offsets, positions = take_rows(self.offsets, rows)
        return Sentences(self.words, self.ids[positions], offsets)

    def keep_tokens(self, kept: Bools) -> "Sentences":
        dropped = (~kept).nonzero()[0]
        return Sentences(self.words, self.ids[kept], self.offsets - dropped.searchsorted(self.offsets))

    def without_empty_words(self) -> "Sentences":
        if np.count_nonzero(sizes := lengths_of(byte_offsets(self.words))) == len(sizes):
            return self
        kept = self.keep_tokens(self.ids != (empty := int(sizes.argmin())))
        words = pa.concat_arrays([self.words[:empty], self.words[empty + 1 :]])
        return Sentences(words, kept.ids - (kept.ids > empty), kept.offsets)

    def respelt(self, spellings: pa.Array) -> "Sentences":
        """With another spelling for each word; words that now look alike become one."""
        if spellings.equals(self.words):
            return self
        encoded = spellings.dictionary_encode()
        return Sentences(encoded.dictionary, numbers(encoded.indices)[self.ids], self.offsets)

    def expanded(self, parts: "Sentences") -> tuple["Sentences", Int64s]:
        """With each word replaced by its row of `parts`, and where each old token now starts."""
        starts, positions = take_rows(parts.offsets, self.ids)
        return Sentences(parts.words, parts.ids[positions], starts[self.offsets]), starts

    def compacted(self) -> "Sentences":
        """With only the words in use in the dictionary."""
        return Sentences(*in_use(self.words, self.ids), self.offsets)

    def sorted(self) -> "Sentences":
        """Compacted, and with the dictionary in code point order."""
        compact = self.compacted()
        words, rank = in_order(compact.words)
        return Sentences(words, rank[compact.ids], self.offsets)


def split_on_spaces(lines: pa.Array) -> Sentences:
    """Other spaces than ASCII's take twice as long to find, so they are sought only in the distinct strings."""
    if lines.type == STRING and not lines.null_count and lines.nbytes in WORTHWHILE_BYTES:
        coarse = Sentences(*split_and_encode(lines))
    else:
        coarse = Sentences.from_lists(pc.ascii_split_whitespace(lines))
    if not _MAY_BE_A_SPACE.search(coarse.words.buffers()[2] or b""):
        return coarse
    parts = pc.utf8_split_whitespace(coarse.words)
    return coarse if len(parts.values) == len(parts) else coarse.expanded(Sentences.from_lists(parts))[0]
