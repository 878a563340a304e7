"""How many requests the store gets, as a proxy in front of it counts them."""

import gzip
import lzma
import random
from functools import partial

import pyarrow as pa
import pytest

import distcat
from distcat.io.pieces import Piece, Reading
from distcat.io.readers import read_blocks
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.store.location import Location
from distcat.store.run import Run
from distcat.store.summaries import read_summaries
from distcat.store.tables import write_table
from distcat.text.settings import TextSettings
from tests.engines.corpus import SETTINGS, write_corpus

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


def usage(run):
    return list(read_summaries(Run(run)).values())[-1].usage["total"]


def test_the_summary_counts_what_the_store_saw(bucket, proxy):
    corpus, sent = write_corpus(f"{bucket}/corpus"), []
    proxy.seen.clear()

    def note(request):
        answer = proxy.forward(request)
        sent.append(len(answer[2]) * (request.method == "GET" and bool(request.key) and answer[0] < 300))
        return answer

    proxy.fault = note
    distcat.induce(corpus, f"{bucket}/run", settings=SETTINGS)
    requests, read, written = len(proxy.seen), sum(sent), sum(len(request.body) for request in proxy.seen)
    used = usage(f"{bucket}/run")
    assert 0 <= requests - used["requests"] <= 30  # finding the input and claiming the folder come before the job
    assert used["read_bytes"] == pytest.approx(read, rel=0.01)
    assert used["written_bytes"] == pytest.approx(written, rel=0.03)
    assert used["driver_peak_bytes"] > 50e6


def test_a_lexicon_is_downloaded_at_most_once(bucket, proxy):
    def downloads():
        proxy.seen.clear()
        distcat.induce(f"{bucket}/corpus", f"{bucket}/run", settings=SETTINGS, config="fast")
        return [one.key for one in proxy.seen if one.method == "GET" and one.key.endswith("lexicon.parquet")]

    corpus = Location(write_corpus(f"{bucket}/corpus"))
    assert downloads() == []
    first = Run(f"{bucket}/run").newest().file("lexicon.parquet").url.split("/", 3)[3]
    assert downloads() == [first]
    (corpus / "day=3/part.parquet").write((corpus / "day=2/part.parquet").read())
    assert downloads() == [first]
