"""The columns that are carried from input to output: types that Parquet can store, and one schema for many parts."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial

import pyarrow as pa

from distcat.arrays import Ints
from distcat.errors import UserError

Change = Callable[[pa.DataType], pa.DataType]
# No Arrow type has both the range and the nanoseconds of the INT96 timestamps that Spark and Hive write.
INT96_ZONE = "Etc/Greenwich"  # a name for UTC that no writer uses; it follows such a column through any nesting


def retyped(kind: pa.DataType, change: Change) -> pa.DataType:
    """With `change` applied at every depth, and every field nullable."""
    if pa.types.is_struct(kind):
        kind = pa.struct([(field.name, retyped(field.type, change)) for field in kind])
    elif pa.types.is_map(kind):
        kind = pa.map_(retyped(kind.key_type, change), retyped(kind.item_type, change))
    elif pa.types.is_large_list(kind):
        kind = pa.large_list(retyped(kind.value_type, change))
    elif pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        kind = pa.list_(retyped(kind.value_type, change), getattr(kind, "list_size", -1))
    return change(kind)


def changed(schema: pa.Schema, change: Change) -> pa.Schema:
    return pa.schema([(field.name, retyped(field.type, change)) for field in schema])


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Columns are matched by name, and those that are missing are null."""

    def column(field: pa.Field) -> pa.Array:
        if field.name not in table.column_names:
            return pa.nulls(len(table), field.type)
        with suppress(pa.ArrowNotImplementedError, pa.ArrowTypeError):
            values = table[field.name].cast(field.type)
            with suppress(pa.ArrowInvalid):
                values.validate()
                return values
        # Arrow casts nothing to nulls, and spoils a list of them.
        return pa.array(list(map(_exact, table[field.name])), field.type)

    return pa.table(list(map(column, schema)), schema=schema)


def _exact(value: pa.Scalar) -> object:
    """As Python holds it, but with nanoseconds as their count: Arrow needs pandas to convert them."""
    if value.is_valid and isinstance(value, pa.StructScalar):
        return {name: _exact(own) for name, own in value.items()}
    if value.is_valid and isinstance(value, pa.ListScalar):
        return list(map(_exact, value.values))
    return value.value if has_nanoseconds(value.type) else value.as_py()


def has_nanoseconds(kind: pa.DataType) -> bool:
    return getattr(kind, "unit", None) == "ns"


def taken(table: pa.Table, rows: Ints) -> pa.Table:
    """Arrow takes no rows from a column of string views."""
    try:
        return table.take(rows)
    except pa.ArrowNotImplementedError:
        return table.cast(changed(table.schema, _plain)).take(rows)


def _plain(kind: pa.DataType) -> pa.DataType:
    """How a writer chose to lay values out is no difference between them."""
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def _kept_apart(kind: pa.DataType) -> pa.DataType:
    """Arrow would round decimals to floats and turn strings into bytes, so these stand in as types that join none."""
    if pa.types.is_decimal(kind):
        return pa.month_day_nano_interval()
    return pa.uuid() if kind in (pa.string(), pa.large_string()) else kind


def joined(*schemas: pa.Schema) -> pa.Schema | None:
    unify = partial(pa.unify_schemas, promote_options="permissive")
    with suppress(pa.ArrowException):
        unify([changed(schema, _kept_apart) for schema in schemas])
        return unify(schemas)
    return None


def common_schema(labels: Mapping[pa.Schema, str]) -> pa.Schema:
    """One that holds every column of these. Each comes with the name of an input that has it."""
    if len(labels) == 1:
        return next(iter(labels))
    plain = {changed(schema, _plain): label for schema, label in labels.items()}
    if (common := joined(*plain)) is not None:
        return common
    advice = "one table cannot hold both, so give the column one type, or tag the inputs into separate folders"
    fields = {field: label for schema, label in plain.items() for field in schema}
    for first, label in fields.items():
        for second, other in fields.items():
            if first.name == second.name and joined(pa.schema([first]), pa.schema([second])) is None:
                types = f"{first.type} in {label} but {second.type} in {'other rows' if label == other else other}"
                raise UserError(f"the column {first.name!r} is {types}; {advice}")
    raise UserError(f"the columns of the inputs differ in type; {advice}")


def is_int96(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) and kind.tz == INT96_ZONE


def rezoned(schema: pa.Schema, zone: str | None, unit: str | None = None) -> pa.Schema:
    """With that zone, and that unit, for what was INT96."""
    return changed(schema, lambda kind: pa.timestamp(unit or kind.unit, zone) if is_int96(kind) else kind)


def timestamps_in(fields: Iterable[pa.Field]) -> set[pa.DataType]:
    kinds = [field.type for field in fields]
    inner = (timestamps_in(map(kind.field, range(kind.num_fields))) for kind in kinds)
    return set(filter(pa.types.is_timestamp, kinds)).union(*inner)


def table_schema(labels: Mapping[pa.Schema, str]) -> pa.Schema:
    """The common schema. Arrow writes all of a file's timestamps as INT96 or none, so beside others they change."""
    kinds = set().union(*map(timestamps_in, labels))
    if not any(map(is_int96, kinds)):
        return common_schema(labels)
    if all(is_int96(kind) or kind == pa.timestamp("ns") for kind in kinds):  # which INT96 holds, and is read as
        return common_schema({changed(schema, _as_int96): label for schema, label in labels.items()})
    zones = sorted({kind.tz for kind in kinds} - {INT96_ZONE}, key=str)

    def fits(zone: str | None) -> bool:
        times = (pa.schema([f for f in one if timestamps_in([f])]) for one in labels)
        return joined(*(rezoned(schema, zone) for schema in times)) is not None

    zone = next(filter(fits, ["UTC", *zones]), "UTC")
    return common_schema({rezoned(schema, zone): label for schema, label in labels.items()})


def _as_int96(kind: pa.DataType) -> pa.DataType:
    return pa.timestamp("us", INT96_ZONE) if pa.types.is_timestamp(kind) else kind


def with_own_units(schema: pa.Schema, own: pa.Schema) -> pa.Schema:
    """A table's schema as one part needs it in memory. On disk, INT96 has no unit."""
    fine = [field for field in own if any(kind.unit == "ns" for kind in timestamps_in([field]))]
    if not fine or not any(map(is_int96, timestamps_in(schema))):
        return schema
    marked = changed(pa.schema(fine), lambda kind: pa.timestamp(kind.unit, INT96_ZONE) if hasattr(kind, "tz") else kind)
    return common_schema({schema: "the table", marked: "a part"})
