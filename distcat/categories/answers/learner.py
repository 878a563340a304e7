"""Tags in the light of the answers: Gaussian-process regression on the prior's errors, then what was said outright."""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Float32s, Floats, Ints
from distcat.categories.answers.features import Described
from distcat.categories.answers.grouping import Grouping
from distcat.categories.answers.said import Said
from distcat.categories.universal.tagger import UniversalTagger
from distcat.categories.universal.tags import TAGS
from distcat.text.forms import normalise
from distcat.text.sentences import STRING, Sentences, numbers, places_among

NOISE = 0.25  # the variance of one token's answer about its word's scores
_WORD_ANSWER = 3  # is worth so many tokens'
_PROJECTED = 0.2  # all the tags projected to a word are worth at most so many tokens' answers: their errors repeat
_PROJECTED_DOUBT = 3  # n of them are worth n / (n + this) of that
_MISLINKED = 1.5  # the odds that a projected tag is a chance one, before the word's own guess is heard
_REPEATED = 0.02  # each further link with the same tag speaks for it as much as this of a guess
_FLATTENING = 0.7  # a score is a probability to this power, since the prior is surer than it should be
_LEAST_SCORE, _SUREST = 0.002, np.float32(0.999)
_NAMED = 0.8  # of a word's score comes from its category's name, if that is a tag
_CONTEXT = 0.5  # how much the prior's view of the neighbours counts, for a word with no answer about a token
_CONTEXT_DOUBT = 2  # a word's departure beside some tag, seen n times, is trusted by n / (n + this)
_MOST_STEPS, _TOLERANCE = 60, 1e-6
_SIDES = [*TAGS, ""]


def _shares(weights: Floats) -> Float32s:
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def _probabilities(scores: Floats) -> Float32s:
    return _shares(np.maximum(scores, _LEAST_SCORE) ** np.float32(1 / _FLATTENING))


def _sums(rows: Ints, size: int, values: Floats) -> Floats:
    return sp.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))), (size, len(rows))) @ values


def ridge(features: sp.csr_array, targets: Floats, precisions: Floats) -> Float32s:
    """The posterior mean of weights with a standard normal prior, by conjugate gradients for all tags at once."""
    transposed, precisions = features.T.tocsr(), precisions.astype(np.float32)[:, None]
    scale, residual = 1 / (1 + transposed.power(2) @ precisions), transposed @ (precisions * targets.astype(np.float32))
    weights, direction = np.zeros_like(residual), scale * residual
    first = size = (residual * direction).sum(0) + 1e-20
    for _ in range(_MOST_STEPS):
        product = direction + transposed @ (precisions * (features @ direction))
        step = size / ((direction * product).sum(0) + 1e-20)
        weights += step * direction
        residual -= step * product
        size, last = (residual * (scaled := scale * residual)).sum(0) + 1e-20, size
        if size.sum() < _TOLERANCE * first.sum():
            break
        direction = scaled + size / last * direction
    return weights


def neighbours(sentences: Sentences, guesses: Floats) -> tuple[Ints, Ints]:
    """The guessed tag before and after each token, as a place in `_SIDES`."""
    tags, edges = guesses.argmax(1)[sentences.ids], np.unique(sentences.offsets)
    before, after = np.roll(tags, 1), np.roll(tags, -1)
    before[edges[:-1]] = after[edges[1:] - 1] = len(TAGS)
    return before, after


def guessed_neighbours(universal: UniversalTagger, sentences: Sentences) -> list[list[str]]:
    """The same, as an answer stores them."""
    return [
        [_SIDES[place] for place in side.tolist()]
        for side in neighbours(sentences, universal.of_words(sentences.words))
    ]


class Learner:
    """It depends on the model's files and the answers alone, so a saved model or a worker gives the same tags."""

    def __init__(self, universal: UniversalTagger, grouping: Grouping, said: Said) -> None:
        self.universal, self._grouping, self.said, self.tags = universal, grouping, said, said.tags
        self._numbers = {tag: number for number, tag in enumerate(self.tags)}
        self._named = np.zeros((grouping.classes, len(self.tags)), np.float32)
        for category, name in grouping.names.items():
            if name in self._numbers:
                self._named[category, self._numbers[name]] = 1

        self._projected = self._learn_projected() if said.projections else None
        encoded = pa.array([form for form, _ in said.holding], STRING).dictionary_encode()
        self.words, rows, records = encoded.dictionary, numbers(encoded.indices), [record for _, record in said.holding]
        tags = np.array([self._numbers[record.tag] for record in records], int)
        is_word = np.array([record.kind == "word" for record in records], bool)
        given = np.eye(len(self.tags), dtype=np.float32)[tags]
        self._allowed = _sums(rows[is_word], len(self.words), given[is_word]) > 0
        counts = _sums(rows, len(self.words), given * np.where(is_word, _WORD_ANSWER, 1)[:, None])
        self.evidence = counts.sum(1)  # for each answered word, in tokens

        described = self.describe(self.words)
        self._from_universal, self.to_universal = self._correspondence(described.guesses, _shares(counts))
        self._columns = described.columns()
        errors = _shares(counts) - self._start(described)
        self._weights = ridge(described.matrix(self._columns), errors, self.evidence / NOISE)

        # Where a word's answers differ, its neighbours may tell them apart.
        rows, tokens = rows[~is_word], [record for record in records if record.kind == "token"]
        self._with_tokens = np.unique(rows)
        departures, self._beside = given[~is_word] - _shares(counts)[rows], []
        for side in ("before", "after"):
            codes = places_among(
                pa.array([getattr(record, side) for record in tokens], STRING), pa.array(_SIDES, STRING), len(TAGS)
            )
            keys, key, seen = np.unique(rows * len(_SIDES) + codes, return_inverse=True, return_counts=True)
            effects = _sums(key, len(keys), departures) / (seen + _CONTEXT_DOUBT)[:, None]
            self._beside.append((pa.array(keys, pa.int64()), effects.astype(np.float32)))
            departures = departures - effects[key]

    def _learn_projected(self) -> tuple[list[pa.Array], Float32s]:
        """Projected tags correct the prior by the same regression. People's answers then correct the result."""
        words, counts = self.said.projected()
        described = self.describe(words)
        guessed, chance = _shares(described.guesses**_FLATTENING) + 1e-6, counts.sum(0) / counts.sum()
        support = guessed + _REPEATED * np.maximum(counts - 1, 0)
        counts *= support / (support + _MISLINKED * chance)
        columns, worth = described.columns(), _PROJECTED * counts.sum(1) / (counts.sum(1) + _PROJECTED_DOUBT)
        return columns, ridge(described.matrix(columns), _shares(counts) - guessed, worth / NOISE)

    def _correspondence(self, guesses: Float32s, given: Float32s) -> tuple[Float32s, Float32s]:
        """From universal tags to the person's, and back. A tag that is in both sets stands for itself."""
        is_same = np.array(TAGS)[:, None] == np.array(self.tags)
        together = guesses.T.astype(np.float64) @ given + 1e-3
        forth = np.where(is_same.any(1, keepdims=True), is_same, _shares(together))
        return forth.astype(np.float32), np.where(is_same.any(0)[:, None], is_same.T, _shares(together.T**2))

    def describe(self, normalised: pa.Array) -> Described:
        return Described.of(normalised, self.universal, self._grouping)

    def _start(self, words: Described) -> Float32s:
        named = _NAMED * (words.categories @ self._named)
        guessed = _shares(words.guesses**_FLATTENING)
        if self._projected:
            guessed = _shares(np.maximum(guessed + words.matrix(self._projected[0]) @ self._projected[1], _LEAST_SCORE))
        return named + (1 - named.sum(1, keepdims=True)) * (guessed @ self._from_universal)

    def scores(self, words: Described) -> Float32s:
        """(words, tags), out of context. They sum to about one."""
        return self._start(words) + words.matrix(self._columns) @ self._weights

    def _permitted(self, words: pa.Array) -> Float32s:
        """(words, tags): zero for a tag that an answer about the whole word rules out."""
        allowed = np.vstack([self._allowed, np.ones(len(self.tags), bool)])
        return (allowed | ~allowed.any(1, keepdims=True)).astype(np.float32)[places_among(words, self.words)]

    def of_words(self, normalised: pa.Array) -> Float32s:
        """(words, tags): probabilities out of context."""
        scores = self.scores(self.describe(normalised))
        return _shares(_probabilities(scores) * self._permitted(normalised.cast(STRING)))

    def in_context(self, sentences: Sentences) -> Float32s:
        """(tokens, tags)"""
        sentences = normalise(sentences, self.universal.decoder.text)
        described, ids = self.describe(sentences.words), sentences.ids
        scores, answered = self.scores(described), places_among(sentences.words, self.words).astype(np.int64)
        as_universal = _shares(_probabilities(scores) @ sp.csr_array(self.to_universal) + 1e-6)
        trust = np.where(np.isin(answered, self._with_tokens), 0, _CONTEXT).astype(np.float32)[ids, None]
        odds = ((self.universal.in_context(sentences, as_universal) + 1e-9) / as_universal[ids]) ** trust
        scores, tokens = scores[ids], np.flatnonzero(answered[ids] >= 0)
        for side, (keys, effects) in zip(neighbours(sentences, described.guesses), self._beside, strict=True):
            places = places_among(pa.array(answered[ids[tokens]] * len(_SIDES) + side[tokens]), keys)
            scores[tokens[places >= 0]] += effects[places[places >= 0]]
        weights = (
            _probabilities(scores) * (odds @ sp.csr_array(self.to_universal.T)) * self._permitted(sentences.words)[ids]
        )
        for token, record in self.said.in_sentences(sentences):
            weights[token] = 0
            weights[token, self._numbers[record.tag]] = 1
        return _shares(weights)

    def best(self, probabilities: Float32s) -> tuple[pa.Array, Float32s]:
        """Each row's tag and its probability, which is 1 only where a person has said so."""
        sure = probabilities.max(1)
        is_given = np.count_nonzero(probabilities, 1) == 1
        return pa.array(self.tags).take(probabilities.argmax(1)), np.where(is_given, sure, np.minimum(sure, _SUREST))

    def of_tokens(self, sentences: Sentences) -> tuple[pa.Array, Float32s]:
        return self.best(self.in_context(sentences))
