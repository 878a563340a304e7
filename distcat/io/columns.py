"""Finding the column of a table that holds the text. One inside a struct or an object has a path, as in meta.text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from distcat.errors import UserError
from distcat.progress import warn
from distcat.text.sentences import STRING

_USUAL_NAMES = ("tokens", "words", "text", "sentence", "content")
_IDENTIFIER = re.compile(r"(?i)(.*_)?id|__index_level_\d+__")
_DEEPEST_OBJECT = 16

Record = dict[str, Any]  # a line of JSON


def _choose(wanted: str | None, is_text: Mapping[str, bool], label: str, learnt: str | None) -> str:
    wanted = wanted or (learnt if learnt and is_text.get(learnt) else None)
    names = [name for name in is_text if is_text[name] and (name == wanted if wanted else name.lower() in _USUAL_NAMES)]
    if len(names) == 1:
        return names[0]
    problem = f"there is no text column {wanted!r}" if wanted else "the text column is unclear"
    advice = "a parser reads its tags from that" if wanted in ("upos", "xpos") else "name it with --text-column"
    message = f"{label}: {problem}; {advice}. The columns are: {', '.join(is_text) or 'none'}"
    if unread := [name for name in is_text if not is_text[name]]:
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


def _leaves(fields: Iterable[pa.Field]) -> Iterator[pa.Field]:
    for field in fields:
        yield from _leaves(field.flatten()) if pa.types.is_struct(field.type) else [field]


def text_columns(
    schema: pa.Schema, wanted: Sequence[str | None], label: str, learnt: str | None = None
) -> list[tuple[str, pa.DataType]]:
    """Each wanted column's name, and the type to read it as. A name with a dot in it wins over a path."""
    fields = [leaf for field in schema for leaf in _leaves([field]) if leaf is field or leaf.name not in schema.names]
    types = {field.name: _plain_type(field.type) for field in (*fields, *schema)}
    # A column of nothing but nulls has no type of its own.
    types |= {f.name: STRING for f in fields if f.type == pa.null() and f.name in (*_USUAL_NAMES, *wanted, learnt)}
    is_text = {field.name: types[field.name] is not None for field in fields}
    only = "value" if schema.names == ["value"] else None  # as spark.read.text gives it
    names = [_choose(column or only, is_text, label, learnt) for column in wanted]
    if repeated := [name for name in names if sum(field.name == name for field in fields) > 1]:
        raise UserError(f"{label}: more than one column is named {repeated[0]!r}")
    return [(name, types[name]) for name in names]


def check_keys(schema: pa.Schema, keys: Iterable[str], label: str) -> None:
    names = [field.name for field in _leaves(schema)]
    if missing := [key for key in keys if key not in names]:
        raise UserError(f"{label} has no column {missing[0]!r}. The columns are: {', '.join(names)}")


def column_at(table: pa.Table, path: str) -> pa.Array:
    """The column that `text_columns` named. It is null where a struct above it is."""
    while path not in table.column_names:
        table = table.flatten()
    return table[path].combine_chunks()


def is_text_value(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and set(map(type, value)) <= {str, type(None)})


def flattened(record: Record, depth: int = _DEEPEST_OBJECT) -> Record:
    """A JSON record with the keys of its objects as paths."""
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            inner = {f"{key}.{path}": leaf for path, leaf in flattened(value, depth - 1).items()}
            flat |= {path: leaf for path, leaf in inner.items() if path not in record}
        else:
            flat[key] = value
    return flat


def text_keys(records: list[Record], wanted: Sequence[str | None], label: str, learnt: str | None) -> list[str]:
    """Each wanted key or path. One record does not tell, since some writers leave a null's key out."""
    values: dict[str, list[object]] = {}
    for record in records:
        for key, value in flattened(record).items():
            values.setdefault(key, []).extend([] if value is None else [value])
    objects = {key[: dot.start()] for key in values for dot in re.finditer(r"\.", key)}
    is_text = {
        key: any(map(is_text_value, own)) or (not own and key in (*_USUAL_NAMES, *wanted, learnt))
        for key, own in values.items()
        if own or key not in objects  # a null object is no column
    }
    return [_choose(column, is_text, label, learnt) for column in wanted]


def _holds_text(value: object) -> bool:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and value:
            return True
    return False


def _is_object_at(record: Record, path: str) -> bool:
    value: object = record
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return isinstance(value, dict)


def check_no_text_is_lost(record: Record, name: str, beside: set[str]) -> None:
    """For a record without the path `name`. `beside` has the paths that come with it in other records."""
    if _is_object_at(record, name):
        raise ValueError(f"{name!r} is neither a string nor a list of strings")
    for path, value in flattened(record).items():
        is_new = name.startswith(f"{path}.") or not (path in beside or any(map(_IDENTIFIER.fullmatch, path.split("."))))
        if is_new and _holds_text(value):
            raise ValueError(f"the key {name!r} of other lines is missing; this has text under {path!r}")


def column_warning(learnt: str | None) -> Callable[[str, str | None], None]:
    """A function of an input and the column found in it. It tells once of each that a model was not learnt from."""
    known = {None, learnt}

    def tell(label: str, column: str | None) -> None:
        if learnt and column not in known:
            known.add(column)
            warn(f"Tagging {column!r} of {label}, though the model was learnt from {learnt!r}; see --text-column.")

    return tell
