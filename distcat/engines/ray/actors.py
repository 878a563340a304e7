"""Actors that hold shards and run E-steps. A round that loses one is done again whole, so no shard counts twice."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from distcat.arrays import Float64s
from distcat.engines.cache import ShardCache
from distcat.engines.ray.transport import last_line, pack, unpack, wait_for
from distcat.engines.remote import attempt, outcome, patience
from distcat.errors import DistcatError
from distcat.learn.model import Expectation, Expected, total
from distcat.progress import notice
from distcat.store.location import Location

FAN_IN = 8  # the counts of more actors than this are summed in a tree
_MOST_LOSSES = 10  # in one round, before the round itself is taken to be at fault
_STRAGGLER_SECONDS = 20


class ShardActor:
    def __init__(self, cache: bytes) -> None:
        self._cache = ShardCache(*unpack(cache))

    def ready(self) -> None:
        pass

    def expect(self, shards: range, probabilities: Mapping[str, Float64s], hard: bool) -> Expected | DistcatError:
        self._cache.keep_only(shards)
        batches = chain.from_iterable(map(self._cache.batches, shards))
        return attempt(self._cache.expect, batches, {name: table.copy() for name, table in probabilities.items()}, hard)


def _add(*parts: Expected | DistcatError) -> Expected | DistcatError:
    return attempt(total, map(outcome, parts))


class ActorPool:
    def __init__(self, expectation: Expectation, shards: Sequence[Location], size: int, memory_bytes: int) -> None:
        self._shards = len(shards)
        self._cache = ray.put(pack((expectation, shards, memory_bytes)))
        self._add = ray.remote(num_cpus=0)(_add)
        self.actors: list[Any] = []
        self._starting = dict(self._start() for _ in range(size))
        ray.wait(list(self._starting), num_returns=size, timeout=_STRAGGLER_SECONDS)

    def _start(self) -> tuple[Any, Any]:
        actor = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(ShardActor).remote(self._cache)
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
                ray.get(answer)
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
        for part in parts:
            wait_for(part)
        return outcome(_add(*ray.get(parts)))

    def expect(self, probabilities: Mapping[str, Float64s], hard: bool) -> Expected:
        broadcast = ray.put(dict(probabilities))
        for _ in range(_MOST_LOSSES):
            if self._starting:
                self._admit_started()
            try:
                return self._round(broadcast, hard)
            except RayError as error:
                failure = last_line(error)
                if not (lost := self._replace_lost()) and isinstance(error, RayTaskError):
                    break
                notice(f"Lost {lost} Ray actor(s); doing the round again.")
        raise DistcatError(f"an E-step failed on Ray: {failure}")

    def close(self) -> None:
        for actor in [*self.actors, *self._starting.values()]:
            ray.kill(actor)
