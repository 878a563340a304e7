"""The cost of reading each bulk format, as a multiple of that of the same sentences in plain text.

python benchmarks/formats.py TEXT    # one tokenised sentence a line
"""

import csv
import io
import json
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Callable
from html import escape
from pathlib import Path

from common import print_header, print_row

from distcat.io.readers import read_blocks, readings_of
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.text.settings import TextSettings

LINES_IN_A_DOCUMENT = 40


def files_of(lines: list[str]) -> dict[str, Callable[[], str | bytes]]:
    documents = ["\n".join(lines[n : n + LINES_IN_A_DOCUMENT]) for n in range(0, len(lines), LINES_IN_A_DOCUMENT)]

    def rows(ending: str, before: str, after: str) -> str:
        return "".join(before + line.replace(" ", ending) + ending + after for line in lines)

    def table() -> str:
        csv.writer(file := io.StringIO()).writerows([("id", "text"), *enumerate(lines)])
        return file.getvalue()

    def record(page: bytes) -> bytes:
        return b"WARC/1.0\r\nWARC-Type: conversion\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n" % (len(page), page)

    def packed(kind: str, texts: list[str]) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") if kind == "zip" else tarfile.open(fileobj=content, mode="w") as archive:
            for number, text in enumerate(map(str.encode, texts)):
                if isinstance(archive, zipfile.ZipFile):
                    archive.writestr(f"{number}.txt", text)
                else:
                    (member := tarfile.TarInfo(f"{number}.txt")).size = len(text)
                    archive.addfile(member, io.BytesIO(text))
        return content.getvalue()

    return {
        "text.txt": lambda: "\n".join(lines),
        "columns.iob": lambda: rows(" NN B-NP O\n", "", "\n"),
        "vertical.vrt": lambda: rows("\tNN\tlemma\n", "<s>\n", "</s>\n"),
        "table.csv": table,
        "table.tsv": lambda: "id\ttext\n" + "".join(f"{n}\t{line}\n" for n, line in enumerate(lines)),
        "lines.jsonl": lambda: "\n".join(json.dumps({"text": line}) for line in lines),
        "array.json": lambda: json.dumps([{"text": line} for line in lines], indent=1),
        "leipzig-sentences.txt": lambda: "".join(f"{n}\t{line}\n" for n, line in enumerate(lines)),
        "crawl.wet": lambda: b"".join(record(text.encode()) for text in documents),
        "wiki_00": lambda: "".join(f'<doc id="1" url="u" title="t">\n{escape(t, False)}\n</doc>\n' for t in documents),
        "one-file.tar": lambda: packed("tar", ["\n".join(lines)]),
        "one-file.zip": lambda: packed("zip", ["\n".join(lines)]),
        "small-files.tar": lambda: packed("tar", documents),
        "small-files.zip": lambda: packed("zip", documents),
    }


def seconds_and_tokens(path: Path) -> tuple[float, int]:
    settings, start = InputSettings(), time.process_time()
    readings, text = readings_of(find_sources(path, settings), settings), TextSettings(tokenizer="whitespace")
    blocks = (block for reading in readings for block in read_blocks(reading, text))
    tokens = sum(len(block.sentences.ids) for block in blocks)
    return time.process_time() - start, tokens


def main(text: str) -> None:
    lines, plain = Path(text).read_text("utf-8").splitlines(), 0.0
    print_header("file", "MB", "tokens", "CPU, against plain text")
    for name, content in files_of(lines).items():
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, name)).write_bytes(own.encode() if isinstance(own := content(), str) else own)
            seconds, tokens = min(seconds_and_tokens(path) for _ in range(2))
            print_row(name, path.stat().st_size / 1e6, f"{tokens:,}", seconds / (plain := plain or seconds))
            if name == "small-files.zip":
                with zipfile.ZipFile(path) as archive:
                    archive.extractall(unpacked := Path(folder, "unpacked"))
                seconds, tokens = min(seconds_and_tokens(unpacked) for _ in range(2))
                print_row("the same in a folder", "", f"{tokens:,}", seconds / plain)


if __name__ == "__main__":
    main(*sys.argv[1:])
