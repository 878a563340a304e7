"""The ways back from a damaged version."""

import shutil

import pytest

from distcat import Lexicon, UserError, induce, load, prune, rollback, versions
from distcat.store.location import Location
from distcat.store.work import Work
from tests.toy import CLASSES, toy_sentences


@pytest.fixture
def learn(tmp_path):
    """In a run folder that has two versions."""

    def run(sentences=260, **options):
        return induce(toy_sentences(sentences), tmp_path, classes=CLASSES, **options).version

    run(200)
    run()
    return run


def test_a_rerun_replaces_a_damaged_model(learn, tmp_path):
    learn().file("model.parquet").write(b"damaged")
    assert [learn().number, learn().number] == [3, 3]
    assert len(load(tmp_path).tag(["the", "dog"])) == 2


def test_a_rerun_replaces_deleted_work(learn, tmp_path):
    shutil.rmtree(tmp_path / "work")
    assert [learn().number, learn().number] == [3, 3]
    assert Lexicon(tmp_path).similar("dog")


@pytest.mark.parametrize("name", ["head.parquet", "lexicon.parquet", "manifest"])
def test_force_goes_on_from_the_last_sound_version(learn, tmp_path, name):
    expected = (tmp_path / "lexicon.parquet").read_bytes()
    (Location.of(tmp_path / "manifests/000002.json") if name == "manifest" else learn().file(name)).write(b"")
    with pytest.raises(UserError, match=r"is damaged.*force=True"):
        learn()
    assert learn(force=True).number == 3
    assert (tmp_path / "lexicon.parquet").read_bytes() == expected


def test_a_damaged_manifest_can_be_rolled_back_and_left_behind(learn, tmp_path):
    (tmp_path / "manifests/000002.json").write_text("")
    assert [row["version"] for row in versions(tmp_path)] == [1]
    with pytest.raises(UserError, match="damaged"):
        prune(tmp_path)
    assert rollback(tmp_path, 1) == 3
    assert prune(tmp_path, 1).versions == [1]
    assert len(load(tmp_path).tag(["the", "dog"])) == 2


def test_a_damaged_rollback_is_not_undone_unasked(learn, tmp_path):
    rollback(tmp_path, 1)
    learn().file("model.parquet").write(b"damaged")
    with pytest.raises(UserError, match="is damaged"):
        learn()


def test_a_stream_has_the_path_that_the_first_release_gave_it(tmp_path):
    assert Work(Location.of(tmp_path)).stream("abc").name == "streams/880658476facff1a375c1251"
