"""Finding words in a run's shards, a page of lines at a time."""

import time
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import NonNegativeInt

from distcat.arrays import Int64s
from distcat.errors import UserError
from distcat.store.run import Version
from distcat.text.sentences import STRING, Sentences, numbers
from distcat.text.shards import read_shard

WIDTH = 10  # tokens on each side
_SHARDS_HELD = 16
_PATIENCE = 0.5  # seconds, after which a search returns what it has


class Place(NamedTuple):
    shard: int
    token: int


class Cursor(NamedTuple):
    shard: NonNegativeInt = 0
    passed: NonNegativeInt = 0  # of its lines


class Corpus:
    def __init__(self, version: Version) -> None:
        self._files = [version.run.folder / shard for shard in version.facts.shards]
        self._shard = lru_cache(_SHARDS_HELD)(lambda number: read_shard(self._files[number])["words"])

    def find(self, words: list[str], near: str, start: Cursor, limit: int) -> tuple[list[Place], Cursor | None]:
        """Tokens of these words whose lines hold the text `near`, and where to go on from, if anywhere."""
        (shard, passed), deadline = start, time.monotonic() + _PATIENCE
        places: list[Place] = []
        while shard < len(self._files) and len(places) < limit and time.monotonic() < deadline:
            tokens = _sightings(self._shard(shard), pa.array(words, STRING), near)
            taken = tokens[passed : passed + limit - len(places)]
            places += [Place(shard, token) for token in taken.tolist()]
            shard, passed = (shard, passed + len(taken)) if passed + len(taken) < len(tokens) else (shard + 1, 0)
        return places, Cursor(shard, passed) if shard < len(self._files) else None

    def sentence(self, place: Place) -> tuple[list[str], int]:
        """A token's whole sentence, and its index there."""
        if not (0 <= place.shard < len(self._files) and 0 <= place.token < len(self._shard(place.shard).ids)):
            raise UserError("the corpus has no such token")
        sentences = self._shard(place.shard)
        row = np.searchsorted(sentences.offsets, place.token, side="right")
        start, stop = sentences.offsets[row - 1 : row + 1].tolist()
        return sentences.words.take(sentences.ids[start:stop]).to_pylist(), place.token - start


def _sightings(sentences: Sentences, words: pa.Array, near: str) -> Int64s:
    """From all over the shard, in the same order every time."""
    tokens = np.flatnonzero(numbers(pc.is_in(sentences.words, words))[sentences.ids])
    if near and len(tokens):
        matches = np.flatnonzero(numbers(pc.match_substring(sentences.words, near, ignore_case=True))[sentences.ids])
        rows = np.searchsorted(sentences.offsets, tokens, side="right")
        starts = np.maximum(sentences.offsets[rows - 1], tokens - WIDTH)
        stops = np.minimum(sentences.offsets[rows], tokens + WIDTH + 1)
        others = np.searchsorted(matches, stops) - np.searchsorted(matches, starts) - np.isin(tokens, matches)
        tokens = tokens[others > 0]
    return np.random.default_rng(0).permutation(tokens)
