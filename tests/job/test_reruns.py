import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import pytest

from distcat import DistcatError, UserError, induce, load, plan_induction
from distcat.categories import fit as pipeline
from distcat.categories.steps.counting import WordShards
from distcat.categories.stored import HEAD
from distcat.store.run import Run
from distcat.store.tables import read_arrays
from tests.toy import CLASSES, toy_sentences, toy_text

SETTINGS = {"classes": CLASSES, "input.shard_bytes": 20_000}


class Team:
    """A corpus folder, a run folder inside it, and the names of the files read."""

    def __init__(self, folder):
        self.corpus, self.run, self.read = folder, folder / "run", []

    def add(self, name, sentences=200, extra=""):
        (self.corpus / name).write_text(toy_text(sentences, seed=name + str(sentences)) + extra)

    def induce(self, settings=None, **options):
        self.read.clear()
        tagger = induce(self.corpus, self.run, settings=SETTINGS | (settings or {}), **options)
        return tagger and tagger.version

    def column(self, name, run=None):
        table = pq.read_table((run or self.run) / "lexicon.parquet")
        return dict(zip(table["word"].to_pylist(), table[name].to_pylist(), strict=True))


@pytest.fixture
def team(tmp_path, monkeypatch):
    (tmp_path / "corpus").mkdir()
    team, read = Team(tmp_path / "corpus"), WordShards.read
    monkeypatch.setattr(WordShards, "read", lambda self, r: team.read.append(r.piece.source.name) or read(self, r))
    for name in ("a.txt", "b.txt", "c.txt"):
        team.add(name)
    team.induce()
    return team


def test_with_nothing_changed_nothing_is_read_but_the_lexicon_is_repaired(team):
    whole = (team.run / "lexicon.parquet").read_bytes()
    (team.run / "lexicon.parquet").write_bytes(whole[:-9] + b"x" + whole[-8:])
    assert (team.induce().number, team.read) == (1, [])
    assert (team.run / "lexicon.parquet").read_bytes() == whole
    assert [json.loads(file.read_text())["outcome"] for file in sorted(team.run.glob("runs/*"))] == [
        "published",
        "unchanged",
    ]


def test_only_changed_files_are_read_and_numbers_stay(team, tmp_path):
    before = team.column("category")
    team.add("b.txt", 210)
    team.add("d.txt", extra="the newtion saw a cat .\n")
    (team.corpus / "c.txt").unlink()
    plan = plan_induction([team.corpus], team.run, settings=SETTINGS)
    assert [action for *_, action in plan.files] == ["reuse", "read", "read"]
    assert team.induce().manifest.facts["carried_on"]
    assert sorted(team.read) == ["b.txt", "d.txt"]
    induce(team.corpus, tmp_path / "fresh", settings=SETTINGS)
    assert team.column("count") == team.column("count", tmp_path / "fresh")
    after = team.column("category")
    assert all(after[word] == before[word] for word in ("the", "dog", "saw", "big", "in", "."))
    assert after["newtion"] == after["dog"]


def test_alternatives_are_inherited_by_word(tmp_path):
    def alternatives(sentences):
        version = induce(toy_sentences(sentences), tmp_path, classes=10).version
        head = read_arrays(version.file(HEAD))
        own = head["rivals"][np.arange(len(head["labels"])), head["labels"]]
        return dict(zip(head["words"].to_pylist(), head["rivals"].toarray().tolist(), strict=True)), own

    (before, own), (after, _) = alternatives(200), alternatives(260)
    assert not own.any()
    assert any(map(any, before.values()))
    assert {word: after[word] for word in before} == before


def test_fresh_reclusters_and_matches_the_numbers(team):
    before = team.column("category")
    team.add("d.txt", extra="the big red small big red small dog saw a cat .\n" * 400)  # adjectives become the largest
    team.induce()
    assert not team.induce(fresh=True).manifest.facts["carried_on"]
    assert all(team.column("category")[word] == before[word] for word in ("the", "dog", "saw", "."))
    assert team.induce(fresh=True).number == team.induce().number == 3


def test_changed_settings_reuse_only_what_they_do_not_touch(team, tmp_path):
    assert "cluster afresh" in plan_induction(team.corpus, team.run, classes=8, settings=SETTINGS).outlook
    assert team.induce({"classes": 8}).manifest.facts["classes"] == len(set(team.column("category").values())) == 8
    assert team.read == []
    team.induce({"text.fold_case": True})
    assert len(team.read) == 3


def test_a_shrunken_corpus_or_drift_does_not_replace_the_lexicon(team):
    for name in ("a.txt", "b.txt"):
        (team.corpus / name).write_text("")
    with pytest.raises(UserError, match="shrunk"):
        team.induce()
    team.add("a.txt", 400)
    with pytest.raises(UserError, match="drift"):
        team.induce({"classes": 3, "max_drift": 5})
    assert Run(team.run).numbers() == [1]
    assert len(list(team.run.glob("versions/*"))) == 1
    assert team.induce({"classes": 3, "max_drift": 5}, force=True).manifest.facts["drift"] > 5


def test_bad_rows_are_set_aside_on_request(team):
    (team.corpus / "d.txt").write_bytes(toy_text(1500).encode() + b"caf\xe9\nthe dog\n")
    with pytest.raises(UserError, match=r"d\.txt, line 1501"):
        team.induce()
    version = team.induce({"input.skip_bad_rows": True})
    assert pq.read_table(version.run.version().file("bad-rows.parquet").url)["line"].to_pylist() == [1501]
    assert version.manifest.facts["bad_rows"] == 1


def test_of_two_overlapping_runs_one_wins(team, monkeypatch):
    team.add("d.txt")
    train = pipeline.train_tagger

    def overtaken(*arguments):
        monkeypatch.setattr(pipeline, "train_tagger", train)
        team.induce({"classes": 7})
        return train(*arguments)

    monkeypatch.setattr(pipeline, "train_tagger", overtaken)
    with pytest.raises(DistcatError, match="another run published version 2 first"):
        team.induce()
    assert len(set(team.column("category").values())) == load(team.run).classes == 7


def test_identical_runs_at_once_make_one_version(team):
    team.add("d.txt")
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(lambda _: team.induce().number, range(3))) == {2}


def test_any_damaged_work_is_redone(team, tmp_path):
    team.add("d.txt")
    shutil.copytree(team.run, tmp_path / "twin")
    induce(team.corpus, tmp_path / "twin", settings=SETTINGS)
    team.induce(until="train")
    for file in team.run.glob("work/**/*.parquet"):
        content = file.read_bytes()
        file.write_bytes(content[: len(content) // 2])
    team.induce()
    assert team.column("memberships") == team.column("memberships", tmp_path / "twin")


@pytest.mark.parametrize("name", ["model.parquet", "lexicon.parquet"])
def test_a_damaged_model_is_refused_by_name(team, name):
    (file,) = team.run.glob(f"versions/*/{name}")
    file.write_bytes(file.read_bytes()[:99] + b"????" + file.read_bytes()[103:])
    with pytest.raises(UserError, match=f"{name} is damaged"):
        load(team.run).tag(["the"])


def test_a_newer_format_is_refused_by_name(team):
    manifest = team.run / "manifests/000001.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 2}))
    with pytest.raises(UserError, match=r"000001\.json has format 2"):
        load(team.run)


def test_seeds_stay_name_their_category_and_draw_their_like(team, tmp_path, distcat):
    (seeds := tmp_path / "seeds.tsv").write_text(
        "dog\tnoun\ncat\tnoun\nsaw\tverb\nfound\tverb\nbird\tverb\nabsent\tverb\n"
    )
    names = team.induce(seeds=seeds).manifest.facts["names"]
    team.add("d.txt")
    again = team.induce(seeds=seeds).manifest.facts
    assert (again["names"], again["carried_on"]) == (names, True)
    assert distcat("tag", team.run, input="the house liked a bird").stdout.split()[1::3] == ["house/noun", "bird/verb"]
    seeds.write_text(seeds.read_text().replace("bird\tverb\n", ""))  # a noun among few seeds blurs what they share
    names = team.induce(seeds=seeds).manifest.facts["names"]
    assert team.column("category")["liked"] == names["verb"]
