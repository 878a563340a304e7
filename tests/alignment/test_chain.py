"""The dynamic programs against enumeration."""

from itertools import product

import numpy as np
import pytest

from distcat.alignment.model import chain
from distcat.alignment.model.links import grow_diag_final_and
from distcat.arrays import offsets_of
from distcat.learn.model import UNIT

# Given and generated lengths; the long ones reach the buckets of wide jumps.
SHAPES = [(1, 1), (3, 4), (1, 3), (7, 2), (8, 2), (13, 3), (4, 1)]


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
    jumps = random.dirichlet([0.5] * (chain.BUCKETS - 2) + [4, 4], (3, 4)) if has_jumps else None
    sentences = [
        (random.random(shape) ** 6, random.random(shape[1]) / 20, *map(random.integers, (1, 1), (4, 3), shape))
        for shape in SHAPES
    ]

    def flat(cells):
        return (cells.T if is_reverse else cells).ravel()

    wanted_links, wanted_unlinked, wanted_jumps, likelihood = [], [], np.zeros((3, 4, chain.BUCKETS)), 0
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
        np.concatenate(list(map(flat, emissions))),
        np.concatenate(nulls),
        *map(offsets_of, zip(*SHAPES, strict=True)),
        *(np.concatenate(side, dtype=np.int32) for side in contexts),
        is_reverse,
    )
    links, unlinked = np.zeros(len(lattice.emissions)), np.zeros(len(lattice.nulls))
    counts = np.zeros(wanted_jumps.shape, np.int64)
    if has_jumps:
        found = (chain.viterbi if hard else chain.forward_backward)(lattice, jumps, links, unlinked, counts)
    else:
        found = chain.model1(lattice, hard, links, unlinked)
    assert found / UNIT == pytest.approx(likelihood, abs=1e-5)
    assert links == pytest.approx(np.concatenate(wanted_links), abs=1e-12)
    assert unlinked == pytest.approx(np.concatenate(wanted_unlinked), abs=1e-12)
    assert counts / UNIT == pytest.approx(wanted_jumps, abs=1e-5)


def test_growing_adds_neighbours_then_links_between_free_words():
    def mask(*links):
        cells = np.zeros((6, 6), bool)
        cells[tuple(zip(*links, strict=True))] = True
        return cells.ravel()

    forward, reverse = mask((0, 0), (1, 1), (1, 2), (5, 4), (0, 5)), mask((0, 0), (1, 1), (2, 3), (4, 0))
    grown = grow_diag_final_and(forward, reverse, np.array([0, 6]), np.array([0, 6]))
    assert grown.tolist() == mask((0, 0), (1, 1), (1, 2), (2, 3), (5, 4)).tolist()
