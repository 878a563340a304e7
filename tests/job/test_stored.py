import shutil

import pytest

from distcat import Lexicon, induce, load
from tests.conftest import ROOT
from tests.toy import CLASSES, toy_sentences

STORED = ROOT / "tests/stored/categories"
SENTENCE, TAGS = ["the", "dog", "saw", "a", "big", "unseention", "."], [0, 1, 2, 0, 4, 1, 3]


def test_a_model_in_format_1_opens():
    assert load(STORED).tag(SENTENCE) == TAGS
    assert Lexicon(STORED).lookup("dog")[0]["category"] == 1


def test_a_model_in_format_1_is_built_on(tmp_path):
    shutil.copytree(STORED, tmp_path / "run")
    tagger = induce(toy_sentences(330), tmp_path / "run", classes=CLASSES, settings={"head.words": 60})
    assert (tagger.version.number, tagger.tag(SENTENCE)) == (2, TAGS)


@pytest.mark.parametrize(
    ("stages", "carries_on"), [({}, True), ({"stages.count": 3}, False), ({"cluster.tie_capitals": True}, False)]
)
def test_new_defaults_do_not_redraw_the_categories_of_the_first_release(tmp_path, stages, carries_on):
    shutil.copytree(STORED, tmp_path / "run")
    settings = {"classes": CLASSES, "head.words": 60, "cluster.runs": 12} | stages
    for sentences, expected in ((330, carries_on), (360, True)):
        tagger = induce(toy_sentences(sentences), tmp_path / "run", settings=settings)
        facts = tagger.version.manifest.facts
        assert (facts["carried_on"], facts["ties_capitals"], tagger.tag(SENTENCE)) == (expected, not carries_on, TAGS)
