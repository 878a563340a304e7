"""Actors that hold shards and run E-steps. A round that loses one is done again whole, so no shard counts twice."""

import time
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from distcat.arrays import Float64s
from distcat.engines.cache import ShardCache
from distcat.engines.ray.transport import fetch, last_line, pack, unpack
from distcat.engines.remote import attempt, outcome, patience, waiting
from distcat.errors import DistcatError, StorageError
from distcat.learn.model import Expectation, Expected, Slices, sliced, total
from distcat.progress import notice
from distcat.store.location import Location

FAN_IN = 8  # the counts of more actors than this are summed in a tree
_MOST_LOSSES = 10  # in one round, before the round itself is taken to be at fault
_STRAGGLER_SECONDS = 20
_SLOW_ROUND_SECONDS = 10  # after a longer one, more actors are worth a new node
_MOST_STORE_FAILURES = 4  # in one round


class ShardActor:
    """Of a table that can be sliced, it keeps only the rows that its shards use. The rest stay in Ray's store."""

    def __init__(self, stored: list[ray.ObjectRef]) -> None:
        self._stored, self._share = stored[0], range(0)
        self._cache = ShardCache(*unpack(ray.get(self._stored)))
        self._slices: Slices = {}

    def ready(self) -> None:
        pass

    def expect(self, shards: range, probabilities: Mapping[str, Float64s], hard: bool) -> Expected | DistcatError:
        return attempt(self._expect, shards, probabilities, hard)

    def _expect(self, shards: range, probabilities: Mapping[str, Float64s], hard: bool) -> Expected:
        cache = self._cache
        if shards != self._share:
            cache.keep_only(shards)
            whole = unpack(ray.get(self._stored))[0] if self._slices else cache.expectation
            own = [cache.shards[index] for index in shards]
            cache.expectation, self._slices = sliced(whole, own) if len(own) < len(cache.shards) else (whole, {})
            self._share = shards
        slices = self._slices
        tables = {
            name: table[slices[name]] if name in slices else table.copy() for name, table in probabilities.items()
        }
        return cache.expect(chain.from_iterable(map(cache.batches, shards)), tables, hard)._replace(slices=slices)


def _add(*parts: Expected | DistcatError) -> Expected | DistcatError:
    return attempt(total, map(outcome, parts))


class ActorPool:
    """It starts with `size` actors. While rounds are slow it doubles, up to `most`, as the cluster finds room."""

    def __init__(
        self, expectation: Expectation, shards: Sequence[Location], size: int, most: int, memory_bytes: int
    ) -> None:
        self._shards, self._most = len(shards), most
        self._cache = ray.put(pack((expectation, shards, memory_bytes)))
        self._add = ray.remote(num_cpus=0)(_add)
        self.actors: list[Any] = []
        self._starting = dict(self._start() for _ in range(size))
        try:
            ray.wait(list(self._starting), num_returns=size, timeout=_STRAGGLER_SECONDS)
        except BaseException:  # an interrupt
            self.close()
            raise

    def _start(self) -> tuple[Any, Any]:
        actor = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(ShardActor).remote([self._cache])
        return actor.ready.remote(), actor

    def _admit_started(self) -> None:
        """The others share the shards of an actor that has found no room yet."""
        if not self.actors and not ray.wait(list(self._starting), timeout=patience())[0]:
            raise DistcatError(f"Ray found no CPU for an actor in {patience():g} s; run again to resume")
        for started in ray.wait(list(self._starting), num_returns=len(self._starting), timeout=0)[0]:
            self.actors.append(self._starting.pop(started))

    def _replace_lost(self) -> int:
        lost = []
        for actor, answer in [(actor, actor.ready.remote()) for actor in self.actors]:
            try:
                fetch(answer)
            except RayError:
                lost.append(actor)
        for actor in lost:
            ray.kill(actor)
            self.actors.remove(actor)
        self._starting |= dict(self._start() for _ in lost)
        return len(lost)

    def _round(self, probabilities: Any, hard: bool) -> Expected:
        shares = (range(first, self._shards, len(self.actors)) for first in range(len(self.actors)))
        parts = [
            actor.expect.remote(share, probabilities, hard) for actor, share in zip(self.actors, shares, strict=True)
        ]
        while len(parts) > FAN_IN:
            parts = [self._add.remote(*parts[start : start + FAN_IN]) for start in range(0, len(parts), FAN_IN)]
        return outcome(_add(*map(fetch, parts)))

    def _grow(self) -> None:
        """Actors without room are what an autoscaler looks for. Where there is none, they only wait."""
        if not self._starting:
            self._starting = dict(self._start() for _ in range(min(len(self.actors), self._most - len(self.actors))))

    def expect(self, probabilities: Mapping[str, Float64s], hard: bool) -> Expected:
        with waiting(lambda: f"an E-step on {len(self.actors):,} Ray actor(s)"):
            return self._expect(ray.put(dict(probabilities)), hard)

    def _expect(self, broadcast: Any, hard: bool) -> Expected:
        for tries in range(1, _MOST_LOSSES + 1):
            if self._starting:
                self._admit_started()
            start = time.monotonic()
            try:
                expected = self._round(broadcast, hard)
            except RayError as error:
                failure = error
            else:
                if time.monotonic() - start > _SLOW_ROUND_SECONDS:
                    self._grow()
                return expected
            if lost := self._replace_lost():
                notice(f"Lost {lost} Ray actor(s); doing the round again.")
            elif isinstance(cause := getattr(failure, "cause", None), StorageError):
                if tries >= _MOST_STORE_FAILURES:
                    raise cause
                notice(f"Doing the round again, since a Ray actor failed: {cause}")
            elif isinstance(failure, RayTaskError) and not isinstance(cause, RayError):
                break
        raise DistcatError(f"an E-step failed on Ray: {last_line(failure)}")

    def close(self) -> None:
        for actor in [*self.actors, *self._starting.values()]:
            ray.kill(actor)
