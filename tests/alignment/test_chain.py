"""The dynamic programs against enumeration."""

from itertools import product

import numpy as np
import pytest

from distcat.alignment.model import chain
from distcat.alignment.model.jumps import BUCKETS, Factors, Jumps, factorised
from distcat.alignment.model.links import grow_diag_final_and
from distcat.arrays import offsets_of
from distcat.learn.model import UNIT

# Given and generated lengths; the long ones reach the buckets of wide jumps.
SHAPES = [(1, 1), (3, 4), (1, 3), (7, 2), (8, 2), (13, 3), (4, 1), (15, 2), (35, 2)]


def jump(width):
    if abs(width) <= chain.REACH:
        return width + chain.REACH, 1
    share = (1 - chain.DECAY) * chain.DECAY ** (abs(width) - chain.REACH - 1)
    return chain.FAR_AHEAD if width > 0 else chain.FAR_BACK, share


def analyses(emissions, nulls, given_contexts, generated_contexts, jumps):
    """Each alignment (0 for the null word), its probability, and the jumps that it takes."""
    given, generated = emissions.shape
    for alignment in product(range(given + 1), repeat=generated):
        probability = np.prod([emissions[i - 1, j] if i else nulls[j] for j, i in enumerate(alignment)])
        place, taken = 0, []
        if jumps is None:
            probability /= given ** np.count_nonzero(alignment)
        else:
            for context, i in zip([*generated_contexts, chain.EDGE], [*alignment, given + 1], strict=True):
                if i:
                    bucket, share = jump(i - place)
                    taken.append((context, [chain.EDGE, *given_contexts][place], bucket))
                    probability, place = probability * jumps[taken[-1]] * share, i
        yield alignment, probability, taken


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_reverse", [False, True])
@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("has_jumps", [False, True])
def test_posteriors_match_enumeration(has_jumps, hard, is_reverse, seed):
    random = np.random.default_rng(seed)
    table = Jumps((3, 4), 0.0)
    factors = Factors.of(table.probabilities(random.normal(0, 0.5, table.weight_shape)).astype(np.float32), (3, 4))
    jumps = np.einsum("sb,pb,sp->spb", *factors) if has_jumps else None
    sentences = [
        (random.random(shape) ** 6, random.random(shape[1]) / 20, *map(random.integers, (1, 1), (4, 3), shape))
        for shape in SHAPES
    ]

    def flat(cells):
        return (cells.T if is_reverse else cells).ravel()

    wanted_links, wanted_unlinked, wanted_jumps, likelihood = [], [], np.zeros((3, 4, BUCKETS)), 0
    for sentence, (given, generated) in zip(sentences, SHAPES, strict=True):
        every = list(analyses(*sentence, jumps))
        every = [max(every, key=lambda analysis: analysis[1])] if hard else every
        total, posterior = sum(probability for _, probability, _ in every), np.zeros((given + 1, generated))
        for alignment, probability, taken in every:
            posterior[alignment, range(generated)] += probability / total
            for entry in taken:
                wanted_jumps[entry] += probability / total
        wanted_links.append(flat(posterior[1:]))
        wanted_unlinked.append(posterior[0])
        likelihood += np.log(total)

    emissions, nulls, *contexts = zip(*sentences, strict=True)
    lattice = chain.Lattice(
        np.concatenate(list(map(flat, emissions)), dtype=np.float32),
        np.concatenate(nulls, dtype=np.float32),
        *map(offsets_of, zip(*SHAPES, strict=True)),
        *(np.concatenate(side, dtype=np.int32) for side in contexts),
        is_reverse,
    )
    links, unlinked = np.zeros_like(lattice.emissions), np.zeros_like(lattice.nulls)
    counts = Factors(*(np.zeros(factor.shape, np.int64) for factor in factors))
    if not has_jumps:
        found = chain.model1(lattice, hard, links, unlinked)
    elif hard:
        found = chain.viterbi(lattice, factors, links, unlinked, counts)
    else:
        work = np.full_like(chain.scratch_for(lattice), np.nan)
        found = chain.forward_backward(lattice, factors, links, unlinked, counts, work)
    assert found / UNIT == pytest.approx(likelihood, abs=1e-4)
    assert links == pytest.approx(np.concatenate(wanted_links), abs=1e-5)
    assert unlinked == pytest.approx(np.concatenate(wanted_unlinked), abs=1e-5)
    for own, other_axis in zip(counts, (1, 0, 2), strict=True):
        assert own / UNIT == pytest.approx(wanted_jumps.sum(axis=other_axis), abs=1e-4)


def test_the_jumps_sum_to_one_and_their_table_factorises():
    table = Jumps((3, 4), 0.0)
    flat = table.probabilities(np.random.default_rng(0).normal(0, 1, table.weight_shape))
    whole = np.einsum("sb,pb,sp->spb", *Factors.of(flat, table.shape))
    assert whole.sum(axis=2) == pytest.approx(1)
    assert np.einsum("sb,pb,sp->spb", *Factors.of(factorised(whole, table.shape), table.shape)) == pytest.approx(whole)


def test_growing_adds_neighbours_then_links_between_free_words():
    def mask(*links):
        cells = np.zeros((6, 6), bool)
        cells[tuple(zip(*links, strict=True))] = True
        return cells.ravel()

    forward, reverse = mask((0, 0), (1, 1), (1, 2), (5, 4), (0, 5)), mask((0, 0), (1, 1), (2, 3), (4, 0))
    grown = grow_diag_final_and(forward, reverse, np.array([0, 6]), np.array([0, 6]))
    assert grown.tolist() == mask((0, 0), (1, 1), (1, 2), (2, 3), (5, 4)).tolist()
