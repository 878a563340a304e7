import numpy as np
import pyarrow as pa
import pytest

from distcat import Lexicon, induce
from distcat.cluster.capitals import tie_capitals
from distcat.cluster.items import Items
from distcat.text.sentences import STRING
from tests.cluster.shortlists import shortlist_of
from tests.toy import CLASSES, toy_sentences

SENTENCES = (
    [["The", "dog", "saw", "the", "bush"]] * 3
    + [["Bush", "met", "Bush", "and", "Bush"]] * 2  # opens a third of the time, but is commoner than its twin
    + [["Rex", "saw", "the", "Dog"]]  # one has no twin, and the other opens nothing
)


def tied(sentences, spared=(), least_words=2):
    shortlist, words = shortlist_of(sentences)
    nothing = pa.array([], STRING)
    items = Items(pa.array(words, STRING), nothing, nothing)
    return tie_capitals(shortlist, items, np.array([words.index(word) for word in spared], int), least_words)


def test_tying_gives_the_counts_of_text_with_those_words_in_lower_case():
    shortlist, ties = tied(SENTENCES)
    expected, words = shortlist_of([[word.replace("The", "the") for word in sentence] for sentence in SENTENCES])
    order = ties.of(pa.array(words, STRING))
    assert sorted(ties.words.to_pylist()) == sorted(words)
    assert shortlist.counts[order].tolist() == expected.counts.tolist() == shortlist.counts.tolist()
    order = np.append(order, shortlist.items)
    assert (shortlist.bigrams.toarray()[np.ix_(order, order)] == expected.bigrams.toarray()).all()
    assert len(set(ties.of(pa.array(["The", "the"], STRING)))) == 1


@pytest.mark.parametrize("reason", [{"spared": ["The"]}, {"least_words": 10}])
def test_a_seed_is_not_tied_nor_a_word_that_a_category_needs(reason):
    assert "The" in tied(SENTENCES, **reason)[1].words.to_pylist()


@pytest.mark.parametrize("config", ["default", "fast"])
def test_an_opening_word_shares_its_twins_row_in_the_head_and_beyond_it(tmp_path, config):
    sentences = [[first.title(), *rest] for first, *rest in toy_sentences()] + [["Saw", "a", "cat", "."]]
    for more in (0, 50):  # and on a rerun
        induce(sentences + sentences[:more], tmp_path, classes=CLASSES, config=config, settings={"head.words": 60})
        for word in ("The", "Saw"):
            capital, lower = Lexicon(tmp_path).lookup([word, word.lower()])
            assert capital["memberships"] == lower["memberships"]
            assert capital["count"] == sum(sentence.count(word) for sentence in sentences + sentences[:more])


def test_tying_can_be_turned_off(tmp_path):
    sentences = [[first.title(), *rest] for first, *rest in toy_sentences()]
    induce(sentences, tmp_path, classes=2 * CLASSES, settings={"cluster": {"tie_capitals": False, "extra_classes": 0}})
    capital, lower = Lexicon(tmp_path).lookup(["The", "the"])
    assert capital["category"] != lower["category"]
