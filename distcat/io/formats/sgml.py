"""The SGML of WMT's and NIST's test sets: a sentence in each <seg>. It is not XML, so & and < may stand bare."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.errors import UserError
from distcat.io.blocks import Records, lone_column, sentence_blocks
from distcat.io.decoding import chunks
from distcat.io.pieces import Reading
from distcat.io.rows import unescaped
from distcat.text.sentences import STRING

EXTENSIONS = ("sgm", "sgml")
SIGNATURE = re.compile(r"(?i)\s*(?:<[?!][^>]*>\s*)*<(?:srcset|refset|tstset|mteval)[\s>]")
_START, _END = re.compile(r"(?i)<seg(\s[^<>]*)?>"), re.compile(r"(?i)</seg\s*>")
_THROUGH_LAST_END = re.compile(r"(?is).*</seg\s*>[^\n]*\n")


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    def cut(waiting: str) -> int:
        return found.end() if (found := _THROUGH_LAST_END.match(waiting[: waiting.rfind("\n") + 1])) else 0

    for chunk in chunks(reading, cut):
        before, *pieces = _START.split(chunk.text)
        line, texts, lines = chunk.first_line + before.count("\n"), list[str | None](), []
        for attributes, rest in zip(pieces[::2], pieces[1::2], strict=True):
            if not (end := _END.search(rest)) and not (attributes or "").endswith("/"):
                reading.reject(line, "this <seg> has no end")
            texts.append(end and " ".join(rest[: end.start()].split()))
            lines.append(line)
            line += (attributes or "").count("\n") + rest.count("\n")
        reading.sentences += len(texts)
        if texts:
            yield lone_column(reading, columns, unescaped(pa.array(texts, STRING)), np.array(lines), keep_all)
    if reading.lines and not reading.sentences:
        raise UserError(f"{reading.piece.source.label} has no <seg>, and the only SGML that is read is a test set's")


read_blocks = partial(sentence_blocks, read_records)
