"""From JSON values to records: objects, strings or lists of tokens."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from distcat.errors import UserError
from distcat.io.blocks import Records
from distcat.io.columns import check_no_text_is_lost, flattened, is_text_value, text_keys
from distcat.io.conditions import meeting
from distcat.io.pieces import Reading
from distcat.io.schemas import changed
from distcat.text.sentences import STRING

_SAMPLE_RECORDS = 1000


class Batch(NamedTuple):
    values: list[tuple[int, str, Any]]  # each with its line and its source
    problems: list[tuple[int, str]]
    skipped: tuple[int, ...] = ()  # lines that have been set aside already


def _as_record(value: Any, key: str) -> dict[str, Any]:
    """A bare string or list of tokens comes under `key`."""
    if value is None or is_text_value(value):
        return {} if value is None else {key: value}
    if not isinstance(value, dict):
        raise ValueError("each record must be a JSON object, a string or a list of tokens")
    return value


def _check_characters(value: Any) -> None:
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        escape = f"\\u{ord(error.object[error.start]):04x}"
        raise ValueError(f"{escape} is half of a surrogate pair, which is no character") from None


def records_of(
    batches: Iterable[Batch], reading: Reading, columns: Sequence[str | None], keep_all: bool
) -> Iterator[Records]:
    names: list[str] = []  # the first records with any values settle them for the file
    beside: set[str] = set()  # the keys that come with them
    keep_all, conditions = keep_all and not reading.only, reading.piece.source.conditions

    def texts_of(line: str, record: dict[str, Any]) -> list[Any]:
        flat = record if all(name in record for name in names) else flattened(record)
        texts = [flat.get(name) for name in names] or [None] * len(columns)
        for name, value in zip(names, texts, strict=False):
            if name not in flat:
                check_no_text_is_lost(record, name, beside)
            elif value is not None and not is_text_value(value):
                raise ValueError(f"{name!r} is neither a string nor a list of strings")
        if "\\ud" in line.lower():
            _check_characters(record if keep_all else texts)
        return texts

    def settle(records: Iterable[dict[str, Any]]) -> None:
        filled = (record for record in records if any(value is not None for value in flattened(record).values()))
        if not names and (sample := list(islice(filled, _SAMPLE_RECORDS))):
            names.extend(text_keys(sample, columns, reading.piece.source.label, reading.learnt_column))
            beside.update(*(flat for flat in map(flattened, sample) if flat.keys() & names))
            reading.column = names[0] if columns[0] is None else None

    for batch in batches:
        values = [value for _, _, value in batch.values]
        if set(map(type, values)) == {dict} and not (keep_all or reading.only or batch.problems or batch.skipped):
            settle(values)
            if names and (arrays := _strings_under(names, values)):
                yield Records(arrays, np.array([number for number, _, _ in batch.values]), None)
                continue
        parsed, problems = [], list(batch.problems)
        for number, line, value in batch.values:
            try:
                parsed.append((number, line, _as_record(value, columns[0] or "text")))
            except ValueError as error:
                problems.append((number, str(error)))
        if conditions:  # the other records need have no text
            tested = _key_table([record for *_, record in parsed], [condition.key for condition in conditions])
            parsed = list(compress(parsed, meeting(tested, conditions)))
        settle(record for *_, record in parsed)
        rows: list[tuple[int, dict[str, Any], list[Any]]] = []
        for number, line, record in parsed:
            try:
                rows.append((number, record, texts_of(line, record)))
            except ValueError as error:
                problems.append((number, str(error)))
        for problem in sorted(problems):
            reading.reject(*problem)
        if not keep_all and (skipped := [*batch.skipped, *(number for number, _ in problems)]):
            rows = sorted(rows + [(number, {}, [None] * len(columns)) for number in skipped], key=lambda row: row[0])
        for run in _runs_of_one_type(rows):
            numbers, records, texts = zip(*run, strict=True)
            arrays = [_text_array(column) for column in zip(*texts, strict=True)]
            keys = _key_table(records, reading.only) if reading.only else None
            yield Records(arrays, np.array(numbers), _as_table(records, reading) if keep_all else keys)


def _strings_under(names: list[str], records: list[dict[str, Any]]) -> list[pa.Array] | None:
    """The usual case, in a few passes: each record has a sound string under each name."""
    with suppress(KeyError, UnicodeError, pa.ArrowException):
        arrays = [pa.array([record[name] for record in records], STRING) for name in names]
        return None if any(own.null_count for own in arrays) else arrays
    return None


def _key_table(records: Sequence[dict[str, Any]], paths: Sequence[str]) -> pa.Table:
    """Values of several types are all taken as text."""

    def column(path: str) -> pa.Array:
        values = [(record if path in record or "." not in path else flattened(record)).get(path) for record in records]
        if len(kinds := set(map(type, values)) - {type(None)}) < 2 or kinds == {int, float}:
            with suppress(pa.ArrowException, OverflowError, UnicodeError):
                return pa.array(values)
        texts = (value if isinstance(value, str | None) else json.dumps(value) for value in values)
        return pa.array([text and text.encode(errors="backslashreplace") for text in texts], STRING)

    return pa.table({path: column(path) for path in paths})


def _runs_of_one_type(rows: list[Any]) -> Iterator[list[Any]]:
    """An Arrow array cannot hold both strings and lists; nulls go with either."""
    start, kinds = 0, set()
    for index, (*_, texts) in enumerate(rows):
        own = {(column, type(value)) for column, value in enumerate(texts) if value is not None}
        kinds |= own
        if len(kinds) > len(dict(kinds)):
            yield rows[start:index]
            start, kinds = index, own
    if rows:
        yield rows[start:]


def _text_array(values: Sequence[Any]) -> pa.Array:
    return pa.array(values, pa.large_list(STRING) if list in set(map(type, values)) else STRING)


def _is_taken_for_number(value: Any, kind: pa.DataType) -> bool:
    """Arrow reads true as 1.0 when it follows a fraction."""
    if isinstance(value, dict):
        return any(_is_taken_for_number(inner, kind.field(key).type) for key, inner in value.items())
    if isinstance(value, list):
        return any(_is_taken_for_number(inner, kind.value_type) for inner in value)
    return isinstance(value, bool) and kind != pa.bool_()


def _without_empty(value: Any, kind: pa.DataType) -> Any:
    if kind == pa.null():
        return None
    if isinstance(value, dict):
        return {key: _without_empty(inner, kind.field(key).type) for key, inner in value.items()}
    return [_without_empty(inner, kind.value_type) for inner in value] if isinstance(value, list) else value


def _as_table(records: Sequence[dict[str, Any]], reading: Reading) -> pa.Table:
    try:
        table = pa.Table.from_struct_array(pa.array(records))
        pa.ipc.read_schema(table.schema.serialize())  # Arrow writes deeper nesting than it can read
        for field in (field for field in table.schema if "double" in str(field.type)):
            if any(_is_taken_for_number(record.get(field.name), field.type) for record in records):
                raise pa.ArrowInvalid(f"{field.name!r} has both numbers and true or false")
        if "struct<>" not in str(pa.struct(table.schema)):
            return table
        # Parquet has no struct without fields, so one becomes null.
        schema = changed(table.schema, lambda kind: pa.null() if kind == pa.struct([]) else kind)
        return pa.Table.from_pylist([_without_empty(record, pa.struct(schema)) for record in records], schema)
    except (OSError, RecursionError):
        raise UserError(f"{reading.piece.source.label}: its values are nested too deeply for a table") from None
    except (pa.ArrowException, OverflowError) as error:
        raise UserError(f"{reading.piece.source.label}: its keys do not form typed columns: {error}") from None
