"""A shuffle whose pieces go from node to node. The driver knows only which node has each item's."""

import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from typing import Any

import ray
from ray.exceptions import RayError

from distcat.engines.base import BatchEngine, Item, Part, Result
from distcat.engines.ray.keeper import Keeper
from distcat.engines.ray.transport import fetch, last_line, pack, unpack
from distcat.engines.remote import waiting
from distcat.errors import DistcatError
from distcat.progress import notice

_MOST_LOSSES = 10  # in a row, with no partition summed between them
_ITEMS_A_REQUEST, _REQUESTS_AT_ONCE = 32, 4

Homes = dict[str, list[int]]  # a keeper's name -> the items to take from it


class _LostError(DistcatError):
    """A keeper failed, or no longer has what it had."""


class Shuffler:
    """A node's first split starts its keeper, so nodes may join at any time. Keepers serve until `close`."""

    def __init__(self, engine: BatchEngine) -> None:
        self._engine, self._prefix = engine, f"distcat-{uuid.uuid4().hex}"
        self._names: set[str] = set()

    def shuffle(
        self,
        split: Callable[[Item], Sequence[Part]],
        merge: Callable[[int, Iterable[Part]], Result],
        items: Sequence[Item],
        partitions: int,
    ) -> Iterator[Result]:
        shuffle, missing, done, losses = uuid.uuid4().hex, set(range(len(items))), 0, 0
        cut = partial(_split, split, self._prefix, shuffle)
        while True:
            try:
                for name in self._engine.map(cut, [(number, items[number]) for number in sorted(missing)]):
                    self._names.add(name)
                homes, missing = self._census(shuffle, len(items))
                if missing:
                    raise _LostError("its node is gone")
                for result in self._engine.map(partial(_merge, merge, shuffle, homes), range(done, partitions)):
                    done, losses = done + 1, 0
                    yield result
                break
            except _LostError as error:
                if (losses := losses + 1) == _MOST_LOSSES:
                    raise DistcatError(f"Ray keeps losing the pieces of a shuffle: {error}") from None
                missing = self._census(shuffle, len(items))[1]
                notice(f"Lost part of a shuffle on Ray; redoing {len(missing):,} of {len(items):,} tasks.")
        for keeper in self._keepers().values():
            keeper.drop.remote(shuffle)

    def _keepers(self) -> dict[str, Any]:
        keepers = {}
        for name in list(self._names):
            with suppress(ValueError):  # it is dead
                keepers[name] = ray.get_actor(name)
        return keepers

    def _census(self, shuffle: str, items: int) -> tuple[Homes, set[int]]:
        """Where the items are, and which are nowhere. One that was split twice is taken only once."""
        homes, missing = {}, set(range(items))
        with waiting(lambda: "Ray's nodes to answer"):
            for name, answer in [(name, keeper.items.remote(shuffle)) for name, keeper in self._keepers().items()]:
                with suppress(RayError):
                    homes[name] = sorted(missing.intersection(fetch(answer)))
                    missing.difference_update(homes[name])
        return homes, missing

    def close(self) -> None:
        for keeper in self._keepers().values():
            ray.kill(keeper)


@cache  # an actor lives only while a handle to it does
def _own_keeper(name: str, node: str) -> Any:
    here = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(node, soft=False)
    return ray.remote(num_cpus=0)(Keeper).options(name=name, get_if_exists=True, scheduling_strategy=here).remote()


def _split(split: Callable[[Item], Sequence[object]], prefix: str, shuffle: str, task: tuple[int, Item]) -> str:
    (number, item), node = task, ray.get_runtime_context().get_node_id()
    keeper = _own_keeper(name := f"{prefix}-{node}", node)
    try:
        _answer(keeper.add.remote(shuffle, number, list(map(pack, split(item)))))
    except _LostError:
        _own_keeper.cache_clear()
        raise
    return name


def _merge(merge: Callable[[int, Iterable[Any]], Result], shuffle: str, homes: Homes, part: int) -> Result:
    return merge(part, map(unpack, chain.from_iterable(_pieces(shuffle, homes, part))))


def _pieces(shuffle: str, homes: Homes, part: int) -> Iterator[list[bytes]]:
    pending: deque[ray.ObjectRef] = deque()
    names = deque(name for name, items in homes.items() if items)
    names.rotate(part)  # or all merges would ask the same node first
    for name in names:
        try:
            keeper, items = ray.get_actor(name), homes[name]
        except ValueError:
            raise _LostError("its node is gone") from None
        for start in range(0, len(items), _ITEMS_A_REQUEST):
            pending.append(keeper.take.remote(shuffle, items[start : start + _ITEMS_A_REQUEST], part))
            if len(pending) == _REQUESTS_AT_ONCE:
                yield _answer(pending.popleft())
    while pending:
        yield _answer(pending.popleft())


def _answer(reference: ray.ObjectRef) -> Any:
    """`ray.get` would lend out the task's CPU, and Ray would start more workers than the node has memory for."""
    try:
        return reference.future().result()
    except RayError as error:
        raise _LostError(last_line(error)) from None
