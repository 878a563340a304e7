"""What a tagger says of raw text."""

import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat import UserError, load
from distcat.categories.hmm import lattice
from distcat.compiled import interpreted
from distcat.store.tables import read_table
from distcat.text.sentences import Sentences
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def tagger(toy_run):
    return load(toy_run)


def test_tokens_of_prose(tagger):
    tokens = tagger("\ufeffthe dog saw a co\xadop.\r\n\r\n  A 猫, 😀!", tokenizer="unicode")
    assert [(token.text, token.start, token.end, token.sentence, token.unseen) for token in tokens[3:]] == [
        ("a", 13, 14, 0, False),
        ("coop", 15, 20, 0, True),
        (".", 20, 21, 0, False),
        ("A", 27, 28, 1, True),
        ("猫", 29, 30, 1, True),
        (",", 30, 31, 1, True),
        ("😀", 32, 33, 1, True),
        ("!", 33, 34, 1, True),
    ]
    assert [token.category for token in tokens[:6]] == tagger.tag([token.text for token in tokens[:6]])
    assert [token.text for token in tagger("a dog.")] == ["a", "dog."]
    with pytest.raises(UserError, match="`tokenizer` takes one of"):
        tagger("a", tokenizer="spacy")


@given(texts=st.lists(st.text("ab é́猫😀.\n\r\t\xa0,", max_size=30), max_size=4), is_prose=st.booleans())
def test_offsets_give_the_tokens_back(tagger, texts, is_prose):
    tokenizer = "unicode" if is_prose else "whitespace"
    for text, tokens in zip(texts, tagger.pipe(texts, tokenizer=tokenizer), strict=True):
        assert [token.text for token in tokens] == ["".join(text[token.start : token.end].split()) for token in tokens]
        assert "".join(token.text for token in tokens) == "".join(text.split())
        assert [token[:5] for token in tokens] == [token[:5] for token in tagger(text, tokenizer=tokenizer)]


def test_probabilities_equal_those_of_enumeration(tagger):
    words = Sentences.of([["the", "duck", "wug", "zzz", "."]])
    graph, boundary = tagger.decoder._viterbi(words)[0], tagger.classes
    paths = np.array(list(product(*(range(*graph.starts[word : word + 2]) for word in words.ids))))
    padded = np.pad(graph.categories[paths], ((0, 0), (2, 1)), constant_values=boundary)
    moves = graph.transitions[padded[:, :-2] * (boundary + 1) + padded[:, 1:-1], padded[:, 2:]]
    weights = graph.emissions[paths].prod(1) * moves.prod(1)
    tokens = tagger(words.to_lists()[0])
    shares = [weights[padded[:, 2 + place] == token.category].sum() for place, token in enumerate(tokens)]
    assert [token.probability for token in tokens] == pytest.approx(shares / weights.sum(), abs=1e-4)
    assert min(shares) < 0.99 * weights.sum()
    with interpreted():
        assert lattice.decode(words.ids, words.offsets, graph).tolist() == paths[weights.argmax()].tolist()


@given(st.lists(st.lists(st.sampled_from(["the", "The", "duck", "saw", "a", ".", "wug", "e\u0301"]), max_size=6)))
def test_one_sentence_is_tagged_as_in_a_batch(tagger, sentences):
    batched = tagger.tag_sentences([*sentences, [f"wug{n}" for n in range(300)]])[:-1]
    assert [tagger.tag(sentence) for sentence in sentences] == batched
    assert [tagger.tag(np.array(sentence, str)) for sentence in sentences] == batched


@pytest.mark.parametrize("tokens", [["the", ""], ["the", None], ["the", 1], ["\ud800"], {"the": 1}])
def test_one_sentence_is_checked_as_a_batch_is(tagger, tokens):
    with pytest.raises(UserError, match="must"):
        tagger.tag(tokens)


def test_tagging_leaves_the_pickle_as_it_was(toy_run):
    before = pickle.dumps(tagger := load(toy_run))
    tagger.tag(["the", "dog"]), tagger("a wug saw it.", tokenizer="unicode")
    assert pickle.dumps(tagger) == before


def test_an_unseen_word_changes_no_probability_in_other_sentences():
    tagger = load(ROOT / "tests/stored/universal.zip")
    words = read_table(tagger.version.verified("lexicon.parquet"))["word"].to_pylist()
    assert next(tagger.pipe([words, ["wugtion"]])) == tagger(words)
