import os

import pytest

from distcat import DistcatError, Lexicon, UserError, induce, prune, report, rollback, versions
from distcat.store.leases import lease
from distcat.store.run import Run
from tests.categories.lexicon.awkward import AWKWARD
from tests.toy import CLASSES, toy_sentences, toy_text


def files(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


def test_diff(grown_run):
    old, new = ({r["word"]: r for r in Lexicon(grown_run, n).sql("FROM lexicon").to_pylist()} for n in (1, 2))
    shared = old.keys() & new.keys()
    moved = sum(new[word]["count"] for word in shared if old[word]["category"] != new[word]["category"])
    change = Lexicon(grown_run).diff(limit=100)
    assert {row["word"] for row in change["most_frequent"]["new"]} == new.keys() - old.keys() >= set(AWKWARD)
    assert [row["word"] for row in change["most_frequent"]["lost"]] == ["dodo"]
    assert change["drift"] == pytest.approx(100 * moved / sum(new[word]["count"] for word in shared), abs=1e-3)
    assert Lexicon(grown_run, 1).diff(since=2)["lost_words"] == change["new_words"]
    with pytest.raises(UserError, match="no version before 1"):
        Lexicon(grown_run, 1).diff()


def test_a_rollback_stands_until_the_input_changes(tmp_path):
    text, run = tmp_path / "text.txt", tmp_path / "run"
    lexicons = []
    for count in (400, 600):
        text.write_text(toy_text(count))
        induce(text, run, classes=CLASSES)
        lexicons.append((run / "lexicon.parquet").read_bytes())
    assert rollback(run, 1) == rollback(run, 1) == induce(text, run, classes=CLASSES).version.number == 3
    assert (run / "lexicon.parquet").read_bytes() == lexicons[0] != lexicons[1]
    assert prune(run, 1).versions == [1, 2]
    assert Lexicon(run).examples("dog") and Lexicon(run).similar("dog")
    text.write_text(toy_text(700))
    induce(text, run, classes=CLASSES)
    listed = [(row["version"], row["restored"], row["pruned"]) for row in versions(run)]
    assert listed == [(1, None, True), (2, None, True), (3, 1, False), (4, None, False)]


def test_a_pruned_or_damaged_version_is_not_restored(run):
    Run(run).version(1).file("model.parquet").write(b"damaged")
    with pytest.raises(UserError, match="damaged"):
        rollback(run, 1)
    prune(run, 1)
    with pytest.raises(UserError, match="pruned"):
        rollback(run, 1)
    assert len(versions(run)) == 2


def test_prune_removes_what_a_dry_run_says(run):
    (run / "versions/orphan").mkdir()
    (run / "versions/orphan/lexicon.parquet").write_text("from a run that lost the race")
    before, plan = files(run), prune(run, 1, dry_run=True)
    assert files(run) == before
    assert prune(run, 1) == plan and plan.versions == [1]
    assert before - files(run) == {f for f in before if any(f.is_relative_to(run / name) for name in plan.folders)}
    kept = Run(run).version().manifest
    assert {str(path.relative_to(run)) for path in run.glob("versions/*")} == {kept.folder}
    assert {str(path.relative_to(run / "work")) for path in run.glob("work/*/*")} <= set(kept.work)
    assert "No earlier version" in (run / report(run)).read_text()
    assert not prune(run, 1).folders


def test_unfinished_work_survives_unless_asked(run):
    before = files(run / "work")
    induce(toy_sentences(800), run, classes=CLASSES, until="counts")
    unfinished = files(run / "work") - before
    rollback(run, 1)
    prune(run, 1)
    assert unfinished and unfinished <= files(run)
    prune(run, 1, unfinished=True)
    assert not unfinished & files(run)


def test_a_damaged_lease_expires(run):
    (damaged := run / "running/job-0.json").touch()
    with pytest.raises(DistcatError, match="job is running"):
        prune(run, 1)
    os.utime(damaged, (0, 0))
    assert prune(run, 1).versions == [1]


def test_prune_refuses_when_it_could_do_harm(run, tmp_path):
    before = files(run)
    with lease(Run(run).leases, "job"), pytest.raises(DistcatError, match="job is running"):
        prune(run, 1)
    with pytest.raises(UserError, match="1 or more"):
        prune(run, 0)
    with pytest.raises(UserError, match="not a run folder"):
        prune(tmp_path, 1)
    Run(run).version().file("lexicon.parquet").write(b"damaged")
    with pytest.raises(UserError, match="damaged"):
        prune(run, 1)
    assert files(run) == before
