import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import distcat
from distcat import Execution
from distcat.categories.dry_run import plan_induction
from distcat.categories.steps import embedding, exchanging, ranking
from distcat.categories.top_up import additions, placing, running
from distcat.store.run import LEXICON, VECTORS, Run

SETTINGS = {"classes": 128, "head.words": 600, "train.rounds": 1, "cluster.vectors": 48, "cluster.sweeps": 2}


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


@pytest.mark.cluster
@pytest.mark.parametrize("engine", ["spark", "ray"])
def test_the_engines_agree(text, run, tmp_path, engine, request):
    cluster = request.getfixturevalue({"spark": "spark", "ray": "ray_address"}[engine])
    distcat.induce(text, tmp_path, settings=SETTINGS, execution=Execution(**{engine: cluster}))
    assert tables(tmp_path) == tables(run)


def test_a_run_resumes_after_its_last_whole_sweep(text, run, tmp_path, monkeypatch):
    sweep, calls = exchanging._Exchange.sweep, []

    def failing(*arguments):
        calls.append(None)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return sweep(*arguments)

    monkeypatch.setattr(exchanging._Exchange, "sweep", failing)
    with pytest.raises(KeyboardInterrupt):
        distcat.induce(text, tmp_path, settings=SETTINGS)
    distcat.induce(text, tmp_path, settings=SETTINGS)
    assert len(calls) == 3
    assert tables(tmp_path) == tables(run)


@pytest.mark.parametrize(("dimensions", "carries_on"), [(48, True), (32, True), (0, False)])
def test_a_rerun_keeps_the_numbers_as_the_dry_run_says(text, run, tmp_path, dimensions, carries_on):
    out, texts = shutil.copytree(run, tmp_path / "run"), [text, write_text(tmp_path / "b.txt", 1, 400)]
    settings = SETTINGS | {"cluster.vectors": dimensions}
    assert ("afresh" not in plan_induction(texts, out, settings=settings).outlook) == carries_on
    facts = distcat.induce(texts, out, settings=settings).version.manifest.facts
    assert facts["carried_on"] == facts["exchanges"] == carries_on
    assert facts["drift"] < (10 if carries_on else 70)


def test_words_that_a_top_up_placed_may_move_in_the_next_whole_run(text, run, tmp_path, monkeypatch):
    monkeypatch.setattr(additions, "LEAST_TOKENS", 0)
    monkeypatch.setattr(placing, "nearness", lambda profiles, centres, _: np.ones((profiles.rows, len(centres))))
    out, settings = shutil.copytree(run, tmp_path / "run"), SETTINGS | {"top_up": 5}
    lines = [line for line in text.read_text().splitlines(True) if " w0 " in line]
    (more := tmp_path / "b.txt").write_text("".join(lines).replace(" w0 ", " new "))
    with monkeypatch.context() as untrained:  # so that its spelling alone places it, wrongly
        untrained.setattr(running, "train_newcomers", lambda *own: own[5][np.flatnonzero(own[6])])
        assert distcat.induce([text, more], out, settings=settings).version.manifest.facts["topped_up"]

    def kin():
        category = dict(zip(*tables(out)[0].select(["word", "category"]).to_pydict().values(), strict=True))
        return {int(word[1:]) // 40 for word, own in category.items() if own == category["new"] and word != "new"}

    assert 0 not in kin()
    distcat.induce([text, more], out, settings=SETTINGS | {"top_up": 0})
    assert 0 in kin()


def test_damaged_blocks_are_redone(text, run, tmp_path):
    distcat.induce(text, tmp_path, settings=SETTINGS, until="clusters")
    shutil.rmtree(tmp_path / "work/exchange")
    for pattern in ("work/vectors/*/vectors-00001.parquet", "work/neighbours/*/block-00001.parquet"):
        next(tmp_path.glob(pattern)).write_text("damaged")
    distcat.induce(text, tmp_path, settings=SETTINGS)
    assert tables(tmp_path) == tables(run)


def test_seeds_keep_their_categories(text, tmp_path):
    (seeds := tmp_path / "seeds.tsv").write_text("w0\tA\nw40\tA\nw1\tB\n")
    tagger = distcat.induce(text, tmp_path / "run", seeds=seeds, settings=SETTINGS | {"cluster.runs": 1})
    names = tagger.version.manifest.facts["names"]
    assert tagger.tag(["w0", "w40", "w1"]) == [names["A"], names["A"], names["B"]]
