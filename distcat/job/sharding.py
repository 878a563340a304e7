"""The first step of every learning command: input files to shards, reading only the packs that changed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from math import ceil, sqrt
from typing import Any, ClassVar, Protocol, TypeVar

import pyarrow as pa

from distcat.engines.base import BatchEngine, tracked
from distcat.errors import BadRowError
from distcat.io.pieces import Pack, Reading, plan_packs
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.store.location import Location
from distcat.store.work import Step, Work
from distcat.text.fingerprint import Fingerprint, text_digest
from distcat.text.sentences import Sentences
from distcat.text.shards import Columns, write_shard


class ShardFormat(Protocol):
    """How one learning command reads its input. It is pickled and sent to the workers."""

    is_ordered: ClassVar[bool]  # whether the same sentences in another order are another text

    @property
    def identity(self) -> object:
        """All that shards depend on besides the input files and settings, as `digest` takes it."""

    def read(self, reading: Reading) -> Iterator[Columns]:
        """Blocks of the piece, in order."""

    def summarise(self, columns: Columns, shard: Location) -> dict[str, object]:
        """JSON facts about a shard that is being written. It may store more beside the shard."""


def gather(blocks: Iterable[Columns], tokens: int) -> Iterator[Columns]:
    """Join blocks into shards of about so many tokens."""
    waiting: list[Columns] = []
    size = 0
    for block in blocks:
        waiting.append(block)
        size += sum(len(column.ids) + len(column) for column in block.values())
        if size >= tokens:
            yield _join(waiting)
            waiting, size = [], 0
    if size:
        yield _join(waiting)


def _join(blocks: list[Columns]) -> Columns:
    return {name: Sentences.join([block[name] for block in blocks]).sorted() for name in blocks[0]}


Result = TypeVar("Result")
_SHARD_TOKENS = 2_000_000  # about, at the default size
BAD_ROWS = pa.schema({"file": pa.string(), "line": pa.int64(), "reason": pa.string()})
_FILES = pa.schema({"file": pa.string(), "name": pa.string(), "rows": pa.int64(), "bad_rows": pa.int64()})


def first_of(bad_rows: pa.Table) -> str:
    return "{file}, line {line}: {reason}".format_map(bad_rows[:1].to_pylist()[0])


def spread(units: float, few: int = 16) -> int:
    """How many tasks share so many units of work on one side of a shuffle.

    A few get one each. From there the tasks grow with the square root of the data, and so the pieces between the two
    sides grow only as the data does.
    """
    return max(1, ceil(min(units, sqrt(few * units))))


@dataclass(frozen=True)
class Shard:
    location: Location
    sentences: int
    tokens: int  # of the first column
    facts: dict[str, Any]  # from ShardFormat.summarise
    fingerprint: Fingerprint


@dataclass(frozen=True)
class Sharded:
    steps: list[Step]  # these name the corpus in the digests of later steps
    shards: list[Shard]  # in the order of the input
    digest: int  # of the text
    files: pa.Table  # the rows of each piece
    bad_rows: pa.Table
    tokenizers: frozenset[str] = frozenset()  # those that its files were judged to need

    @property
    def locations(self) -> list[Location]:
        return [shard.location for shard in self.shards]

    def groups(self, is_wanted: Callable[[Location], bool] = bool) -> list[list[Location]]:
        """The shards, dealt out to the tasks that begin a shuffle."""
        return self.deal(list(filter(is_wanted, self.locations)))

    def deal(self, shards: list[Location]) -> list[list[Location]]:
        count = min(len(shards), spread(max(len(self.shards), self.tokens / _SHARD_TOKENS), few=4))
        return [shards[first::count] for first in range(count)]

    @property
    def paths(self) -> list[str]:
        """Within the run folder."""
        return ["/".join(shard.url.split("/")[-4:]) for shard in self.locations]

    @property
    def tokens(self) -> int:
        return sum(shard.tokens for shard in self.shards)

    @property
    def sentences(self) -> int:
        return sum(shard.sentences for shard in self.shards)


def plan_steps(work: Work, sources: list[Source], settings: InputSettings, identity: object) -> list[tuple[Pack, Step]]:
    """No two packs share a step, though a DataFrame's equal partitions are stored as one file."""
    how, plan, seen = (settings.model_dump(exclude={"where"}), identity), [], Counter[Step]()
    for pack in plan_packs(sources, settings):
        step = work.step("shards", [piece.identity for piece in pack], how)
        plan.append((pack, work.step("shards", step, seen[step]) if seen[step] else step))
        seen[step] += 1
    return plan


def plan_shards(
    work: Work, sources: list[Source], settings: InputSettings, format: ShardFormat
) -> list[tuple[Pack, Step]]:
    return plan_steps(work, sources, settings, ["fingerprinted", format.identity])


def read_packs(
    title: str,
    engine: Callable[[], BatchEngine],
    plan: list[tuple[Pack, Step]],
    settings: InputSettings,
    consume: Callable[[list[Reading], Step], Any],
    unstored: Collection[Step] = (),
) -> tuple[list[Any], pa.Table]:
    """What `consume` returns for each pack, now or in an earlier run, and the rows set aside.

    The `unstored` steps are done whether or not they were before, and are not marked as done.
    """
    look_ups = plan[0][1].folder.overlap(Step.stored, [step for _, step in plan], 64) if plan else ()
    results: list[Any] = [
        None if step in unstored else result for (_, step), result in zip(plan, look_ups, strict=True)
    ]
    if missing := [index for index, result in enumerate(results) if result is None]:
        fresh = engine().map(partial(_read_pack, settings, consume, not unstored), [plan[index] for index in missing])
        sizes = [sum(piece.size for piece in plan[index][0]) / 1000 for index in missing]
        try:
            for index, result in zip(missing, tracked(title, fresh, sizes, "kB"), strict=True):
                results[index] = result
        except BadRowError as error:
            # Results come in order, so the earlier ranges of the same file have been counted.
            earlier = zip(plan[: results.index(None)], results, strict=False)
            lines = sum(done["lines"][0] for (pack, _), done in earlier if pack[0].source.label == error.source)
            raise BadRowError(error.source, lines + error.line, error.reason, error.unit) from None
    bad_rows, lines_before = [], 0
    for (pack, _), result in zip(plan, results, strict=True):
        for piece, lines, rows in zip(pack, result["lines"], result["bad_rows"], strict=True):
            lines_before = lines_before if piece.start else 0
            bad_rows += [{"file": piece.source.label, "line": lines_before + n, "reason": why} for n, why in rows]
            lines_before += lines
        bad_rows += [dict(zip(BAD_ROWS.names, row, strict=True)) for row in result.get("set_aside", ())]
    return [result["output"] for result in results], pa.Table.from_pylist(bad_rows, BAD_ROWS)


def _read_pack(
    settings: InputSettings, consume: Callable[[list[Reading], Step], Any], is_stored: bool, task: tuple[Pack, Step]
) -> Any:
    pack, step = task

    def read() -> dict[str, Any]:
        readings = [Reading(piece, settings) for piece in pack]
        output = consume(readings, step)
        return {
            "output": output,
            "lines": [r.lines for r in readings],
            "bad_rows": [r.bad_rows for r in readings],
            "set_aside": [row for r in readings for row in r.set_aside],
        }

    return step.finish(read()) if is_stored else read()


def _blocks(format: ShardFormat, readings: list[Reading]) -> Iterator[Columns]:
    """Small files in an object store are begun many at a time."""

    def begin(reading: Reading) -> Iterator[Columns]:
        blocks = iter(format.read(reading))
        return chain(list(islice(blocks, 2)), blocks)

    place = readings[0].piece.source.location
    return chain.from_iterable(place.overlap(begin, readings) if readings[1:] else map(format.read, readings))


def _write_shards(format: ShardFormat, is_stored: bool, readings: list[Reading], step: Step) -> dict[str, Any]:
    shards, fingerprints = [], []

    def described() -> Iterator[tuple[Location, Columns]]:
        for number, columns in enumerate(gather(_blocks(format, readings), readings[0].settings.shard_bytes // 4)):
            location, first, facts = step / f"shard-{number:05}.parquet", next(iter(columns.values())), {}
            if is_stored:
                yield location, columns
                facts = format.summarise(columns, location)
            shards.append([location.name, len(first), len(first.ids), facts])
            fingerprints.append(Fingerprint.of(columns))

    list(step.folder.overlap(lambda shard: write_shard(*shard), described(), 2))
    rows = [(one.sentences or one.lines, len(one.bad_rows) + len(one.set_aside)) for one in readings]
    tokenizers = sorted({name for reading in readings for name in reading.tokenizers})
    return {"shards": shards, "fingerprints": fingerprints, "rows": rows, "tokenizers": tokenizers}


def make_shards(
    engine: Callable[[], BatchEngine],
    plan: list[tuple[Pack, Step]],
    settings: InputSettings,
    format: ShardFormat,
    unstored: Collection[Step] = (),
) -> Sharded:
    """With `unstored` steps nothing is written, so the result only describes the corpus."""
    consume = partial(_write_shards, format, not unstored)
    outputs, bad_rows = read_packs("Reading", engine, plan, settings, consume, unstored)
    shards, files = [], []
    for (pack, step), output in zip(plan, outputs, strict=True):
        for (name, sentences, tokens, facts), sums in zip(output["shards"], output["fingerprints"], strict=True):
            shards.append(Shard(step / name, sentences, tokens, facts, Fingerprint(*sums)))
        for source, (rows, bad) in zip((piece.source for piece in pack), output["rows"], strict=True):
            files.append({"file": source.label, "name": source.name, "rows": rows, "bad_rows": bad})
    text = text_digest((shard.fingerprint for shard in shards), format.is_ordered)
    tokenizers = frozenset(name for output in outputs for name in output.get("tokenizers", ()))
    return Sharded([step for _, step in plan], shards, text, pa.Table.from_pylist(files, _FILES), bad_rows, tokenizers)
