import numpy as np
import pytest
import scipy.sparse as sp

from distcat import Tagger, Teacher, UserError
from distcat.categories.answers.learner import ridge
from distcat.categories.answers.questions import _most_telling
from tests.toy import WORDS, tagged_sentences, toy_conllu, toy_sentences

GOLD = {tuple(word for word, _ in sentence): [tag for _, tag in sentence] for sentence in tagged_sentences()}


def tags_of(run, sentence):
    return [token.upos for token in Tagger.load(run)(sentence.split())]


def accuracy(teacher, spelt):
    found = [tag for sentence in teacher.tag(GOLD) for _, tag, _ in sentence]
    return np.mean(np.array(found) == [spelt(tag) for tags in GOLD.values() for tag in tags])


@pytest.mark.parametrize("spelt", [str, str.lower])
def test_forty_answers_teach_the_toy_language_in_any_tag_set(run, spelt):
    teacher, asked = Teacher(run), []
    for _ in range(4):
        asked += (questions := teacher.ask(10))
        teacher.teach(one | {"tag": spelt(GOLD[tuple(one["tokens"])][one["index"]])} for one in questions)
    assert len({(tuple(one["tokens"]), one["index"]) for one in asked}) == 40
    assert (right := accuracy(teacher, spelt)) > 0.95
    assert (progress := teacher.progress())["low"] < 100 * right
    assert progress["answers"] == 40
    assert spelt is str or set(teacher.tags) == set(map(spelt, WORDS))


def test_a_word_list_spreads_to_similar_words(run):
    others = [("dog", "NOUN"), ("house", "NOUN"), ("bird", "NOUN"), ("the", "DET")]
    Teacher(run).teach([(word, "IDEO") for word in WORDS["ADJ"][3:6]] + others)
    assert tags_of(run, f"the {WORDS['ADJ'][12]} cat")[1:] == ["IDEO", "NOUN"]
    assert tags_of(run, "the frumious dog") == ["DET", "IDEO", "NOUN"]


def test_what_was_said_holds_against_all_evidence(run, tmp_path):
    teacher, sentence = Teacher(run), toy_sentences(1)[0]
    (tmp_path / "gold.conllu").write_text(toy_conllu(200))
    teacher.teach(tmp_path / "gold.conllu")
    teacher.teach([("cat", "INTJ"), ("unheard", "SYM"), {"tokens": sentence, "index": 0, "tag": "X"}])
    teacher.teach([{"tokens": ["the", "cat", "cat"], "index": 2, "tag": "NUM"}])
    assert tags_of(run, "the cat cat") == ["DET", "INTJ", "NUM"]
    assert tags_of(run, "a unheard cat") == ["DET", "SYM", "INTJ"]
    assert teacher.tag([sentence])[0][0][1:] == ("X", 1)
    assert tags_of(run, " ".join(sentence[:-1]))[0] == "DET"
    assert not {"cat"} & {one["tokens"][one["index"]] for one in teacher.ask(100)}


def test_context_chooses_among_a_words_tags(run, tmp_path):
    (tmp_path / "gold.conllu").write_text(toy_conllu(200))
    Teacher(run).teach(tmp_path / "gold.conllu")
    assert tags_of(run, "the duck duck a dog .")[1:3] == ["NOUN", "VERB"]
    Teacher(run).teach([("duck", "NOUN"), ("duck", "VERB")])
    assert tags_of(run, "a bird duck the duck .")[2::2] == ["VERB", "NOUN"]


def test_a_fixed_tag_set_allows_no_other(run):
    (teacher := Teacher(run)).use_tags(["open", "closed"])
    teacher.teach([("dog", "open"), ("the", "closed")])
    assert tags_of(run, "a cat") == ["closed", "open"]
    with pytest.raises(UserError, match="'opne' is not in this run's tag set"):
        teacher.teach([("cat", "opne")])


def test_a_name_that_is_a_tag_tags_its_categories(run):
    teacher = Teacher(run)
    for category, _, _ in teacher.tag([["the", "big"]])[0]:
        teacher.name(category, "PART")
    assert tags_of(run, "every red dog")[:2] == ["PART", "PART"] != tags_of(run, "dog saw")


def test_skipped_words_are_not_asked_and_questions_run_out(run):
    first = (teacher := Teacher(run)).ask(5)
    words = [{one["tokens"][one["index"]] for one in some} for some in (first, teacher.ask(5, skip=first))]
    assert first == Teacher(run).ask(5)
    assert not words[0] & words[1]
    teacher.teach((word, tag) for tag, own in WORDS.items() for word in own)
    assert teacher.ask() == []


def test_ridge_finds_the_posterior_mean():
    chance = np.random.default_rng(0)
    features = sp.random_array((30, 50), density=0.2, rng=chance, dtype=np.float32).tocsr()
    targets, precisions, dense = chance.normal(size=(30, 3)), chance.uniform(1, 20, 30), features.toarray()
    exact = dense.T @ np.linalg.solve(dense @ dense.T + np.diag(1 / precisions), targets)
    assert np.allclose(ridge(features, targets, precisions), exact, atol=0.02)


def test_a_batch_does_not_ask_twice_about_words_that_are_alike():
    covariance = np.kron(np.eye(2), np.ones((2, 2))).astype(np.float32) + np.float32(0.1) * np.eye(4, dtype=np.float32)
    counts = np.array([90, 100, 40, 30])
    assert _most_telling(covariance, np.ones(4), counts, counts, 2) == [1, 2]
