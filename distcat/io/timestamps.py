"""INT96 timestamps, as Spark and Hive write them. No Arrow type has both their range and their nanoseconds."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from distcat.io.schemas import changed, common_schema, joined

_MARK = "Etc/Greenwich"  # a name for UTC that no writer uses; as a zone, it follows such a column through any nesting


def is_int96(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) and kind.tz == _MARK


def rezoned(schema: pa.Schema, zone: str | None, unit: str | None = None) -> pa.Schema:
    """With that zone, and that unit, for what was INT96."""
    return changed(schema, lambda kind: pa.timestamp(unit or kind.unit, zone) if is_int96(kind) else kind)


def timestamps_in(schema: pa.Schema) -> set[pa.DataType]:
    kinds: list[pa.DataType] = []

    def note(kind: pa.DataType) -> pa.DataType:
        kinds.append(kind)
        return kind

    changed(schema, note)
    return set(filter(pa.types.is_timestamp, kinds))


def table_schema(labels: Mapping[pa.Schema, str]) -> pa.Schema:
    """The common schema. Arrow writes all of a file's timestamps as INT96 or none, so beside others they change."""
    kinds = set().union(*map(timestamps_in, labels))
    if not any(map(is_int96, kinds)):
        return common_schema(labels)
    if all(is_int96(kind) or kind == pa.timestamp("ns") for kind in kinds):  # which INT96 holds, and is read as
        return common_schema({changed(schema, _as_int96): label for schema, label in labels.items()})
    zones = sorted({kind.tz for kind in kinds} - {_MARK}, key=str)

    def fits(zone: str | None) -> bool:
        times = (pa.schema([f for f in one if timestamps_in(pa.schema([f]))]) for one in labels)
        return joined(*(rezoned(schema, zone) for schema in times)) is not None

    zone = next(filter(fits, ["UTC", *zones]), "UTC")
    return common_schema({rezoned(schema, zone): label for schema, label in labels.items()})


def _as_int96(kind: pa.DataType) -> pa.DataType:
    return pa.timestamp("us", _MARK) if pa.types.is_timestamp(kind) else kind


def with_own_units(schema: pa.Schema, own: pa.Schema) -> pa.Schema:
    """A table's schema as one part needs it in memory. On disk, INT96 has no unit."""
    fine = [field for field in own if any(kind.unit == "ns" for kind in timestamps_in(pa.schema([field])))]
    if not fine or not any(map(is_int96, timestamps_in(schema))):
        return schema
    marked = changed(pa.schema(fine), lambda kind: pa.timestamp(kind.unit, _MARK) if hasattr(kind, "tz") else kind)
    return common_schema({schema: "the table", marked: "a part"})


def exact_batches(open_file: Callable[..., pq.ParquetFile], rows: int, group: int) -> Iterator[pa.Table]:
    """A row group. INT96 comes in microseconds, or in nanoseconds where a column has some and all of it fits."""
    coarse, fine = (open_file(coerce_int96_timestamp_unit=unit) for unit in ("us", "ns"))
    names = [one.name for one, other in zip(coarse.schema_arrow, fine.schema_arrow, strict=True) if one != other]
    again = fine.iter_batches(rows, [group], names, use_threads=False)
    for batch in coarse.iter_batches(rows, [group], use_threads=False):
        table, finer = pa.table(batch), next(again) if names else None
        for name in names:
            assert finer is not None
            table = table.set_column(table.column_names.index(name), name, _exact(batch[name], finer[name]))
        yield table


def _exact(coarse: Any, fine: Any) -> pa.Array:
    kind = coarse.type
    if kind == fine.type:
        return coarse
    if pa.types.is_timestamp(kind):
        micro, nano = (values.cast(pa.int64()).drop_null().to_numpy() for values in (coarse, fine))
        values = fine if (nano // 1000 == micro).all() and (nano % 1000).any() else coarse
        return values.cast(pa.timestamp(values.type.unit, _MARK))
    coarse, fine = pa.concat_arrays([coarse]), pa.concat_arrays([fine])  # Arrow takes no mask beside a slice
    build = partial(type(coarse).from_arrays, mask=coarse.is_null())
    if pa.types.is_struct(kind):
        return build(list(map(_exact, coarse.flatten(), fine.flatten())), [field.name for field in kind])
    if pa.types.is_map(kind):
        return build(coarse.offsets, _exact(coarse.keys, fine.keys), _exact(coarse.items, fine.items))
    items = _exact(coarse.values, fine.values)
    return build(items, kind.list_size) if pa.types.is_fixed_size_list(kind) else build(coarse.offsets, items)
