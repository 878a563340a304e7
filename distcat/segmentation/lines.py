"""Strings that a Python caller gives: lines of text, or paths."""

import os
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from distcat.io.streams import token_tables

_PATH = re.compile(r"-|\S*[/*]\S*|.*\.[A-Za-z]\w{1,6}")


def are_lines(items: list[str]) -> bool:
    return not (os.path.lexists(items[0]) or all(_PATH.fullmatch(item) or os.path.lexists(item) for item in items))


def as_tables(items: Iterable[object]) -> Iterator[pa.Table]:
    return token_tables(item.split() if isinstance(item, str) else item for item in items)
