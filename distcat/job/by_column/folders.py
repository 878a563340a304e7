"""The name of each value's run folder, which is Hive's but for being safe on any disk."""

import unicodedata
from urllib.parse import quote, unquote

from distcat.store.work import digest

Value = str | None

_NULL = "__HIVE_DEFAULT_PARTITION__"
_LONGEST = 120  # bytes; a folder's name may have 255


def _escaped(text: str) -> str:
    """Some disks take a letter and its decomposed form for the same."""
    keeps_letters = unicodedata.is_normalized("NFC", text)
    escaped = "".join(own if keeps_letters and own.isalnum() else quote(own, safe="") for own in text)
    return "%5F" + escaped[1:] if escaped == _NULL else escaped


def shortened(value: Value) -> Value:
    """What a model is known by: its value or, if that is too long for a folder's name, its start and a digest."""
    return value if value is None or len(_escaped(value).encode()) <= _LONGEST else f"{value[:7]}~{digest(value)}"


def folder_name(column: str, value: Value) -> str:
    key, own = shortened(column), shortened(value)
    return f"{_escaped(key or '')}={_NULL if own is None else _escaped(own)}"


def value_in(name: str) -> Value:
    return None if (escaped := name.partition("=")[2]) == _NULL else unquote(escaped)


def shown(column: str, value: Value) -> str:
    return f"a null {column}" if value is None else folder_name(column, value)
