import numpy as np
import pytest
import scipy.sparse as sp

from distcat.categories.steps import contexts
from distcat.categories.steps.counting import WordShards, _even_cuts
from distcat.job.sharding import Shard, Sharded
from distcat.store.location import Location
from distcat.text.sentences import Sentences
from distcat.text.settings import TextSettings


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    """Of shards that differ only by chance."""
    random, shard = np.random.default_rng(0), Location.of(tmp_path_factory.mktemp("shards") / "shard")
    texts = (Sentences.of(random.integers(10_000, 99_999, (size, 4)).astype(str).tolist()) for size in range(500, 600))
    return [WordShards(TextSettings()).summarise({"words": text.sorted()}, shard) for text in texts]


def plan(facts, tokens):
    count = tokens // 1_800_000
    shards = [
        Shard(Location(f"/{n}"), 90_000, 1_800_000, facts[n % 97] | {"pairs": 550_000}, None) for n in range(count)
    ]
    return Sharded([], shards, 0, None, None), _even_cuts(shards, 8 << 20)


def test_shuffle_pieces_grow_no_faster_than_the_corpus(facts):
    rates = []
    for tokens in (10**8, 10**9, 10**11):
        corpus, cuts = plan(facts, tokens)
        assert sorted(shard for group in corpus.groups() for shard in group) == sorted(corpus.locations)
        rates.append(len(corpus.groups()) * (len(cuts) + 1) / tokens)
    assert rates == sorted(rates, reverse=True)
    assert rates[-1] * 10**11 < 500_000


def test_hundreds_of_partitions_are_even(facts):
    sizes = np.diff([*map(int, plan(facts, 10**11)[1]), 99_999])
    assert len(sizes) > 500
    assert sizes.max() < 3 * sizes.mean()


@pytest.mark.parametrize("most", [3, 1000])
def test_the_shortlist_may_drop_rare_pairs_as_it_goes(most):
    random, words = np.random.default_rng(0), 40
    pieces = [random.integers(0, most, (44, 30)) * (np.arange(44) % 10 == part)[:, None] for part in range(10)]
    for piece in pieces:
        piece[words:] = random.integers(0, 2, (4, 30)) * most // 3
    early, late = (contexts._shortlist_block(map(sp.csr_array, pieces), 50, whole) for whole in (words, 0))
    assert early.nnz == 50
    assert (early != late).nnz == 0
