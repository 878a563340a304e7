"""Thrift's compact protocol, in which a Parquet file's footer is written. It needs no schema."""

import io
from typing import Any

_TRUE, _FALSE, _I16, _I32, _I64, _BINARY, _LIST, STRUCT = 1, 2, 4, 5, 6, 8, 9, 12

Struct = dict[int, list[Any]]  # each field's type and value


def parsed(content: bytes) -> Struct:
    return _read(io.BytesIO(content), STRUCT)


def _read_varint(file: io.BytesIO) -> int:
    value = bits = 0
    while (byte := file.read(1)[0]) & 0x80:
        value, bits = value | (byte & 0x7F) << bits, bits + 7
    return value | byte << bits


def _read(file: io.BytesIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        return (zigzag := _read_varint(file)) >> 1 ^ -(zigzag & 1)
    if kind == _BINARY:
        return file.read(_read_varint(file))
    if kind == _LIST:
        size, inner = divmod(file.read(1)[0], 16)
        return inner, [_read(file, inner) for _ in range(size if size < 15 else _read_varint(file))]
    if kind == STRUCT:
        fields, number = Struct(), 0
        while header := file.read(1)[0]:
            step, inner = divmod(header, 16)
            number = number + step if step else _read(file, _I16)
            fields[number] = [inner, b"" if inner in (_TRUE, _FALSE) else _read(file, inner)]
        return fields
    return file.read(8 if kind == 7 else 1)  # a double, or else a byte or a list's Boolean


def _varint(value: int) -> bytes:
    content = bytearray()
    while value > 0x7F:
        content.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*content, value])


def serialised(value: Any, kind: int = STRUCT) -> bytes:
    if isinstance(value, bytes):  # a string, or what needs no more encoding
        return _varint(len(value)) + value if kind == _BINARY else value
    if kind == _LIST:
        inner, items = value
        header = bytes([len(items) << 4 | inner]) if len(items) < 15 else bytes([0xF0 | inner]) + _varint(len(items))
        return header + b"".join(serialised(item, inner) for item in items)
    if kind == STRUCT:
        parts, last = [], 0
        for number, (inner, field) in value.items():
            step, last = number - last, number
            header = bytes([step << 4 | inner]) if 0 < step < 16 else bytes([inner]) + serialised(number, _I16)
            parts += [header, serialised(field, inner)]
        return b"".join([*parts, b"\0"])
    return _varint(value << 1 ^ value >> 63)
