import csv
import io
import os

import numpy as np
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors
from scipy.cluster.hierarchy import fcluster, linkage

from distcat import Lexicon, UserError
from distcat.categories.lexicon.exports import cut_tree
from distcat.cluster.merge import tree_paths
from tests.categories.lexicon.awkward import FORMULAS, SPACED
from tests.conftest import ROOT


@pytest.fixture
def unspaced(grown_run):
    return [row for row in pq.read_table(grown_run / "lexicon.parquet").to_pylist() if row["word"] not in SPACED]


def test_brown(grown_run, unspaced, distcat):
    done = distcat("export", grown_run, "--format", "brown")
    rows = sorted(unspaced, key=lambda row: (row["path"], -row["count"]))
    assert done.stdout == "".join("{path}\t{word}\t{count}\n".format_map(row) for row in rows)
    assert "left out 2" in done.stderr


def test_mkcls(grown_run, unspaced, tmp_path):
    Lexicon(grown_run).export("mkcls", tmp_path / "classes")
    assert (tmp_path / "classes").read_text() == "".join(f"{row['word']}\t{row['category'] + 2}\n" for row in unspaced)


def test_tsv_holds_no_formulas(run, distcat):
    Lexicon(run).name(0, "=name")
    for command in (("export", run), ("sql", run, 'SELECT word AS "=w", name FROM lexicon, categories')):
        rows = list(csv.reader(io.StringIO(distcat(*command).stdout), delimiter="\t"))
        cells = {cell for row in rows for cell in row}
        assert len(set(map(len, rows))) == 1
        assert cells >= {"'=name", *SPACED, *("'" + formula for formula in FORMULAS)}
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_an_export_replaces_nothing_that_it_should_not(run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(run / "lexicon.parquet")
    for out in (run / "lexicon.parquet", run / "manifests/000001.json", tmp_path / "link", tmp_path / "pipe", tmp_path):
        with pytest.raises(UserError):
            Lexicon(run).export("tsv", out)


@pytest.mark.parametrize("seed", range(5))
def test_a_cut_is_the_one_that_scipy_makes(seed):
    tree = linkage(np.random.default_rng(seed).normal(size=(14, 3)), "ward")
    merges = tree[:, :2].astype(np.int32)
    for size in range(2, 15):
        groups, paths = cut_tree(merges, size)
        assert len(set(zip(groups, fcluster(tree, size, "maxclust"), strict=True))) == len(paths) == size
        assert all(path.startswith(paths[group]) for path, group in zip(tree_paths(merges), groups, strict=True))


def test_the_formats_agree_on_a_cut(grown_run, unspaced, distcat):
    def exported(format):
        lines = distcat("export", grown_run, "--format", format, "--cut", "3").stdout
        return list(csv.reader(io.StringIO(lines), delimiter="\t", quoting=csv.QUOTE_NONE * (format != "tsv")))

    paths = {word: path for path, word, _ in exported("brown")}
    assert len(set(paths.values())) == 3
    assert all(row["path"].startswith(paths[row["word"]]) for row in unspaced)
    order = sorted(set(paths.values()))
    assert dict(exported("mkcls")) == {word: str(order.index(path) + 2) for word, path in paths.items()}
    dog = next(row for row in exported("tsv") if row[0] == "dog")
    assert dog[2:5] == [str(order.index(paths["dog"])), "1", paths["dog"]]


@pytest.mark.parametrize(("format", "cut"), [("brown", 1), ("tsv", 99), ("word2vec", 2)])
def test_an_impossible_cut_is_refused(grown_run, format, cut):
    with pytest.raises(UserError, match="cut"):
        Lexicon(grown_run).export_lines(format, cut=cut)


def stored_vectors(run):
    table = pq.read_table(Lexicon(run).version.file("vectors.parquet").url)
    return dict(zip(table["word"].to_pylist(), np.array(table["vector"].to_pylist()), strict=True))


def test_gensim_loads_the_vectors(grown_run, tmp_path):
    Lexicon(grown_run).export("word2vec", tmp_path / "vectors.txt")
    loaded, stored = KeyedVectors.load_word2vec_format(tmp_path / "vectors.txt"), stored_vectors(grown_run)
    assert loaded.index_to_key == [word for word in stored if word not in SPACED]
    assert np.allclose(loaded.vectors, [stored[word] for word in loaded.index_to_key])


@pytest.mark.parametrize("batch", [2, 1000])
def test_similar_words_have_the_highest_cosines(grown_run, monkeypatch, batch):
    monkeypatch.setattr("distcat.categories.lexicon.vectors._BATCH", batch)
    vectors = stored_vectors(grown_run)
    cosines = sorted((vector @ vectors["dog"] for word, vector in vectors.items() if word != "dog"), reverse=True)
    found = Lexicon(grown_run).similar("dog", 4)
    assert [row["similarity"] for row in found] == pytest.approx(cosines[:4], abs=1e-4)
    assert [vectors[row["word"]] @ vectors["dog"] for row in found] == pytest.approx(cosines[:4], abs=1e-4)


def test_a_model_without_vectors_says_so():
    with pytest.raises(UserError, match="no word vectors"):
        Lexicon(ROOT / "tests/stored/0.2/categories").export_lines("word2vec")
