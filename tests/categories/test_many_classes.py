import numpy as np
import pyarrow.parquet as pq
import pytest

import distcat
from distcat import Execution
from distcat.categories.steps import embedding, ranking
from distcat.store.run import LEXICON, VECTORS, Run

SETTINGS = {"classes": 128, "head.words": 600, "train.rounds": 1, "cluster.vectors": 48, "cluster.sweeps": 4}


def write_text(path, seed, lines):
    """A chain over 40 hidden classes of 40 words each."""
    random = np.random.default_rng(seed)
    classes = np.cumsum(random.choice([1, 2, 7], (lines, 10)), 1) + random.integers(40, size=(lines, 1))
    words = classes % 40 * 40 + (40 * random.random(classes.shape) ** 2).astype(int)
    path.write_text("".join(" ".join(f"w{word}" for word in line) + "\n" for line in words))
    return path


def tables(run):
    return [pq.read_table(Run(run).version().verified(name).url) for name in (LEXICON, VECTORS)]


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    return write_text(tmp_path_factory.mktemp("text") / "a.txt", 0, 8000)


@pytest.fixture(scope="module")
def run(text):
    distcat.induce(text, text.parent / "run", settings=SETTINGS, execution=Execution(workers=1))
    return text.parent / "run"


def test_the_hidden_classes_are_found_and_the_stages_are_kept(run):
    facts, lexicon = Run(run).version().manifest.facts, tables(run)[0]
    hidden = np.array([int(word[1:]) // 40 for word in lexicon["word"].to_pylist()])
    shared = np.zeros((128, 40))
    np.add.at(shared, (lexicon["category"].to_numpy(), hidden), lexicon["count"].to_numpy())
    assert facts["exchanges"]
    assert shared.sum(1).all()
    assert shared.max(1).sum() > 0.95 * shared.sum()
    assert len(pq.read_table(run / facts["tables"]["stages"])) == len(lexicon)


def test_workers_shards_and_blocks_change_nothing(text, run, tmp_path, monkeypatch):
    monkeypatch.setattr(ranking, "_PAIRS_A_BLOCK", 2000)
    monkeypatch.setattr(embedding, "_WORDS_AT_ONCE", 500)
    distcat.induce(text, tmp_path, settings=SETTINGS | {"input.shard_bytes": 50_000}, execution=Execution(workers=2))
    assert tables(tmp_path) == tables(run)
