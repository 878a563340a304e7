"""Giving a file back with new layers of labels, and all else as it was. Each module here writes one format."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module

import pyarrow as pa

from distcat.errors import UserError
from distcat.io.archives import parts
from distcat.io.pieces import Reading
from distcat.io.source import Source
from distcat.text.sentences import Sentences
from distcat.text.settings import TextSettings

WRITERS = ("elan", "flex", "vertical")

Labeller = Callable[[Sentences], Mapping[str, pa.Array]]  # by each layer's name, a string for each token


def check_writable(format: str, sources: list[Source]) -> None:
    """Any text can become a vertical file, but the others are made from one file of their own kind."""
    if format == "vertical":
        return
    if len(sources) != 1:
        raise UserError(f"--format {format} prints one file with a new tier, so name one, not {len(sources):,}")
    if sources[0].format != format:
        problem = f"{sources[0].label} is read as {sources[0].format}"
        raise UserError(f"--format {format} adds a tier to a file of that format, but {problem}; see --input-format")


def labelled(format: str, readings: Iterable[Reading], settings: TextSettings, label: Labeller) -> Iterator[bytes]:
    write = import_module(f"{__name__}.{format}").write
    return (output for reading in readings for part in parts(reading) for output in write(part, settings, label))
