"""The actor that holds a node's shuffle pieces. It imports little, so it starts quickly."""

import os
from array import array
from itertools import accumulate
from tempfile import TemporaryFile
from typing import IO


class Keeper:
    """A shuffle has one scratch file, which goes with this process, however that ends."""

    def __init__(self) -> None:
        self._files: dict[str, IO[bytes]] = {}
        self._starts: dict[str, dict[int, array[int]]] = {}  # of each item's pieces, and their end

    def add(self, shuffle: str, item: int, pieces: list[bytes]) -> None:
        if shuffle not in self._files:
            self._files[shuffle], self._starts[shuffle] = TemporaryFile(), {}  # noqa: SIM115
        file = self._files[shuffle]
        starts = array("q", accumulate(map(len, pieces), initial=file.tell()))
        file.writelines(pieces)
        file.flush()
        self._starts[shuffle][item] = starts

    def items(self, shuffle: str) -> list[int]:
        return list(self._starts.get(shuffle, ()))

    def take(self, shuffle: str, items: list[int], part: int) -> list[bytes]:
        file, places = self._files[shuffle].fileno(), (self._starts[shuffle][item][part : part + 2] for item in items)
        return [os.pread(file, end - start, start) for start, end in places]

    def drop(self, shuffle: str) -> None:
        if self._starts.pop(shuffle, None) is not None:
            self._files.pop(shuffle).close()
