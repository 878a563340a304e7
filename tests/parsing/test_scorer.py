import numpy as np
import pytest

from distcat import Execution, evaluate, parse
from distcat.categories.universal.tags import TAGS
from distcat.parsing.model.cues import Bare
from distcat.parsing.model.layers import FAR, score_arcs, transform
from distcat.parsing.model.relations import LABELS, RIGHTWARD
from distcat.parsing.model.scorer import Examples, Pass, first_weights
from distcat.text.sentences import Sentences
from tests.parsing.trees import heads_in, rows_in, treebank


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def tagged(parser, *sentences):
    pairs = [[token.rsplit("/", 1) for token in sentence.split()] for sentence in sentences]
    return parser.reader().tagged(*(Sentences.of([[pair[side] for pair in one] for one in pairs]) for side in (0, 1)))


@pytest.mark.parametrize("rows", [1, 6, 13])
def test_a_layer_is_a_matrix_product(rows):
    inputs, weights, out = normal(9, 5), normal(11, 32), np.zeros((rows, 32), np.float32)
    transform(inputs, taps := np.random.default_rng(0).integers(9, size=(rows, 2)), weights, 0.0, out)
    assert out == pytest.approx(np.maximum(inputs[taps].reshape(rows, -1) @ weights[:-1] + weights[-1], 0), abs=1e-5)


def test_an_arc_sees_its_ends_and_the_words_between():
    n = FAR + 4
    roles, reach, outer, scores = normal(n + 1, 3, 32), normal(2 * FAR + 1, 32), normal(3, 32), np.zeros(1 + n * n, "f")
    score_arcs(roles, np.array([0, 1, n + 1]), reach, outer, scores)
    own, expected = roles[1:], np.zeros((n, n))
    for h, d in np.ndindex(n, n):
        units = (
            own[h, 0] + own[d, 1] + own[min(h, d) + 1 : max(h, d), 2].sum(0) + reach[FAR + np.clip(h - d, -FAR, FAR)]
        )
        expected[h, d] = np.maximum(units, 0) @ outer[1 + np.sign(h - d)]
    assert scores[1:] == pytest.approx((expected - expected.max(0)).ravel(), abs=1e-3)


def test_gradient_matches_finite_differences():
    """The last sentence has crossing arcs, and some heads and labels are not known."""
    rng, heads = np.random.default_rng(0), np.array([2, 0, 2, 5, 3, 0, -1, 4, 0, 3, -1, 3, 5])
    weights = first_weights(7, 16, 16, rng) | {"lexical": normal(3, 16) / 10, "arcs": normal(3, 16) / 8}
    keys, labels = rng.integers(3, size=(2, 13)), rng.integers(-9, len(LABELS), size=13)
    given = Examples(normal(13, 7), keys, np.array([0, 5, 6, 13]), heads, labels)

    def loss(changed):
        return Pass(weights | changed, *given[:3]).loss(given)

    for name, gradient in loss({})[1].items():
        step = 1e-3 * gradient / np.linalg.norm(gradient) + 1e-4 * rng.standard_normal(gradient.shape, np.float32)
        ahead, behind = (loss({name: weights[name] + sign * step})[0] for sign in (1, -1))
        assert (ahead - behind) / 2 == pytest.approx((gradient * step).sum(), rel=0.03), name


def test_a_word_keeps_what_stood_beside_it(parser):
    text = Bare(tagged(parser, "(/PUNCT ma/X ,/PUNCT —/PUNCT ta/X )/PUNCT o/X", "!/PUNCT", "so/X"))
    assert text.in_place.reshape(4, -1).tolist() == [
        [1, 1, 1, 0, 0, 0, *(0, 1, 0, 0, 1, 1)],
        [0, 1, 0, 0, 1, 1, *(0, 1, 0, 1, 0, 0)],
        [0, 1, 0, 1, 0, 0, *(1, 0, 0, 0, 0, 0)],
        [1, 0, 0, 0, 0, 0, *(1, 0, 0, 0, 0, 0)],
    ]


def test_trees_and_relations_follow_universal_dependencies(parser):
    trees = parser.trees(tagged(parser, "the/DET old/ADJ dog/NOUN sees/VERB a/DET cat/NOUN ./PUNCT", "in/ADP it/PRON"))
    assert trees.heads.tolist() == [3, 3, 4, 0, 6, 4, 4, 2, 0]
    assert trees.relations.to_pylist() == ["det", "amod", "nsubj", "root", "det", "obj", "punct", "case", "root"]


def test_any_tags_give_relations_that_fit_their_arcs(parser):
    rng = np.random.default_rng(0)
    block = tagged(parser, *(" ".join(f"w/{tag}" for tag in rng.choice(TAGS, length)) for length in range(60)))
    heads, relations, is_mark = parser.trees(block)
    places = np.concatenate([np.arange(length) + 1 for length in range(60)])
    relations = np.array(relations.to_pylist())
    assert ((relations == "root") == (heads == 0)).all()
    assert ((relations == "punct") == (is_mark & (heads > 0))).all()
    assert set((heads < places)[np.isin(relations, RIGHTWARD)]) == {True}


def test_the_same_tags_are_parsed_by_the_order_of_their_language():
    """Whether an adposition between two nouns goes with the first or the second, only the rest of the text can say."""
    sentences = [[(row[1], row[3]) for row in rows[:-1]] for rows in rows_in(treebank(300))]
    for order, head in ((1, 3), (-1, 1)):
        parser = parse([sentence[::order] for sentence in sentences])
        assert parser.parse(["fox", "near", "boat"], ["NOUN", "ADP", "NOUN"])[1] == head


def test_a_tree_does_not_depend_on_the_sentences_beside_it(parser, corpus):
    words, tags = ([[row[cell] for row in rows] for rows in rows_in(corpus.read_text())] for cell in (1, 3))
    guide, block = parser.grammar.prior.guide, parser.reader().tagged(Sentences.of(words * 2), Sentences.of(tags * 2))
    factors = [network.factors() for *_, network in guide.passes(block)]
    assert len(factors) > 1
    assert np.array_equal(*np.split(np.concatenate(factors), 2))
    assert parser.parse_sentences(words, tags)[-5:] == list(map(parser.parse, words[-5:], tags[-5:]))


def test_samples_do_not_depend_on_shards_or_order(corpus, tmp_path, monkeypatch):
    for module in ("sampling", "guiding"):
        monkeypatch.setattr(f"distcat.parsing.{module}.SAMPLE_TOKENS", 500)
    (other := tmp_path / "other.conllu").write_text("\n\n".join(corpus.read_text().split("\n\n")[-2::-1]) + "\n\n")
    settings = {"scorer.max_tokens": 900}
    whole = parse(corpus, settings=settings)
    cut = parse(other, settings=settings | {"input.shard_bytes": 9000}, execution=Execution(2))
    assert whole.version.manifest.files == cut.version.manifest.files
    assert 300 < whole.grammar.prior.guide.counts.sum() < 520
    found, gold = heads_in(b"".join(whole.parse_files(corpus)).decode()), heads_in(corpus.read_text())
    assert np.mean(np.concatenate(found) == np.concatenate(gold)) > 0.9


def test_a_language_that_the_scorer_was_not_fitted_on(data_folder, tmp_path):
    parse(file := data_folder / "ud-en-ewt.conllu.gz", tmp_path)
    assert evaluate(tmp_path, file)["uas"] > 70
