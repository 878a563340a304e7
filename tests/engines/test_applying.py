"""Results as tables, and a model for each value, on Spark and Ray."""

import os
import shutil
import tempfile

import pyarrow.parquet as pq
import pytest

import distcat
from distcat import Execution, UserError
from distcat.store.archive import HeldVersion
from distcat.store.run import Run
from distcat.store.summaries import read_summaries
from tests.applying import APPLIERS, rows_in, write_rows
from tests.conftest import ROOT
from tests.learners import LEARNERS
from tests.toy import toy_sentences

CLUSTERS = [*(("spark", kind) for kind in APPLIERS), ("ray", "dependency")]


@pytest.mark.parametrize(
    ("engine", "kind"),
    [*(("workers", kind) for kind in APPLIERS), *(pytest.param(*case, marks=pytest.mark.cluster) for case in CLUSTERS)],
)
def test_each_worker_loads_the_model_once(request, small_runs, tmp_path, engine, kind):
    fixture = {"spark": "spark", "ray": "ray_address"}.get(engine)
    execution = Execution(**{engine: request.getfixturevalue(fixture) if fixture else 3})
    (loads := tmp_path / "loads").mkdir()

    class Watched(HeldVersion):
        def verified(self, name):
            if name in ("lexicon.parquet", "grammar.parquet") or (kind, name) == ("segmentation", "model.parquet"):
                tempfile.NamedTemporaryFile(prefix=f"{os.getpid()}-", dir=loads, delete=False).close()
            return super().verified(name)

    applier, plain = APPLIERS[kind], distcat.load(small_runs[kind])
    file = write_rows(tmp_path / "a.jsonl", [row | {"id": id} for id, row in enumerate(applier.rows(120))])
    model = type(plain)(Watched(**vars(plain.version)))
    applier(model, file, tmp_path / "T", {"input.shard_bytes": 1000}, execution)
    rows = rows_in(tmp_path / "T")
    assert [row["id"] for row in rows] == list(range(120))
    assert [applier.result(row) for row in rows[::17]] == [applier.expected(plain, row) for row in rows[::17]]
    processes = [file.name.split("-")[0] for file in loads.iterdir()]
    assert len(processes) == len(set(processes)) < len(list(tmp_path.glob("T/*.parquet")))
    assert len(processes) > 1 or execution.workers


@pytest.mark.cluster
def test_workers_tag_with_the_answers(spark, small_runs, tmp_path):
    run, rows = shutil.copytree(small_runs["categories"], tmp_path / "run"), APPLIERS["categories"].rows(30)
    distcat.Teacher(run).teach([("the", "article"), {"tokens": rows[0]["text"].split(), "index": 1, "tag": "X"}])
    file = write_rows(tmp_path / "a.jsonl", [row | {"id": id} for id, row in enumerate(rows)])
    tagger = distcat.Tagger.load(run)
    distcat.tag_corpus(tagger, file, tmp_path / "T", execution=Execution(spark=spark))
    tags = [row["upos"] for row in rows_in(tmp_path / "T")]
    assert tags == [[token.upos for token in tagger(row["text"].split())] for row in rows]
    assert tags[0][1] == "X"


@pytest.mark.cluster
def test_a_dataframe_is_learnt_from_and_tagged_by_a_column(spark, tmp_path):
    texts = [row["text"] for row in APPLIERS["categories"].rows(80)]
    rows = [{"id": id, "lang": "ab"[id % 2], "text": text.upper() if id % 2 else text} for id, text in enumerate(texts)]
    file, learn = write_rows(tmp_path / "a.parquet", rows), LEARNERS["categories"]
    frame = spark.read.parquet(str(file))
    learn(frame, tmp_path / "runs", by="lang", until="shards")
    taggers = learn(file, None, by="lang")
    for lang, tagger in taggers.items():
        (summary,) = read_summaries(Run(tmp_path / f"runs/lang={lang}")).values()
        assert summary.counts["tokens"] == tagger.version.facts.tokens
    frame = frame.selectExpr("id", "text", "IF(id < 3, IF(id = 0, NULL, 'c'), lang) AS lang")
    expected = [None] * 3 + [taggers[row["lang"]].tag(row["text"].split()) for row in rows[3:]]
    assert [row.categories for row in taggers.tag_dataframe(frame).orderBy("id").collect()] == expected


@pytest.fixture(scope="module")
def models(small_runs):
    untagged = distcat.parse(toy_sentences(40), categories=small_runs["categories"], settings={"train.rounds": 2})
    morphology = distcat.load(ROOT / "tests/stored/morphs.zip")
    return {kind: distcat.load(run) for kind, run in small_runs.items()} | {"raw": untagged, "morphs": morphology}


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("name", "verb", "kind", "options"),
    [
        ("alignment", "align", "alignment", {"links": "union", "scores": True}),
        ("segmentation", "segment", "segmentation", {}),
        ("morphs", "segment", "categories", {}),
        ("dependency", "parse", "dependency", {}),
        ("raw", "parse", "categories", {"settings": {"text.tokenizer": "unicode"}}),
    ],
)
def test_a_dataframe_gets_the_columns_of_the_table(spark, models, tmp_path, name, verb, kind, options):
    rows = APPLIERS[kind].rows(12)
    rows += [dict.fromkeys(rows[0]), {key: value[:0] for key, value in rows[0].items()}]
    rows += [{"text": "The dog barks.\r\n\r\nA cát purrs!"}] * ("text" in rows[0])
    file = write_rows(tmp_path / "a.parquet", [row | {"id": id, "links": "own"} for id, row in enumerate(rows)])
    getattr(distcat, f"{verb}_corpus")(models[name], file, tmp_path / "T", **options)
    frame = getattr(models[name], f"{verb}_dataframe")(spark.read.parquet(str(file)), **options)
    assert frame.columns == pq.read_table(tmp_path / "T").column_names
    assert [row.asDict(True) for row in frame.collect()] == rows_in(tmp_path / "T")


@pytest.mark.cluster
def test_a_dataframes_columns_can_be_named_and_its_bad_rows_are(spark, models):
    frame = spark.createDataFrame([("the dog", "THE DOG"), ("a " * 2001, "A")], "en string, up string").coalesce(1)
    aligner = models["alignment"]
    for mistake, message in [({}, "name it with `column`"), ({"settings": {"input.where": ["en=a"]}}, "filter it")]:
        with pytest.raises(UserError, match=message):
            aligner.align_dataframe(frame, **mistake)
    with pytest.raises(Exception, match=r"the DataFrame's row 'a a a .*: a sentence has 2,001 tokens"):
        aligner.align_dataframe(frame, "en,up").collect()
    good, bad = aligner.align_dataframe(frame, "en,up", settings={"input.skip_bad_rows": True}).collect()
    assert (list(map(tuple, good.links)), bad.links) == (aligner("the dog ||| THE DOG"), [])
