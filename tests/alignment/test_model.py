"""The support, the features and the objective."""

from functools import partial

import numpy as np
import pytest

from distcat.alignment.model import cooccurrence
from distcat.alignment.model.features import pair_features
from distcat.alignment.model.support import Support
from distcat.alignment.model.tables import final_tables
from distcat.alignment.settings import AlignmentSettings
from distcat.engines.local import LocalEngine
from distcat.learn.model import Model
from distcat.learn.trainers import marginal_loss, train
from distcat.store.location import Location
from distcat.text.sentences import Sentences
from distcat.text.shards import write_shard


def support_of(pairs, folder, most=10**6, partitions=1):
    shard = Location.of(folder) / "shard.parquet"
    write_shard(shard, {name: Sentences.of([pair[side] for pair in pairs]).sorted() for side, name in enumerate("st")})
    vocabularies = cooccurrence.vocabularies_of([cooccurrence.count_words(shard)])
    split = partial(cooccurrence.split_pairs, vocabularies, partitions)
    merge = partial(cooccurrence.merge_pairs, vocabularies, partitions, most)
    parts = LocalEngine(1).shuffle(split, merge, [shard], partitions)
    return Support(vocabularies, cooccurrence.strongest_pairs(parts, most)), shard


def word_pairs(support):
    sides = (side.words.take(ids).to_pylist() for side, ids in zip(support.vocabularies, support.pairs, strict=True))
    return list(zip(*sides, strict=True))


def test_the_support_is_the_pairs_that_meet(pairs, tmp_path):
    wanted = sorted({(s, t) for source, target, _ in pairs[:5] for s in source for t in target})
    assert word_pairs(support_of(pairs[:5], tmp_path, partitions=3)[0]) == wanted


@pytest.mark.parametrize("most", [1, 7, 30])
def test_a_capped_support_does_not_depend_on_the_partitions(pairs, tmp_path, most):
    one, many = (word_pairs(support_of(pairs[:8], tmp_path, most, partitions)[0]) for partitions in (1, 5))
    assert len(one) == most
    assert one == many


@pytest.mark.parametrize(
    ("template", "first", "second", "unrelated"),
    [
        ("distance", ("nation", "nation"), ("Paris", "paris"), ("go", "去年")),
        ("dictionary", ("go", "去"), ("walks", "走"), ("go", "走")),
        ("stem", ("going", "去"), ("go", "去"), ("going", "走")),
        ("prefix", ("walks", "走"), ("walked", "走"), ("go", "走")),
        ("character", ("go", "去"), ("go", "去年"), ("go", "过去")),
        ("parts", ("walks", "去年"), ("walked", "过去"), ("walked", "走")),
    ],
)
def test_each_template_ties_the_pairs_that_it_should(tmp_path, template, first, second, unrelated):
    source, target = (
        ["nation", "Paris", "go", "going", "walks", "walked"],
        ["nation", "paris", "去", "去年", "过去", "走"],
    )
    support = support_of([(source, target)], tmp_path)[0]
    listed = word_pairs(support)
    in_dictionary = np.array([pair in (("go", "去"), ("walks", "走")) for pair in listed])
    features = pair_features(support, AlignmentSettings(templates=[template], source_language="en"), in_dictionary)[0]
    overlaps = (features @ features.T).toarray()[listed.index(first)]
    assert overlaps[listed.index(second)] > 0
    assert overlaps[listed.index(unrelated)] == 0


def untrained(pairs, folder, **settings):
    chosen = AlignmentSettings(jump_words=2, agreement=False, **settings)
    support, shard = support_of(pairs[:12], folder, most=60)  # capped, so that some pairs are unlisted
    tables, inference = final_tables(support, chosen, np.arange(60) % 7 == 0)
    start = {name: np.zeros(table.weight_shape) for name, table in tables.items()}
    return Model(tables, start, inference), LocalEngine(1).pool(inference, [shard]), chosen


@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("kind", ["model1", "hmm"])
def test_the_gradient_matches_finite_differences(pairs, tmp_path, kind, features):
    model, opened, _ = untrained(pairs, tmp_path, model=kind, train={"features": features})
    random = np.random.default_rng(0)
    position = random.normal(0, 0.3, sum(map(len, model.start.values())))
    with opened as pool:
        gradient = marginal_loss(model, pool, position).gradient
        for step in random.normal(0, 1e-3, (4, len(position))):
            change = (
                marginal_loss(model, pool, position + step).value - marginal_loss(model, pool, position - step).value
            )
            assert change / 2 == pytest.approx(gradient @ step, abs=1e-5)


@pytest.mark.parametrize("trainer", ["em", "hard-em", "gradient"])
@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("kind", ["model1", "hmm"])
def test_without_agreement_the_objective_never_falls(pairs, tmp_path, kind, features, trainer):
    training = {"features": features, "trainer": trainer, "rounds": 8}
    model, opened, settings = untrained(pairs, tmp_path, model=kind, train=training)
    with opened as pool:
        objectives = train(model, pool, settings.train).objectives
    assert np.diff(objectives).min() > -1e-4
    assert objectives[-1] > objectives[0]
