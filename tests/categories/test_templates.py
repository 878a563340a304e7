import pyarrow as pa
import pytest

from distcat import UserError, induce, load
from tests.toy import CLASSES, toy_sentences

TEMPLATE = """
from pathlib import Path
Path(__file__).with_name("ran").touch()

def kind(word):
    return ["verb"] if word.endswith("ized") or word == "qqtion" else []
"""


def test_a_stored_model_runs_its_templates_only_when_trusted(distcat, tmp_path):
    (tmp_path / "mine.py").write_text(TEMPLATE)
    (tmp_path / "config.toml").write_text(f'[hmm]\ntemplates = ["word", "{tmp_path}/mine.py:kind"]')
    induce(toy_sentences(), tmp_path / "run", classes=CLASSES, config=tmp_path / "config.toml")
    (tmp_path / "ran").unlink()
    assert "--trust-templates" in distcat("tag", tmp_path / "run", input="qqtion").stderr
    assert not (tmp_path / "ran").exists()
    distcat("tag", tmp_path / "run", "--trust-templates", input="qqtion")
    assert (tmp_path / "ran").exists()


def third_letter(word):
    return [word[2:3]]


def test_a_function_changes_training_and_guesses(tmp_path):
    plain = induce(toy_sentences(), tmp_path / "plain", classes=CLASSES)
    own = induce(toy_sentences(), tmp_path / "own", classes=CLASSES, templates=[third_letter])
    assert own.version.manifest.facts["training"] != plain.version.manifest.facts["training"]
    word = pa.array(["xxax"], pa.large_string())
    given, without = (load(tmp_path / "own", templates=t).decoder.memberships(word) for t in ([third_letter], []))
    assert (given != own.decoder.memberships(word)).nnz == 0
    assert (given != without).nnz


def test_a_failing_template_is_named_with_its_word(tmp_path):
    with pytest.raises(UserError, match=r"failed on .+: IndexError"):
        induce(toy_sentences(), tmp_path, classes=CLASSES, templates=[lambda word: [word[1]]])


def test_a_template_that_says_something_new_is_not_stale(tmp_path):
    def letter_at(place):
        return lambda word: [word[place : place + 1]]

    runs = (induce(toy_sentences(), tmp_path, classes=CLASSES, templates=[letter_at(place)]) for place in (1, 1, 2))
    assert [tagger.version.number for tagger in runs] == [1, 1, 2]
