"""The trainers, on the tagger in each of its forms."""

import logging
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

from distcat import DistcatError
from distcat.categories.hmm.features import Spelt, feature_matrix
from distcat.categories.hmm.model import build_hmm
from distcat.categories.settings import CategorySettings
from distcat.cluster.capitals import Ties
from distcat.cluster.items import choose_items
from distcat.cluster.membership import strongest
from distcat.cluster.shortlist import Shortlist
from distcat.engines.local import LocalEngine
from distcat.learn.distribution import Distribution
from distcat.learn.lbfgs import Minimiser, Point
from distcat.learn.trainers import marginal_loss, train
from distcat.settings import load_settings
from distcat.store.location import Location
from distcat.store.work import Checkpoints, Step
from distcat.text.bigrams import count_bigrams, gathering
from distcat.text.repeats import Repeats
from distcat.text.sentences import STRING, Sentences
from distcat.text.shards import write_shard
from tests.toy import toy_sentences

FORMS = {"dense": {"hmm.candidates": 0}, "first order": {"hmm.order": 1}, "second order": {"hmm.order": 2}}


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    sentences = Sentences.of(toy_sentences(60)).sorted()
    write_shard(shard := Location.of(tmp_path_factory.mktemp("shard") / "shard.parquet"), {"words": sentences})
    counts = count_bigrams(sentences)
    vocabulary = pa.table({"word": counts.rows, "count": counts.matrix.sum(axis=1)})[1:]
    items = choose_items([vocabulary], 1000, pa.array([], STRING))
    by_item = gathering(items.of(counts.rows), len(items) + 1)
    bigrams = by_item @ counts.matrix @ by_item.T
    shortlist = Shortlist(len(items), *items.spelling(), bigrams.sum(axis=1)[:-1], np.ones(len(items)), bigrams)

    def build(form, **training):
        overrides = {"classes": 4, "hmm.sharpen": 1, "train": {"kappa": 200, "rounds": 12} | training} | FORMS[form]
        settings = load_settings(CategorySettings, None, overrides)
        start = None if form == "dense" else strongest(np.random.default_rng(0).random((len(items), 4)), 3)
        features = feature_matrix(Spelt(items.words, shortlist.forms, shortlist.shapes), ["word", "ngrams"], {})
        model = build_hmm(
            shortlist, Ties.none(items), start, [], features if settings.train.features else None, settings, Repeats()
        )
        with LocalEngine(1).pool(model.expectation, [shard]) as pool:
            return model, pool, settings.train

    return build


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_the_gradient_matches_finite_differences(tagger, form, features):
    model, pool, _ = tagger(form, features=features)
    random, size = np.random.default_rng(1), sum(weights.size for weights in model.start.values())
    position = random.normal(0, 0.2, size)
    gradient = marginal_loss(model, pool, position).gradient
    for direction in (*random.normal(0, 1, (3, size)), gradient):
        step = 0.02 * direction / np.linalg.norm(direction)
        rise = marginal_loss(model, pool, position + step).value - marginal_loss(model, pool, position - step).value
        assert rise / 2 == pytest.approx(gradient @ step, rel=2e-3, abs=1e-4)


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("trainer", ["em", "hard-em", "gradient"])
@pytest.mark.parametrize("form", FORMS)
def test_the_objective_never_falls(tagger, form, trainer, features):
    objectives = train(*tagger(form, trainer=trainer, features=features)).objectives
    assert np.diff(objectives).min() > -1e-3
    assert objectives[-1] > objectives[0] + 10


@pytest.mark.parametrize("trainer", ["em", "gradient"])
@pytest.mark.parametrize("is_damaged", [False, True])
def test_training_resumes_exactly(tagger, tmp_path, caplog, monkeypatch, trainer, is_damaged):
    model, pool, settings = tagger("dense", trainer=trainer, rounds=20, tolerance=0)
    checkpoints = Checkpoints(Step(Location.of(tmp_path)))
    train(model, pool, settings.model_copy(update={"rounds": 14}), checkpoints)
    if is_damaged:
        last = max(tmp_path.iterdir())
        last.write_bytes(last.read_bytes()[:500] + b"????" + last.read_bytes()[504:])
    rounds, append = [], checkpoints.append
    monkeypatch.setattr(
        checkpoints, "append", lambda n, *rest, **more: rounds.append(n + 1) or append(n, *rest, **more)
    )
    with caplog.at_level("INFO", "distcat"):
        resumed = train(model, pool, settings, checkpoints)
    whole = train(model, pool, settings)
    assert rounds == list(range(1 if is_damaged else 15, 21))
    assert ("Training starts again" if is_damaged else "resuming after round 14") in caplog.text
    assert resumed.objectives == whole.objectives
    np.testing.assert_array_equal(resumed.weights["emissions"], whole.weights["emissions"])


def test_the_log_tells_convergence_from_the_cap(tagger, caplog):
    caplog.set_level(logging.INFO, "distcat")
    assert train(*tagger("first order", rounds=3, tolerance=0)).ending == "cap"
    assert "cap of 3 rounds, not converged" in caplog.text
    assert train(*tagger("first order", rounds=500, tolerance=1e-3)).ending == "converged"
    assert "converged after" in caplog.text


def test_a_nan_is_an_error(tagger):
    model, pool, settings = tagger("dense")
    with pytest.raises(DistcatError, match="not a number"):
        train(replace(model, start={name: np.nan * w for name, w in model.start.items()}), pool, settings)


def test_the_m_step_reaches_the_counts_where_features_allow():
    counts = np.array([5.0, 1, 4, 300, 100])
    table = Distribution(np.array([0, 3, 5]), sp.csr_array(np.eye(5)))
    fitted = table.probabilities(table.maximise(np.zeros(5), counts, steps=30))
    np.testing.assert_allclose(fitted, [0.5, 0.1, 0.4, 0.75, 0.25], atol=1e-5)


def test_lbfgs_finds_the_bottom_of_rosenbrocks_valley():
    from scipy.optimize import rosen, rosen_der

    def objective(position):
        return Point(position, rosen(position), rosen_der(position))

    minimiser = Minimiser(objective(np.array([-1.2, 1.0, -0.5])))
    for _ in range(100):
        minimiser.step(objective)
    np.testing.assert_allclose(minimiser.point.position, 1, atol=1e-4)
