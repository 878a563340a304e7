"""Finding the column of a table that holds the text. One inside a struct or an object has a path, as in meta.text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from distcat.corpus.sentences import STRING
from distcat.errors import UserError

_USUAL_NAMES = ("tokens", "words", "text", "sentence", "content")
_IDENTIFIER = re.compile(r"(?i)(.*[_.])?id")
_DEEPEST_OBJECT = 16


def _choose(wanted: str | None, is_text: Mapping[str, bool | None], label: str) -> str:
    """None marks a column that may hide the text, such as bytes: the one beside it could then be a mere label."""
    if wanted:
        rivals = [name for name in is_text if name == wanted]
    else:
        rivals = [name for name in is_text if name.lower() in _USUAL_NAMES]
        rivals = [name for name in rivals if is_text[name]] or rivals
        rivals = rivals or [name for name in is_text if is_text[name] is not False and not _IDENTIFIER.fullmatch(name)]
    if len(rivals) == 1 and is_text[rivals[0]]:
        return rivals[0]
    problem = f"there is no text column {wanted!r}" if wanted else "the text column is unclear"
    message = f"{label}: {problem}; name it with --text-column. The columns are: {', '.join(is_text) or 'none'}"
    if unread := [name for name in is_text if is_text[name] is None or (name in rivals and not is_text[name])]:
        message += f". Only strings and lists of strings are read, so not {', '.join(unread)}"
    raise UserError(message)


def _plain_type(kind: pa.DataType) -> pa.DataType | None:
    """The type that a column of text or of token lists is read as."""
    if pa.types.is_dictionary(kind):
        return _plain_type(kind.value_type)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        is_tokens = pa.types.is_null(kind.value_type) or _plain_type(kind.value_type) == STRING
        return pa.large_list(STRING) if is_tokens else None
    return STRING if kind in (pa.string(), STRING, pa.string_view()) else None


def _may_hide_text(kind: pa.DataType) -> bool:
    if hasattr(kind, "value_type"):
        return _may_hide_text(kind.value_type)
    return pa.types.is_nested(kind) or kind in (pa.null(), pa.string(), STRING, pa.binary(), pa.large_binary())


def _leaves(fields: Iterable[pa.Field]) -> Iterator[pa.Field]:
    for field in fields:
        yield from _leaves(field.flatten()) if pa.types.is_struct(field.type) else [field]


def text_columns(schema: pa.Schema, wanted: Sequence[str | None], label: str) -> list[tuple[str, pa.DataType]]:
    """Each wanted column's name, and the type to read it as. A name with a dot in it wins over a path."""
    fields = [leaf for field in schema for leaf in _leaves([field]) if leaf is field or leaf.name not in schema.names]
    types = {field.name: _plain_type(field.type) for field in fields}
    # A column of nothing but nulls has no type of its own.
    types |= {f.name: STRING for f in fields if f.type == pa.null() and f.name in (*_USUAL_NAMES, *wanted)}
    is_text = {f.name: True if types[f.name] else None if _may_hide_text(f.type) else False for f in fields}
    names = [_choose(column, is_text, label) for column in wanted]
    if repeated := [name for name in names if sum(field.name == name for field in fields) > 1]:
        raise UserError(f"{label}: more than one column is named {repeated[0]!r}")
    return [(name, types[name]) for name in names]


def column_at(table: pa.Table, path: str) -> pa.Array:
    """The column that `text_columns` named. It is null where a struct above it is."""
    while path not in table.column_names:
        table = table.flatten()
    return table[path].combine_chunks()


def is_text_value(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and set(map(type, value)) <= {str, type(None)})


def flattened(record: dict[str, Any], depth: int = _DEEPEST_OBJECT) -> dict[str, Any]:
    """A JSON record with the keys of its objects as paths."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            inner = {f"{key}.{path}": leaf for path, leaf in flattened(value, depth - 1).items()}
            flat |= {path: leaf for path, leaf in inner.items() if path not in record}
        else:
            flat[key] = value
    return flat


def text_keys(records: list[dict[str, Any]], wanted: Sequence[str | None], label: str) -> list[str]:
    """Each wanted key of flattened records. One record does not tell, since some writers leave a null's key out."""
    values: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            values.setdefault(key, []).extend([] if value is None else [value])

    def is_text(key: str) -> bool | None:
        if any(map(is_text_value, values[key])) or (not values[key] and key in (*_USUAL_NAMES, *wanted)):
            return True
        return False if any(isinstance(value, int | float) for value in values[key]) else None

    objects = {key[: dot.start()] for key in values for dot in re.finditer(r"\.", key)}
    kinds = {key: is_text(key) for key in values if values[key] or key not in objects}  # a null object is no column
    return [_choose(column, kinds, label) for column in wanted]
