"""Cues to whether two of a run's classes are one part of speech."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from distcat.arrays import Float32s, Float64s, Floats, Int32s, Ints
from distcat.cluster.traits import MEASURES, Traits, gathered

_AFFIXES = ("prefix 1", "prefix 2", "suffix 1", "suffix 2")


@dataclass(frozen=True)
class Cues:
    """Of every two classes, in the order of `np.triu_indices`."""

    shares: Float64s  # each class's, of the tokens
    firsts: Ints
    seconds: Ints
    between: list[Floats]  # half precision, since thousands of classes have millions of pairs
    profiles: Float32s  # what each class is like on its own
    endings: sp.csr_array  # the roots of each class's shares of the two-letter suffixes

    @classmethod
    def of(cls, traits: Traits, pairs: Float64s, labels: Int32s) -> "Cues":
        """`pairs` has the classes' bigram counts, with the boundary last."""
        classes, bigrams = len(pairs) - 1, (pairs + 1e-9).astype(np.float32)
        members, tokens = gathered(labels, classes), np.bincount(labels, traits.counts, classes) + 1e-9
        means = gathered(labels, classes, traits.counts / tokens[labels]) @ traits.measures
        variety = np.log(tokens) - members @ (traits.counts * np.log(traits.each)) / tokens
        types = members @ (traits.counts * traits.each**-0.5) + 1e-9
        sizes = np.log(tokens / tokens.sum()), np.log(types / types.sum()), variety / max(variety.max(), 1e-3)
        firsts, seconds = np.triu_indices(classes, 1)
        between, own = [], [*means.T, *sizes]
        for cue in (cue for some in _sources(traits, members, bigrams, means) for cue in some):
            if cue.ndim == 1:
                own.append(cue)
            else:
                between.append(cue[firsts, seconds].astype(np.float16))
        profiles, endings = np.stack(own, 1, dtype=np.float32), _roots(members @ traits.spreads["suffix 2"])
        return cls(tokens / tokens.sum(), firsts, seconds, between, profiles, endings)

    def rows(self, chosen: Ints | slice) -> Float32s:
        """A row for each of the chosen pairs, which is the same in either order."""
        first, second = self.profiles[self.firsts[chosen]], self.profiles[self.seconds[chosen]]
        between = np.stack([cue[chosen] for cue in self.between], dtype=np.float32).T
        return np.hstack([between, first + second, abs(first - second)])


def _sources(traits: Traits, members: sp.csr_array, bigrams: Float32s, means: Float32s) -> Iterator[Iterator[Floats]]:
    """Each yields matrices, which compare two classes, and vectors, which describe one."""
    yield _spread_cues(traits, members)
    for stems in traits.stems:
        yield _stem_cues(stems, members)
    yield _context_cues(bigrams)
    rare, symbols = np.sqrt(means[:, MEASURES.index("rare")]), means[:, MEASURES.index("symbols")]
    yield (np.outer(both, both) for both in (rare, symbols))


def _spread_cues(traits: Traits, members: sp.csr_array) -> Iterator[Floats]:
    staged = np.zeros((members.shape[0],) * 2, np.float32)
    for name, spread in traits.spreads.items():
        amounts = members @ spread
        overlap = _gram(roots := _roots(amounts))
        if name == "staged":
            staged = overlap - overlap.mean()  # so that it can be left out
        elif name.startswith(("left", "right")):
            yield _departures(overlap, roots, amounts)
        else:
            yield np.sqrt(overlap) if name == "form" else overlap  # one word written in both cases says much
        if name in _AFFIXES:
            yield _departures(overlap, roots, amounts)
            roots.data = -(roots.data**2) * np.log(roots.data**2)
            entropy = roots.sum(1)
            yield (entropy - entropy.mean()) / (entropy.std() + 1e-6)
    yield staged


def _stem_cues(stems: sp.csr_array, members: sp.csr_array) -> Iterator[Floats]:
    """The cases of a noun have classes of their own, but the same stems."""
    shared = _gram(members @ stems)
    shared[np.diag_indices_from(shared)] -= members @ stems.power(2).sum(1)  # a word shares none with itself
    totals = np.maximum(shared, 0, out=shared).sum(1)
    lift = np.log((shared + 1) / (np.outer(totals, totals) / (totals.sum() + 1e-9) + 1))
    share = np.sqrt(shared / np.sqrt(np.outer(totals + 1, totals + 1)))
    yield from (lift, lift.diagonal().copy(), share, share.diagonal().copy())
    yield _gram(np.sqrt(shared / (totals[:, None] + 1)))


def _context_cues(bigrams: Float32s) -> Iterator[Floats]:
    classes, roots, alike = len(bigrams) - 1, [], []
    for counts in (bigrams.T, bigrams):
        shares = counts / counts.sum(1)[:, None]
        own, usual = shares[:classes], counts[:classes].sum(0) / counts[:classes].sum()
        roots.append(np.sqrt(own))
        yield (overlap := _gram(roots[-1]))
        alike.append(_departures(overlap, roots[-1], counts[:classes]))
        yield alike[-1]
        further = np.sqrt(own @ shares)  # the neighbours' neighbours
        yield _departures(_gram(further), further, counts[:classes] @ shares)
        yield -(own * np.log(own * classes)).sum(1)
        yield (own * np.log(own / usual)).sum(1)
    yield abs(alike[0] - alike[1])
    both = (alike[0] + alike[1]) / 2
    centred = both - both.mean(1)[:, None]
    yield _gram(centred / (np.linalg.norm(centred, axis=1)[:, None] + 1e-9))  # both are like the same others
    yield from _either_way(np.log1p((-both).argsort(1, kind="stable").argsort(1), dtype=np.float32))

    chained = roots[0] @ roots[1].T  # what follows one precedes the other, as with a determiner and a noun
    expected = np.outer(bigrams[:classes].sum(1), bigrams[:, :classes].sum(0)) / bigrams.sum()
    for directed in (chained, np.log(0.2 + bigrams[:classes, :classes] / expected)):
        yield from _either_way(directed)
        yield directed.diagonal().copy()


def _either_way(directed: Floats) -> tuple[Floats, Floats]:
    return np.minimum(directed, directed.T), np.maximum(directed, directed.T)


def _roots(amounts: sp.csr_array) -> sp.csr_array:
    roots = amounts.copy()
    roots.data = np.sqrt(amounts.data / np.repeat(amounts.sum(1), np.diff(amounts.indptr)))
    return roots


def _gram(rows: sp.csr_array | Floats) -> Floats:
    """Of the roots of shares, this is the Bhattacharyya coefficient of every two rows."""
    if not isinstance(rows, np.ndarray) and rows.nnz * 20 > rows.shape[0] * rows.shape[1]:
        rows = rows.toarray()
    return rows @ rows.T if isinstance(rows, np.ndarray) else (rows @ rows.T).toarray()


def _departures(overlap: Floats, roots: sp.csr_array | Floats, amounts: sp.csr_array | Floats) -> Floats:
    """The cosine between every two rows' departures from the average row, on a square-root scale."""
    usual = roots @ np.sqrt(amounts.sum(0) / (amounts.sum() + 1e-9))
    products = overlap - usual - usual[:, None] + 1
    lengths = np.sqrt(np.maximum(products.diagonal(), 1e-4))
    return products / np.outer(lengths, lengths)
