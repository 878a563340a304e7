"""One pass over a corpus that gives each value of a column its own files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from distcat.engines.base import BatchEngine
from distcat.engines.local import LocalEngine
from distcat.errors import UserError
from distcat.io.archives import parts
from distcat.io.formats import formats
from distcat.io.pieces import Pack, Reading
from distcat.io.readers import read_records
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.job.by_column.choice import MOST_VALUES, goes_by_row, rows_by_value
from distcat.job.by_column.folders import Value, folder_name, shortened
from distcat.job.guards import too_many_bad
from distcat.job.sharding import plan_steps, read_packs
from distcat.store.tables import encoded
from distcat.store.work import Step, Work
from distcat.text.judging import choose_tokenizer, start_of
from distcat.text.sentences import STRING, numbers

_HELD_BYTES = 128 << 20  # by a task, before it writes
_ROWS_PER_GROUP = 1 << 16

Columns = Callable[[], Sequence[str | None]]  # those that a learner reads


def _check_count(count: int, column: str) -> None:
    if count > MOST_VALUES:
        raise UserError(f"{column!r} has more than the limit of {MOST_VALUES:,} values; --where can choose some")


def _split_pack(column: str, columns: Sequence[str | None], readings: list[Reading], step: Step) -> dict[str, Any]:
    """Only the text is copied, in its order."""
    waiting: dict[Value, tuple[tuple[pa.Schema, bool], list[pa.Table]]] = {}  # rows of one layout
    values, verdicts, files, size = set[Value](), dict[Value, str](), list[Any](), 0

    def write(*chosen: Value) -> None:
        for value in chosen:
            file, ((_, is_by_sentence), tables) = step / f"{len(files):05}.parquet", waiting.pop(value)
            file.write(content := encoded(pa.concat_tables(tables), row_group_size=_ROWS_PER_GROUP, compression="zstd"))
            files.append([value, file.name, len(content), is_by_sentence])

    for part in (part for reading in readings for part in parts(reading)):
        judged = set[Value]()
        for records in read_records(part, columns, keys=[column]):
            records = records.take(np.flatnonzero(numbers(records.texts[0].is_valid())))
            texts = pa.table({name or "text": own for name, own in zip(columns, records.texts, strict=True)})
            layout = texts.schema, formats()[part.piece.source.format].is_by_sentence
            for value, rows in rows_by_value(records.table, column):
                values.add(value)
                _check_count(len(values), column)
                own = texts.take(rows)
                # A copy is judged raw or tokenised as a whole, so files that differ in that share none.
                is_mixed = False
                if value not in judged and own.schema.types[0] == STRING:
                    judged.add(value)
                    if verdict := choose_tokenizer(start_of(own[0].combine_chunks())):
                        is_mixed, verdicts[value] = verdicts.get(value, verdict) != verdict, verdict
                if value in waiting and (is_mixed or waiting[value][0] != layout):
                    write(value)
                waiting.setdefault(value, (layout, []))[1].append(own)
            if (size := size + texts.nbytes) > _HELD_BYTES:
                size = 0
                write(*waiting)
    write(*waiting)
    return {"files": files, "rows": sum(reading.sentences or reading.lines for reading in readings)}


def _label(pack: Pack, column: str, value: Value) -> str:
    piece = pack[0]
    place = " and the files after it" if pack[1:] else f" from byte {piece.start:,}" if piece.start else ""
    return f"{piece.source.label}{place} (its rows with {folder_name(column, value)})"


class Splitter:
    """A file in a partition folder is its value's as it is. Others are read once, and again only when they change."""

    def __init__(self, column: str, columns: Columns, settings: InputSettings, work: Work) -> None:
        self._column, self._columns, self._settings, self._work = column, columns, settings, work
        self.steps: set[Step] = set()
        self.bad_rows: pa.Table | None = None

    def split(
        self, sources: list[Source], engine: Callable[[], BatchEngine], force: bool, aside: Work | None = None
    ) -> dict[Value, list[Source]]:
        """With `aside`, what is new is written there, and not in the work folder."""
        column, found = self._column, defaultdict[Value, list[Source]](list)
        mixed = [source for source in sources if goes_by_row(source, column)]
        for source in (source for source in sources if not goes_by_row(source, column)):
            found[shortened(dict(source.partitions)[column])].append(source)
        for value, source in self._split_rows(mixed, engine, force, aside) if mixed else ():
            found[value].append(source)
        _check_count(len(found), column)
        if not found.keys() - {None}:
            rows = f" where {' and '.join(self._settings.where)}" if self._settings.where else ""
            raise UserError(f"no row with text has a value in a column or partition named {column!r}{rows}")
        return dict(sorted(found.items(), key=lambda item: (item[0] is None, item[0] or "")))

    def _split_rows(
        self, sources: list[Source], engine: Callable[[], BatchEngine], force: bool, aside: Work | None
    ) -> list[tuple[Value, Source]]:
        column, columns, work = self._column, self._columns(), self._work
        plan, new = plan_steps(work, sources, self._settings, ["split", column, columns]), set[Step]()
        sizes = {entry.location: entry.size for entry in work.folder.files()}
        results = LocalEngine(16).map(Step.stored, [step for _, step in plan])
        for index, ((pack, step), done) in enumerate(zip(list(plan), results, strict=True)):
            if force or not done or any(sizes.get(step / name) != size for _, name, size, _ in done["output"]["files"]):
                if aside:
                    plan[index] = pack, Step(aside.folder / step.name)
                elif done:
                    step.reopen()
                new.add(plan[index][1])
        self.steps = {step for _, step in plan}
        outputs, self.bad_rows = read_packs(
            "Splitting", engine, plan, self._settings, partial(_split_pack, column, columns)
        )
        if len(self.bad_rows) and not force:
            self._check_bad_rows(new)
        entries = {entry.location: entry for own in {work, aside or work} for entry in own.folder.files()}
        split = []
        for (pack, step), output in zip(plan, outputs, strict=True):
            for value, name, _, is_by_sentence in output["files"]:
                file, size, stamp, _ = entries[step / name]
                own_name = f"{pack[0].source.name}/{pack[0].start}/{name}"
                source = Source(file, own_name, size, stamp, "parquet", None, _label(pack, column, value))
                split.append((value, replace(source, is_by_sentence=is_by_sentence)))
        return split

    def _check_bad_rows(self, new: set[Step]) -> None:
        """A row that cannot be read belongs to no value, so the whole job answers for it."""
        results = [step.stored() for step in new]
        bad = sum(len(rows) for result in results for rows in result["bad_rows"])
        if problem := too_many_bad(bad, sum(result["output"]["rows"] for result in results)):
            for step in new:
                step.remove()  # or the next run would not take them for new
            raise UserError(f"{problem}; --force accepts that")
