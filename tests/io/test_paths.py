"""Names that a shell, a glob or the store gives a meaning to."""

import pytest

from distcat import DistcatWarning, UserError
from distcat.io.settings import InputSettings
from distcat.io.sources import find_inputs
from distcat.store.location import Location
from tests.io.test_readers import read, saved


@pytest.mark.parametrize("name", ["~$draft.txt", "~nobody7/x"])
def test_a_tilde_that_names_no_user(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, name, "a")
    assert read(name) == [["a"]]


@pytest.mark.parametrize("glob", ["br [2024]/*.txt", "*/in [1]/*", "**/in [1]/*", "br [2024]/in [1]/[b].txt"])
def test_brackets_in_the_name_of_a_folder(tmp_path, glob):
    for name, content in {"br [2024]/a.txt": "a", "br [2024]/in [1]/b.txt": "a", "br 2/c.txt": "other"}.items():
        saved(tmp_path, name, content)
    assert read(tmp_path / glob) == [["a"]]
    assert read(tmp_path / "br [0-9]/*.txt") == [["other"]]


@pytest.mark.parametrize("glob", ["", "*", "**/*.txt", "*/*.txt", "take#1"])
def test_odd_names_outside_the_corpus_do_no_harm(tmp_path, glob):
    for name in ("Icon\r", "take#1/Icon\r", ".caf\udce9/x", "take#1/a.txt"):
        saved(tmp_path, name, "a")
    assert read(tmp_path / glob) == [["a"]]
    assert [entry.location.name for entry in Location.of(tmp_path).files()] == ["a.txt"]


@pytest.mark.parametrize("glob", ["", "*", "**/*"])
@pytest.mark.parametrize("name", ["caf\udce9.txt", "caf\udce9/a.txt", "a\nb.txt", "a#1"])
def test_a_file_that_cannot_be_named_is_not_lost(tmp_path, name, glob):
    for file in (name, "fine.txt"):
        saved(tmp_path, file, "a")
    with pytest.raises(UserError, match=r"cannot be read: .*(rename it|give it an extension)"):
        read(tmp_path / glob)


def test_a_name_that_ends_in_a_hash_and_a_number(tmp_path):
    with pytest.raises(UserError, match="give it an extension"):
        read(saved(tmp_path, "a#1", "a"))
    with pytest.raises(UserError, match="give it an extension"):
        Location.of(tmp_path / "b#1").write(b"")


def test_a_file_counts_once_however_it_is_reached(tmp_path):
    file = saved(tmp_path, "corpus/day=1/b.txt", "a")
    (tmp_path / "corpus/a-link.txt").symlink_to(file)
    (tmp_path / "corpus/current").symlink_to("day=1")
    (tmp_path / "corpus/day=1/up").symlink_to("..")
    (tmp_path / "hard.txt").hardlink_to(file)
    inputs = find_inputs([tmp_path / "corpus", file, tmp_path / "*.txt"], InputSettings())
    assert [source.name for source in inputs.sources] == ["day=1/b.txt"]
    assert [len(files) for files in inputs.left_out.values()] == [3]


def test_hidden_text_is_a_warning_and_litter_is_only_counted(tmp_path, recwarn):
    for name in ("a.txt", "_SUCCESS", ".a.txt.crc", "a.txt~"):
        saved(tmp_path, name, "a")
    assert [len(files) for files in find_inputs(tmp_path, InputSettings()).left_out.values()] == [3]
    assert not recwarn
    saved(tmp_path, "_b.txt", "b")
    with pytest.warns(DistcatWarning, match=r"Left out 1 file, .*_b\.txt") as caught:
        assert read(tmp_path) == [["a"]]
    assert "tests" in caught[0].filename
