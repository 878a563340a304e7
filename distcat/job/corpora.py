"""The ways to give a corpus from Python: paths, token lists, or a Spark DataFrame."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from distcat.errors import UserError
from distcat.io.settings import InputSettings
from distcat.io.source import PathLike
from distcat.io.sources import Inputs, find_inputs
from distcat.io.streams import store_sentences
from distcat.store.location import Location

Corpus = PathLike | Iterable[PathLike] | Iterable[Sequence[str]] | Any
_KINDS = "paths, lists of tokens or a Spark DataFrame"
_LONGEST_NAME = 255


def is_dataframe(corpus: Corpus) -> bool:
    return hasattr(corpus, "mapInArrow")


def _as_path(item: Any) -> PathLike:
    """The lines of an open file, or a whole text, are easily given by mistake."""
    if isinstance(item, os.PathLike):
        return item
    if isinstance(item, str) and "\n" not in item and max(map(len, item.split("/"))) <= _LONGEST_NAME:
        return item
    raise UserError(f"a corpus is {_KINDS}, and {item!r:.60} is no path; split each sentence into a list of tokens")


def open_corpus(corpus: Corpus, settings: InputSettings, out: Location) -> Inputs:
    """Paths are checked now, before any folder is made. Other input is stored as files once there is a job."""
    if is_dataframe(corpus):
        from distcat.job.dataframes import store_dataframe

        return Inputs(store=lambda work: store_dataframe(corpus, work, settings))
    if not isinstance(corpus, os.PathLike | Iterable):
        raise UserError(f"a corpus is {_KINDS}, not {type(corpus).__name__}")
    remaining: Iterator[Any] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    if not (first := list(islice(remaining, 1))):
        raise UserError("the corpus is empty")
    if not isinstance(first[0], str | os.PathLike):
        return Inputs(store=lambda work: [store_sentences(chain(first, remaining), work)])
    return find_inputs(map(_as_path, chain(first, remaining)), settings, without=out)
