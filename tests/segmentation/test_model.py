import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat.engines.local import LocalEngine
from distcat.learn.distribution import Distribution
from distcat.learn.model import UNIT, Model
from distcat.learn.settings import TrainingSettings
from distcat.learn.trainers import marginal_loss, train
from distcat.segmentation.model.description import Description, code_length
from distcat.segmentation.model.features import SymbolClasses, feature_matrix, penalties
from distcat.segmentation.model.penalty import fit_length_penalty
from distcat.segmentation.model.support import find_substrings
from distcat.segmentation.model.unigram import WORDS, Decoder, UnigramExpectation
from distcat.segmentation.settings import WordSettings
from distcat.store.location import Location
from distcat.text.sentences import Sentences
from distcat.text.shards import write_shard

texts = st.lists(st.text("abc", min_size=1, max_size=8), min_size=1, max_size=5)
LINES = ["abcab", "cabab", "abc", "bca", "c"]


def lines_of(text):
    return Sentences.of([list(line) for line in text]).sorted()


def prepared(folder, parts, **settings):
    shards = [Location.of(folder / f"{number}.parquet") for number in range(len(parts))]
    for shard, part in zip(shards, parts, strict=True):
        write_shard(shard, {"symbols": lines_of(part)})
    substrings = find_substrings(LocalEngine(1), shards, WordSettings(**settings))
    return shards, substrings, list(map("".join, substrings.spellings(np.arange(len(substrings))).to_lists()))


def segmentations(line, words):
    if not line:
        yield []
    for end in range(1, len(line) + 1):
        if line[:end] in words:
            yield from ([line[:end], *rest] for rest in segmentations(line[end:], words))


def expected(expectation, shard, probabilities, hard):
    counts = {WORDS: np.zeros(len(probabilities), np.int64)}
    batches = expectation.prepare(shard)
    likelihood = sum(expectation.expect(batch, {WORDS: probabilities}, hard, counts) for batch in batches)
    return counts[WORDS] / UNIT, likelihood / UNIT


@given(texts, st.integers(1, 5), st.integers(1, 12))
def test_support_is_the_most_frequent_strings_of_each_length(tmp_path_factory, text, longest, most):
    wanted = Counter("".join(text))
    for n in range(2, longest + 1):
        strings = (line[i : i + n] for line in text for i in range(len(line) - n + 1))
        counts = Counter(string for string in strings if string[1:] in wanted and string[:-1] in wanted)
        floor = counts.most_common()[most][1] if len(counts) > most else 0
        wanted.update({string: count for string, count in counts.items() if count > floor})
    for parts in ([text], [[line] for line in text]):
        _, substrings, words = prepared(tmp_path_factory.mktemp("s"), parts, longest=longest, per_length=most)
        assert words == sorted(wanted, key=lambda word: (len(word), word))
        assert substrings.counts.tolist() == [wanted[word] for word in words]


@given(texts, st.integers(1, 5), st.integers(1, 12), st.integers(0, 99))
def test_dynamic_programs_match_enumeration(tmp_path_factory, text, longest, most, seed):
    (shard,), substrings, words = prepared(tmp_path_factory.mktemp("s"), [text], longest=longest, per_length=most)
    probabilities, factors = np.random.default_rng(seed).uniform(0.01, 1, (2, len(words))) ** 3
    score = dict(zip(words, probabilities * factors, strict=True))
    counts, likelihood, best, best_likelihood = Counter(), 0, [], 0
    for line in text:
        ways = [(math.prod(map(score.get, way)), way) for way in segmentations(line, score)]
        whole = sum(weight for weight, _ in ways)
        likelihood += math.log(whole)
        best_likelihood += math.log(max(ways)[0])
        best += max(ways)[1]
        for weight, way in ways:
            for word in way:
                counts[word] += weight / whole

    expectation = UnigramExpectation(substrings, factors)
    soft, hard = (expected(expectation, shard, probabilities, is_hard) for is_hard in (False, True))
    assert soft[0] == pytest.approx([counts[word] for word in words], abs=1e-5)
    assert soft[1] == pytest.approx(likelihood, abs=1e-5)
    assert hard[0].tolist() == [best.count(word) for word in words]
    assert hard[1] == pytest.approx(best_likelihood, abs=1e-5)
    _, decoded = Decoder(substrings, np.log(probabilities * factors)).decode(lines_of(text))
    assert "".join(words[word] for word in decoded) == "".join(text)
    assert sorted(words[word] for word in decoded) == sorted(best)


def test_a_long_line_of_unlikely_words_does_not_underflow(tmp_path):
    (shard,), substrings, _ = prepared(tmp_path, [["abcb" * 5000]], longest=32)
    probabilities = np.where(substrings.lengths == 32, 1e-3, 0.0)
    counts, likelihood = expected(UnigramExpectation(substrings, np.ones(len(substrings))), shard, probabilities, False)
    assert counts @ substrings.lengths == pytest.approx(20_000)
    assert likelihood == pytest.approx(20_000 / 32 * math.log(1e-3))


def small_model(folder, has_features):
    shards, substrings, _ = prepared(folder, [LINES], longest=4)
    symbols = SymbolClasses(np.array([0, 1, 1]), np.array([True, False, False]))
    features = feature_matrix(substrings, symbols, WordSettings()) if has_features else None
    words = Distribution(np.array([0, len(substrings)]), features, 0.2)
    expectation = UnigramExpectation(substrings, np.exp(-penalties(substrings, symbols, WordSettings(), 0.5)))
    return Model({WORDS: words}, {WORDS: np.zeros(words.weight_shape)}, expectation), shards


@pytest.mark.parametrize("has_features", [True, False])
def test_gradient_matches_finite_differences(tmp_path, has_features):
    model, shards = small_model(tmp_path, has_features)
    position = np.random.default_rng(0).normal(size=len(model.start[WORDS]))
    with LocalEngine(1).pool(model.expectation, shards) as pool:
        slopes = [
            (marginal_loss(model, pool, position + step).value - marginal_loss(model, pool, position - step).value) * 50
            for step in 0.01 * np.eye(len(position))
        ]
        assert marginal_loss(model, pool, position).gradient == pytest.approx(slopes, abs=1e-3)


@pytest.mark.parametrize("has_features", [True, False])
@pytest.mark.parametrize("trainer", ["em", "hard-em", "gradient"])
def test_the_objective_rises(tmp_path, trainer, has_features):
    model, shards = small_model(tmp_path, has_features)
    with LocalEngine(1).pool(model.expectation, shards) as pool:
        objectives = train(model, pool, TrainingSettings(trainer=trainer, rounds=10)).objectives
    assert np.diff(objectives).min() > -1e-4
    assert objectives[-1] > objectives[0] + 1


def test_substrings_share_a_feature_exactly_when_they_share_its_value(tmp_path):
    _, substrings, words = prepared(tmp_path, [LINES])
    symbols = SymbolClasses(np.array([0, 1, 1]), np.array([True, False, False]))
    features = feature_matrix(substrings, symbols, WordSettings())

    def values(word, count):
        classes = word.replace("c", "b")
        return word * (count > 1), len(word), word.count("a"), classes[0], classes[-1], classes[:2], classes[-2:]

    rows = list(map(values, words, substrings.counts.tolist()))
    shared = [[sum(a == b for a, b in zip(one, other, strict=True)) for other in rows] for one in rows]
    assert (features @ features.T).toarray().tolist() == shared


def test_context_shortens_the_code_only_where_it_predicts():
    chance = np.random.default_rng(0).integers(0, 8, 4000)
    cycle = np.arange(4000) % 8
    for items, order in ((chance, 1), (chance, 2), (cycle, 1)):
        assert code_length(items, order) == pytest.approx(4000 * math.log(8), rel=0.05)
    assert code_length(cycle, 2) < 50


@pytest.mark.parametrize(
    ("alone", "in_context", "chosen"),
    [(0.5, 0.707, 0.707), (0.5, 8, 0.5), (4, 4, 4), (0.125, 0.125, 0.125), (1e-9, 1e-9, 0.062)],
)
def test_the_search_follows_context_only_where_the_codes_agree(alone, in_context, chosen):
    def try_strength(strength):
        return Description(*(0.1 * math.log2(strength / best) ** 2 for best in (alone, in_context)))

    assert fit_length_penalty(np.ones(50), try_strength) == chosen
