"""The Leipzig Corpora Collection's sentences: a number, a tab and a sentence on each line."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow.compute as pc

from distcat.io.blocks import Records, lone_column, sentence_blocks
from distcat.io.decoding import whole_lines
from distcat.io.pieces import Reading
from distcat.io.rows import cells_at, matching

_LINE = r"[0-9]+\t[^\t\n]+\n"
IS_DIVISIBLE = True
CLAIM = r"(^|[-_])sentences\.txt$", rf"\n*{_LINE}"
OPENING = re.compile(rf"\n*(?:(?:{_LINE}){{3}}|(?:{_LINE}){{2}}\s*\Z)")


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    for chunk in whole_lines(reading):
        lines = chunk.lines()
        is_good, numbering = matching(lines, r"^\d+\t"), np.arange(len(lines)) + chunk.first_line
        for line in numbering[~is_good][matching(lines.filter(~is_good), r"\S")]:
            reading.reject(line, "expected a number, a tab and a sentence")
        cells = pc.split_pattern(pc.if_else(is_good, lines, None), "\t", max_splits=1)
        yield lone_column(reading, columns, cells_at(cells, 1), numbering, keep_all, id=cells_at(cells, 0))


read_blocks = partial(sentence_blocks, read_records)
