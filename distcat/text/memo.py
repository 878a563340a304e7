"""Remembering what a function of many words gave for each."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

Found = TypeVar("Found")


class Memo(Generic[Found]):
    """It forgets everything once it holds over `most` words. Threads may share it."""

    def __init__(self, most: int) -> None:
        self._most, self._known = most, dict[str, Found]()

    def __call__(self, words: list[str], find: Callable[[list[str]], Iterable[Found]]) -> list[Found]:
        """`find` gets the distinct words that are new, if there are any."""
        known = self._known
        if new := [word for word in dict.fromkeys(words) if word not in known]:
            known.update(zip(new, find(new), strict=True))
            if len(known) > self._most:
                self._known = {}
        return list(map(known.__getitem__, words))
