"""Spark as the batch engine. Tasks get paths and read Parquet themselves; only partial sums cross the shuffle."""

import gc
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Any
from zipimport import zipimporter

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession

from distcat.engines.base import Item, Part, Result
from distcat.engines.local import LocalEngine
from distcat.engines.remote import attempt, outcome
from distcat.engines.spark.frames import map_batches
from distcat.engines.spark.transport import Parcel, allowing_new_bytes, collect, sent_once
from distcat.errors import DistcatError
from distcat.store.location import Location

# Tasks to a job. Dynamic allocation asks for executors by the tasks that are pending, so this ignores the cluster's
# size. Jobs start small only so that bad input shows early.
_FIRST_WAVE, _LAST_WAVE = 128, 8192
_RESULT_BYTES = 64 << 20  # of a job; a result over its share of this goes through the store
_PARCELS_AT_ONCE = 4
_CHUNK_BYTES = 32 << 10  # Spark 3.5 makes a batch of 10,000 rows, whatever their size

_RESULTS = pa.schema({"number": pa.int64(), "content": pa.binary()})
_CHUNKS = pa.schema({name: pa.int64() for name in ("key", "part", "item", "start")} | {"content": pa.binary()})

Rows = Iterator[tuple[Any, ...]]


class SparkEngine:
    def __init__(self, session: SparkSession, parcels: Location) -> None:
        self._session, self._parcels, self._wave = session, parcels, _FIRST_WAVE

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        start, shared = 0, sent_once(self._session, task, self._parcels)
        while wave := items[start : start + self._wave]:
            run = partial(_run, shared, self._sent(wave))
            yield from self._results(self._numbers(len(wave)), run, len(wave))
            if (start := start + len(wave)) < len(items):
                self._wave = min(4 * self._wave, _LAST_WAVE)

    def shuffle(
        self,
        split: Callable[[Item], Sequence[Part]],
        merge: Callable[[int, Iterable[Part]], Result],
        items: Sequence[Item],
        partitions: int,
    ) -> Iterator[Result]:
        if not items:
            yield from self.map(lambda part: merge(part, ()), range(partitions))
            return
        splitter, merger = (
            sent_once(self._session, split, self._parcels),
            sent_once(self._session, merge, self._parcels),
        )
        cut = partial(_split, splitter, self._sent(items), self._keys(partitions))
        chunks = map_batches(self._numbers(len(items)), cut, _CHUNKS).repartition(partitions, "key")
        ordered = chunks.sortWithinPartitions("part", "item", "start").select("part", "item", "content")
        with allowing_new_bytes(self._session):
            results = self._results(ordered, partial(_merge, merger), partitions)
        yield from results

    def _sent(self, items: Sequence[Item]) -> Callable[[int], Item]:
        shared = sent_once(self._session, [cloudpickle.dumps(item) for item in items], self._parcels, "items")
        return lambda number: pickle.loads(shared()[number])

    def _numbers(self, count: int) -> DataFrame:
        return self._session.range(count, numPartitions=count)

    def _keys(self, partitions: int) -> list[int]:
        """For each partition a key that Spark's hash sends there. Their own numbers would leave a third empty."""
        places = self._session.range(16 * partitions, numPartitions=1).selectExpr(f"pmod(hash(id), {partitions})")
        keys = {place: key for key, (place,) in enumerate(collect(places))}
        return [keys.get(part, part) for part in range(partitions)]

    def _results(self, frame: DataFrame, work: Callable[[Rows], Rows], count: int) -> Iterator[Any]:
        run = partial(_packed, work, self._parcels, max(_RESULT_BYTES // count, 1 << 18))
        results = dict(collect(map_batches(frame, run, _RESULTS)))
        return map(outcome, LocalEngine(_PARCELS_AT_ONCE).map(_unpacked, map(results.pop, range(count))))


def _rows(batches: Iterator[pa.RecordBatch]) -> Rows:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
    _settle(len(sys.modules))


@cache
def _settle(modules: int) -> None:
    """Runs once after new imports, and saves most of what PySpark spends between tasks."""
    gc.collect()
    gc.freeze()  # or its collection after each task goes through every module's objects
    for path, finder in list(sys.path_importer_cache.items()):
        if isinstance(finder, zipimporter):  # Spark 3.5 has each read its whole archive's index before every task
            del sys.path_importer_cache[path]


def _packed(
    work: Callable[[Rows], Rows], parcels: Location, most_bytes: int, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for number, result in work(_rows(batches)):
        if len(content := cloudpickle.dumps(result)) > most_bytes:
            content = pickle.dumps(Parcel.of(content, parcels))
        yield pa.record_batch([[number], [content]], schema=_RESULTS)


def _unpacked(content: bytes) -> Any:
    if not isinstance(sent := pickle.loads(content), Parcel):
        return sent
    result = pickle.loads(sent.read())
    sent.file.delete()
    return result


def _run(task: Callable[[], Callable[[Item], object]], item: Callable[[int], Item], rows: Rows) -> Rows:
    return ((number, attempt(task(), item(number))) for (number,) in rows)


def _split(
    split: Callable[[], Callable[[Item], Sequence[object]]],
    item: Callable[[int], Item],
    keys: list[int],
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    for number, pieces in _run(split, item, _rows(batches)):
        if isinstance(pieces, DistcatError):  # every partition gets it, so none writes a sum with a piece missing
            pieces = [pieces] * len(keys)
        rows = [
            (key, part, number, start, content[start : start + _CHUNK_BYTES])
            for part, (key, content) in enumerate(zip(keys, map(cloudpickle.dumps, pieces), strict=True))
            for start in range(0, len(content), _CHUNK_BYTES)
        ]
        for start in range(0, len(rows), 1000):
            yield pa.record_batch(list(zip(*rows[start : start + 1000], strict=True)), schema=_CHUNKS)


def _merge(merge: Callable[[], Callable[[int, Iterable[Any]], object]], rows: Rows) -> Rows:
    for part, own in groupby(rows, itemgetter(0)):
        contents = (b"".join(map(itemgetter(2), chunks)) for _, chunks in groupby(own, itemgetter(1)))
        yield part, attempt(merge(), part, (outcome(pickle.loads(content)) for content in contents))
