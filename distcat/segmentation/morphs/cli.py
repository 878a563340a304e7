"""The options of `segment` that are about morphs."""

from collections.abc import Callable
from typing import Annotated

from typer import Option

MorphsOption = Annotated[bool, Option("--morphs", help="Split words into prefixes, stems and suffixes.")]
ExamplesOption = Annotated[
    str | None, Option("--examples", metavar="FILE", help="With --morphs: words that you have split, as un+kind+ness.")
]

COMMANDS: dict[str, list[Callable[..., None]]] = {}
