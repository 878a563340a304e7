"""What wikiextractor writes: articles between lines of <doc> tags, with a paragraph on each line."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.errors import BadRowError
from distcat.io.blocks import Records, lone_column, table_blocks
from distcat.io.decoding import chunks, through_last_line
from distcat.io.pieces import Reading
from distcat.io.rows import matching, unescaped
from distcat.text.sentences import STRING, numbers

SIGNATURE, IS_DIVISIBLE = re.compile(r'\s*<doc id="[^\n]* (?:url|title)="[^\n]*>[ \t]*\n(?!<|\S+\t\S)'), True
OPENING = re.compile(r"\s*<doc [^\n]*>[ \t]*\n")
_ATTRIBUTES = {"id": r' id="(?P<own>[^"]*)"', "url": r' url="(?P<own>[^"]*)"', "title": r' title="(?P<own>.*)"'}


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    article = pa.nulls(1, STRING)  # the tag of the one that is open
    for chunk in chunks(reading, through_last_line, rb"\n</doc>\r?\n"):
        lines = chunk.lines()
        is_start, is_end = matching(lines, r"^<doc [^\n]*>\s*$"), matching(lines, r"^</doc>\s*$")
        is_tag = is_start | is_end
        articles = pa.concat_arrays([article, pc.if_else(is_start[is_tag], lines.filter(is_tag), None)])
        places = np.flatnonzero(~is_tag & ~numbers(pc.or_(pc.equal(lines, ""), pc.utf8_is_space(lines))))
        own, article = np.cumsum(is_tag)[places], articles[-1:]
        is_inside = numbers(articles.is_valid())[own]
        for place in places[~is_inside]:
            reading.reject(place + chunk.first_line, "this line lies outside any <doc>")
        places, own = places[is_inside], own[is_inside]
        found = {name: pc.extract_regex(articles, pattern) for name, pattern in _ATTRIBUTES.items() if keep_all}
        others = {name: unescaped(values.flatten()[0]).take(own) for name, values in found.items()}
        if len(places):
            texts = unescaped(lines.take(places))
            yield lone_column(reading, columns, texts, places + chunk.first_line, keep_all, **others)
    if article[0].is_valid:
        raise BadRowError(reading.piece.source.label, reading.lines, "the last <doc> has no end; is it truncated?")


read_blocks = partial(table_blocks, read_records)
