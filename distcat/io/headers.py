"""Finding columns in CSV and TSV: by the names in the first row or, where there are none, by number."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from distcat.arrays import Ints
from distcat.errors import UserError, several
from distcat.io.blocks import Records
from distcat.io.columns import text_columns
from distcat.io.pieces import Reading
from distcat.io.rows import cells_at
from distcat.text.sentences import STRING


class Layout(NamedTuple):
    names: list[str]
    places: list[int]  # of the wanted columns
    has_header: bool

    def misfit(self, width: int) -> str:
        return f"the first row has {several(len(self.names), 'column')}, and this has {width}"

    def records(self, rows: pa.Array, lines: Ints, keep_all: bool) -> Records:
        """Of rows that are lists of cells."""
        cells = {place: cells_at(rows, place) for place in (range(len(self.names)) if keep_all else self.places)}
        table = pa.table([own.cast(pa.string()) for own in cells.values()], self.names) if keep_all else None
        return Records([cells[place] for place in self.places], lines, table)


def layout_of(first_row: list[str], wanted: Sequence[str | None], reading: Reading) -> Layout:
    names, label = [name.strip() for name in first_row], reading.piece.source.label
    if list(wanted) == ["source", "target"] and len(names) == 2 and not set(wanted) & set(map(str.lower, names)):
        wanted = ["1", "2"]
    if len(numbers := [int(one) for one in wanted if one and re.fullmatch(r"[1-9][0-9]{0,8}", one)]) == len(wanted):
        if max(numbers) > len(names):
            raise UserError(f"{label} has {len(names)} columns, so --text-column cannot name column {max(numbers)}")
        return Layout([f"column_{n + 1}" for n in range(len(names))], [number - 1 for number in numbers], False)
    if reading.piece.source.format == "text":  # its ranges are read apart, so it can have no header
        advice = "give --text-column 1,2 or, if the first row names them, --input-format tsv"
        raise UserError(f"{label} has {len(names)} tab-separated columns; to choose two, {advice}")
    names = [name or f"column_{number}" for number, name in enumerate(names, 1)]
    spelt = {name.lower(): name for name in names} | dict(zip(names, names, strict=True))
    wanted = [column and spelt.get(column, column) for column in wanted]
    learnt = reading.learnt_column and spelt.get(reading.learnt_column, reading.learnt_column)
    try:
        chosen = text_columns(pa.schema([(name[:200], STRING) for name in names]), wanted, label, learnt)
    except UserError as error:
        example = ",".join(str(number + 1) for number in range(len(wanted)))
        raise UserError(f"{error.args[0]}. With no header, give numbers, as in --text-column {example}") from None
    found = reading.learnt_column if chosen[0][0] == learnt else chosen[0][0]
    reading.column = found if wanted[0] is None else None
    return Layout(names, [names.index(name) for name, _ in chosen], True)
