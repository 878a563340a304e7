"""How many requests the store gets, as a proxy in front of it counts them."""

import gzip
import lzma
import random
from functools import partial

import pyarrow as pa
import pytest

from distcat.io.pieces import Piece, Reading
from distcat.io.readers import read_blocks
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.store.location import Location
from distcat.store.tables import write_table
from distcat.text.settings import TextSettings

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize("name", ["a.txt.gz", "a.txt.xz", "a.parquet"])
def test_small_reads_are_fetched_together(bucket, proxy, name):
    lines, file = random.Random(0).randbytes(1_500_000).hex(" ", 50).split(), Location.of(bucket) / name
    if name == "a.parquet":
        write_table(file, pa.table({"text": lines, "other": range(len(lines))}), row_group_size=300)
    else:
        file.write((gzip.compress if "gz" in name else partial(lzma.compress, preset=0))("\n".join(lines).encode()))
    (source,) = find_sources(file.url, InputSettings())
    proxy.seen.clear()
    blocks = read_blocks(Reading(Piece(source), InputSettings()), TextSettings(tokenizer="whitespace"))
    assert [token for block in blocks for token in block.sentences.tokens().to_pylist()] == lines
    assert len(proxy.seen) <= 8


def test_a_glob_takes_no_request_for_each_match(bucket, proxy):
    for number in range(30):
        (Location.of(bucket) / f"day={number}/a.txt").write(b"a")
    proxy.seen.clear()
    assert len(find_sources(f"{bucket}/day=*/*.txt", InputSettings())) == 30
    assert len(proxy.seen) <= 8
