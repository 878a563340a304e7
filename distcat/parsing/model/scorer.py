"""A small network that scores arcs and labels them. It sees numbers that describe the words, and never a word."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from distcat.arrays import Float32s, Int64s, lengths_of
from distcat.compiled import kernel
from distcat.parsing.model.charts import arc_marginals
from distcat.parsing.model.layers import FAR, add_rows, arc_gradients, score_arcs, transform
from distcat.parsing.model.relations import LABELS, RIGHTWARD

Weights = dict[str, Float32s]
STRIDES = (1, 2, 1)  # of the convolutions

_LEAST_SCORE = -30
_AGAINST = np.float32(1e-20)  # on an arc that a known head rules out, which a tree with crossing arcs may yet need
_IS_RIGHTWARD = np.isin(LABELS, RIGHTWARD)


class Examples(NamedTuple):
    """Sentences without their punctuation. A head or label that is not known is negative."""

    features: Float32s
    keys: Int64s  # (kinds, words): rows of the weights "lexical", which only corrected trees can teach
    offsets: Int64s
    heads: Int64s
    labels: Int64s


def first_weights(features: int, width: int, units: int, rng: np.random.Generator) -> Weights:
    def layer(inputs: int, outputs: int, scale: float = 1) -> Float32s:
        return rng.standard_normal((inputs + 1, outputs), np.float32) * np.float32(scale / inputs**0.5)

    return {
        "input": layer(features, width),
        **{f"context{number}": layer(3 * width, width) for number in range(len(STRIDES))},
        "roles": layer(width, 3 * units) * np.repeat(np.array([0.5, 0.5, 0.1], np.float32), units),
        "reach": layer(2 * FAR, units),
        "arcs": layer(2, units, 0.1),
        "pair": layer(4 * width, units),
        "pair_reach": layer(2 * FAR, units),
        "labels": layer(units, len(LABELS), 0.3),
    }


@kernel
def _neighbours(offsets: Int64s, stride: int) -> Int64s:
    """Each word with one on either side. The row after the last word stands for none."""
    taps = np.full((offsets[-1], 3), offsets[-1])
    for sentence in range(len(offsets) - 1):
        for word in range(offsets[sentence], offsets[sentence + 1]):
            taps[word, 1] = word
            if word - stride >= offsets[sentence]:
                taps[word, 0], taps[word - stride, 2] = word - stride, word
    return taps


@kernel
def _relatives(offsets: Int64s, heads: Int64s) -> Int64s:
    """Each word, its head, and its outermost dependent on each side."""
    taps = np.full((len(heads), 4), len(heads))
    for sentence in range(len(offsets) - 1):
        for word in range(offsets[sentence], offsets[sentence + 1]):
            taps[word, 0] = word
            if heads[word] > 0:
                taps[word, 1] = head = offsets[sentence] + heads[word] - 1
                if word < head:
                    taps[head, 2] = min(taps[head, 2], word)
                else:
                    taps[head, 3] = word
    return taps


@kernel
def hold_to_heads(factors: Float32s, offsets: Int64s, heads: Int64s) -> None:
    """Change the factors on arcs so that a word's head, if it is known, is all but certain."""
    at = 0
    for sentence in range(len(offsets) - 1):
        start, n = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        for d in range(n):
            if heads[start + d] >= 0:
                for h in range(n):
                    if heads[start + d] != (0 if h == d else h + 1):
                        factors[at + h * n + d] *= _AGAINST
        at += n * n


class _Layer(NamedTuple):
    inputs: Float32s
    taps: Int64s
    outputs: Float32s


class Pass:
    """The network's pass over some sentences. It keeps each layer, for the gradient."""

    def __init__(self, weights: Mapping[str, Float32s], features: Float32s, keys: Int64s, offsets: Int64s) -> None:
        self._weights, self._offsets, self._layers = weights, offsets, dict[str, _Layer]()
        self._alone = np.arange(len(features))[:, None]
        self._states = self._apply("input", features, self._alone).copy()
        for rows in keys if "lexical" in weights else ():
            self._states[:-1] += weights["lexical"][rows]
        for number, stride in enumerate(STRIDES):
            self._states = self._states + self._apply(f"context{number}", self._states, _neighbours(offsets, stride))

    def _apply(self, name: str, inputs: Float32s, taps: Int64s, floor: float = 0.0) -> Float32s:
        outputs = np.empty((len(taps) + 1, self._weights[name].shape[1]), np.float32)
        outputs[-1] = 0
        transform(inputs, taps, self._weights[name], floor, outputs)
        self._layers[name] = _Layer(inputs, taps, outputs)
        return outputs

    def factors(self) -> Float32s:
        """On each sentence's arcs, as `score_arcs` lays them out."""
        roles = self._apply("roles", self._states, self._alone, -np.inf).reshape(len(self._states), 3, -1)
        scores = np.empty(int((lengths_of(self._offsets) ** 2).sum()), np.float32)
        score_arcs(roles, self._offsets, self._weights["reach"], self._weights["arcs"], scores)
        return np.exp(np.maximum(scores, _LEAST_SCORE, out=scores), out=scores)

    def _label_scores(self, heads: Int64s) -> tuple[Float32s, Int64s]:
        taps = _relatives(self._offsets, heads)
        reach = FAR + np.minimum(np.maximum(taps[:, 1] - taps[:, 0], -FAR), FAR)
        hidden = self._apply("pair", self._states, taps, -np.inf)
        hidden[:-1] += self._weights["pair_reach"][reach]
        return self._apply("labels", np.maximum(hidden, 0, out=hidden), self._alone, -np.inf)[:-1], reach

    def labels(self, heads: Int64s) -> Int64s:
        """For each word, a place in LABELS. That of a root means nothing."""
        scores, reach = self._label_scores(heads)
        scores[(reach > FAR)[:, None] & _IS_RIGHTWARD] = -np.inf
        return scores.argmax(1)

    def _back(self, name: str, errors: Float32s, gradients: Weights, into: Float32s | None) -> None:
        """From the gradient of a layer's sums to that of its weights, and add that of its inputs to `into`."""
        layer = self._layers[name]
        gathered = layer.inputs.take(layer.taps, axis=0).reshape(len(errors), -1)
        gradients[name] = np.vstack([gathered.T @ errors, errors.sum(0)])
        if into is not None:
            add_rows(layer.taps.ravel(), (errors @ self._weights[name][:-1].T).reshape(layer.taps.size, -1), into)

    def loss(self, given: Examples) -> tuple[float, Weights]:
        """Minus the log-probability of the known heads, among all projective trees, and of the known labels."""
        weights, factors, offsets = self._weights, self.factors(), self._offsets
        gradients = {name: np.zeros_like(part) for name, part in weights.items()}
        free, of_all = arc_marginals(factors, offsets)
        hold_to_heads(factors, offsets, given.heads)
        held, of_given = arc_marginals(factors, offsets)
        roles = self._layers["roles"].outputs.reshape(len(self._states), 3, -1)
        own = np.zeros_like(roles), gradients["reach"], gradients["arcs"]
        arc_gradients(roles, offsets, weights["reach"], weights["arcs"], free - held, own)
        back = np.zeros_like(self._states)
        self._back("roles", own[0][:-1].reshape(len(roles) - 1, -1), gradients, back)

        scores, reach = self._label_scores(given.heads)
        errors, known = np.exp(scores - scores.max(1, keepdims=True)), (given.labels >= 0) & (given.heads > 0)
        errors /= errors.sum(1, keepdims=True)
        of_labels = np.log(errors[known, given.labels[known]] + 1e-30).sum(dtype=float)
        errors[known, given.labels[known]] -= 1
        hidden = np.zeros_like(self._layers["pair"].outputs)
        self._back("labels", errors * known[:, None], gradients, hidden)
        hidden = (hidden * (self._layers["pair"].outputs > 0))[:-1]
        add_rows(reach, hidden, gradients["pair_reach"])
        self._back("pair", hidden, gradients, back)

        for name in (f"context{number}" for number in reversed(range(len(STRIDES)))):
            self._back(name, (back * (self._layers[name].outputs > 0))[:-1], gradients, back)
        for rows in given.keys if "lexical" in weights else ():
            add_rows(rows, back, gradients["lexical"])
        self._back("input", (back * (self._layers["input"].outputs > 0))[:-1], gradients, None)
        return of_all - of_given - of_labels, gradients
