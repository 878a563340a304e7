"""Each category's universal tag, and a line on why it looks like that."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Array, Int64s
from distcat.categories.universal.tags import NAMES, TAGS
from distcat.errors import several
from distcat.text.sentences import numbers, places_among
from distcat.text.spelling import CAPITAL, DIGIT, SYMBOLS, shapes

_SHAPES = {SYMBOLS: "have no letters", DIGIT: "have digits", CAPITAL: "are capitalised"}
_FEW_WORDS = 10
_LEAST_SHARE, _LEAST_LIFT = 0.15, 1.3  # what makes a neighbour telling


class Reasons:
    """Tallies of a lexicon's words, which add up over its parts."""

    def __init__(self, table: Int64s) -> None:
        """A row for each category: its tokens by tag and by shape, its letters, its words and their largest counts."""
        self.table, ends = table, np.cumsum([len(TAGS), len(_SHAPES), 2])
        self._tags, self._shapes, sums, self._largest = np.split(table, ends, axis=1)
        self._letters, self._words = sums.T

    @classmethod
    def of(cls, part: pa.Table, classes: int) -> "Reasons":
        new = cls(np.zeros((classes, len(TAGS) + len(_SHAPES) + 2 + _FEW_WORDS), np.int64))
        own, counts, words = numbers(part["category"]), numbers(part["count"]), part["word"].combine_chunks()
        np.add.at(new._tags, (own, places_among(part["upos"], pa.array(TAGS))), counts)
        np.add.at(new._letters, own, counts * numbers(pc.utf8_length(words)))
        new._words += np.bincount(own, minlength=classes)
        flags = shapes(words)
        for column, flag in enumerate(_SHAPES):
            np.add.at(new._shapes[:, column], own, counts * (flags & flag > 0))
        rows = np.lexsort((-counts, own))
        ranks = np.arange(len(rows)) - np.searchsorted(own[rows], own[rows])
        rows, ranks = rows[ranks < _FEW_WORDS], ranks[ranks < _FEW_WORDS]
        new._largest[own[rows], -1 - ranks] = counts[rows]
        return new

    def __add__(self, other: "Reasons") -> "Reasons":
        both = Reasons(self.table + other.table)
        both._largest[:] = np.sort(np.hstack((self._largest, other._largest)), axis=1)[:, _FEW_WORDS:]
        return both

    def columns(self, pairs: Int64s) -> dict[str, pa.Array]:
        """`pairs` counts category bigrams, with the boundary last. A category with no tokens gets nulls."""
        tokens = self._tags.sum(1)
        mixes = np.pad(self._tags / np.maximum(tokens, 1)[:, None], ((0, 1), (0, 1)))
        mixes[-1, -1] = 1
        usual, sides = pairs.sum(0) @ mixes / pairs.sum(), (pairs.T @ mixes, pairs @ mixes)
        best, lines = self._tags.argmax(1), list[str | None]()
        for own, total in enumerate(tokens):
            if not total:
                lines.append(None)
                continue
            cues = [self._kind(own, total), *(_beside(side[own], usual, n) for n, side in enumerate(sides))]
            lines.append(f"Looks like {NAMES[TAGS[best[own]]]}: {'; '.join(filter(None, cues))}.")
        return {
            "upos": pa.array(TAGS).take(pa.array(best, mask=tokens == 0)),
            "upos_share": pa.array(mixes[:-1].max(1).round(4), mask=tokens == 0),
            "why": pa.array(lines, pa.string()),
        }

    def _kind(self, own: int, tokens: int) -> str:
        for count, trait in zip(self._shapes[own], _SHAPES.values(), strict=True):
            if 2 * count > tokens:
                return f"{count / tokens:.0%} of its tokens {trait}"
        length = self._letters[own] / tokens / (self._letters.sum() / self._tags.sum())
        size = "short " if length < 0.8 else "long " if length > 1.25 else ""
        needed = np.searchsorted(np.cumsum(self._largest[own, ::-1]), 0.8 * tokens) + 1
        if needed <= _FEW_WORDS:
            return f"a closed class, mostly {several(int(needed), f'{size}word')}"
        if (share := self._largest[own].sum() / tokens) > 0.5:
            return f"{_FEW_WORDS} of its {self._words[own]:,} {size}words make up {share:.0%} of it"
        return f"an open class of {self._words[own]:,} {size}words"


def _beside(counts: Array, usual: Array, side: int) -> str | None:
    """The tag that is most telling on the left (0) or on the right (1), if any is."""
    shares = counts / max(counts.sum(), 1)
    lifts = shares / np.maximum(usual, 1e-9)
    best = int((shares * np.log(np.maximum(lifts, 1)) * (shares >= _LEAST_SHARE)).argmax())
    if shares[best] < _LEAST_SHARE or lifts[best] < _LEAST_LIFT:
        return None
    if best == len(TAGS):
        return f"{shares[best]:.0%} {('open', 'end')[side]} a sentence"
    return f"{shares[best]:.0%} come {('after', 'before')[side]} {NAMES[TAGS[best]]}"
