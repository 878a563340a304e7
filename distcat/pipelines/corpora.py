"""The ways to give a corpus from Python: paths, token lists, or a Spark DataFrame."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from distcat.corpus.sources import PathLike, Source, find_sources
from distcat.corpus.streams import store_sentences
from distcat.errors import UserError
from distcat.pipelines.job import Job
from distcat.settings.text import InputSettings
from distcat.store.location import Location

Corpus = PathLike | Iterable[PathLike] | Iterable[Sequence[str]] | Any


def is_dataframe(corpus: Corpus) -> bool:
    return hasattr(corpus, "mapInArrow")


def open_corpus(corpus: Corpus, settings: InputSettings, out: Location) -> Callable[[Job], list[Source]]:
    """Paths are checked now, before any folder is made. Other input is stored as files once there is a job."""
    if is_dataframe(corpus):
        from distcat.pipelines.dataframes import store_dataframe

        return lambda job: store_dataframe(corpus, job.run.work, settings)
    remaining: Iterator[Any] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    if (first := next(remaining, None)) is None:
        raise UserError("the corpus is empty")
    if not isinstance(first, str | os.PathLike):
        return lambda job: [store_sentences(chain([first], remaining), job.run.work)]
    sources = find_sources([first, *remaining], settings, without=out)
    return lambda job: job.as_files(sources, settings)
