"""Finding the column of a table that holds the text. One inside a struct or an object has a path, as in meta.text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from typing import Any

import pyarrow as pa

from distcat.errors import UserError
from distcat.io.settings import InputSettings
from distcat.io.sources import Source
from distcat.text.sentences import STRING

_USUAL_NAMES = ("tokens", "words", "text", "sentence", "content")
_IDENTIFIER = re.compile(r"(?i)(.*_)?id|__index_level_\d+__")
_DEEPEST_OBJECT = 16

Kinds = Mapping[str, bool | None]  # whether each column is text; None where it may hide some, as bytes or a struct do


class LearntInput(InputSettings):
    """How a model's input is read: from the column it was learnt from, if that is there and none is named."""

    learnt: str | None = None


def _is_in_identifier(path: str) -> bool:
    return any(map(_IDENTIFIER.fullmatch, path.split(".")))


def _rivals(wanted: str | None, is_text: Kinds, is_identifier: Callable[[str], object]) -> list[str]:
    """A column that may hide the text is one, since the column beside it could be a mere label."""
    if wanted:
        return [name for name in is_text if name == wanted]
    usual = [name for name in is_text if name.lower() in _USUAL_NAMES]
    others = [name for name in is_text if is_text[name] is not False and not is_identifier(name)]
    return [name for name in usual if is_text[name]] or usual or others


def _choose(wanted: str | None, outermost: Kinds, is_text: Kinds, label: str, learnt: str | None) -> str:
    """What lies inside structs counts only where the outermost columns leave the choice open."""
    wanted = wanted or (learnt if learnt and is_text.get(learnt) else None)
    for kinds, is_identifier in ((outermost, _IDENTIFIER.fullmatch), (is_text, _is_in_identifier)):
        rivals = _rivals(wanted, kinds, is_identifier)
        if len(rivals) == 1 and kinds[rivals[0]]:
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


def text_columns(
    schema: pa.Schema, wanted: Sequence[str | None], label: str, learnt: str | None = None
) -> list[tuple[str, pa.DataType]]:
    """Each wanted column's name, and the type to read it as. A name with a dot in it wins over a path."""
    fields = [leaf for field in schema for leaf in _leaves([field]) if leaf is field or leaf.name not in schema.names]
    types = {field.name: _plain_type(field.type) for field in (*fields, *schema)}
    # A column of nothing but nulls has no type of its own.
    types |= {f.name: STRING for f in fields if f.type == pa.null() and f.name in (*_USUAL_NAMES, *wanted, learnt)}

    def kinds(some: Iterable[pa.Field]) -> Kinds:
        return {f.name: True if types[f.name] else None if _may_hide_text(f.type) else False for f in some}

    names = [_choose(column, kinds(schema), kinds(fields), label, learnt) for column in wanted]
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


def _key_kinds(records: Iterable[dict[str, Any]], wanted: Sequence[str | None]) -> Kinds:
    values: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            values.setdefault(key, []).extend([] if value is None else [value])

    def is_text(key: str) -> bool | None:
        if any(map(is_text_value, values[key])) or (not values[key] and key in (*_USUAL_NAMES, *wanted)):
            return True
        return False if any(isinstance(value, int | float) for value in values[key]) else None

    objects = {key[: dot.start()] for key in values for dot in re.finditer(r"\.", key)}
    return {key: is_text(key) for key in values if values[key] or key not in objects}  # a null object is no column


def text_keys(
    records: list[dict[str, Any]], wanted: Sequence[str | None], label: str, learnt: str | None = None
) -> list[str]:
    """Each wanted key or path. One record does not tell, since some writers leave a null's key out."""
    outermost, leaves = _key_kinds(records, wanted), _key_kinds(map(flattened, records), [*wanted, learnt])
    return [_choose(column, outermost, leaves, label, learnt) for column in wanted]


def _holds_text(value: Any) -> bool:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and value:
            return True
    return False


def _is_object_at(record: dict[str, Any], path: str) -> bool:
    value: Any = record
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return isinstance(value, dict)


def check_no_text_is_lost(record: dict[str, Any], name: str, beside: set[str]) -> None:
    """For a record without the path `name`. `beside` has the paths that come with it in other records."""
    if _is_object_at(record, name):
        raise ValueError(f"{name!r} is neither a string nor a list of strings")
    for path, value in flattened(record).items():
        is_new = name.startswith(f"{path}.") or not (path in beside or _is_in_identifier(path))
        if is_new and _holds_text(value):
            raise ValueError(f"the key {name!r} of other lines is missing; this has text under {path!r}")


class Agreement:
    """Refuses a column that was found only by elimination, where other files keep their text in another."""

    def __init__(self) -> None:
        self._files: dict[str, Source] = {}  # one for each column
        self._plain: Source | None = None
        self._document: tuple[Source, str] | None = None

    def add(self, source: Source, column: str | None) -> None:
        """`column` is what a table was read from, if the user named none."""
        if column is not None:
            self._files.setdefault(column, source)
            if column.lower() not in _USUAL_NAMES and source.name.lower().endswith(".json"):
                self._document = source, column  # beside plain text, this is as a rule a description of it
        elif source.format in ("text", "conllu") and source.size:
            self._plain = source
        if self._document and self._plain:
            self._refuse(*self._document, f"{self._plain.label} is no table")
        for guess, other in permutations(self._files, 2):
            if guess.lower() not in _USUAL_NAMES:
                self._refuse(self._files[guess], guess, f"{self._files[other].label} has its text in {other!r}")

    @staticmethod
    def _refuse(source: Source, column: str, contrast: str) -> None:
        problem = f"{source.label}: the text column is unclear, since only {column!r} could hold text, but {contrast}"
        raise UserError(f"{problem}; name the column with --text-column, or leave out a file that is not of the corpus")
