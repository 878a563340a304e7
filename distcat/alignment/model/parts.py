"""What the links of other word pairs say of a pair, through the parts that their words share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.arrays import Array, Float32s, Floats, Int32s, Int64s, offsets_of, rows_of
from distcat.compiled import kernel
from distcat.text.sentences import Sentences, numbers

_LETTERS, _MOST_CHARACTERS = 4, 6
_HAN = np.array([0x3005, 0x3008, 0x3400, 0xA000, 0xF900, 0xFB00, 0x20000, 0x40000])  # where its ranges start and end
_EDGE = 1


class Parts(NamedTuple):
    """Each word's distinct parts."""

    offsets: Int64s
    ids: Int32s

    @classmethod
    def of(cls, words: Sentences) -> "Parts":
        return cls(words.offsets, words.ids.astype(np.int32))

    @classmethod
    def of_letters(cls, blocks: Iterable[Int32s], only_first: bool) -> "Parts":
        """Runs of four letters. A Han character has a meaning of its own, wherever it stands, and so is a part."""
        lengths, found = [], []
        for points in blocks:
            letters = np.count_nonzero(points, axis=1)
            padded = np.pad(points[:, : _LETTERS if only_first else None], ((0, 0), (1, 1))).astype(np.uint32)
            if not only_first:
                padded[:, 0] = padded[np.arange(len(points)), letters + 1] = _EDGE
            keys = np.zeros((len(points), max(padded.shape[1] - _LETTERS + 1, _MOST_CHARACTERS)), np.uint32)
            runs = keys[:, :1] if only_first else keys
            for place in range(only_first, only_first + _LETTERS):
                runs += padded[:, place : place + runs.shape[1]]
                runs *= np.uint32(0x9E3779B1)
                runs ^= runs >> np.uint32(15)
            keys[np.arange(keys.shape[1]) >= np.maximum(letters - 1, 1)[:, None]] = 0
            if points.max(initial=0) >= _HAN[0]:
                first = points[:, :_MOST_CHARACTERS]
                characters = first * (np.searchsorted(_HAN, first, side="right") % 2)
                keys[has_han := characters.any(axis=1)] = 0
                keys[has_han, :_MOST_CHARACTERS] = characters[has_han]
            keys.sort(axis=1)
            is_new = np.diff(keys, axis=1, prepend=np.uint32(0)) > 0
            lengths.append(is_new.sum(axis=1))
            found.append(keys[is_new])
        ids = numbers(pa.array(np.concatenate(found)).dictionary_encode().indices)
        return cls(offsets_of(np.concatenate(lengths)), ids)

    @property
    def weights(self) -> Float32s:
        """A word's parts count as one together."""
        return (1 / np.maximum(np.diff(self.offsets), 1)).astype(np.float32)

    def totals(self, of_words: Floats) -> Array:
        lengths = np.diff(self.offsets)
        return np.bincount(self.ids, np.repeat(of_words[: len(lengths)] * self.weights, lengths))


class View:
    """A way to cut the words of both sides into parts."""

    def __init__(self, sides: Sequence[Parts], bases: Sequence[Floats]) -> None:
        self._sides, source = sides, sides[0]
        self._by_chance = [1 / side.totals(base) for side, base in zip(self._sides, bases, strict=True)]
        words = rows_of(source.offsets).astype(np.int32)[np.argsort(source.ids, kind="stable")]
        self._holders = Parts(offsets_of(np.bincount(source.ids)), words)  # the words of each part

    def add_lifts(
        self, starts: Int64s, targets: Int32s, counts: Float32s, links: Sequence[Floats], out: Float32s
    ) -> None:
        """For each pair and direction, how many times likelier than chance its parts link in the other pairs.

        The pairs are in order of their source words, which begin at `starts`. `links` are those of each side's words.
        """
        given = [1 / (side.totals(own) + 1) for side, own in zip(self._sides, links, strict=True)]
        of_sources = np.column_stack([given[0], self._by_chance[0]]).astype(np.float32)
        of_targets = np.column_stack([self._by_chance[1], given[1], 0 * given[1]]).astype(np.float32)
        weights = self._sides[0].weights, self._sides[1].weights
        _add_lifts(self._holders, self._sides[1], *weights, starts, targets, counts, of_sources, of_targets, out)


@kernel
def _add_lifts(
    holders: Parts,
    parts: Parts,
    source_weights: Float32s,
    target_weights: Float32s,
    starts: Int64s,
    targets: Int32s,
    counts: Float32s,
    of_sources: Float32s,
    of_targets: Float32s,
    out: Float32s,
) -> None:
    """A source part at a time: its links to each target part are summed in the last column, read, and cleared."""
    offsets, ids, zero = parts.offsets, parts.ids, np.float32(0)
    for part in range(len(holders.offsets) - 1):
        for phase in range(3):
            for source in holders.ids[holders.offsets[part] : holders.offsets[part + 1]]:
                for row in range(starts[source], starts[source + 1]):
                    pair = np.uint64(row)
                    target = np.uint64(targets[pair])
                    weight = source_weights[np.uint64(source)] * target_weights[target]
                    own, first, end = counts[pair] * weight, offsets[target], offsets[target + np.uint64(1)]
                    if phase == 1:
                        forward = reverse = zero
                        for k in range(first, end):
                            other = np.uint64(ids[np.uint64(k)])
                            links = max(of_targets[other, 2] - own, zero)
                            forward += links * of_targets[other, 0]
                            reverse += links * of_targets[other, 1]
                        out[0, pair] += forward * weight * of_sources[part, 0]
                        out[1, pair] += reverse * weight * of_sources[part, 1]
                    elif counts[pair] > 0:
                        for k in range(first, end):
                            other = np.uint64(ids[np.uint64(k)])
                            of_targets[other, 2] = zero if phase else of_targets[other, 2] + own
