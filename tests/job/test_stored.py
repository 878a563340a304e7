import shutil

from distcat import Lexicon, induce, load
from tests.conftest import ROOT
from tests.toy import CLASSES, toy_sentences

STORED = ROOT / "tests/stored/categories"
SENTENCE, TAGS = ["the", "dog", "saw", "a", "big", "unseention", "."], [0, 1, 2, 0, 4, 1, 3]


def test_a_model_in_format_1_opens():
    assert load(STORED).tag(SENTENCE) == TAGS
    assert Lexicon(STORED).lookup("dog")[0]["category"] == 1


def test_a_model_in_format_1_is_built_on(tmp_path):
    """One of release 0.1 is clustered afresh, which may part the commonest nouns from the others."""
    shutil.copytree(STORED, tmp_path / "run")
    tagger = induce(toy_sentences(330), tmp_path / "run", classes=CLASSES, settings={"head.words": 60})
    assert (tagger.version.number, tagger.tag(SENTENCE)[2:]) == (2, TAGS[2:])


def test_other_settings_cluster_afresh_once_and_keep_the_numbers(tmp_path):
    shutil.copytree(STORED, tmp_path / "run")
    for sentences, carries_on in ((330, False), (360, True)):
        tagger = induce(toy_sentences(sentences), tmp_path / "run", classes=CLASSES, settings={"head.words": 60})
        assert (tagger.version.manifest.facts["carried_on"], tagger.tag(SENTENCE)[2:]) == (carries_on, TAGS[2:])
