"""What the prior knows of each word of a sample. No number names a word, a script or a language."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Array, Float32s, Ints, rows_of
from distcat.categories.universal.sample import RUNS, SIZES, Sample, tally
from distcat.text.sentences import numbers, places_among
from distcat.text.spelling import prefixes, suffixes

_PATTERNS = (
    r"^\pP+$",
    r"^\pS+$",
    r"^\pN",
    r"^[\p{Lu}\p{Lt}]",
    r"^[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Pd}]",
    r"\pL.*\pP|\pP.*\pL",
)
_FARTHEST = 2.5
_SHARED = 7  # how many of a word's own traits, the first, also describe its neighbours


def _columns(*parts: Array) -> Float32s:
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1, dtype=np.float32)


def _codes(strings: pa.Array) -> Ints:
    return numbers(strings.dictionary_encode().indices)


def _shares(table: sp.csr_array, prior: float = 1e-9) -> sp.csr_array:
    return sp.csr_array(
        (table.data / (table.sum(1) + prior)[rows_of(table.indptr)], table.indices, table.indptr), table.shape
    )


def _entropy(table: sp.csr_array) -> Array:
    """Of each row."""
    shares = _shares(table).data
    return -np.bincount(rows_of(table.indptr), shares * np.log(shares), table.shape[0])


def _relative(values: Float32s, weights: Array) -> Float32s:
    """In standard deviations from the sample's own mean, which is what makes languages comparable."""
    weights = (weights / weights.sum()).astype(np.float32)
    centred = values - weights @ values
    return np.clip(centred / np.sqrt(weights @ centred**2 + np.float32(1e-3)), -_FARTHEST, _FARTHEST)


class _Groups:
    """Several partitions of the words, over which all results are averaged."""

    def __init__(self, labels: Ints, weights: Array) -> None:
        runs, size = labels.shape
        labels = labels + (labels.max() + 1) * np.arange(runs)[:, None]
        self.members = tally(labels.ravel(), np.tile(np.arange(size), runs), (labels.max() + 1, size))
        self.labels, self._spread = labels, self.members.T.tocsr() / np.float32(runs)
        self.means = _shares(self.members.multiply(weights.astype(np.float32)).tocsr())

    def spread(self, values: Array) -> Float32s:
        """From a row for each group to a row for each word."""
        return self._spread @ values

    def mean(self, values: Array) -> Float32s:
        return self.spread(self.means @ values)


class Statistics:
    def __init__(self, sample: Sample) -> None:
        self.sample, self.counts = sample, sample.counts
        ids, size, forms = sample.sentences.ids, len(sample.counts), pc.utf8_lower(sample.sentences.words)
        self._sides = [tally(ids, side, (size, size + 1)) for side in (sample.before, sample.after)]
        self._neighbours = [_shares(side) for side in self._sides]
        self._substitutes = [_shares(side.sqrt().T.tocsr()) for side in self._sides]
        self._levels = [_Groups(labels, np.sqrt(self.counts)) for labels in sample.classes]
        self._affixes = [_codes(cut(forms, length)) for cut in (suffixes, prefixes) for length in (1, 2, 3)]
        stems = [_codes(cut(forms, 5)) for cut in (prefixes, suffixes)]
        self._endings = _Groups(np.stack(self._affixes[1:3]), np.ones(size))
        seconds = (
            np.where(side == size, size, np.roll(side, step)) for side, step in ((sample.before, 1), (sample.after, -1))
        )
        self._second_neighbours = [_shares(tally(ids, side, (size, size + 1))) for side in seconds]
        is_mark, is_first = numbers(pc.match_substring_regex(forms, _PATTERNS[0]))[ids], sample.before == size
        stretches = np.cumsum(is_first | is_mark) - 1, np.cumsum(is_first) - 1  # between punctuation, and sentences
        self._stretches = [tally(ids, own, (size, own[-1] + 1)) for own in stretches]
        self.features = self._describe(forms, stems)

    def _around(self, values: Float32s) -> Float32s:
        """The mean of each word's left neighbours, and of its right ones. The boundary counts as zero."""
        padded = np.pad(values, ((0, 1), (0, 0)))
        return _columns(*(side @ padded for side in self._neighbours))

    def _in_place_of(self, values: Float32s) -> Float32s:
        """The mean of the words that share a left neighbour with each, and of those that share a right one."""
        return _columns(
            *(side @ (back @ values) for side, back in zip(self._neighbours, self._substitutes, strict=True))
        )

    def _describe(self, forms: pa.Array, stems: list[Ints]) -> Float32s:
        sentences, counts = self.sample.sentences, self.counts
        ids, tokens, size = sentences.ids, len(sentences.ids), len(counts)
        mark, symbol, digit, capital, bracket, mixed = (
            numbers(pc.match_substring_regex(sentences.words, pattern)) for pattern in _PATTERNS
        )
        opens, closes = (side[:, [size]].toarray()[:, 0] / counts for side in self._sides)
        letters, is_word = np.log(numbers(pc.utf8_length(forms))), ~(mark | symbol)
        letters = _relative(_columns(letters), counts * is_word + 1e-6)[:, 0] * is_word
        frequency = np.log(np.maximum(counts / tokens, 5e-5))
        ranks = np.cumsum(counts)[np.searchsorted(-counts, -counts, "right") - 1] / tokens
        shared = _columns(frequency / 3 + 2, counts <= 2, letters / 2, mark, digit, capital * (opens < 1), closes)
        sentence = rows_of(sentences.offsets)
        lengths = sentences.lengths[sentence]
        places = (np.arange(tokens) - sentences.offsets[sentence] + 0.5) / lengths
        of_tokens = _columns(
            places, np.abs(places - 0.5), np.log(lengths) - np.log(lengths).mean(), *self._ties(sentence)
        )
        placed = _shares(tally(ids, np.arange(tokens), (size, tokens))) @ of_tokens
        relatives = _columns(
            *(np.log(np.bincount(stem)[stem]) for stem in stems),
            *(np.log(np.bincount(affix)[affix] / size) / 2 for affix in (self._affixes[1], self._affixes[4])),
            *_derivations(forms),
        )
        near = self._around(shared)
        far = _columns(
            *(
                side[:, :size] @ near[:, half : half + _SHARED][:, [0, 3, 5, 6]]
                for side, half in zip(self._neighbours, (0, _SHARED), strict=True)
            )
        )
        alike = self._in_place_of(shared[:, :6])
        variety = _columns(*((_entropy(side) + 0.5) / (np.log(counts) + 1) for side in self._sides))
        by_class = [
            tally(ids, np.append(self.sample.classes[1, 0], SIZES[1])[side], (size, SIZES[1] + 1))
            for side in (self.sample.before, self.sample.after)
        ]
        variety = _columns(
            variety, *((_entropy(side) + 0.5) / (np.log(np.minimum(counts, 30)) + 1) for side in by_class)
        )
        own = _columns(shared, opens, placed, relatives, near, far, alike, variety)
        in_sentences = self._stretches[1]
        weights = counts * is_word + 1e-6
        relative = _relative(own, weights)
        parts = [
            own[:, :8],
            _columns(
                symbol, bracket, mixed, capital, ranks, np.log(np.minimum(counts, 20)), self._clumping(in_sentences)
            ),
            relative,
        ]
        for level in (self._levels[0], self._levels[2]):
            classes = self._of_classes(level, in_sentences)
            parts += [_relative(level.mean(own), weights), classes[:, :3], _relative(classes, weights)]
        whole = np.append(
            counts @ shared[:, [1, 3, 5]] / tokens, [np.log(lengths.mean()), counts @ (closes * mark) / len(sentences)]
        )
        return _columns(*parts, np.tile(whole, (size, 1)))

    def _ties(self, sentence: Ints) -> list[Array]:
        """For each token: how it holds to its neighbours, and whether they could do without it."""
        before, ids, after = self.sample.before, self.sample.sentences.ids, self.sample.after
        size, lifts = len(self.counts), np.zeros((6, len(ids)), np.float32)
        for labels in self.sample.classes[1]:
            left, own, right = (np.append(labels, SIZES[1])[words] for words in (before, ids, after))
            width, is_first = SIZES[1] + 1, before == size
            pairs = np.append(own * width + right, (left * width + own)[is_first])
            table = np.bincount(pairs, minlength=width**2).reshape(width, width) + 1e-3
            lift = np.log((table + 1) / (np.outer(table.sum(1), table.sum(0)) / table.sum() + 1)).astype(np.float32)
            lifts += [
                lift[left, own],
                lift[own, right],
                lift[left, right],
                lift[own, left],
                lift[right, own],
                left == right,
            ]
        found = list(lifts / RUNS)
        for affix in (np.append(self._affixes[index], -1) for index in (0, 1, 3)):
            chance = (np.bincount(affix[ids]) / len(ids))[affix[ids]]
            found += [(affix[ids] == affix[side]) - chance for side in (before, after)]
        found.append(self._affixes[1].take(before, mode="clip") == self._affixes[1].take(after, mode="clip"))
        counts = np.append(self.counts, len(self.sample.sentences))
        for other, totals in ((before, counts), (after, counts), (sentence, self.sample.sentences.lengths)):
            _, pair, repeats = np.unique(
                ids.astype(np.int64) * len(ids) + other, return_inverse=True, return_counts=True
            )
            found.append(np.log((repeats[pair] - 0.5) / ((counts[ids] - 1) * totals[other] / len(ids) + 0.5)))
        return found

    def _clumping(self, in_sentences: sp.csr_array) -> Array:
        """How much more often than by chance each row's tokens share a sentence."""
        totals, lengths = in_sentences.sum(1), self.sample.sentences.lengths.astype(float)
        chance = totals**2 * (lengths @ (lengths - 1)) / lengths.sum() ** 2
        return np.log((in_sentences.power(2).sum(1) - totals + 2) / (chance + 2))

    def _of_classes(self, level: _Groups, in_sentences: sp.csr_array) -> Float32s:
        members, counts, size = level.members, self.counts, len(self.counts)
        totals, tokens = members @ counts + 1e-3, counts.sum()
        sides = [members @ side for side in self._sides]
        to_classes = [side[:, :size] @ members.T for side in sides]
        chance = totals**2 / tokens
        ids, second = self.sample.sentences.ids, np.append(self.sample.after[1:], size)
        skips = (self.sample.after < size) & (second < size)
        first, second = level.labels[:, ids[skips]], level.labels[:, second[skips]]
        held = members @ in_sentences
        lengths = self.sample.sentences.lengths
        sizes, sentences = np.unique(lengths, return_counts=True)
        covered = (1 - np.exp(-np.outer(totals / tokens, sizes))) @ sentences
        pairs = [table.toarray() + 0.1 for table in to_classes]
        pairs = [table / table.sum(1, keepdims=True) for table in pairs]
        usual = (totals + 1) / (totals + 1).sum()
        columns = [
            np.log(totals / tokens + 1e-4),
            _entropy(members.multiply(counts).tocsr()),
            np.log((to_classes[1].diagonal() + 1) / (chance + 1)),
            np.log((np.bincount(first[first == second], minlength=len(totals)) + 1) / (chance + 1)),
            self._clumping(held),
            np.log((np.diff(held.indptr) + 2) / (covered + 2)),
            *(_entropy(side) - 0.5 * np.log(totals + 1) for side in sides),
            *((table * np.log(table / usual)).sum(1) for table in pairs),
            *(-(table * np.log(table)).sum(1) for table in pairs),
            np.sqrt(pairs[0] * pairs[1]).sum(1),
        ]
        types = np.log(members.sum(1) + 1)
        for affix in (self._affixes[index] for index in (0, 1, 3, 4)):
            columns.append(
                (_entropy(members @ tally(np.arange(size), affix, (size, affix.max() + 1))) + 1) / (types + 1)
            )
        return level.spread(_columns(*columns))

    def surroundings(self, guesses: Float32s) -> Float32s:
        """More features: the tags around each word, its classes and its endings. None holds its own guess."""
        unusual = guesses - self.counts @ guesses / self.counts.sum()
        near, padded = self._around(unusual), np.pad(unusual, ((0, 1), (0, 0)))
        wider = [side @ padded for side in self._second_neighbours]
        for stretches in self._stretches:
            others = 1 / np.maximum(stretches.sum(0) - 1, 1)[:, None]
            sums = stretches @ (stretches.T @ unusual * others) - stretches @ others * unusual
            wider.append(sums / self.counts[:, None])
        return _columns(near, self._levels[1].mean(_columns(near, *wider)), self._endings.mean(near))


def _derivations(forms: pa.Array) -> list[Array]:
    """For endings and then beginnings: whether each word is another with one added, and how many add one to it."""
    found, lengths = list[Array](), numbers(pc.utf8_length(forms))
    for cuts in ([(0, -cut) for cut in (1, 2, 3)], [(cut, None) for cut in (1, 2, 3)]):
        bases = np.stack([places_among(pc.utf8_slice_codeunits(forms, *cut), forms) for cut in cuts])
        bases[2 * np.arange(1, 4)[:, None] > lengths] = -1
        found += [
            np.count_nonzero(bases >= 0, axis=0) > 0,
            np.log1p(np.bincount(bases[bases >= 0], minlength=len(forms))),
        ]
    return found
