"""How many nats it takes to write a segmented text down: its words in order, and the spelling of each new one."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, gammaln

from distcat.arrays import Float64s, Int32s, Int64s
from distcat.segmentation.model.unigram import Decoder
from distcat.text.sentences import Sentences


class Description(NamedTuple):
    """Nats a symbol."""

    alone: float  # with each word coded by itself
    in_context: float  # with each word coded given the one before it


def describe(decoder: Decoder, lines: Sentences) -> Description:
    starts, words = decoder.decode(lines)
    lexicon = decoder.substrings.spellings(np.unique(words))
    # Spelling gets no context: with it, a lexicon of long strings that occur once is a good code for any text.
    spelling = code_length(np.insert(lexicon.ids + 1, lexicon.offsets[1:], 0), order=1)
    text = np.insert(words + 1, np.searchsorted(starts, lines.offsets[1:]), 0)
    return Description(*((spelling + code_length(text, order)) / len(lines.ids) for order in (1, 2)))


def code_length(items: Int32s, order: int) -> float:
    """Of an adaptive n-gram code. An item that is new in its context is coded again in the next shorter one."""
    items = items.astype(np.int64)
    contexts = [np.zeros(len(items), np.int64)]
    for distance in range(1, order):
        contexts.append(np.unique(contexts[-1] << 32 | np.roll(items, distance), return_inverse=True)[1])
    nats, places = 0.0, np.arange(len(items))
    for context in reversed(contexts):
        pairs, firsts, counts = np.unique(context[places] << 32 | items[places], return_index=True, return_counts=True)
        nats += _pitman_yor_length(np.unique(pairs >> 32, return_inverse=True)[1], counts)
        places = places[firsts]
    return nats


def _pitman_yor_length(contexts: Int64s, counts: Int64s) -> float:
    """Of the pattern of repeats in every context, under the strength and discount that make it shortest."""
    shapes = np.column_stack((np.bincount(contexts, counts), np.bincount(contexts)))
    shapes, alike = np.unique(shapes, axis=0, return_counts=True)
    (tokens, types), (repeats, equally_often) = shapes.T, np.unique(counts, return_counts=True)

    def length(parameters: Float64s) -> float:
        strength, discount = np.exp(parameters[0]), expit(parameters[1])
        new = types * np.log(discount) + gammaln(strength / discount + types) - gammaln(strength / discount)
        old = gammaln(repeats - discount) - gammaln(1 - discount)
        return -float(alike @ (new - gammaln(strength + tokens) + gammaln(strength)) + equally_often @ old)

    return float(minimize(length, [1.0, 0.0], method="Nelder-Mead", bounds=[(-5, 12), (-6, 5)]).fun)
