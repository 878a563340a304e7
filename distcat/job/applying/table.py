"""A folder of results: which input each part came from, and changing it in one recoverable step."""

import os
import random
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from distcat.errors import UserError
from distcat.io.formats import describe
from distcat.io.listing import real_path
from distcat.io.settings import InputSettings
from distcat.io.source import Partitions
from distcat.io.sources import TAGGED_MARKER
from distcat.job.applying.parts import encoded, footer_of, tables_in
from distcat.job.sharding import BAD_ROWS
from distcat.progress import waiting, warn
from distcat.store.leases import is_leased, lease
from distcat.store.location import Location
from distcat.store.privacy import restrict
from distcat.store.run import kind_name
from distcat.store.tables import read_table, write_table
from distcat.store.work import Step, digest

_PART = re.compile(r"(.*)-(\d{13}-\d{4,})(?:-\w{12}|(-\w{8}))?\.tagged\.parquet")  # the last group is of 0.2.0
_LISTING = pa.schema({"part": pa.string(), "input": pa.string(), "run": pa.string(), "version": pa.int64()})


@dataclass
class Part:
    file: str  # below the table's folder
    place: str  # in its input
    own: str  # the schema that its input gave it, encoded
    stored: str  # the one that it has now
    run: str | None = None  # of the model that made it
    version: int | None = None


@dataclass
class Input:
    name: str  # what its parts' names start with; no other input has it
    label: str
    partitions: Partitions
    url: str | None = None  # of a file, with links resolved
    table: str | None = None  # the Delta table that it belongs to
    stamp: str | None = None
    checksum: str | None = None
    how: str | None = None  # a digest of the model and the settings
    table_id: str | None = None  # in the Delta table's log
    copies: list[str] = field(default_factory=list)  # the other places that its content was tagged from
    parts: list[Part] = field(default_factory=list)
    bad_rows: list[dict[str, Any]] = field(default_factory=list)


def name_for(path: str, *more: Any) -> str:
    """Readers of a table pass over a file whose name starts with _ or a dot."""
    stem = re.sub(r"^(?=[_.])", "part", re.sub(r"[^\w.-]", "_", Location(path).name[-50:]))
    return f"{stem}-{digest(path, *more)[:16]}"


def partitions_of(file: Location) -> Partitions:
    return describe(file, file.name, 0, None, InputSettings()).partitions


def _escaped(text: str | None) -> str:
    """As Hive does it. Spark would misread an escaped letter beyond ASCII."""
    if text is None:
        return "__HIVE_DEFAULT_PARTITION__"
    return re.sub(r"""[\0-\x1f\x7f"#%'*/:=?\\{\[\]^]""", lambda found: quote(found[0], safe=""), text)


def folders_of(partitions: Partitions) -> str:
    folders = (f"{_escaped(key)}={_escaped(value)}/" for key, value in partitions)
    return "".join(re.sub(r"^[_.]", lambda found: f"%{ord(found[0]):X}", folder) for folder in folders)


def path_of(owner: Input, part: Part, keys: list[str]) -> str:
    """All parts lie at one depth. With the checksum in their names, none moves to where another moves from."""
    folders = folders_of(tuple((key, dict(owner.partitions).get(key)) for key in keys))
    content = f"-{owner.checksum[:12]}" if owner.checksum else ""
    return f"{folders}{owner.name}-{part.place}{content}.tagged.parquet"


class TaggedTable:
    def __init__(self, folder: Location) -> None:
        self.folder, self.work = folder, folder / "_work"
        self.leases, self.journal = self.work / "leases", self.work / "commit.json"
        names = [child.name for child in folder.children()]
        self.exists = TAGGED_MARKER in names
        if folder.stat() or (names and not self.exists):
            raise UserError(f"{folder} holds other files; choose a new or empty folder")

    def claim(self, kind: str, origins: list[Location | None]) -> None:
        marker = (self.folder / TAGGED_MARKER).read_json() if self.exists else {"kind": kind}
        if (own := marker.get("kind", "categories")) != kind:
            raise UserError(f"{self.folder} holds the results of {kind_name(own)}; choose another folder")
        if restrict(self.folder, origins) and self.exists:
            warn(f"Closed {self.folder} to readers who may not read the new input; chmod opens it again.")
        (self.folder / TAGGED_MARKER).write_json({"format": 2, "kind": kind})

    @contextmanager
    def locked(self) -> Iterator[dict[str, Input]]:
        """The inputs by name, which no other run changes until the block ends. New runs wait for that too."""
        with ExitStack() as wait:
            wait.enter_context(waiting(lambda: f"another run to finish changing {self.folder}"))
            while True:
                if not is_leased(self.leases, "prune"):
                    with lease(self.leases, "prune"):
                        if sum(entry.location.name.startswith("prune") for entry in self.leases.files()) == 1:
                            wait.close()
                            self._finish_commit()
                            yield self._inputs()
                            return
                time.sleep(random.random())

    def _files(self) -> set[str]:
        files = (entry.location for entry in self.folder.files() if not self.work.holds(entry.location))
        return {file.relative_to(self.folder) for file in files if _PART.fullmatch(file.name)}

    def _inputs(self) -> dict[str, Input]:
        files, inputs, record = self._files(), {}, self.folder / "_inputs"
        for row in read_table(record).to_pylist() if record.stat() else ():
            parts = [Part(**part) for part in row["parts"] if part["file"] in files]
            row |= {"how": row["how"] if len(parts) == len(row["parts"]) else None, "parts": parts}
            inputs[row["name"]] = Input(**row | {"partitions": tuple(map(tuple, row["partitions"]))})
        if unlisted := files - {part.file for one in inputs.values() for part in one.parts}:
            self._take_in(sorted(unlisted), inputs)
        return inputs

    def _take_in(self, files: list[str], inputs: dict[str, Input]) -> None:
        """Parts without a record, as release 0.2.0 wrote them. Its finished steps say where they came from."""
        results = (Step(folder).stored() for folder in (self.work / "shards").children())
        labels = {stem: label for result in results if result for _, stem, label, *_ in result["output"]}
        bad_rows = read_table(bad).to_pylist() if (bad := self.folder / "_bad-rows").stat() else []
        for file in files:
            found = _PART.fullmatch(file)
            assert found
            stem, place, is_old = found.groups()
            label = labels.get(f"{stem}-{place}", "")
            one = Input(name_for(stem) if is_old else stem.rpartition("/")[2], stem, partitions_of(Location(file)))
            if "/" in label:
                url = real_path(Location(label))
                one = Input(name_for(url.url), label, partitions_of(Location(label)) or partitions_of(url), url.url)
            rows = next(tables_in(self.folder / file), None)
            schema = encoded(rows.schema if rows else footer_of(self.folder / file).schema.to_arrow_schema())
            inputs.setdefault(one.name, one).parts.append(Part(file, place, schema, schema))
        listed = [row for one in inputs.values() for row in one.bad_rows]
        by_label = {one.label: one for one in inputs.values()}
        for row in (row for row in bad_rows if row not in listed):
            url = real_path(Location(row["file"]))
            other = Input(name_for(url.url), row["file"], partitions_of(url), url.url if "/" in row["file"] else None)
            (by_label.get(row["file"]) or inputs.setdefault(other.name, other)).bad_rows.append(row)

    def commit(self, inputs: list[Input], keys: list[str]) -> None:
        """Make these the table. All is written aside first, and then a journal of what is left to do."""
        present, moves, listing = self._files(), {}, []
        for one in inputs:
            for part in one.parts:
                present.discard(part.file)
                moves[part.file] = path_of(one, part, keys)
                part.file = moves[part.file]
                listing.append({"part": part.file, "input": one.label, "run": part.run, "version": part.version})
            one.bad_rows = [row | {"file": one.label} for row in one.bad_rows]
        records = {
            "_parts": pa.Table.from_pylist(listing, _LISTING),
            "_bad-rows": pa.Table.from_pylist([row for one in inputs for row in one.bad_rows], BAD_ROWS),
            "_inputs": pa.Table.from_pylist(list(map(asdict, inputs))),
        }
        for name, table in records.items():
            if len(table):
                write_table(self.work / name, table)
                moves[f"_work/{name}"] = name
            else:
                present.add(name)
        gone = sorted(present - set(moves.values()))
        self.journal.write_json({"moves": [move for move in moves.items() if move[0] != move[1]], "gone": gone})
        self._finish_commit()

    def _finish_commit(self) -> None:
        if not self.journal.stat():
            return
        journal = self.journal.read_json()
        (self.folder / "_SUCCESS").delete()
        for old, new in journal["moves"]:
            if (self.folder / old).stat():  # stores differ in what they answer to moving a missing key
                (self.folder / old).move_to(self.folder / new)
        for file in journal["gone"]:
            (self.folder / file).delete()
        for file in [*journal["gone"], *dict(journal["moves"])] if self.folder.is_local else ():
            with suppress(OSError):
                if not file.startswith("_work/"):  # an empty folder would still look like a partition
                    os.removedirs((self.folder / file).parent.url)
        (self.folder / "_SUCCESS").write(b"")
        self.journal.delete()

    def tidy(self) -> None:
        """Under the lock. The last run to finish clears the work of all, including those that were killed."""
        if not is_leased(self.leases, "job"):
            for child in set(self.work.children()) - {self.leases}:
                child.delete() if child.stat() else child.delete_folder()
