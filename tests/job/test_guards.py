"""A bad night publishes nothing, and a dry run says so."""

import re

import pytest

from distcat import DistcatWarning, UserError, induce, plan_induction, versions
from tests.learners import LEARNERS
from tests.toy import CLASSES, toy_text

SKIP = {"input.skip_bad_rows": True}
NIGHTLY = {"config": "fast", "classes": CLASSES, "settings": SKIP | {"max_drift": 10}}


@pytest.mark.parametrize("kind", LEARNERS)
@pytest.mark.parametrize("night", ["first", "new file", "repacked", "appended"])
def test_a_night_of_mostly_bad_rows_is_refused(tmp_path, kind, night):
    learn, corpus, run = LEARNERS[kind], tmp_path / "corpus", tmp_path / "run"
    file = learn.write(corpus, "a", 20 if night == "first" else 400)
    if night != "first":
        learn(corpus, run, SKIP)
    if night == "repacked":
        file = file.rename(file.with_stem("z"))
    with (file if night == "appended" else file.with_stem("b")).open("ab") as more:
        more.write(learn.text(20, 1).encode().replace(b".", b"caf\xe9"))
    with pytest.raises(UserError, match=r"20 of the \d+ new rows are bad.*byte 0xe9"):
        learn(corpus, run, SKIP)
    with pytest.warns(DistcatWarning, match="Set 20 bad rows aside"):
        number = learn(corpus, run, SKIP, force=True).version.number
    learn.write(corpus, "c")
    assert learn(corpus, run, SKIP).version.number == number + 1


@pytest.fixture
def corpus(tmp_path):
    for name in "abc":
        LEARNERS["categories"].write(tmp_path / "corpus", name, 200)
    induce(tmp_path / "corpus", tmp_path / "run", **NIGHTLY)
    return tmp_path / "corpus"


@pytest.mark.parametrize(("night", "message"), [("replaced", "drift"), ("lost", "gone"), ("swamped", "new words")])
def test_another_corpus_is_refused(corpus, tmp_path, night, message):
    if night != "lost":
        (corpus / "d.txt").write_text(re.sub(r"(\w+)", r"x\1", toy_text(1500 if night == "replaced" else 350)))
    for name in {"replaced": "abc", "lost": "a", "swamped": ""}[night]:
        (corpus / f"{name}.txt").unlink()
    outlook = plan_induction(corpus, tmp_path / "run", **NIGHTLY).outlook
    assert "may start" in outlook and "may publish" in outlook
    with pytest.raises(UserError, match=message):
        induce(corpus, tmp_path / "run", **NIGHTLY)
    assert len(versions(tmp_path / "run")) == 1


def test_an_ordinary_night_is_published(corpus, tmp_path):
    (corpus / "a.txt").write_bytes(toy_text(150, "a200").encode() + toy_text(100, 9).encode() + b"\xe9\n" * 3)
    with pytest.warns(DistcatWarning, match="Set 3 bad rows aside"):
        assert induce(corpus, tmp_path / "run", **NIGHTLY).version.number == 2


def test_a_dry_run_foresees_a_refusal_and_writes_nothing(corpus, tmp_path):
    for name in "abc":
        LEARNERS["categories"].write(corpus, name, 25)
    before = {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")}
    assert "refused: the corpus has shrunk" in plan_induction(corpus, tmp_path / "run", **NIGHTLY).outlook
    assert "publish version 2" in plan_induction(corpus, tmp_path / "run", force=True, **NIGHTLY).outlook
    assert {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")} == before


def test_none_takes_a_limit_away(corpus, tmp_path):
    (config := tmp_path / "settings.toml").write_text('preset = "fast"\nmax_drift = 0.0')
    assert induce(corpus, tmp_path / "run", classes=3, config=config, settings={"max_drift": None}).version.number == 2
    for key in ("clases", "seed"):
        with pytest.raises(UserError, match=f"setting {key}"):
            induce(corpus, tmp_path / "run", settings={key: None})
