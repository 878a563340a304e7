import shutil
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import distcat
from distcat import Lexicon, UserError
from distcat.categories.decoder import Decoder
from distcat.categories.hmm.newcomers import Newcomers
from distcat.categories.lexicon.contexts import Contexts
from distcat.categories.steps import attaching, counting
from distcat.categories.stored import CategoryFacts, stored_pairs
from distcat.categories.top_up import additions
from distcat.learn.model import UNIT
from distcat.store.run import Run
from distcat.text.sentences import Sentences
from tests.engines.corpus import SENTENCES
from tests.engines.corpus import SETTINGS as SMALL
from tests.engines.test_same_result import check_tables
from tests.toy import CLASSES

SETTINGS = SMALL | {"top_up": 2}
FIRST = ["the newtion saw a freshous dog .", "a cat zapized the newtion ."]
SECOND = ["this newtion liked every Aation .", "the dog saw a cat ."]


def write(file, lines):
    with file.open("a") as text:
        text.writelines(f"{line}\n" for line in lines)


def rerun(folder, **options):
    """Returns how many tokens have been topped up."""
    settings = SETTINGS | options.pop("settings", {})
    distcat.induce(folder / "corpus", folder / "run", settings=settings, **options)
    return CategoryFacts.of(Run(folder / "run").version()).topped_up


def rows(folder):
    return {row["word"]: row for row in pq.read_table(folder / "run/lexicon.parquet").to_pylist()}


@pytest.fixture(scope="module", autouse=True)
def small_scale():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(additions, "LEAST_TOKENS", 0)
        patch.setattr(counting, "_PAIRS_A_GROUP", 50)
        patch.setattr(counting, "ROWS_PER_GROUP", 10)
        patch.setattr(attaching, "ROWS_PER_GROUP", 10)
        yield


@pytest.fixture(scope="module")
def base(tmp_path_factory, small_scale):
    folder = tmp_path_factory.mktemp("base")
    (folder / "corpus").mkdir()
    write(folder / "corpus/a.txt", map(" ".join, SENTENCES))
    rerun(folder)
    return folder


@pytest.fixture
def folder(base, tmp_path):
    return shutil.copytree(base, tmp_path / "copy")


@pytest.mark.parametrize("names", [("b.txt", "c.txt"), ("a.txt", "a.txt")])
def test_counts_equal_a_plain_count_and_old_words_stay(base, folder, names):
    for name, lines in zip(names, (FIRST, SECOND), strict=True):
        write(folder / "corpus" / name, ["", *lines])
        tokens = rerun(folder)
    assert tokens == len(" ".join(FIRST + SECOND).split())
    sentences, run = SENTENCES + [line.split() for line in FIRST + SECOND], folder / "run"
    words, pairs = check_tables(run, sentences)

    old, new, version = rows(base), rows(folder), Run(run).version()
    assert [(word, row["count"]) for word, row in new.items()] == sorted(words.items())
    assert all(new[word] | {"count": row["count"]} == row for word, row in old.items())
    assert (version.facts.words, version.facts.tokens) == (len(words), words.total())
    assert version.facts.sentences == len(sentences)
    assert (version.manifest.facts["bigrams"], version.facts.drift) == (len(pairs), 0)
    for row in Lexicon(run).classes():
        own = [entry["count"] for entry in new.values() if entry["category"] == row["category"]]
        assert (row["tokens"], row["words"]) == (sum(own), len(own))
    expected = stored_pairs(Run(base / "run").version())
    for line in FIRST + SECOND:
        for pair in pairwise([CLASSES, *(new[word]["category"] for word in line.split()), CLASSES]):
            expected[pair] += 1
    assert (stored_pairs(version) == expected).all()


def test_new_words_are_placed_and_can_be_queried(folder):
    write(folder / "corpus/b.txt", FIRST)
    assert (
        "would top up version 1" in distcat.plan_induction(folder / "corpus", folder / "run", settings=SETTINGS).outlook
    )
    rerun(folder)
    write(folder / "corpus/c.txt", SECOND)
    rerun(folder)
    distcat.prune(folder / "run", keep=1)
    found, lexicon = rows(folder), Lexicon(folder / "run")
    for new, like in (("newtion", "dog"), ("freshous", "big"), ("zapized", "saw")):
        assert found[new]["category"] == found[like]["category"] == lexicon.similar(new)[0]["category"]
    assert len(lexicon.examples("newtion")) == 3
    assert lexicon.describe(found["dog"]["category"])["typical"]
    rerun(folder)
    assert [row["topped_up"] for row in distcat.versions(folder / "run")] == [False, True, True]


def test_text_without_new_words_and_with_repeats(base, folder):
    write(folder / "corpus/b.txt", ["a dog saw this cat ."] * 10)
    assert rerun(folder) == 60
    before, after = (Run(own / "run").version() for own in (base, folder))
    assert rows(folder)["dog"]["count"] == rows(base)["dog"]["count"] + 10
    assert stored_pairs(after).sum() == stored_pairs(before).sum() + 3 * 7
    assert CategoryFacts.of(after).excess_tokens == CategoryFacts.of(before).excess_tokens + 7 * 6


@pytest.mark.parametrize("options", [{"fresh": True}, {"settings": {"top_up": 0}}, {"settings": {"train.rounds": 2}}])
def test_other_requests_are_learnt_whole(folder, options):
    write(folder / "corpus/b.txt", FIRST)
    assert not rerun(folder, **options)
    assert "newtion" in rows(folder)


def test_a_lost_sentence_leaves_the_model(folder):
    write(folder / "corpus/b.txt", ["the secretion saw a dog ."])
    assert rerun(folder)
    (folder / "corpus/b.txt").unlink()
    write(folder / "corpus/c.txt", FIRST)
    assert not rerun(folder)
    assert "secretion" not in rows(folder)


def test_additions_do_not_pile_up(folder):
    for name, is_topped_up in (("b", True), ("c", False), ("d", True)):
        write(folder / f"corpus/{name}.txt", map(" ".join, SENTENCES[1:21]))
        assert bool(rerun(folder)) == is_topped_up


def test_lost_work_is_redone_and_the_model_stays(folder):
    write(folder / "corpus/b.txt", FIRST * 2 + ["the " + "newtion " * 50])
    rerun(folder)
    before, similar = rows(folder), Lexicon(folder / "run").similar("freshous")[0]
    shutil.rmtree(folder / "run/work")
    with pytest.warns(distcat.DistcatWarning, match="damaged or gone"):
        rerun(folder)
    assert rows(folder) == before
    assert Lexicon(folder / "run").similar("freshous")[0]["category"] == similar["category"]
    write(folder / "corpus/c.txt", SECOND)
    assert not rerun(folder)


@pytest.mark.parametrize("name", ["model", "transitions", "universal"])
def test_a_damaged_model_is_learnt_again(folder, name):
    Run(folder / "run").version().file(f"{name}.parquet").write(b"junk")
    write(folder / "corpus/b.txt", FIRST)
    with pytest.warns(distcat.DistcatWarning, match="must be learnt again"):
        assert "top up" not in distcat.plan_induction(folder / "corpus", folder / "run", settings=SETTINGS).outlook
        assert not rerun(folder)
    assert "newtion" in rows(folder)


@pytest.mark.parametrize("lost", ["counts/*/bigrams/*0.parquet", "counts/*/_done.json", "shards/*/shard-00000.parquet"])
def test_damage_that_no_ledger_shows_makes_the_run_a_whole_one(folder, lost):
    (folder / "run/ledger.json").unlink()  # nor has a rollback one
    for file in (folder / "run/work").glob(lost):
        file.unlink()
    write(folder / "corpus/a.txt", FIRST)
    with pytest.warns(distcat.DistcatWarning, match="Redoing it"):
        assert not rerun(folder)
    assert "newtion" in rows(folder)


def test_new_words_where_no_word_was_pooled(base, tmp_path):
    shutil.copytree(base / "corpus", tmp_path / "corpus")
    run, settings = tmp_path / "run", {"head.words": 60_000, "train.rounds": 0}
    rerun(tmp_path, settings=settings)
    for name in "bc":
        write(tmp_path / f"corpus/{name}.txt", ["the freshous newtion saw a dog .", "qa qb qc"])
        assert rerun(tmp_path, settings=settings)
    band = Contexts.added(Run(run).version()).read(0, 0)
    assert (band.words.to_pylist(), band.counts.tolist()) == (["freshous", "newtion", "qa", "qb", "qc"], [2] * 5)
    assert [side.toarray()[:, -1].tolist() for side in band.neighbours] == [[0, 0, 2, 0, 0], [0, 0, 0, 0, 2]]
    assert Lexicon(run).similar("qb") == []
    shutil.rmtree(run / "work")
    with pytest.warns(distcat.DistcatWarning, match="damaged or gone"):
        rerun(tmp_path, settings=settings)
    assert Lexicon(run).similar("qb")


def test_until_and_rollback(folder):
    write(folder / "corpus/b.txt", FIRST)
    assert not rerun(folder, until="vectors")
    assert rerun(folder)
    first = rows(folder)
    distcat.rollback(folder / "run", 1)
    write(folder / "corpus/c.txt", SECOND)
    assert rerun(folder) == len(" ".join(FIRST + SECOND).split())
    assert rows(folder).keys() > first.keys()


def test_answers_enter_the_lexicon_and_leave_when_retracted(folder):
    teacher = distcat.Teacher(folder / "run")
    teacher.teach([("dog", "THING"), ("cat", "THING")])
    write(folder / "corpus/b.txt", FIRST)
    assert rerun(folder)
    assert rows(folder)["dog"]["upos"] == "THING"
    teacher = distcat.Teacher(folder / "run")
    teacher.retract([answer["id"] for answer in teacher.answers()])
    write(folder / "corpus/c.txt", SECOND)
    assert rerun(folder)
    assert "THING" not in {row["upos"] for row in rows(folder).values()}


def test_the_guard_refuses_another_corpus(folder):
    write(folder / "corpus/b.txt", (f"w{n} x{n} y{n}" for n in range(700)))
    with pytest.raises(UserError, match="new words"):
        rerun(folder, settings={"max_drift": 5, "top_up": 50})
    assert rerun(folder, settings={"max_drift": 5, "top_up": 50}, force=True) == 2100


def test_the_m_step_follows_the_gradient_of_the_likelihood(base):
    decoder, sentences = Decoder(Run(base / "run").version()), Sentences.of([line.split() for line in FIRST])
    words, is_new = sentences.words.cast(pa.large_string()), decoder.rows(sentences.words) < 0
    start = decoder.memberships(words)
    start.data = 0.5 + start.data  # so that no category is certain
    model = Newcomers.of(decoder.stored, words, start, is_new, ("word", "affixes"), {})
    table, (batch,) = model.distributions["emissions"], model.expectation.batches(sentences)

    def objective(weights):
        probabilities = model.probabilities({"emissions": weights})
        counts = {name: np.zeros(own.shape, np.int64) for name, own in probabilities.items()}
        likelihood = model.expectation.expect(batch, probabilities, False, counts) / UNIT
        return likelihood + table.log_prior(weights, probabilities["emissions"]), counts["emissions"] / UNIT

    weights = np.random.default_rng(0).normal(0, 0.5, table.weight_shape)
    steps = 0.01 * np.eye(len(weights))
    numeric = [(objective(weights + step)[0] - objective(weights - step)[0]) / 0.02 for step in steps]
    assert table.gradient(weights, table.probabilities(weights), objective(weights)[1]) == pytest.approx(
        numeric, abs=1e-3
    )
