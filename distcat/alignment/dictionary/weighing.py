"""Weighing links by their entries' confidence, and sentence pairs by their links."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from distcat.alignment.bitext import Bitext, normalised
from distcat.alignment.dictionary.confidence import COLUMNS, confidence
from distcat.arrays import Float32s, Float64s, Ints, rows_of
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_batches
from distcat.text.sentences import STRING, Index, numbers

_LEAST = 0.1  # most entries have less, and are not held
_UNSURE = 0.2  # the least that a word is expected to reach
_COMMON = 8  # a word with one link in so many tells next to nothing


def _weights(ids: Ints, size: int, counts: Float64s, confidences: Float32s) -> Float64s:
    """Of one side's words, and last of any other. A word tells most if it is rare, and has a sure translation."""
    surest = np.full(size + 1, _UNSURE, np.float32)
    np.maximum.at(surest, ids, confidences)
    return surest * np.log1p((counts.sum() + 1) / (_COMMON * (np.bincount(ids, counts, size + 1) + 1)))


class Weigher:
    """`ends` are the links' tokens on each side, counted through the whole block."""

    def __init__(self, version: Version) -> None:
        self._folds_case = version.manifest.settings["text"]["fold_case"]
        parts = [rows.filter(confidence(rows) >= _LEAST) for rows in read_batches(version.verified(LEXICON), COLUMNS)]
        rows = (
            pa.Table.from_batches(parts) if parts else pa.table({name: pa.array([], pa.float32()) for name in COLUMNS})
        )
        sides = [rows[name].cast(STRING).combine_chunks().dictionary_encode() for name in COLUMNS[:2]]
        self._words, ids = [Index(side.dictionary) for side in sides], [numbers(side.indices) for side in sides]
        counts, confidences = numbers(rows["count"]).astype(np.float64), confidence(rows)
        order = np.argsort(keys := self._keys_of(ids))
        self._keys = np.append(keys[order], np.iinfo(np.int64).max)
        self._confidences = np.append(confidences[order], np.float32(0))
        self._weights = [
            _weights(own, len(words), counts, confidences) for own, words in zip(ids, self._words, strict=True)
        ]

    def _keys_of(self, ids: Sequence[Ints]) -> Ints:
        return ids[0].astype(np.int64) * (len(self._words[1]) + 1) + ids[1]

    def _ids(self, block: Bitext) -> list[Ints]:
        sides = zip(normalised(block, self._folds_case), self._words, strict=True)
        return [known(side.words, len(known))[side.ids] for side, known in sides]

    def _of_links(self, ids: list[Ints], ends: Sequence[Ints]) -> Float32s:
        keys = self._keys_of([own[tokens] for own, tokens in zip(ids, ends, strict=True)])
        places = np.searchsorted(self._keys, keys)
        return self._confidences[places] * (self._keys[places] == keys)

    def of_links(self, block: Bitext, ends: Sequence[Ints]) -> Float32s:
        return self._of_links(self._ids(block), ends)

    def of_pairs(self, block: Bitext, ends: Sequence[Ints]) -> Float64s:
        """The weighted mean, over the tokens of both sides, of the confidence of each one's best link."""
        confidences = self._of_links(ids := self._ids(block), ends)
        found, most = np.zeros((2, len(block[0])))
        for side, own, tokens, by_word in zip(block, ids, ends, self._weights, strict=True):
            best, pairs, weights = np.zeros(len(own), np.float32), rows_of(side.offsets), by_word[own]
            np.maximum.at(best, tokens, confidences)
            found += np.bincount(pairs, weights * best, len(side))
            most += np.bincount(pairs, weights, len(side))
        return np.divide(found, most, out=found, where=most > 0).round(3)
