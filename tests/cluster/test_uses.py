import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from distcat import induce
from distcat.categories.steps import clustering
from distcat.cluster import uses
from distcat.cluster.ensemble import combine
from distcat.cluster.shortlist import Shortlist
from distcat.store.tables import read_table

WORDS = {
    "pronoun": ["he", "she", "they"],
    "auxiliary": ["has", "had"],
    "modal": ["can", "will"],
    "preposition": ["in", "on", "at"],
    "article": ["the"],
    "article too": ["a"],
    "noun": ["dog", "cat", "house", "tree"],
    "base": ["go", "see", "run"],
    "verb": ["went", "saw", "ran", "gone", "seen", "done", "made", "left"],
    "to": ["to"],
    "stop": ["."],
}
USES = {
    "past": ["went", "saw", "ran", "made", "left"],
    "participle": ["gone", "seen", "done", "made", "left"],
    "either": ["the", "a"],
    "place": ["in", "on", "at", "to"],
}
PATTERNS = [
    "pronoun past place either noun stop",
    "pronoun auxiliary participle place either noun stop",
    "pronoun past to base stop",
    "pronoun modal base either noun stop",
]


def sentences():
    choose = random.Random(0).choice
    return [[choose((WORDS | USES)[slot]) for slot in choose(PATTERNS).split()] for _ in range(3000)]


@pytest.fixture(scope="module", params=[{}, {"hmm.candidates": 0}], ids=["candidates", "dense"])
def tagger(request):
    """The runs are taken to have agreed on WORDS, where tenses and participles are one category and "to" is another."""
    labels = {word: label for label, words in enumerate(WORDS.values()) for word in words}
    forms = []

    def is_large(shortlist, classes):
        forms[:] = shortlist.forms.to_pylist()
        return True

    def agreed(*arguments):
        found, alternatives = combine(*arguments)
        found[:] = [labels[form] for form in forms]
        return found, alternatives

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clustering, "has_evident_uses", is_large)
        patch.setattr(clustering, "combine", agreed)
        settings = {"repeats": 0, "cluster.runs": 1, "cluster.place_words": False} | request.param
        return induce(sentences(), classes=len(WORDS), settings=settings)


def test_a_category_with_two_uses_is_split_and_its_ambiguous_words_follow_their_contexts(tagger):
    def tag(text):
        return tagger.tag(f"{text} in the house .".split())[-5]

    assert tag("he went") == tag("he made") != tag("he has made") == tag("he has gone")


def test_the_two_most_alike_categories_make_room(tagger):
    assert tagger.tag(["the", "dog"]) == tagger.tag(["a", "dog"])
    assert len(Counter(tag for tags in tagger.tag_sentences(sentences()) for tag in tags)) == len(WORDS)


def test_a_word_that_fills_its_category_gets_its_second_use(tagger):
    preposition, in_place, before_verb = (
        tagger.tag(f"he went {rest} .".split())[2] for rest in ("in the house", "to the house", "to see")
    )
    assert preposition == in_place != before_verb


@pytest.mark.parametrize(("tokens", "classes", "expected"), [(1e6, 45, False), (1e7, 12, False), (1e7, 45, True)])
def test_only_a_large_corpus_and_narrow_categories_have_evident_uses(tokens, classes, expected):
    shortlist = Shortlist(1, None, None, np.array([tokens]), None, None)
    assert uses.has_evident_uses(shortlist, classes) == expected


def test_sharpening_spares_a_second_use(tagger):
    (row,) = (row for row in read_table(tagger.version.verified("lexicon.parquet")).to_pylist() if row["word"] == "to")
    following = [after for words in sentences() for word, after in pairwise(words) if word == "to"]
    assert row["probability"] == pytest.approx(np.isin(following, WORDS["base"]).mean(), abs=0.02)
