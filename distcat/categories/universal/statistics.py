"""What the prior knows of each word of a sample. No number names a word, a script or a language.

The shipped weights depend on every column and on their order, so a change here needs benchmarks/fit_prior.py.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Array, Bools, Float32s, Ints, rows_of
from distcat.categories.universal.measures import Groups, entropy, relative, shares, side_by_side, tally
from distcat.categories.universal.sample import RUNS, SIZES, Sample
from distcat.text.sentences import numbers, places_among
from distcat.text.spelling import prefixes, suffixes

_FREQUENCY, _RARE, _LENGTH, _MARK, _DIGIT, _CAPITAL, _CLOSES = range(7)  # the traits that also describe neighbours
_SENTENCE_LENGTHS = (4, 70)  # about the range of the means in the fitting


def _codes(strings: pa.Array) -> Ints:
    return numbers(strings.dictionary_encode().indices)


class Statistics:
    """A pair of things is for the left of a word and then for its right."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.counts = sample, sample.counts
        ids, size = sample.sentences.ids, len(sample.counts)
        self._forms, self._beside = pc.utf8_lower(sample.sentences.words), (sample.before, sample.after)
        self._suffixes = {length: _codes(suffixes(self._forms, length)) for length in (1, 2, 3, 5)}
        self._prefixes = {length: _codes(prefixes(self._forms, length)) for length in (1, 2, 5)}
        self._is_mark = self._matching(r"^\pP+$")

        self._pairs = [tally(ids, side, (size, size + 1)) for side in self._beside]
        self._neighbours = list(map(shares, self._pairs))
        seconds = [
            np.where(side == size, size, np.roll(side, step)) for side, step in zip(self._beside, (1, -1), strict=True)
        ]
        self._second_after = seconds[1]
        self._second_neighbours = [shares(tally(ids, side, (size, size + 1))) for side in seconds]
        stretches = (np.cumsum((sample.before == size) | cuts) - 1 for cuts in (self._is_mark[ids], False))
        self._in_phrases, self._in_sentences = (tally(ids, own, (size, own[-1] + 1)) for own in stretches)

        self._coarse, self._middle, self._fine = (Groups(labels, np.sqrt(self.counts)) for labels in sample.classes)
        self._endings = Groups(np.stack((self._suffixes[2], self._suffixes[3])), np.ones(size))
        self.features = self._describe()

    def surroundings(self, guesses: Float32s) -> Float32s:
        """More features: the tags around each word, its classes and its endings. None holds its own guess."""
        unusual = guesses - self.counts @ guesses / self.counts.sum()
        near, wider = _around(self._neighbours, unusual), _around(self._second_neighbours, unusual)
        for stretches in (self._in_phrases, self._in_sentences):
            others = 1 / np.maximum(stretches.sum(0) - 1, 1)[:, None]
            sums = stretches @ (stretches.T @ unusual * others) - stretches @ others * unusual
            wider.append(sums / self.counts[:, None])
        by_class = map(self._middle.mean, (*near, *wider))
        return side_by_side(*near, *by_class, *map(self._endings.mean, near))

    def _matching(self, pattern: str) -> Bools:
        return numbers(pc.match_substring_regex(self.sample.sentences.words, pattern))

    def _describe(self) -> Float32s:
        """A word's own traits, their means over its classes, the traits of those classes, and the whole sample's."""
        sentences, counts, size = self.sample.sentences, self.counts, len(self.counts)
        tokens, is_symbol, is_capital = (
            len(sentences.ids),
            self._matching(r"^\pS+$"),
            self._matching(r"^[\p{Lu}\p{Lt}]"),
        )
        is_word = ~(self._is_mark | is_symbol)
        weights = counts * is_word + 1e-6
        opens, closes = (side[:, [size]].toarray()[:, 0] / counts for side in self._pairs)
        basic = side_by_side(
            np.log(np.maximum(counts / tokens, 5e-5)) / 3 + 2,
            counts <= 2,
            relative(side_by_side(np.log(numbers(pc.utf8_length(self._forms)))), weights)[:, 0] * is_word / 2,
            self._is_mark,
            self._matching(r"^\pN"),
            is_capital * (opens < 1),
            closes,
        )
        own = side_by_side(basic, opens, self._of_tokens(), *self._relatives(), *self._company(basic))
        parts = [
            basic,
            opens,
            is_symbol,
            self._matching(r"^[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Pd}]"),  # a bracket, a quotation mark or a dash
            self._matching(r"\pL.*\pP|\pP.*\pL"),
            is_capital,
            np.cumsum(counts)[np.searchsorted(-counts, -counts, "right") - 1] / tokens,  # the text in commoner words
            np.log(np.minimum(counts, 20)),
            self._clumping(self._in_sentences),
            relative(own, weights),
        ]
        for level in (self._coarse, self._fine):
            classes = self._of_classes(level)
            parts += [relative(level.mean(own), weights), classes[:, :3], relative(classes, weights)]
        length = np.clip(sentences.lengths @ sentences.lengths / tokens, *_SENTENCE_LENGTHS)
        stops = counts @ (closes * self._is_mark) / len(sentences)
        whole = np.append(counts @ basic[:, [_RARE, _MARK, _CAPITAL]] / tokens, [np.log(length), stops])
        return side_by_side(*parts, np.broadcast_to(whole, (size, len(whole))))

    def _of_tokens(self) -> Float32s:
        """Means over each word's tokens: where they stand, and how they hold to their neighbours."""
        sentences = self.sample.sentences
        ids, sentence = sentences.ids, rows_of(sentences.offsets)
        lengths = sentences.lengths[sentence]
        places = (np.arange(len(ids)) - sentences.offsets[sentence] + 0.5) / lengths
        found = [places, np.abs(places - 0.5), np.log(lengths) - np.log(lengths).mean(), *self._lifts()]
        for codes in (self._suffixes[1], self._suffixes[2], self._prefixes[1]):  # agreement
            affix = np.append(codes, -1)
            chance = (np.bincount(own := affix[ids]) / len(ids))[own]
            found += [(own == affix[side]) - chance for side in self._beside]
        found.append(np.equal(*(self._suffixes[2].take(side, mode="clip") for side in self._beside)))
        counts = np.append(self.counts, len(sentences))
        others: list[Array] = [*self._beside, sentence]
        for other, totals in zip(others, (counts, counts, sentences.lengths), strict=True):
            pair = _codes(
                pa.array(ids.astype(np.int64) * (len(ids) + 1) + other)
            )  # how often it recurs, against chance
            found.append(np.log((np.bincount(pair)[pair] - 0.5) / ((counts[ids] - 1) * totals[other] / len(ids) + 0.5)))
        return side_by_side(*(np.bincount(ids, column) / self.counts for column in found))

    def _lifts(self) -> Float32s:
        """For each token, by classes: how well it suits its neighbours, they each other, and it their other sides."""
        before, ids, after = self.sample.before, self.sample.sentences.ids, self.sample.after
        width, is_first, sums = SIZES[1] + 1, before == len(self.counts), np.zeros((6, len(ids)), np.float32)
        for labels in self.sample.classes[1]:
            left, own, right = (np.append(labels, SIZES[1])[words] for words in (before, ids, after))
            pairs = np.append(own * width + right, (left * width + own)[is_first])
            table = np.bincount(pairs, minlength=width**2).reshape(width, width) + 1e-3
            lift = np.log((table + 1) / (np.outer(table.sum(1), table.sum(0)) / table.sum() + 1)).astype(np.float32)
            for row, (first, second) in enumerate(
                ((left, own), (own, right), (left, right), (own, left), (right, own))
            ):
                sums[row] += lift.take(first * width + second)
            sums[-1] += left == right
        return sums / np.float32(RUNS)

    def _relatives(self) -> list[Array]:
        """How many words begin or end as each does, whether it adds an affix to another, and how many add to it."""
        forms, size, lengths = self._forms, len(self.counts), numbers(pc.utf8_length(self._forms))
        found = [np.log(np.bincount(stem)[stem]) for stem in (self._prefixes[5], self._suffixes[5])]
        found += [np.log(np.bincount(affix)[affix] / size) / 2 for affix in (self._suffixes[2], self._prefixes[2])]
        for cuts in ([(0, -cut) for cut in (1, 2, 3)], [(cut, None) for cut in (1, 2, 3)]):
            bases = np.stack([places_among(pc.utf8_slice_codeunits(forms, *cut), forms) for cut in cuts])
            bases[2 * np.arange(1, 4)[:, None] > lengths] = -1
            found += [bases.max(0) >= 0, np.log1p(np.bincount(bases[bases >= 0], minlength=size))]
        return found

    def _company(self, basic: Float32s) -> list[Array]:
        """The traits of a word's neighbours, of theirs, and of the words in its place; and how varied those are."""
        ids, size, near = self.sample.sentences.ids, len(self.counts), _around(self._neighbours, basic)
        found = list(near)
        for side, theirs in zip(self._neighbours, near, strict=True):
            found += _around([side], theirs[:, [_FREQUENCY, _MARK, _CAPITAL, _CLOSES]])
        for side, pairs in zip(self._neighbours, self._pairs, strict=True):
            found.append(side @ (shares(pairs.sqrt().T.tocsr()) @ basic[:, :_CLOSES]))
        found += [(entropy(pairs) + 0.5) / (np.log(self.counts) + 1) for pairs in self._pairs]
        for side in self._beside:
            by_class = tally(ids, np.append(self.sample.classes[1, 0], SIZES[1])[side], (size, SIZES[1] + 1))
            found.append((entropy(by_class) + 0.5) / (np.log(np.minimum(self.counts, 30)) + 1))
        return found

    def _clumping(self, in_sentences: sp.csr_array) -> Array:
        """How much more often than by chance each row's tokens share a sentence."""
        totals, lengths = in_sentences.sum(1), self.sample.sentences.lengths.astype(float)
        chance = totals**2 * (lengths @ (lengths - 1)) / lengths.sum() ** 2
        return np.log((in_sentences.power(2).sum(1) - totals + 2) / (chance + 2))

    def _of_classes(self, level: Groups) -> Float32s:
        members, size, tokens = level.members, len(self.counts), self.counts.sum()
        totals, in_sentences = members @ self.counts + 1e-3, members @ self._in_sentences
        chance, usual = totals**2 / tokens, (totals + 1) / (totals + 1).sum()
        to_words = [members @ side for side in self._pairs]
        to_classes = [(side[:, :size] @ members.T).toarray() for side in to_words]
        profiles = [(table + 0.1) / (table + 0.1).sum(1, keepdims=True) for table in to_classes]
        has_second = self._second_after < size
        own, second = (level.labels[:, words[has_second]] for words in (self.sample.sentences.ids, self._second_after))
        lengths, sentences = np.unique(self.sample.sentences.lengths, return_counts=True)
        covered = (1 - np.exp(-np.outer(totals / tokens, lengths))) @ sentences
        columns = [
            np.log(totals / tokens + 1e-4),
            entropy(members.multiply(self.counts).tocsr()),  # how open it is
            np.log((to_classes[1].diagonal() + 1) / (chance + 1)),  # whether it follows itself
            np.log((np.bincount(own[own == second], minlength=len(totals)) + 1) / (chance + 1)),  # or after one word
            self._clumping(in_sentences),
            np.log((np.diff(in_sentences.indptr) + 2) / (covered + 2)),  # whether every sentence needs one
            *(entropy(side) - 0.5 * np.log(totals + 1) for side in to_words),
            *((table * np.log(table / usual)).sum(1) for table in profiles),
            *(-(table * np.log(table)).sum(1) for table in profiles),
            np.sqrt(profiles[0] * profiles[1]).sum(1),  # whether its two sides are alike
        ]
        for affix in (self._suffixes[1], self._suffixes[2], self._prefixes[1], self._prefixes[2]):
            spelt = members @ tally(np.arange(size), affix, (size, affix.max() + 1))
            columns.append((entropy(spelt) + 1) / (np.log(members.sum(1) + 1) + 1))
        return level.spread(side_by_side(*columns))


def _around(neighbours: list[sp.csr_array], values: Float32s) -> list[Float32s]:
    """The mean over each word's neighbours on each side. The sentence boundary counts as zero."""
    padded = np.pad(values, ((0, 1), (0, 0)))
    return [side @ padded for side in neighbours]
