"""Choosing the tokens whose tags would teach most, from a sample of the corpus of bounded size."""

from collections.abc import Collection
from functools import cached_property
from typing import TypedDict

import numpy as np
import pyarrow as pa

from distcat.arrays import Float32s, Float64s, Floats, Ints, rows_of
from distcat.categories.answers.learner import NOISE, Learner
from distcat.categories.stored import CategoryFacts
from distcat.categories.universal.tagger import UniversalTagger
from distcat.store.run import Version
from distcat.text.repeats import ends_beside
from distcat.text.sentences import STRING, Sentences, places_among
from distcat.text.shards import read_shard
from distcat.text.strings import hash_sentences

MOST_QUESTIONS = 500
_TOKENS, _SHARDS = 80_000, 16
_CANDIDATES, _ANSWERED = 900, 600  # words; each batch works with the covariance of these
_SURE = 0.8  # a lead of this over the next tag's score leaves next to no doubt
_LONG = 40  # tokens; a person reads a shorter sentence sooner
_ALTERNATIVES = 3
_RIGHT_AT_BEST = 0.95  # even a word whose tag is sure has other uses


class Question(TypedDict):
    """A token of a sentence, counted from 0. `count` is its word's, in the corpus."""

    tokens: list[str]
    index: int
    guess: str
    probability: float
    alternatives: list[str]
    count: int


def _sample(version: Version) -> Sentences:
    """The sentences of the lowest hashes, each once, from shards all over the corpus."""
    shards, parts = CategoryFacts.of(version).shards, []
    chosen = [version.run.folder / shard for shard in shards[:: -(-len(shards) // _SHARDS)]]
    for shard in chosen:
        parts.append(_lowest(read_shard(ends if (ends := ends_beside(shard)).stat() else shard)["words"]))
    return _lowest(Sentences.join(parts)).sorted()


def _lowest(sentences: Sentences) -> Sentences:
    rows = np.unique(hash_sentences(sentences), return_index=True)[1]
    rows = rows[sentences.lengths[rows] > 0]
    return sentences.take(rows[: np.searchsorted(np.cumsum(sentences.lengths[rows]), _TOKENS) + 1]).compacted()


class Pool:
    def __init__(self, version: Version, universal: UniversalTagger) -> None:
        self.sentences, self._universal = _sample(version), universal
        self.counts = np.bincount(self.sentences.ids)

    @cached_property
    def _typicality(self) -> Float64s:
        """Of each token's category and neighbours, for its word. A typical token tends to have the usual tag."""
        sentences, edges = self.sentences, self.sentences.offsets
        ids, classes = sentences.ids.astype(np.int64), self._universal.classes(sentences.words)
        categories = self._universal.decoder.categories(sentences)

        def log_counts(labels: Ints) -> Float64s:
            _, pair, seen = np.unique(ids * (labels.max() + 1) + labels, return_inverse=True, return_counts=True)
            return np.log(seen[pair])

        scores = 3 * log_counts(categories) - np.log(np.maximum(sentences.lengths / _LONG, 1))[rows_of(edges)]
        for labels in (*classes[ids].T + 1, categories):
            for shift, edge in ((1, edges[:-1]), (-1, edges[1:] - 1)):
                beside = np.roll(labels, shift)
                beside[edge] = labels.max() + 1
                scores += log_counts(beside) / 6
        return scores

    def accuracy(self, learner: Learner) -> float:
        """The share of tokens that the learner expects to have right."""
        sure = learner.of_words(self.sentences.words).max(1)
        return float(np.average(np.minimum(sure, _RIGHT_AT_BEST), weights=self.counts))

    def questions(self, learner: Learner, wanted: int, skipped: Collection[str]) -> list[Question]:
        sentences, ids, said = self.sentences, self.sentences.ids, learner.said
        is_open = ~np.isin(np.arange(len(ids)), [token for token, _ in said.in_sentences(sentences)])
        is_open &= (places_among(sentences.words, pa.array({*skipped, *said.words}, STRING)) < 0)[ids]
        tokens = []
        for word in self._words(learner, np.bincount(ids[is_open], minlength=len(self.counts)), wanted):
            own = np.flatnonzero(is_open & (ids == word))
            # Once a word has an answer, any other token tells more than the next most typical.
            is_new = is_open[ids == word].all()
            tokens.append(own[self._typicality[own].argmax() if is_new else len(own) // 2])
        rows = np.searchsorted(sentences.offsets, tokens, "right") - 1
        shown, indexes = sentences.take(rows).compacted(), np.array(tokens, int) - sentences.offsets[rows]
        probabilities = learner.in_context(shown)[shown.offsets[:-1] + indexes]
        counts = self._universal.decoder.counts(sentences.words.take(ids[tokens]))
        return [
            _question(*parts, learner.tags)
            for parts in zip(shown.to_lists(), indexes.tolist(), counts.tolist(), probabilities, strict=True)
        ]

    def _words(self, learner: Learner, open_tokens: Ints, wanted: int) -> Ints:
        """Every frequent word is a candidate, and a draw of the rare ones stands for the rest."""
        words, places = self.sentences.words, places_among(self.sentences.words, learner.words)
        evidence = np.append(learner.evidence, 0)[places]
        sizes = open_tokens / np.maximum(evidence, 1)
        lots = sizes / np.random.default_rng(len(learner.words)).random(len(sizes))  # priority sampling
        order = np.argsort(-lots, kind="stable")
        drawn, bar = order[:_CANDIDATES][lots[order[:_CANDIDATES]] > 0], lots[order[_CANDIDATES:]].max(initial=0)
        if not len(drawn):
            return drawn
        known = np.flatnonzero(evidence)
        known = np.union1d(
            known[np.argsort(-self.counts[known], kind="stable")[:_ANSWERED]], drawn[evidence[drawn] > 0]
        )
        described = learner.describe(words.take(np.append(drawn, known)))
        features, size = described.matrix(described.columns()), len(drawn)
        prior = (features @ features.T).toarray()
        noisy = prior[size:, size:] + np.diag(NOISE / evidence[known])
        covariance = prior[:size, :size] - prior[:size, size:] @ np.linalg.solve(noisy, prior[size:, :size])
        scores = np.sort(np.pad(learner.scores(described)[:size], ((0, 0), (1, 0))), 1)
        doubts = np.maximum(_SURE - scores[:, -1] + scores[:, -2], 0.02)
        counts = open_tokens[drawn]
        stood_for = counts * np.maximum(bar / sizes[drawn], 1)
        return drawn[_most_telling(covariance.astype(np.float32), doubts, counts, stood_for, min(wanted, size))]


def _most_telling(covariance: Float32s, doubts: Floats, counts: Ints, stood_for: Floats, wanted: int) -> list[int]:
    """Each in turn removes most variance from doubtful tokens, given that those before it will be answered too."""
    chosen: list[int] = []
    for _ in range(wanted):
        variances = np.maximum(covariance.diagonal(), 1e-6)
        removed = covariance**2 @ (doubts * stood_for).astype(np.float32)
        removed -= variances**2 * doubts * (stood_for - counts)  # a word tells less of those that it stands for
        gains = doubts * removed / (variances + NOISE)
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        told = covariance[best] / np.sqrt(variances[best] + np.float32(NOISE))
        covariance -= np.outer(told, told)
    return chosen


def _question(tokens: list[str], index: int, count: int, probabilities: Float32s, tags: list[str]) -> Question:
    guess, *others = (tags[number] for number in np.argsort(-probabilities, kind="stable")[: _ALTERNATIVES + 1])
    probability = round(float(probabilities.max()), 3)
    return Question(tokens=tokens, index=index, guess=guess, probability=probability, alternatives=others, count=count)
