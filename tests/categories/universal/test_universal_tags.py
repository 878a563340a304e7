import gzip
import pickle
import random
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from distcat import Lexicon, induce, load, tag_corpus, tag_files
from distcat.categories.demo import write_demo_corpus
from distcat.categories.steps import universal
from distcat.categories.universal.prior import WEIGHTS, read_prior
from distcat.categories.universal.reasons import Reasons
from distcat.categories.universal.sample import Sample
from distcat.categories.universal.statistics import Statistics
from distcat.categories.universal.tags import TAGS
from distcat.errors import UserError
from distcat.text.sentences import Sentences
from tests.conftest import ROOT
from tests.toy import CLASSES, toy_sentences

SENTENCE = ["the", "dog", "saw", "a", "big", "unseention", "!", "42"]
ENGLISH = {
    "ADP": "of in for with by from on",
    "DET": "the a an",
    "CCONJ": "and or",
    "AUX": "is are be can",
    "NOUN": "object class value function method name statement expression exception type argument attribute list",
    "VERB": "used called defined evaluated executed raised",
    "PUNCT": ". , ( )",
}


def printed(tagger, file, format):
    return b"".join(tag_files(tagger, file, format)).decode()


def guessed(sentences):
    sample = Sample.of(Sentences.of(sentences))
    return read_prior().guess(Statistics(sample))[sample.sentences.ids]


def test_common_english_words_get_their_tags(tmp_path):
    tagger = induce(write_demo_corpus(tmp_path), config="fast")
    words, tags = zip(*((word, tag) for tag, some in ENGLISH.items() for word in some.split()), strict=True)
    found = np.array(TAGS)[tagger.universal.of_words(pa.array(words)).argmax(1)]
    assert np.mean(found == tags) >= 0.75


@pytest.mark.parametrize(("name", "least"), [("yo-masakhane", 65), ("rw-masakhane", 60), ("ee-masakhane", 60)])
def test_accuracy_on_languages_that_the_prior_was_not_fitted_on(data_folder, name, least):
    blocks = gzip.decompress((data_folder / f"ud/{name}.conllu.gz").read_bytes()).decode().strip().split("\n\n")
    rows = [[row for line in block.split("\n") if (row := line.split("\t"))[0].isdigit()] for block in blocks]
    sentences, gold = [[row[1] for row in some] for some in rows], [row[3] for some in rows for row in some]
    tokens = [token for some in induce(sentences, config="fast").pipe(sentences) for token in some]
    accuracy = 100 * np.mean([token.upos == tag for token, tag in zip(tokens, gold, strict=True)])
    assert accuracy >= least
    assert 100 * np.mean([token.upos_probability for token in tokens]) == pytest.approx(accuracy, abs=12)


def test_the_prior_is_small_and_knows_no_script():
    assert WEIGHTS.stat().st_size < 300_000
    sentences, cyrillic = toy_sentences(200), {ord("a") + n: ord("а") + n for n in range(26)}
    respelt = [[word.translate(cyrillic) for word in words] for words in sentences]
    assert np.array_equal(guessed(sentences), guessed(respelt))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sentences", [[["a"]], [["."], ["."]], [["a"] * 500], [["A", "a"], [], ["1"], ["$"]]])
def test_the_least_of_texts_gets_probabilities(sentences):
    assert guessed(sentences).sum(1) == pytest.approx(1, abs=1e-5)


def test_every_output_has_the_same_tags(toy_run, tmp_path):
    tagger, file = load(toy_run), tmp_path / "a.txt"
    file.write_text(" ".join(SENTENCE) + "\n")
    tags, probabilities = zip(*((token.upos, token.upos_probability) for token in tagger(SENTENCE)), strict=True)
    assert tags[-2:] == ("PUNCT", "NUM")  # though the corpus has neither word, and no number
    assert all(1 / len(TAGS) < probability <= 1 for probability in probabilities)
    assert printed(tagger, file, "upos").split() == list(map("{}/{}".format, SENTENCE, tags))
    for format, column in (("conllu", 3), ("vertical", 2)):
        rows = [line.split("\t") for line in printed(tagger, file, format).splitlines() if "\t" in line]
        assert tuple(row[column] for row in rows) == tags
    tag_corpus(tagger, file, tmp_path / "out")
    [row] = pq.read_table(tmp_path / "out").to_pylist()
    assert (tuple(row["upos"]), tuple(row["upos_probabilities"])) == (tags, probabilities)


def test_the_lexicon_and_lookup_have_each_words_tag(toy_run):
    words = [*pq.read_table(toy_run / "lexicon.parquet")["word"].to_pylist(), "unseention", "Dog"]
    rows, expected = Lexicon(toy_run).lookup(words), load(toy_run).universal.of_words(pa.array(words))
    assert [row["upos"] for row in rows] == [TAGS[best] for best in expected.argmax(1)]
    assert [row["upos_probability"] for row in rows] == pytest.approx(expected.max(1))


def test_a_tag_depends_on_the_neighbours_within_its_sentence_alone(toy_run):
    tagger, sentences = load(toy_run).universal, [["the", "duck", "saw"], [], ["dog", "duck", "a"], ["duck"]]
    together = tagger.in_context(Sentences.of(sentences))
    assert np.array_equal(together, np.vstack([tagger.in_context(Sentences.of([one])) for one in sentences]))
    assert np.abs(together[1] - together[4]).max() > 0.01


def test_a_saved_model_needs_no_prior(toy_run, tmp_path, monkeypatch):
    tagger = load(toy_run)
    tagger.save(tmp_path / "model.zip")
    monkeypatch.delattr("distcat.categories.universal.prior.Prior.guess")
    assert load(tmp_path / "model.zip")(SENTENCE) == pickle.loads(pickle.dumps(tagger))(SENTENCE) == tagger(SENTENCE)


def test_a_stored_model_gives_the_tags_that_it_gave():
    tokens = load(ROOT / "tests/stored/universal.zip")(SENTENCE)
    assert [token.upos for token in tokens] == ["PRON", "VERB", "ADP", "PRON", "NOUN", "VERB", "PUNCT", "NUM"]
    expected = [0.955, 0.908, 0.326, 0.954, 0.7, 0.962, 0.999, 0.999]
    assert [token.upos_probability for token in tokens] == pytest.approx(expected, abs=1e-3)


def test_a_model_of_an_earlier_release_has_none_until_it_is_learnt_again(tmp_path):
    shutil.copytree(ROOT / "tests/stored/0.2/categories", run := tmp_path / "run")
    (file := tmp_path / "a.txt").write_text("the dog\n")
    tagger = load(run)
    assert [(token.upos, token.upos_probability) for token in tagger("dog")] == [(None, None)]
    assert printed(tagger, file, "conllu").split("\t")[3] == "X"
    assert {row["upos"] for row in (*Lexicon(run).classes(), *Lexicon(run).lookup(["dog", "zork"]))} == {None}
    with pytest.raises(UserError, match="run induce again"):
        printed(tagger, file, "upos")
    assert induce(toy_sentences(), run, classes=CLASSES, fresh=True)("dog")[0].upos in TAGS


def test_a_large_corpus_is_sampled_alike_however_it_is_cut(tmp_path, monkeypatch):
    monkeypatch.setattr(universal, "SAMPLE_TOKENS", 500)
    lines, found = [" ".join(words) + "\n" for words in toy_sentences(300)], []
    for files in (1, 3):
        random.Random(files).shuffle(lines)
        (folder := tmp_path / f"text{files}").mkdir()
        for number in range(files):
            (folder / f"{number}.txt").write_text("".join(lines[number::files]))
        tagger = induce(
            folder, tmp_path / f"run{files}", classes=CLASSES, config="fast", settings={"input.shard_bytes": 4000}
        )
        found.append(tagger.universal.identity)
    assert found[0] == found[1]
    # A word outside the sample goes by its category and its ending.
    words = [word for word in {word for line in lines for word in line.split()} if word.endswith("tion")]
    is_outside = tagger.universal.classes(pa.array(words))[:, 0] < 0
    best = tagger.universal.of_words(pa.array(words)).argmax(1)
    assert set(best[is_outside]) == {np.bincount(best[~is_outside]).argmax()}


def test_a_sample_is_bounded_however_long_a_sentence_is():
    sample = universal.lowest(Sentences.of([[], list("abcdefgh")]), 5)
    assert (sample.to_lists(), len(sample.words)) == ([list("abcde")], 5)


def test_each_category_is_told_why_it_looks_so():
    rows = [("a", 60, 0, "DET"), ("an", 30, 0, "DET"), ("it", 10, 0, "PRON"), (".", 100, 2, "PUNCT")]
    rows += [(f"wordy{letter}", 5, 1, "NOUN") for letter in "abcdefghijklmnopqrst"]
    table = pa.table(list(zip(*rows, strict=True)), ["word", "count", "category", "upos"])
    reasons = Reasons.of(table[:1], 4) + Reasons.of(table[1:], 4)
    pairs = np.zeros((5, 5), np.int64)
    pairs[[4, 0, 1, 2], [0, 1, 2, 4]] = 100
    found = pa.table(reasons.columns(pairs)).to_pydict()
    assert (found["upos"], found["upos_share"]) == (["DET", "NOUN", "PUNCT", None], [0.9, 1, 1, None])
    assert found["why"] == [
        "Looks like determiners: a closed class, mostly 2 short words; 100% open a sentence; 100% come before nouns.",
        "Looks like nouns: an open class of 20 long words; 90% come after determiners; 100% come before punctuation.",
        "Looks like punctuation: 100% of its tokens have no letters; 100% come after nouns; 100% end a sentence.",
        None,
    ]


def test_classes_says_that_the_tags_are_guesses(distcat, toy_run):
    shown = distcat("classes", toy_run)
    assert shown.stdout.count("Looks like ") == CLASSES
    assert "guesses" in shown.stderr
