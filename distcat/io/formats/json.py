"""One JSON array, whose items are what the lines of JSON Lines would be. It is read an item at a time."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from distcat.errors import BadRowError
from distcat.io.blocks import Records, table_blocks
from distcat.io.decoding import LONGEST_RECORD, chunks
from distcat.io.json_records import Batch, records_of
from distcat.io.pieces import Reading

# JSON Lines may start with a list of tokens, but not with one of objects, of lists or, as its only line, of texts.
CLAIM = r"\.json$", r'\s*\[(?:\s*[{\[]|[ \t]*\n|\s*"[^"\n]* [^\n]*\s*\Z)'
OPENING = re.compile(r'\s*\[(?:\s*\{\s*"[^"\n]+"\s*:| *\n\s*"[^\n]*", *\n)')
_SPACE = re.compile(r"\s*")
_CUT_SHORT = 8  # characters: an error so near the end may only mean that the item goes on, as in an escape


def _batches(reading: Reading) -> Iterator[Batch]:
    decode, label = json.JSONDecoder().raw_decode, reading.piece.source.label
    text, line, expected = "", 1, "["  # the marks that may come next; "v" is a value
    # What cannot be decoded is never skipped, since a line is not an item.
    strict = Reading(reading.piece, reading.settings.model_copy(update={"skip_bad_rows": False}))
    remaining = chunks(strict, len)
    while True:
        chunk = next(remaining, None)
        text, place, counted, batch = text + (chunk.text if chunk else ""), 0, 0, Batch([], [])
        while (place := _SPACE.match(text, place).end()) < len(text):  # type: ignore[union-attr]
            line, counted = line + text.count("\n", counted, place), place
            if (mark := text[place]) in expected and mark != "v":
                place, expected = place + 1, {"[": "v]", ",": "v", "]": ""}[mark]
                continue
            if "v" not in expected:
                wanted = " or ".join(map(repr, expected)) or "nothing after the array"
                raise BadRowError(label, line, f"not one JSON array (expected {wanted})")
            try:
                value, end = decode(text, place)
            except RecursionError:
                raise BadRowError(label, line, "not one JSON array (nested too deeply)") from None
            except json.JSONDecodeError as error:
                if chunk and (len(text) - error.pos <= _CUT_SHORT or error.msg.startswith("Unterminated")):
                    break
                line += text.count("\n", place, error.pos)
                raise BadRowError(label, line, f"not one JSON array ({error.msg})") from None
            except ValueError as error:  # a number with thousands of digits
                raise BadRowError(label, line, f"not one JSON array ({error})") from None
            if chunk and end == len(text):  # a number may go on
                break
            batch.values.append((line, text[place:end], value))
            place, expected = (end + 1, "v") if text.startswith(",", end) else (end, ",]")
        line, text = line + text.count("\n", counted, place), text[place:]
        reading.lines, reading.sentences = strict.lines, reading.sentences + len(batch.values)
        if len(text) > LONGEST_RECORD:
            raise BadRowError(label, line, f"an item is longer than the limit of {LONGEST_RECORD:,} characters")
        if not chunk and expected not in ("", "["):
            raise BadRowError(label, line, "the array has no end, so the file may be truncated")
        yield batch
        if not chunk:
            return


def read_records(reading: Reading, columns: Sequence[str | None], keep_all: bool) -> Iterator[Records]:
    return records_of(_batches(reading), reading, columns, keep_all)


read_blocks = partial(table_blocks, read_records)
