"""A trained model: from words as symbols to their morphs and kinds."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.arrays import Bools, Int8s, Int64s, rows_of, take_rows
from distcat.cluster.weights import Scorer
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.morphs.model.chain import MORPHS, Lattice, Tables, posteriors
from distcat.segmentation.morphs.model.cues import Statistics, Tallies, Words
from distcat.segmentation.morphs.model.grams import Places, batches_of
from distcat.segmentation.morphs.model.lattice import PREFIX, STEM, SUFFIX
from distcat.segmentation.morphs.model.prior import Correction, Opinion
from distcat.segmentation.morphs.words import cuts_at
from distcat.store.tables import Arrays, section
from distcat.text.sentences import Sentences, joined
from distcat.text.strings import search_sorted

INSIDE = -1  # in place of a kind, at a symbol that starts no morph


class Known(NamedTuple):
    """The words that the model learnt from, as it split them."""

    words: pa.Array  # sorted
    offsets: Int64s
    kinds: Int8s  # at each symbol


def kinds_of(places: Places, is_cut: Bools, tables: Tables) -> Int8s:
    """Each morph's likeliest kind. A word has a stem, with no suffix before its first and no prefix after its last."""
    starts = np.flatnonzero(is_cut)
    chances, words = posteriors(Lattice.of(places, is_cut), tables)[0].starts[starts], places.words[starts]
    firsts, own = np.flatnonzero(places.is_start[starts]), chances.argmax(1)
    own[np.lexsort((-chances[:, STEM], words))[firsts]] = STEM
    stems = np.append(0, np.cumsum(own == STEM))
    own[stems[1:] == stems[firsts][words]] = PREFIX
    own[stems[:-1] == stems[np.append(firsts[1:], len(starts))][words]] = SUFFIX
    kinds = np.full(len(places), INSIDE, np.int8)
    kinds[starts] = own
    return kinds


@dataclass(frozen=True)
class Decoder:
    """It holds its own copy of the prior, so that a later release splits words in the same way."""

    known: Known
    statistics: Statistics
    first: Tables  # of the chain model that the prior starts from
    passes: list[tuple[Scorer, Tallies]]
    correction: Correction
    threshold: float
    last: Tables  # of the chain model that gives the kinds

    def split(self, words: Sentences) -> tuple[Int64s, Int8s]:
        """The symbol at which each morph starts, and its kind."""
        rows, is_known = search_sorted(self.known.words, joined(words.tokens(), words.offsets, ""))
        offsets, found = self.known.offsets, rows[is_known]
        is_known[is_known] = offsets[found + 1] - offsets[found] == words.lengths[is_known]
        kinds, is_recalled = np.empty(len(words.ids), np.int8), is_known[rows_of(words.offsets)]
        kinds[is_recalled] = self.known.kinds[take_rows(offsets, rows[is_known])[1]]
        if new := batches_of(words.take(np.flatnonzero(~is_known))):
            kinds[~is_recalled] = np.concatenate(list(map(self._guess, new)))
        return (starts := np.flatnonzero(kinds != INSIDE)), kinds[starts]

    def _guess(self, words: Sentences) -> Int8s:
        places = Places.of(words, self.statistics.substrings)
        opinion = Opinion.first(Words(places, np.ones(len(words), np.int64), 0), self.first)
        opinion = opinion.with_spelling(self.statistics)
        for number, (scorer, tallies) in enumerate(self.passes, 1):
            correction = self.correction if number == len(self.passes) else None
            opinion = opinion.after(scorer, self.statistics, tallies, correction)
        return kinds_of(places, cuts_at(words, opinion.chances, self.threshold), self.last)

    def to_arrays(self) -> Arrays:
        substrings = self.statistics.substrings
        parts: dict[str, Arrays] = {
            "known": self.known._asdict(),
            "substrings": {name: getattr(substrings, name) for name in ("alphabet", "parents", "lasts", "counts")},
            "first": _packed(self.first),
            "correction": self.correction._asdict(),
            "last": _packed(self.last),
            "own": {"edges": self.statistics.edges, "threshold": self.threshold, "passes": len(self.passes)},
        }
        for number, (scorer, tallies) in enumerate(self.passes):
            parts |= {f"scorer{number}": scorer._asdict(), f"tallies{number}": tallies._asdict()}
        return {f"{part}-{name}": value for part, own in parts.items() for name, value in own.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Decoder":
        part = partial(section, arrays, mark="-")
        own, substrings = part("own"), Substrings(**part("substrings"))
        passes = [(Scorer(**part(f"scorer{n}")), Tallies(**part(f"tallies{n}"))) for n in range(own["passes"])]
        first, last = (_unpacked(part(name), len(substrings) + 1) for name in ("first", "last"))
        statistics, correction = Statistics(substrings, own["edges"]), Correction(**part("correction"))
        return cls(Known(**part("known")), statistics, first, passes, correction, own["threshold"], last)


def _packed(tables: Tables) -> Arrays:
    """Few substrings are morphs."""
    cells = np.flatnonzero(tables[MORPHS])
    return {**tables, MORPHS: tables[MORPHS].take(cells), "cells": cells}


def _unpacked(arrays: Arrays, size: int) -> Tables:
    morphs = np.zeros((size, 3))
    morphs.flat[arrays.pop("cells")] = arrays[MORPHS]
    return arrays | {MORPHS: morphs}
