"""The four ways to write results as a table, behind one signature, each with rows that it can read."""

import json
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import distcat
from distcat.cli.app import build_app
from distcat.errors import as_command
from tests.toy import tagged_sentences


class Applier(NamedTuple):
    function: str
    row: object  # a function of a sentence's words and tags
    result: object  # of a row of the table
    expected: object  # the same, from a model and that row

    def __call__(self, *arguments, **options):
        getattr(distcat, self.function)(*arguments, **options)

    def rows(self, count, seed=0):
        return [self.row(*map(list, zip(*sentence, strict=True))) for sentence in tagged_sentences(count, seed)]


APPLIERS = {
    "categories": Applier(
        "tag_corpus",
        lambda words, _: {"text": " ".join(words)},
        lambda row: row["categories"],
        lambda model, row: model.tag(row["text"].split()),
    ),
    "alignment": Applier(
        "align_corpus",
        lambda words, _: {"source": " ".join(words), "target": " ".join(words).upper()},
        lambda row: [(link["source"], link["target"]) for link in row["links"]],
        lambda model, row: model((row["source"].split(), row["target"].split())),
    ),
    "segmentation": Applier(
        "segment_corpus",
        lambda words, _: {"text": "".join(words)},
        lambda row: row["tokens"],
        lambda model, row: model(row["text"]),
    ),
    "dependency": Applier(
        "parse_corpus",
        lambda words, tags: {"words": words, "upos": tags},
        lambda row: row["heads"],
        lambda model, row: model.parse(row["words"], row["upos"]),
    ),
}


def write_rows(file, rows, **options):
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.suffix == ".jsonl":
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    else:
        pq.write_table(pa.Table.from_pylist(rows), file, **options)
    return file


def rows_in(table):
    return pq.read_table(table).sort_by("id").to_pylist()


def command(capfd, *arguments):
    """What it prints. It runs in this process, so its errors and warnings are Python's."""
    with as_command():
        build_app()(list(map(str, arguments)), standalone_mode=False)
    return capfd.readouterr().out
