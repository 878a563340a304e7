"""A text is known by its content, in every kind of model."""

import gzip
import os
import shutil
from collections import Counter
from pathlib import Path
from tempfile import mkdtemp

import pyarrow.parquet as pq
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from distcat import DistcatError, DistcatWarning, Lexicon, induce, load, plan_induction, prune, rollback, versions
from distcat.categories import fit as pipeline
from tests.conftest import ROOT
from tests.learners import LEARNERS
from tests.toy import CLASSES, toy_text

FAST = {"config": "fast", "classes": CLASSES}
each_kind = pytest.mark.parametrize("kind", LEARNERS)


@each_kind
def test_touching_moving_or_packing_a_text_undoes_no_rollback(tmp_path, kind):
    learn, corpus, run = LEARNERS[kind], tmp_path / "corpus", tmp_path / "run"
    first = learn.write(corpus, "a")
    learn(corpus, run)
    first.touch()
    assert learn(corpus, run).version.number == 1
    learn.write(corpus, "b")
    learn(corpus, run)
    rollback(run, 1)
    prune(run, 1)
    first.with_name(f"{first.name}.gz").write_bytes(gzip.compress(first.read_bytes().replace(b"\n", b"\r\n")))
    first.unlink()
    moved = corpus.rename(tmp_path / "moved")
    assert learn(moved, run, {"input.skip_bad_rows": True, "input.shard_bytes": 1000}).version.number == 3
    learn.write(moved, "c")
    assert learn(moved, run).version.number == 4


@each_kind
@pytest.mark.parametrize(("names", "expected"), [("a", 3), ("ab", 3), ("ac", 4)])
def test_a_rollback_of_release_0_2_stands(tmp_path, kind, names, expected):
    run = shutil.copytree(ROOT / "tests/stored/0.2" / kind, tmp_path / "run")
    for name in names:
        LEARNERS[kind].write(tmp_path / "corpus", name)
    lexicon = (run / "lexicon.parquet").read_bytes()
    for _ in range(2):
        assert LEARNERS[kind](tmp_path / "corpus", run).version.number == expected
    assert ((run / "lexicon.parquet").read_bytes() == lexicon) == (expected == 3)


@each_kind
def test_a_rollback_of_release_0_2_stands_after_pruning(tmp_path, kind):
    prune(run := shutil.copytree(ROOT / "tests/stored/0.2" / kind, tmp_path / "run"), 1)
    for name in "ab":
        LEARNERS[kind].write(tmp_path / "corpus", name)
    assert LEARNERS[kind](tmp_path / "corpus", run).version.number == 3


def test_the_categories_of_release_0_2_carry_on(tmp_path):
    run = shutil.copytree(ROOT / "tests/stored/0.2/categories", tmp_path / "run")
    for name in "ac":
        LEARNERS["categories"].write(tmp_path / "corpus", name)
    assert LEARNERS["categories"](tmp_path / "corpus", run).version.manifest.facts["carried_on"]


def test_a_schedule_that_clusters_afresh_undoes_no_rollback(tmp_path):
    for name in "ab":
        LEARNERS["categories"].write(tmp_path / "corpus", name)
        induce(tmp_path / "corpus", tmp_path / "run", fresh=True, **FAST)
    assert rollback(tmp_path / "run", 1) == 3
    assert induce(tmp_path / "corpus", tmp_path / "run", fresh=True, **FAST).version.number == 3


def test_an_aligner_redoes_a_damaged_shard_of_a_touched_text(tmp_path):
    file = (learn := LEARNERS["alignment"]).write(tmp_path, "a")
    links, own = list(learn(file, tmp_path / "run").align_files()), set(tmp_path.glob("run/work/shards/*/shard-*"))
    file.touch()
    learn(file, tmp_path / "run")
    (shard,) = set(tmp_path.glob("run/work/shards/*/shard-*")) - own
    shard.write_bytes(b"")
    assert list(learn(file, tmp_path / "run").align_files()) == links


def test_a_bitext_in_another_order_is_another_text(tmp_path):
    file = (learn := LEARNERS["alignment"]).write(tmp_path, "a")
    learn(file, tmp_path / "run")
    file.write_text("".join(reversed(file.read_text().splitlines(keepends=True))))
    assert learn(file, tmp_path / "run").version.number == 2


def test_an_edit_that_keeps_size_and_time_is_read(tmp_path):
    (file := tmp_path / "a.txt").write_text(toy_text())
    induce(file, tmp_path / "run", **FAST)
    before = file.stat()
    file.write_text(toy_text().replace(" the ", " zzq "))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    induce(file, tmp_path / "run", **FAST)
    assert Lexicon(tmp_path / "run").lookup("zzq")[0]["count"]


@pytest.mark.parametrize(("pattern", "number"), [("shards/*/shard-*", 1), ("contexts/*/part-*", 1), ("*/*/*.*", 2)])
@pytest.mark.parametrize("harm", ["truncate", "flip", "delete"])
def test_damaged_work_is_redone_and_the_model_stays(tmp_path, pattern, number, harm):
    (text := tmp_path / "a.txt").write_text(toy_text(200))
    induce(text, run := tmp_path / "run", classes=CLASSES)
    before = (run / "lexicon.parquet").read_bytes(), Lexicon(run).examples("dog"), Lexicon(run).similar("dog")
    for file in run.glob(f"work/{pattern}"):
        content = file.read_bytes()
        file.write_bytes(content[:10] if harm == "truncate" else content[:30] + b"?" * 60 + content[90:])
        if harm == "delete":
            file.unlink()
    assert "redo the damaged work" in plan_induction(text, run, classes=CLASSES).outlook
    with pytest.warns(DistcatWarning, match="damaged"):
        assert induce(text, run, classes=CLASSES).version.number == number
    assert ((run / "lexicon.parquet").read_bytes(), Lexicon(run).examples("dog"), Lexicon(run).similar("dog")) == before
    assert plan_induction(text, run, classes=CLASSES).outlook.startswith("Nothing to do")


def test_the_loser_of_a_fresh_race_says_so(tmp_path, monkeypatch):
    corpus, run, train = tmp_path / "corpus", tmp_path / "run", pipeline.train_tagger
    for name in "ab":
        LEARNERS["categories"].write(corpus, name, 200)
        name == "a" and induce(corpus, run, **FAST)

    def overtaken(*arguments):
        monkeypatch.setattr(pipeline, "train_tagger", train)
        induce(corpus, run, **FAST)
        return train(*arguments)

    monkeypatch.setattr(pipeline, "train_tagger", overtaken)
    with pytest.raises(DistcatError, match="another run published version 2 first"):
        induce(corpus, run, fresh=True, **FAST)


class Reruns(RuleBasedStateMachine):
    """The promise: the newest version has the corpus's counts, unless a rollback has seen no other corpus since."""

    def __init__(self):
        super().__init__()
        self.folder = Path(mkdtemp())
        self.corpus, self.run, self.copies = self.folder / "corpus", self.folder / "run", 0
        self.versions, self.pruned, self.last_text = [], 0, None  # the text of each version

    def teardown(self):
        shutil.rmtree(self.folder)

    def text(self):
        return Counter(line for file in self.corpus.iterdir() for line in file.read_text().splitlines())

    @initialize()
    def start(self):
        self.corpus.mkdir()
        (self.corpus / "base.txt").write_text(toy_text(120))
        self.rerun(None)

    @rule(name=st.sampled_from("ab"), limit=st.sampled_from([None, 100]), is_learnt=st.booleans())
    def add_or_remove(self, name, limit, is_learnt):
        file = self.corpus / f"{name}.txt"
        file.unlink() if file.exists() else file.write_text(toy_text(10, name))
        if is_learnt:
            self.rerun(limit)

    @rule()
    def restore_a_copy_elsewhere(self):
        self.copies += 1
        self.corpus = shutil.copytree(self.corpus, self.folder / str(self.copies), copy_function=shutil.copy)

    @rule(limit=st.sampled_from([None, 100]))
    def rerun(self, limit):
        text = self.text()
        is_idle = bool(self.versions) and text in (self.versions[-1], self.last_text)
        asked = FAST | {"settings": {"max_drift": limit}}
        assert plan_induction(self.corpus, self.run, **asked).outlook.startswith("Nothing to do") == is_idle
        induce(self.corpus, self.run, **asked)
        self.versions, self.last_text = self.versions + [text] * (not is_idle), text

    @precondition(lambda self: len(self.versions) - self.pruned > 1)
    @rule(data=st.data())
    def roll_back(self, data):
        number = data.draw(st.integers(self.pruned + 1, len(self.versions) - 1))
        if rollback(self.run, number) > len(self.versions):
            self.versions.append(self.versions[number - 1])

    @rule()
    def prune(self):
        prune(self.run, 3)
        self.pruned = max(0, len(self.versions) - 3)

    @invariant()
    def has_the_counts_of_its_text(self):
        words = Counter(word for line in self.versions[-1].elements() for word in line.split())
        lexicon = pq.read_table(self.run / "lexicon.parquet").to_pydict()
        assert dict(zip(lexicon["word"], lexicon["count"], strict=True)) == words
        assert len(versions(self.run)) == load(self.run).version.number == len(self.versions)


TestReruns = Reruns.TestCase
TestReruns.settings = settings(max_examples=12, stateful_step_count=25)


def test_a_removed_file_is_gone_after_two_rollbacks():
    machine = Reruns()
    machine.start()
    machine.add_or_remove("a", None, True)
    machine.versions += machine.versions
    assert [rollback(machine.run, 1), rollback(machine.run, 2)] == [3, 4]
    machine.add_or_remove("a", None, True)
    machine.has_the_counts_of_its_text()
    machine.teardown()
