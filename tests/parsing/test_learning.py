from types import SimpleNamespace

import numpy as np
import pyarrow.parquet as pq
import pytest

from distcat import Execution, UserError, evaluate, parse
from distcat.engines.local import LocalEngine
from distcat.job.decision import request_of
from distcat.job.migration import stored_settings
from distcat.learn.model import UNIT, Model
from distcat.learn.trainers import marginal_loss
from distcat.parsing.model.features import distributions
from distcat.parsing.model.grammar import LEFT, RIGHT
from distcat.parsing.model.guided import GuidedExpectation
from distcat.parsing.model.training import TreeExpectation
from distcat.parsing.settings import DependencySettings
from distcat.settings import load_settings
from distcat.store.work import Checkpoints
from tests.parsing.trees import rows_in, treebank, with_cells


@pytest.fixture(scope="module")
def plain(corpus):
    return parse(corpus, config="plain")


def learn(text, folder, settings=None, workers=1, **options):
    folder.mkdir(exist_ok=True)
    if not (path := folder / "text.conllu").exists():
        path.write_text(text)
    return parse(path, folder / "run", settings=settings, execution=Execution(workers), **options)


def model_of(parser):
    return parser.version.manifest.files


def shards_of(parser):
    return [file.location for file in parser.version.run.work.folder.files() if "shard-" in file.location.name]


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("trainer", ["em", "hard-em", "gradient"])
@pytest.mark.parametrize("config", ["default", "plain"])
def test_every_trainer_climbs_and_beats_the_neighbours(corpus, tmp_path, config, trainer, features):
    parser = parse(corpus, tmp_path, config=config, settings={"train.trainer": trainer, "train.features": features})
    objectives = parser.version.manifest.facts["training"]["objectives"]
    assert objectives[-1] > objectives[0]
    assert np.diff(objectives).min() > -1e-3
    scores = evaluate(tmp_path, corpus)
    assert scores["directed"] > scores["next_word_directed"] + 10


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("has_scorer", [True, False])
def test_gradient_matches_finite_differences(parser, plain, has_scorer, features):
    read, chance, guide = parser.reader().of_shard, np.random.default_rng(0), parser.grammar.prior.guide
    if has_scorer:
        tables = distributions(guide.symbols, features, 2.0, guide.shares)
        model = Model(
            tables, {}, GuidedExpectation(parser.grammar.prior, lambda shard: (read(shard), np.ones(300, int)))
        )
    else:
        tables = distributions(plain.grammar.inventory, features, penalty=2.0)
        model = Model(tables, {}, TreeExpectation(plain.grammar.inventory, plain.grammar.biases, 10, read))
    position = chance.normal(0, 0.3, sum(table.weight_shape[0] for table in tables.values()))
    with LocalEngine(1).pool(model.expectation, shards_of(parser)) as pool:
        gradient = marginal_loss(model, pool, position).gradient
        for direction in chance.normal(0, 1e-3, (5, len(position))):
            ahead, behind = (marginal_loss(model, pool, position + sign * direction).value for sign in (1, -1))
            assert (ahead - behind) / 2 == pytest.approx(gradient @ direction, abs=1e-4)


def test_harmonic_counts_favour_near_heads(tmp_path):
    rows = (f"{n}\tw\t_\t{tag}\t_\t_\t_\t_\t_\t_\n" for n, tag in enumerate(("ADJ", "DET", "NOUN"), 1))
    parser = learn("".join(rows), tmp_path, config="plain")
    expectation = TreeExpectation(parser.grammar.inventory, parser.grammar.biases, 10, parser.reader().of_shard)
    counts = expectation.harmonic_counts(*shards_of(parser)).counts
    assert counts["root"] / UNIT == pytest.approx([1 / 3] * 3, abs=1e-6)
    assert counts["attach"].reshape(3, 2, 3)[:, LEFT, 0] / UNIT == pytest.approx([0, 4 / 9, 2 / 9], abs=1e-6)


def test_gold_trees_never_reach_the_model(parser, corpus, tmp_path):
    for name, value in {"blank": "_", "wrong": "1"}.items():
        assert model_of(learn(with_cells(corpus.read_text(), value, 6, 7, 8), tmp_path / name)) == model_of(parser)


def test_workers_and_shard_size_change_nothing(parser, corpus, tmp_path):
    assert model_of(parse(corpus, tmp_path / "two", execution=Execution(2))) == model_of(parser)
    cut = parse(corpus, tmp_path / "cut", settings={"input.shard_bytes": 9000}, execution=Execution(2))
    assert len(shards_of(cut)) > 4
    assert model_of(cut) == model_of(parser)


@pytest.mark.parametrize("trainer", ["em", "gradient"])
def test_an_interrupted_run_resumes_to_the_same_model(corpus, tmp_path, monkeypatch, caplog, trainer):
    settings, append = {"train.trainer": trainer, "train.rounds": 8, "train.tolerance": 0}, Checkpoints.append

    def interrupt(journal, number, *others, **options):
        if number == 4:
            raise KeyboardInterrupt
        append(journal, number, *others, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoints, "append", interrupt)
        parse(corpus, tmp_path / "broken", settings=settings)
    with caplog.at_level("INFO", "distcat"):
        resumed = parse(corpus, tmp_path / "broken", settings=settings)
    assert "resuming after round 4" in caplog.text
    assert model_of(resumed) == model_of(parse(corpus, tmp_path / "whole", settings=settings))


def test_until_and_reruns(parser, corpus, tmp_path):
    assert parse(corpus, tmp_path, until="groups") is None
    assert model_of(parse(corpus, tmp_path)) == model_of(parser)
    assert parse(corpus, tmp_path).version.number == 1
    for number, change in enumerate([{"bias.length": 0.5}, {"max_words": 5}, {"groups.verb": "ADJ"}], 2):
        changed = parse(corpus, tmp_path, settings=change)
        assert changed.version.number == number
        assert model_of(changed) != model_of(parser)


def test_the_tag_set_chooses_the_defaults_that_the_user_has_not(parser, corpus, tmp_path):
    def in_force(parser):
        settings = parser.version.manifest.settings
        return parser.version.number, settings["scorer"]["use"], settings["max_words"], settings["train"]["trainer"]

    assert in_force(parser) == (1, "auto", 30, "em")
    for change, expected in (
        ({}, (1, "never", 10, "gradient")),
        ({}, (1, "never", 10, "gradient")),
        ({"train.trainer": "em"}, (2, "never", 10, "em")),
        ({"scorer.use": "always"}, (3, "always", 30, "em")),
    ):
        assert in_force(parse(corpus, tmp_path, settings={"column": "xpos"} | change)) == expected


def test_the_published_preset_has_fine_tags_and_no_biases(corpus, tmp_path):
    grammar = parse(corpus, tmp_path, config="berg-kirkpatrick").grammar
    assert sorted(grammar.inventory.tags) == ["DT", "IN", "JJ", "NN", "VBZ"]
    assert (grammar.biases.decisions == 1).all()
    assert grammar.biases.length == 0


def test_groups_for_an_unknown_tag_set(plain, corpus, tmp_path):
    text = corpus.read_text()
    for tag in ("NOUN", "VERB", "DET", "ADP", "ADJ", "PUNCT"):
        text = text.replace(f"\t{tag}\t", f"\t{tag.lower()}\t")
    assert not any(learn(text, tmp_path).grammar.inventory.groups.values())
    given = learn(text, tmp_path, {"groups": {"noun": "noun", "verb": ["verb"], "function": "det,adp"}})
    assert (given.grammar.probabilities["attach"] == plain.grammar.probabilities["attach"]).all()


@pytest.mark.parametrize(
    ("order", "side"), [(("ADP", "NOUN", "VERB", "."), RIGHT), (("VERB", "NOUN", "ADP", "."), LEFT)]
)
def test_adpositions_find_their_side(tmp_path, order, side):
    parser = learn("".join(f"{n}\tw\t_\t{tag}\t_\t_\t_\t_\t_\t_\n" for n, tag in enumerate(order, 1)), tmp_path)
    assert parser.grammar.inventory.object_side == side
    assert parser.parse(["w"] * 4, order)[1] == order.index("ADP") + 1


def test_rare_tags_past_the_cap_share_a_row(corpus, tmp_path):
    assert parse(corpus, tmp_path, config="fast", settings={"max_tags": 2}).grammar.inventory.tags == ["NOUN", "DET"]


def test_lexicon(parser):
    rows = {row["word"]: row for row in pq.read_table(str(parser.version.run.folder / "lexicon.parquet")).to_pylist()}
    assert list(rows) == ["ADJ", "ADP", "DET", "NOUN", "VERB"]
    assert [row["group"] for row in rows.values()] == ["other", "function", "function", "noun", "verb"]
    assert rows["VERB"]["root"] > 0.9
    assert sum(row["root"] for row in rows.values()) == pytest.approx(1)
    assert rows["NOUN"]["has_left"] > 0.8 > 0.1 > rows["DET"]["has_left"]
    assert rows["VERB"]["left_dependents"][0]["tag"] == "NOUN"


def test_corpora_with_nothing_to_learn_from(tmp_path):
    with pytest.raises(UserError, match=r"no UPOS tags; learn with .*xpos"):
        learn(with_cells(treebank(5), "_", 3), tmp_path / "untagged", {"column": "upos"})
    long = next(rows for rows in rows_in(treebank(20)) if len(rows) > 5)
    with pytest.raises(UserError, match="no sentence has 2 to 3 words"):
        learn("\n".join(map("\t".join, long)), tmp_path / "long", {"max_words": 3})
    with pytest.raises(UserError, match="empty"):
        learn("# only a comment\n", tmp_path / "empty")


def test_the_published_model_on_the_wall_street_journal(data_folder, tmp_path):
    text, plain = data_folder / "wsj-sample.conllu.gz", {"train.trainer": "em", "train.features": False}
    scores = []
    for settings in ({}, plain):
        parse(text, tmp_path, config="berg-kirkpatrick", settings=settings)
        scores.append(evaluate(tmp_path, text)["directed"])
    assert scores[0] >= max(63, scores[1] + 10)


@pytest.mark.parametrize(
    ("config", "stored"),
    [
        ("default", {}),
        ("fast", {"max_words": 8, "train.rounds": 30, "train.tolerance": 1e-5}),
        (
            "berg-kirkpatrick",
            {"column": "xpos", "train.rounds": 200, "bias.length": 0, "bias.verb_root": 1}
            | {f"bias.{name}": 1 for name in ("function_head", "modifier_head", "adposition")},
        ),
    ],
)
def test_a_preset_asks_for_what_it_did_in_release_0_2(config, stored):
    old = load_settings(DependencySettings, "plain", stored).model_dump(exclude={"scorer", "use_trees"})
    version = SimpleNamespace(manifest=SimpleNamespace(kind="dependency", settings=old))
    migrated = DependencySettings.model_validate(stored_settings(version))
    assert request_of(migrated, 0, "") == request_of(load_settings(DependencySettings, config, None), 0, "")
