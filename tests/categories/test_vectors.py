import pickle
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import induce, load
from distcat.categories.steps import ranking
from distcat.store.run import LEXICON, VECTORS, Run
from tests.toy import CLASSES, WORDS, toy_sentences


def read(version):
    table = pq.read_table(version.verified(VECTORS).url)
    return table, np.array(table["vector"].to_pylist())


def test_the_table_follows_the_lexicon(toy_run):
    table, vectors = read(Run(toy_run).version())
    lexicon = pq.read_table(toy_run / LEXICON, columns=["word", "count"])
    assert table.schema == pa.schema({"word": pa.string(), "count": pa.int64(), "vector": pa.list_(pa.float32())})
    assert table.select(["word", "count"]) == lexicon.sort_by([("count", "descending"), ("word", "ascending")])
    assert vectors.shape == (len(lexicon), 96)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)


def test_the_nearest_word_is_of_the_same_kind(toy_run):
    table, vectors = read(Run(toy_run).version())
    kind_of = {word: kind for kind, words in WORDS.items() for word in words}
    kinds = np.array([kind_of[word] for word in table["word"].to_pylist()])
    assert np.mean(kinds[(vectors @ vectors.T - np.eye(len(kinds))).argmax(1)] == kinds) > 0.9


@pytest.mark.parametrize("sentences", [[["a", "b"]], [["a"], ["b"]], [["a", "b", "c"]] * 50])
def test_a_tiny_corpus_has_fewer_dimensions(tmp_path, sentences):
    vectors, words = read(induce(sentences, tmp_path, classes=2).version)[1], len(set().union(*sentences))
    assert vectors.shape == (words, words)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)


def test_rare_words_have_none_in_a_larger_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setattr(ranking, "_LEAST_WORDS", 10)
    table = read(induce(toy_sentences(100), tmp_path, classes=CLASSES).version)[0]
    counts = pq.read_table(tmp_path / LEXICON)["count"].to_pylist()
    assert min(counts) < 3
    assert table["count"].to_pylist() == sorted((count for count in counts if count >= 3), reverse=True)


def test_they_change_no_tag_of_few_classes_and_can_be_added(toy_run, tmp_path):
    for number, dimensions in enumerate((0, 8), 1):
        settings = {"cluster.vectors": dimensions}
        version = induce(toy_run.parent / "toy.txt", tmp_path, classes=CLASSES, settings=settings).version
        assert (version.number, VECTORS in version.manifest.files) == (number, bool(dimensions))
        if not dimensions:
            assert pq.read_table(tmp_path / LEXICON) == pq.read_table(toy_run / LEXICON)
    assert version.manifest.facts["carried_on"]
    assert read(version)[1].shape[1] == 8


def test_a_model_leaves_them_in_the_run_folder(toy_run, tmp_path):
    run = shutil.copytree(toy_run, tmp_path / "run")
    next(run.glob(f"versions/*/{VECTORS}")).unlink()
    pickle.loads(pickle.dumps(load(run))).save(tmp_path / "saved")
    assert VECTORS not in load(tmp_path / "saved").version.manifest.files
    assert read(load(toy_run).version)[0] == read(Run(toy_run).version())[0]
