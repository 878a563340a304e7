"""A corpus small enough for a test, with settings that still give it many shards, partitions, stages and a tail."""

import pyarrow as pa

from distcat.store.location import Location
from distcat.store.tables import read_table, write_table
from tests.toy import CLASSES, toy_sentences

SENTENCES = toy_sentences(1500)
SENTENCES[::50] = SENTENCES[:1] * 30  # a heavy repeat, in every shard
SETTINGS = {
    "classes": CLASSES,
    "input.shard_bytes": 16000,
    "head.words": 80,
    "stages.first": 60,  # more than the stages' clusters, or it is raised and one stage takes the whole head
    "stages.count": 2,
    "cluster.runs": 3,
    "train.rounds": 4,
}
OPTIONS = [part for key, value in SETTINGS.items() for part in ("--set", f"{key}={value}")]


def write_corpus(folder):
    folder = Location.of(folder)
    for part in range(3):
        rows = range(part * 500, part * 500 + 500)
        table = pa.table({"id": rows, "text": [" ".join(SENTENCES[row]) for row in rows]})
        write_table(folder / f"day={part}/part.parquet", table, row_group_size=100)
    return folder.url


def lexicon(run):
    return read_table(Location.of(run) / "lexicon.parquet")
