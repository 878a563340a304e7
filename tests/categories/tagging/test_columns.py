"""The columns that tagging adds say where each token lies in its text, however the rows are tagged."""

import os
import tempfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import Execution, load, tag_corpus
from distcat.categories.tagging.columns import OURS
from distcat.job.applying.columns import beside
from tests.io.test_columns import STORED, table
from tests.io.test_readers import saved

TEXTS = [
    'The dog didn\'t run.  "Why?" she\nasked, twice.',
    "猫が好きです。犬も好き。 我爱你",
    "a 👩‍👩‍👧 b😀 🇸🇪 e\u0301te\u0301",
    "\ufeffthe dog\ufeff runs",
    "the dog\r\n\r\na\tcat\u00a0runs\r\n",
    None,
    "",
    " \n",
    "zzqx the",
]
tokenizers = pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])


@pytest.fixture(scope="module")
def tagger():
    return load(STORED / "categories")


def check(rows, tagger, tokenizer):
    for row in rows:
        assert [row["text"][start:end] for start, end in zip(row["starts"], row["ends"], strict=True)] == row["tokens"]
        tokens = tagger(row["text"] or "", tokenizer=tokenizer)
        assert row["categories"] == [token.category for token in tokens]
        assert row["probabilities"] == pytest.approx([token.probability for token in tokens])
        assert all(0 < probability <= 1 for probability in row["probabilities"])
        assert row["unseen"] == [token.unseen for token in tokens]
        numbers = [token.sentence for token in tokens]
        assert row["sentence_starts"] == sorted(set(map(numbers.index, numbers)))
    assert rows[-1]["unseen"] == [True, False]


@tokenizers
@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl", "a.txt"])
def test_offsets_slice_the_text(tagger, tmp_path, name, tokenizer):
    if name == "a.txt":
        saved(tmp_path, name, ("\ufeff" + "\r\n\r\n".join(filter(None, TEXTS))).encode())
    else:
        table(tmp_path, name, *({"text": text} for text in TEXTS))
    tag_corpus(tagger, tmp_path / name, tmp_path / "T", {"text.tokenizer": tokenizer})
    check(rows := pq.read_table(tmp_path / "T").to_pylist(), tagger, tokenizer)
    assert name == "a.txt" or [row["text"] for row in rows] == TEXTS


@pytest.mark.cluster
@tokenizers
def test_offsets_slice_the_text_of_a_dataframe(tagger, spark, tokenizer):
    frame = tagger.tag_dataframe(spark.createDataFrame([[text] for text in TEXTS], "text string"), tokenizer=tokenizer)
    check(rows := [row.asDict() for row in frame.collect()], tagger, tokenizer)
    assert [row["text"] for row in rows] == TEXTS


def test_tokens_have_no_offsets(tagger, tmp_path):
    tag_corpus(tagger, table(tmp_path, "a.jsonl", {"text": ["the", "dog"]}), tmp_path / "T")
    (row,) = pq.read_table(tmp_path / "T").to_pylist()
    assert (row["starts"], row["ends"], row["sentence_starts"]) == (None, None, [0])


@pytest.mark.parametrize("count", [2, 3])
def test_a_table_with_fewer_of_our_columns_widens(tagger, tmp_path, monkeypatch, count):
    def as_before(rows, added):
        return beside(rows, {name: added.get(name, added["tokens"]) for name in OURS[:count]})

    with monkeypatch.context() as patch:
        patch.setattr("distcat.job.applying.parts.beside", as_before)
        tag_corpus(tagger, table(tmp_path, "a.jsonl", {"text": "a"}), tmp_path / "T")
    tag_corpus(tagger, saved(tmp_path, "b.txt", "b"), tmp_path / "T")
    assert len({pq.read_schema(part).remove_metadata() for part in tmp_path.glob("T/*.parquet")}) == 1
    rows = pq.read_table(tmp_path / "T").select(["tokens", "ends"])
    assert rows.to_pydict() == {"tokens": [["a"], ["b"]], "ends": [None, [1]]}
    assert rows["ends"].type == pa.list_(pa.int32())


@pytest.mark.cluster
@pytest.mark.parametrize("engine", ["ray", "dataframe"])
def test_a_worker_unpickles_the_tagger_once(request, tmp_path, engine):
    (seen := tmp_path / "seen").mkdir()

    def note():
        tempfile.NamedTemporaryFile(prefix=f"{os.getpid()}-", dir=seen, delete=False).close()

    class Witness:
        def __reduce__(self):
            return note, ()

    (tagger := load(STORED / "categories")).witness = Witness()
    if engine == "dataframe":
        frame = request.getfixturevalue("spark").range(12, numPartitions=12).selectExpr("'the dog' AS text")
        assert len(tagger.tag_dataframe(frame).collect()) == 12
    else:
        execution = Execution(ray=request.getfixturevalue("ray_address"))
        corpus = saved(tmp_path, "a.txt", "the dog runs\n" * 3000)
        tag_corpus(tagger, corpus, tmp_path / "T", {"input.shard_bytes": 1000}, execution)
    workers = [file.name.split("-")[0] for file in seen.iterdir()]
    assert 0 < len(workers) == len(set(workers)) < 12
