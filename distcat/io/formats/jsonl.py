"""JSON Lines: an object, a string or a list of tokens on each line."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from distcat.io.blocks import Records, table_blocks
from distcat.io.decoding import whole_lines
from distcat.io.json_records import Batch, records_of
from distcat.io.pieces import Reading

EXTENSIONS, IS_DIVISIBLE = ("jsonl", "ndjson", "json"), True
CLAIM = r"^wiki_\d+$", r'\s*\{"'  # from wikiextractor --json
OPENING = re.compile(r'\s*\{"[^"\n]+": ?["\[{\dntf]')


def _batches(reading: Reading) -> Iterator[Batch]:
    for chunk in whole_lines(reading):
        batch = Batch([], [], chunk.skipped)
        for number, line in enumerate(chunk.text.split("\n"), chunk.first_line):
            try:
                if line.strip():
                    batch.values.append((number, line, json.loads(line)))
            except (ValueError, RecursionError) as error:
                reason = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
                batch.problems.append((number, f"not one JSON value a line ({reason})"))
        yield batch


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    return records_of(_batches(reading), reading, columns, keep_all)


read_blocks = partial(table_blocks, read_records)
