"""The support, the features and the objective."""

import random
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from distcat.alignment.model import cooccurrence
from distcat.alignment.model.batches import batches_of
from distcat.alignment.model.decoder import CUES, shipped
from distcat.alignment.model.features import pair_features
from distcat.alignment.model.inference import Inference
from distcat.alignment.model.jumps import Jumps
from distcat.alignment.model.spelling import Spellings, code_points
from distcat.alignment.model.support import Support, Vocabulary, halves
from distcat.alignment.model.tables import JUMPS, contexts_of, tables_apart
from distcat.alignment.model.translations import FEATURES, POWER, Evidence, Translations
from distcat.alignment.settings import AlignmentSettings
from distcat.engines.local import LocalEngine
from distcat.learn.model import Model, total
from distcat.learn.trainers import marginal_loss, train
from distcat.store.location import Location
from distcat.text.sentences import STRING, Sentences
from distcat.text.shards import write_shard


def block_of(pairs):
    return [Sentences.of([pair[side] for pair in pairs]).sorted() for side in (0, 1)]


def support_of(pairs, step=1):
    """With every `step`th pair of words."""
    sides = tuple(map(Vocabulary.counted, block_of(pairs)))
    every = np.array(list(product(*(range(len(side.words)) for side in sides))), np.int32)
    return Support(sides, every[::step].T.copy())


def word_pairs(support):
    sides = (side.words.take(ids).to_pylist() for side, ids in zip(support.vocabularies, support.pairs, strict=True))
    return list(zip(*sides, strict=True))


def test_a_vocabulary_counts_what_borders_on_punctuation():
    first, second = (Sentences.of(text).sorted() for text in ([[], ["a", "b", ",", "b"], []], [["b", "c", "a"]]))
    both = Vocabulary.sum([Vocabulary.counted(first), Vocabulary.counted(second)])
    assert both.words.to_pylist() == [",", "a", "b", "c"]
    assert [both.counts.tolist(), *both.edges.tolist()] == [[1, 2, 3, 1], [0, 1, 2, 0], [0, 1, 2, 0]]


def test_words_that_go_together_are_found_even_if_they_are_in_every_pair():
    choose = random.Random(0)
    numbers = [choose.sample(range(40), 4) for _ in range(200)]
    block = block_of([([*(f"s{n}" for n in own), "."], [*(f"t{n}" for n in own), "。"]) for own in numbers])
    found = word_pairs(Support(tuple(map(Vocabulary.counted, block)), cooccurrence.associated_pairs(block)))
    assert set(found) >= {(".", "。"), *((f"s{n}", f"t{n}") for n in range(40))}
    assert len(found) < 200


def test_emissions_are_those_of_the_table(pairs):
    support, block = support_of(pairs[:9], 3), block_of(pairs[:9])
    table = np.random.default_rng(0).random(support.rows).astype(np.float32)
    inference, (batch,) = Inference.of(support, contexts_of(support), 0.1, POWER), batches_of(block)
    rows = {pair: row for row, pair in enumerate(zip(*support.pairs.tolist(), strict=True))}
    lines, *places = batch.locate(np.arange(batch.cell_offsets[-1]))
    cells = list(zip(*(batch.ids[s][batch.offsets[s][lines] + places[s]].tolist() for s in (0, 1)), strict=True))
    for d, (listed, unlisted) in enumerate(halves(table, support.sizes)):
        wanted = [listed[rows[c]] if c in rows else unlisted[c[d]] * inference.bases[1 - d][c[1 - d]] for c in cells]
        assert inference.emissions(batch, {"words": table}).values[d] == pytest.approx(wanted)


def test_slices_of_the_table_give_the_counts_of_the_whole(pairs, tmp_path):
    support, shards = support_of(pairs[:9]), [Location.of(tmp_path) / name for name in "ab"]
    for shard, own in zip(shards, (pairs[:2], pairs[2:9]), strict=True):
        write_shard(shard, dict(zip("st", block_of(own), strict=True)))
    whole, chance = Inference.of(support, contexts_of(support), 0.1, POWER), np.random.default_rng(0)
    tables = {"words": chance.random(support.rows), "null": chance.random(sum(support.sizes))}

    def expected(inference, own, rows):
        with LocalEngine(1).pool(inference, own) as pool:
            return pool.expect(tables | {"words": tables["words"][rows]}, False)

    slices = [whole.sliced([shard]) for shard in shards]
    assert slices[0][1]["words"].mean() < 0.5
    parts = [
        expected(one, [shard], rows["words"])._replace(slices=rows)
        for (one, rows), shard in zip(slices, shards, strict=True)
    ]
    np.testing.assert_equal(total(parts), expected(whole, shards, ...))


def translations(support, counts, **settings):
    """The table, and its weights if each of these pairs was surely linked so many times."""
    own = np.array([counts.get(pair, 0.0) for pair in word_pairs(support)])
    table = Translations(support, Evidence(support, AlignmentSettings(**settings), own, own < 0), 0.5)
    weights = np.zeros(table.weight_shape)
    for listed, _ in halves(weights[: support.rows], support.sizes):
        listed[:] = own
    return table, weights


def test_translations_sum_to_one_and_a_link_is_no_evidence_for_itself():
    support = support_of([(["dog", "cat"], ["inu", "neko"])] * 3 + [(["owl"], ["zuku"])], 2)
    table, weights = translations(support, {("cat", "inu"): 1, ("dog", "neko"): 3}, templates=[])
    weights[support.rows :] = np.random.default_rng(0).normal(0, 3, 2 * len(FEATURES))
    held_out, whole = table.tables(weights, [True, False])
    for d, (listed, unlisted) in enumerate(halves(whole, support.sizes)):
        covered = np.bincount(support.pairs[d], support.vocabularies[1 - d].shares(POWER)[support.pairs[1 - d]], 4)
        assert np.bincount(support.pairs[d], listed, 4) + unlisted * (1 - covered) == pytest.approx(1)
    once, thrice = map(word_pairs(support).index, (("cat", "inu"), ("dog", "neko")))
    unlinked = table.tables(weights * (np.arange(len(weights)) >= support.rows), [True])[0]
    assert held_out[once] < unlinked[once] < whole[once]
    assert held_out[thrice] > unlinked[thrice]


@pytest.mark.parametrize(
    ("template", "linked", "helped", "unrelated"),
    [
        ("parts", ("walks", "去年"), ("walked", "过去"), ("walked", "走")),
        ("grams", ("walks", "去年"), ("sleepwalks", "去"), ("sleepwalks", "走")),
        ("stem", ("going", "去"), ("go", "去"), ("go", "走")),
        ("prefix", ("walks", "走"), ("walked", "走"), ("sleepwalks", "走")),
        ("character", ("go", "去"), ("go", "去年"), ("go", "过去")),
    ],
)
def test_a_link_helps_other_pairs_with_its_parts(template, linked, helped, unrelated):
    support = support_of([(["go", "going", "walks", "walked", "sleepwalks"], ["去", "去年", "过去", "走"])])
    counts = np.array([pair == linked for pair in word_pairs(support)], np.float32)
    evidence = Evidence(support, AlignmentSettings(templates=[template], source_language="en"), counts, counts < 0)
    evidence.update(counts, [np.bincount(ids, counts) for ids in support.pairs])
    for direction in (0, 1):
        lifts = dict(zip(word_pairs(support), evidence.features(direction, slice(None))[0], strict=True))
        assert lifts[helped] > 0 == lifts[unrelated] == lifts[linked]


def test_a_transliteration_is_learnt_from_pairs_of_which_most_are_none():
    choose, cyrillic = random.Random(0), str.maketrans("abvgdeziklmnoprstu", "абвгдезиклмнопрсту")
    words = ["".join(choose.choices("abvgdeziklmnoprstu", k=choose.randint(4, 8))) for _ in range(1000)]
    sides = (pa.array(own, STRING) for own in (words, [word.translate(cyrillic) + "ом" for word in words]))
    spellings, ids = Spellings.of(*(list(code_points(side)) for side in sides)), np.arange(1000, dtype=np.int32)
    edits = spellings.learn(np.stack([ids[:900], np.where(ids < 300, ids, ids + 1)[:900]]), np.ones(900))
    assert spellings.likeness(edits, np.stack([ids, ids])[:, 900:]).min() > 2
    assert np.quantile(spellings.likeness(edits, np.stack([ids, ids - 1])[:, 900:]), 0.95) < 0


def test_the_network_is_two_matrix_products():
    network, cues = shipped(), np.random.default_rng(0).random((5, CUES), np.float32)
    assert network.log_odds(cues) == pytest.approx(np.maximum(cues @ network.hidden, 0) @ network.output, abs=1e-3)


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
def test_each_template_ties_the_pairs_that_it_should(template, first, second, unrelated):
    source, target = (
        ["nation", "Paris", "go", "going", "walks", "walked"],
        ["nation", "paris", "去", "去年", "过去", "走"],
    )
    support = support_of([(source, target)])
    listed = word_pairs(support)
    in_dictionary = np.array([pair in (("go", "去"), ("walks", "走")) for pair in listed])
    features = pair_features(support, AlignmentSettings(templates=[template], source_language="en"), in_dictionary)[0]
    overlaps = (features @ features.T).toarray()[listed.index(first)]
    assert overlaps[listed.index(second)] > 0
    assert overlaps[listed.index(unrelated)] == 0


def untrained(pairs, folder, **settings):
    chosen = AlignmentSettings(jump_words=2, agreement=False, **settings)
    support, shard = support_of(pairs[:12], 3), Location.of(folder) / "shard.parquet"
    write_shard(shard, dict(zip("st", block_of(pairs[:12]), strict=True)))
    inference = Inference.of(support, contexts_of(support, chosen.jump_contexts), chosen.null, 1.0)
    tables = tables_apart(support, chosen, np.arange(len(support)) % 7 == 0)
    tables |= {name: Jumps(inference.jump_shape(d), 0.5) for d, name in enumerate(JUMPS) if chosen.model == "hmm"}
    start = {name: np.zeros(table.weight_shape) for name, table in tables.items()}
    return Model(tables, start, inference), LocalEngine(1).pool(inference, [shard]), chosen


@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("kind", ["model1", "hmm"])
def test_the_gradient_matches_finite_differences(pairs, tmp_path, kind, features):
    model, opened, _ = untrained(pairs, tmp_path, model=kind, train={"features": features})
    random = np.random.default_rng(0)
    position = random.normal(0, 0.3, sum(weights.size for weights in model.start.values()))
    with opened as pool:
        gradient = marginal_loss(model, pool, position).gradient
        for step in random.normal(0, 3e-3, (4, len(position))):
            change = (
                marginal_loss(model, pool, position + step).value - marginal_loss(model, pool, position - step).value
            )
            assert change / 2 == pytest.approx(gradient @ step, abs=2e-4)


@pytest.mark.parametrize("trainer", ["em", "hard-em", "gradient"])
@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("kind", ["model1", "hmm"])
def test_without_agreement_the_objective_never_falls(pairs, tmp_path, kind, features, trainer):
    training = {"features": features, "trainer": trainer, "rounds": 8}
    model, opened, settings = untrained(pairs, tmp_path, model=kind, train=training)
    with opened as pool:
        objectives = train(model, pool, settings.train).objectives
    assert np.diff(objectives).min() > -1e-3
    assert objectives[-1] > objectives[0]
