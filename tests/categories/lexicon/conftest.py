import shutil

import pytest

from distcat import induce
from tests.categories.lexicon.awkward import AWKWARD
from tests.toy import CLASSES, toy_sentences


@pytest.fixture(scope="session")
def grown_run(tmp_path_factory):
    """Two versions. The second adds awkward words, and both have a tail. Tests must not change it."""
    run = tmp_path_factory.mktemp("grown") / "run"
    settings = {"head.words": 60}
    induce([*toy_sentences(500), ["the", "dodo", "saw", "a", "cat", "."]], run, classes=CLASSES, settings=settings)
    awkward = [["the", word, "saw", "a", "dog", "."] for word in AWKWARD] * 12
    induce(toy_sentences(600) + awkward, run, classes=CLASSES, settings=settings)
    return run


@pytest.fixture
def run(grown_run, tmp_path):
    """A copy to change."""
    return shutil.copytree(grown_run, tmp_path / "run")
