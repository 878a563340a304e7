"""The columns that are carried from input to output: types that Parquet can store, and one schema for many parts."""

from collections.abc import Callable, Mapping

import pyarrow as pa

from distcat.errors import UserError


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def _retyped(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """With `change` applied at every depth, and every field nullable."""
    if pa.types.is_struct(kind):
        kind = pa.struct([(field.name, _retyped(field.type, change)) for field in kind])
    elif _is_list(kind):
        kind = (pa.list_ if pa.types.is_list(kind) else pa.large_list)(_retyped(kind.value_type, change))
    return change(kind)


def converted(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """A cast that matches a struct's fields by name, and fills in those that are missing."""
    if values.type == kind:
        return values
    if pa.null() in (values.type, kind):
        return pa.nulls(len(values), kind)
    if pa.types.is_struct(kind):
        own = dict(zip((field.name for field in values.type), values.flatten(), strict=True))
        children = [converted(own.get(field.name, pa.nulls(len(values))), field.type) for field in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=values.is_null())
    if _is_list(kind) and _is_list(values.type):
        lists = pa.concat_arrays([values])  # Arrow takes no mask beside the offsets of a slice
        items = converted(lists.values, kind.value_type)
        values = type(lists).from_arrays(lists.offsets, items, mask=lists.is_null())
    return values.cast(kind)


def storable(values: pa.Array) -> pa.Array:
    """Parquet has no struct without fields, so one becomes null."""
    return converted(values, _retyped(values.type, lambda kind: pa.null() if kind == pa.struct([]) else kind))


def _plain(kind: pa.DataType) -> pa.DataType:
    """How a writer chose to lay values out is no difference between them."""
    if pa.types.is_dictionary(kind):
        return _plain(kind.value_type)
    return pa.large_string() if kind == pa.string_view() else kind


def _joined(*schemas: pa.Schema) -> pa.Schema | None:
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException:
        return None


def common_schema(labels: Mapping[pa.Schema, str]) -> pa.Schema:
    """One that holds every column of these. Each comes with the name of an input that has it."""
    if len(labels) == 1:
        return next(iter(labels))
    plain = [(pa.schema(_retyped(pa.struct(schema), _plain)), label) for schema, label in labels.items()]
    common = pa.schema([])
    for index, (schema, label) in enumerate(plain):
        if (wider := _joined(common, schema)) is None:
            raise _conflict(schema, label, plain[:index])
        common = wider
    return common


def _conflict(schema: pa.Schema, label: str, earlier: list[tuple[pa.Schema, str]]) -> UserError:
    advice = "one table cannot hold both, so give the column one type, or tag the inputs into separate folders"
    for field in schema:
        for other, other_label in earlier:
            if field.name in other.names and _joined(pa.schema([other.field(field.name)]), pa.schema([field])) is None:
                where = "other rows of it" if label == other_label else label
                types = f"{other.field(field.name).type} in {other_label} but {field.type} in {where}"
                return UserError(f"the column {field.name!r} is {types}; {advice}")
    return UserError(f"the columns of {label} differ in type from those of the inputs before it; {advice}")
