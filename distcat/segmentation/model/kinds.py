"""What Unicode says of a symbol: that it is a punctuation mark, a digit, or a letter of some script."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from distcat.arrays import Bools, Floats, Int32s, Int64s
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.support import entropy
from distcat.text.sentences import Sentences

MARK = "mark"
MOST_LETTERS = 100  # as a perplexity: above it, symbols are syllables or morphemes
_FEW, _RARE = 0.01, 0.15  # shares of the text
_APART, _TOGETHER = 0.25, 0.35  # how often a symbol is followed by one of its kind


@lru_cache(1 << 14)
def kind_of(symbol: str) -> str:
    if (category := unicodedata.category(symbol[0]))[0] in "PS":
        return MARK
    if category == "Nd":
        return "digit"
    # A letter's name starts with its script. That of an iteration mark does not, and a rare ideograph may have none.
    name = unicodedata.name(unicodedata.normalize("NFKC", symbol[0])[0], "CJK").replace("IDEOGRAPHIC", "CJK")
    return name.replace("-", " ").split()[0].lower()


class Kinds(NamedTuple):
    names: list[str]  # MARK is the first
    numbers: Int64s  # of each symbol in the alphabet

    @classmethod
    def of(cls, substrings: Substrings, lines: Sentences) -> "Kinds":
        """A transcription may spell sounds with marks, digits or another script, which then count as its letters."""
        alphabet, symbols = substrings.alphabet.to_pylist(), substrings.encode(lines)
        kinds = np.array(list(map(kind_of, alphabet)), object)
        is_doubtful = (kinds == MARK) & np.array(list(map(str.isascii, alphabet)))
        letters = np.unique(np.array(list(map(str.lower, alphabet)), object), return_inverse=True)[1]
        if _are_sounds(
            is_doubtful, np.where((kinds == MARK) | (kinds == "digit"), -1, letters), symbols, lines.offsets
        ):
            kinds[is_doubtful] = "latin"
        names = [MARK, *sorted(set(kinds) - {MARK})]
        numbers = np.array(list(map(names.index, kinds)))
        shares, stays = _habits(substrings, numbers)
        is_borrowed = (shares > _FEW) & (stays < _APART) & (np.arange(len(shares)) > 0)
        return cls(names, np.where(is_borrowed[numbers], np.argmax(np.append(0, shares[1:])), numbers))

    @property
    def is_mark(self) -> Bools:
        return self.numbers == 0

    def lack_vowels(self, substrings: Substrings, is_vowel: Bools) -> Bools:
        """The substrings that are all consonants of the script that has the vowels."""
        weights = np.bincount(self.numbers, is_vowel * substrings.counts[: len(is_vowel)])
        is_consonant = (self.numbers == weights.argmax()) & ~is_vowel & is_vowel.any()
        return substrings.accumulated((~is_consonant).astype(np.int32)) == 0

    def cling_to_marks(self, substrings: Substrings) -> Bools:
        """The substrings that start or end with a mark, and have something else too."""
        is_outside = self.is_mark[substrings.prefixes(1)] | self.is_mark[substrings.lasts]
        return is_outside & (substrings.accumulated((~self.is_mark).astype(np.int32)) > 0)

    def in_runs(self, substrings: Substrings) -> tuple[str, ...]:
        """The kinds that are rare in the text yet keep together, as digits and the letters of foreign names do."""
        shares, stays = _habits(substrings, self.numbers)
        return tuple(self.names[kind] for kind in np.flatnonzero((shares < _RARE) & (stays > _TOGETHER)) if kind)


def _habits(substrings: Substrings, kinds: Int64s) -> tuple[Floats, Floats]:
    """Each kind's share of the text, and how often one of its symbols is followed by another."""
    pairs, totals = np.flatnonzero(substrings.lengths == 2), np.bincount(kinds, substrings.counts[: len(kinds)])
    firsts, lasts = kinds[substrings.parents[pairs]], kinds[substrings.lasts[pairs]]
    stays = np.bincount(firsts, substrings.counts[pairs] * (firsts == lasts), len(totals))
    return totals / totals.sum(), stays / np.maximum(totals, 1)


def _are_sounds(is_mark: Bools, letters: Int64s, symbols: Int32s, lines: Int64s) -> bool:
    """Punctuation ends most lines, or else the letters beside it are like those at the ends of lines.

    `letters` numbers the alphabet's letters without regard to case, and is -1 for the rest.
    """
    marks, places = is_mark[symbols], np.flatnonzero(letters[symbols] >= 0)
    if marks.mean() < _FEW or marks[lines[1:] - 1].mean() > 0.5 or not len(places):
        return False
    text = letters[symbols[places]]
    if entropy(counts := np.bincount(text)) > np.log(MOST_LETTERS):
        return False
    likeness, starts = 0.0, np.unique(np.searchsorted(places, lines))
    for at_ends, step in ((starts[:-1], -1), (starts[1:] - 1, 1)):
        ratios = np.bincount(text[at_ends], minlength=len(counts)) / len(at_ends) * len(text) / np.maximum(counts, 1)
        beside = text[marks[(places + step) % len(marks)]]
        likeness += np.log(0.3 + 0.7 * ratios[beside]).sum() / max(len(beside), 1)
    return likeness < 0
