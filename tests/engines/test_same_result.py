from collections import Counter
from itertools import pairwise

import pyarrow.parquet as pq
import pytest

import distcat
from distcat import Execution
from distcat.categories.top_up import additions
from distcat.engines import local
from distcat.store.location import Location
from distcat.store.run import Run
from distcat.store.summaries import read_summaries
from distcat.store.tables import read_table
from tests.engines.corpus import OPTIONS, SENTENCES, SETTINGS, lexicon, write_corpus


def table_rows(run, name):
    folder = Run(run).folder / Run(run).version().manifest.facts["tables"][name]
    return [row for entry in folder.files() for row in read_table(entry.location).to_pylist()]


def check_tables(run, sentences=SENTENCES):
    """Returns the plain counts of words and of pairs."""
    words = Counter(word for sentence in sentences for word in sentence)
    pairs = Counter(pair for sentence in sentences for pair in pairwise(["", *sentence, ""]))
    assert [tuple(row.values()) for row in table_rows(run, "vocabulary")] == sorted(words.items())
    assert sorted(tuple(row.values()) for row in table_rows(run, "bigrams")) == sorted(
        (*p, n) for p, n in pairs.items()
    )
    assert sorted(row["word"] for row in table_rows(run, "stages")) == sorted(words)
    return words, pairs


def test_tables_equal_a_plain_count(local_run):
    check_tables(local_run)
    facts = Run(local_run).version().manifest.facts
    assert len(facts["shards"]) > 2
    assert len(list((local_run / facts["tables"]["vocabulary"]).iterdir())) > 2
    assert len(facts["stage_ends"]) > 1


def test_threads_spilling_and_streaming_change_nothing(corpus, expected, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "_SHUFFLE_MEMORY", 5000)
    distcat.induce(corpus, tmp_path, settings=SETTINGS, execution=Execution(workers=3, worker_memory=0))
    assert lexicon(tmp_path) == expected


def test_shard_size_and_sentence_order_change_nothing(expected, tmp_path):
    distcat.induce(reversed(SENTENCES), tmp_path, settings=SETTINGS | {"input.shard_bytes": 1 << 20})
    assert lexicon(tmp_path) == expected


@pytest.mark.cluster
def test_spark_and_ray_on_s3(local_run, expected, spark, ray_address, bucket):
    run = f"{bucket}/run"
    distcat.induce(
        write_corpus(f"{bucket}/corpus"), run, settings=SETTINGS, execution=Execution(spark=spark, ray=ray_address)
    )
    assert lexicon(run) == expected
    check_tables(run)
    assert spark.range(3).count() == 3  # the caller's session is still running
    here, there = (next(iter(read_summaries(Run(one)).values())).usage for one in (local_run, run))
    for name in ("tasks", "shuffle_pieces", "read_bytes", "written_bytes"):
        # A process's first run also reads the shipped weights, in other steps than these.
        for phase in ("counts", "stages", "vectors", "train", *["total"] * (name != "read_bytes")):
            assert there[phase][name] == pytest.approx(here[phase][name], rel=0.05)  # records hold paths
    for entry in Location.of(run).files():
        assert b"test-secret" not in bytes(entry.location.read())
        assert b"test-key" not in bytes(entry.location.read())


@pytest.mark.cluster
def test_a_top_up_on_spark_and_ray_on_s3(corpus, spark, ray_address, bucket, tmp_path, monkeypatch):
    monkeypatch.setattr(additions, "LEAST_TOKENS", 0)
    (more := tmp_path / "more.txt").write_text("the newtion saw a freshous dog .\n")
    runs = {tmp_path / "run": Execution(), f"{bucket}/run": Execution(spark=spark, ray=ray_address)}
    for run, execution in runs.items():
        distcat.induce(corpus, run, settings=SETTINGS)
        distcat.induce([corpus, more], run, settings=SETTINGS, execution=execution)
        assert Run(run).version().manifest.facts["topped_up"] == 7
    here, there = runs
    assert lexicon(here) == lexicon(there)
    assert all(table_rows(here, name) == table_rows(there, name) for name in ("vocabulary", "stages"))


@pytest.mark.cluster
@pytest.mark.parametrize(("trainer", "features"), [("gradient", True), ("hard-em", False)])
def test_other_trainers_on_ray(corpus, ray_address, tmp_path, trainer, features):
    settings = SETTINGS | {"train.trainer": trainer, "train.features": features}
    for name, execution in (("here", Execution()), ("ray", Execution(ray=ray_address))):
        distcat.induce(corpus, tmp_path / name, config="berg-kirkpatrick", settings=settings, execution=execution)
    assert lexicon(tmp_path / "here") == lexicon(tmp_path / "ray")


@pytest.mark.cluster
def test_a_dataframe_of_a_connect_session_is_learnt_from_and_tagged(corpus, expected, connect, tmp_path):
    frame = connect.read.parquet(corpus)
    tagger = distcat.induce(frame, tmp_path, settings=SETTINGS)
    assert lexicon(tmp_path) == expected
    rows = tagger.tag_dataframe(frame).orderBy("id").collect()
    assert [row.categories for row in rows] == tagger.tag_sentences(SENTENCES)
    assert [row.day for row in rows[499:501]] == [0, 1]


@pytest.mark.cluster
def test_a_dataframe_with_its_text_in_a_struct(corpus, expected, spark, tmp_path):
    frame = spark.read.parquet(corpus).selectExpr("id", "'other' AS text", "named_struct('a.b', text) AS `me.ta`")
    tagger = distcat.induce(frame, tmp_path, settings=SETTINGS | {"input.column": "me.ta.a.b"})
    assert lexicon(tmp_path) == expected
    rows = tagger.tag_dataframe(frame, "me.ta.a.b").orderBy("id").collect()
    assert [row.categories for row in rows] == tagger.tag_sentences(SENTENCES)


@pytest.mark.cluster
@pytest.mark.parametrize("session", ["spark", "connect"])
def test_a_tagged_dataframe_keeps_its_columns_as_they_were(local_run, session, request):
    frame = (
        request.getfixturevalue(session)
        .sql("""
        SELECT text, 7 AS Tokens, TIMESTAMP_NTZ '2020-01-02 03:04:05' AS clock, TIMESTAMP '2020-01-02' AS moment,
            1.25BD AS price, map('k', array(1)) AS nested
        FROM VALUES ('Two words'), (''), (NULL) AS rows(text)
    """)
        .withMetadata("price", {"comment": "in euros"})
    )
    tagged = distcat.load(local_run).tag_dataframe(frame.coalesce(1))
    rows = tagged.collect()
    assert tagged.schema[: len(frame.columns)] == frame.schema
    assert [row[: len(frame.columns)] for row in rows] == [tuple(row) for row in frame.collect()]
    assert [row.distcat_tokens for row in rows] == [["Two", "words"], [], []]


@pytest.mark.cluster
def test_a_driver_outside_the_ray_cluster(distcat, corpus, expected, ray_cluster, tmp_path):
    distcat("induce", corpus, "--out", tmp_path, "--ray", ray_cluster[2], *OPTIONS, timeout=600)
    assert lexicon(tmp_path) == expected


@pytest.mark.cluster
def test_a_corpus_is_tagged_through_spark(distcat, corpus, local_run, has_spark, tmp_path):
    from distcat import load

    distcat("tag", local_run, corpus, "--out", tmp_path, "--spark", "local[2]")
    table = pq.read_table(tmp_path).sort_by("id")
    added = ["tokens", "categories", "probabilities", "unseen", "upos", "upos_probabilities"]
    added += ["starts", "ends", "sentence_starts"]
    assert table.column_names == ["id", "text", *added, "day"]
    assert table["categories"].to_pylist() == load(local_run).tag_sentences(SENTENCES)
