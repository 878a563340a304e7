"""TMX, the format of translation memories. Its languages are its columns."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.errors import BadRowError, UserError
from distcat.io.blocks import Records, sentence_blocks
from distcat.io.pieces import Reading
from distcat.io.xml import PROLOG, Document, Element
from distcat.text.sentences import STRING

EXTENSIONS, SIGNATURE = ("tmx",), re.compile(rf"{PROLOG}<tmx[\s>]")
# The markup of the document that was translated. One that stands alone, such as a line break, parts words.
_NATIVE_CODE = {"bpt": "", "ept": "", "it": "", "ut": "", "ph": " "}


def _code(language: str) -> str:
    return language.lower().replace("_", "-")


def _segments(unit: Element) -> dict[str, str]:
    return {
        _code(variant.attributes.get("xml:lang") or variant.attributes.get("lang", "")): segment.text(_NATIVE_CODE)
        for variant in reversed(unit.children("tuv"))
        for segment in variant.children("seg")
    }


def _in_language(segments: dict[str, str], code: str) -> str | None:
    """en takes en-GB too."""
    return segments.get(code, next((text for own, text in segments.items() if own.startswith(f"{code}-")), None))


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    label, is_open = reading.piece.source.label, list(columns) == ["source", "target"]
    codes = [] if is_open else [_code(one or reading.learnt_column or "") for one in columns]
    source, seen = "", dict[str, None]()

    def refusal() -> str:
        example = "en,fr" if len(columns) == 2 else "en"
        return f"its languages are {', '.join(seen) or 'none'}; choose from them, as in --text-column {example}"

    for elements in Document(reading, "tmx").elements(lambda element: element.tag in ("header", "tu")):
        source = next((_code(one.attributes.get("srclang", "")) for one in elements if one.tag == "header"), source)
        if not (units := [element for element in elements if element.tag == "tu"]):
            continue
        for unit, segments in zip(units, rows := list(map(_segments, units)), strict=True):
            seen |= dict.fromkeys(reversed(segments))
            if is_open and len(seen) > 2:
                raise BadRowError(label, unit.line, refusal())
        if is_open and not codes:
            codes = sorted(seen, key=lambda code: (code != source, code.split("-")[0] != source.split("-")[0]))
        if len(codes) != len(columns) or not all(codes):
            raise UserError(f"{label}: {refusal()}")
        reading.sentences += len(units)
        texts = [pa.array([_in_language(row, code) for row in rows], STRING) for code in codes]
        table = pa.table({code: pa.array([row.get(code) for row in rows], pa.string()) for code in seen if keep_all})
        yield Records(texts, np.array([unit.line for unit in units]), table if keep_all else None)
    if seen and any(_in_language(dict.fromkeys(seen, ""), code) is None for code in codes):
        raise UserError(f"{label}: {refusal()}")


read_blocks = partial(sentence_blocks, read_records)
