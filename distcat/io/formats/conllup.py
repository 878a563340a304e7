"""CoNLL-U Plus: CoNLL-U with the columns that its first line names."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.errors import BadRowError
from distcat.io.blocks import Block
from distcat.io.conllu import COLUMNS, Conllu
from distcat.io.decoding import paragraphs
from distcat.io.formats.conllu import parsed
from distcat.io.pieces import Reading
from distcat.io.rows import cells_at, matching
from distcat.text.sentences import STRING, as_lines, numbers, text
from distcat.text.settings import TextSettings

EXTENSIONS = ("conllup", "cupt")
SIGNATURE = re.compile(r"\s*# *global\.columns *=(.*)")
CLAIM = r"\.conllu?$", rf"(?i)\s*# *global\.columns *=(?! *{' '.join(COLUMNS)} *\n)"


def read_blocks(reading: Reading, settings: TextSettings) -> Iterator[Block]:
    return (Block(conllu.sentences(), conllu.sentence_lines, conllu=conllu) for conllu in read_conllu(reading))


def read_conllu(reading: Reading) -> Iterator[Conllu]:
    """With CoNLL-U's own ten columns, and no others."""
    names: list[str] = []
    for chunk in (chunk for chunk in paragraphs(reading) if not chunk.text.isspace()):
        names = names or (found[1].lower().split() if (found := SIGNATURE.match(chunk.text)) else [])
        if "form" not in names:
            raise BadRowError(reading.piece.source.label, 1, "CoNLL-U Plus starts with # global.columns, naming FORM")
        lines = pc.utf8_trim_whitespace(chunk.lines())
        is_blank = numbers(pc.equal(lines, ""))
        is_row, sentence = ~is_blank & ~matching(lines, "^#" if names[0] == "id" else r"^#[^\t]+$"), np.cumsum(is_blank)
        widths = numbers(pc.count_substring(lines, "\t")) + 1
        bad = np.flatnonzero(is_row & (widths != len(names)))
        firsts = bad[np.unique(sentence[bad], return_index=True)[1]]
        for row in firsts:
            reading.reject(row + chunk.first_line, f"global.columns names {len(names)}, and this row has {widths[row]}")
        is_dropped = np.isin(sentence, sentence[bad]) | matching(lines, r"^# *global\.columns")
        is_row &= ~is_dropped
        cells, own = pc.split_pattern(lines.filter(is_row), "\t"), sentence[is_row]
        absent = {"id": pa.array(np.arange(len(own)) - np.searchsorted(own, own) + 1).cast(STRING)}
        columns = [cells_at(cells, names.index(c)) if c in names else absent.get(c, text("_")) for c in COLUMNS]
        rows = pc.binary_join_element_wise(*columns, text("\t"))
        lines = pc.replace_with_mask(pc.if_else(is_dropped, text(""), lines), is_row, rows)
        skipped = (*chunk.skipped, *(firsts + chunk.first_line))
        yield parsed(chunk._replace(text=as_lines(lines).decode(), skipped=skipped), reading)
