"""What joining and placing know of each item, in terms that mean the same in every language."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Float32s, Float64s, Floats, Ints
from distcat.cluster.evidence import capped_lengths, whole_words
from distcat.cluster.shortlist import Shortlist
from distcat.text.sentences import numbers
from distcat.text.spelling import CAPITAL, DIGIT, HYPHEN, SYMBOLS, prefixes, suffixes

MEASURES = ("rare", "frequency", "rank", "length", "symbols", "capital", "digit", "hyphen", "opens", "closes")
_SMALL_CORPUS = 50_000  # in a larger one, rarity is judged as in a sample of this many tokens
_STEMMED_WORDS = 20_000
_LONGEST_AFFIX, _LEAST_STEM_BYTES = 4, 3  # so a stem may be one Chinese character, but not two Latin letters
_CONTEXT_WORDS, _MOST_CONTEXT_PAIRS = 200, 200_000
_DAMPING = 0.65


@dataclass(frozen=True)
class Traits:
    """Each has a row for each item."""

    counts: Float64s
    each: Float64s  # the count of each of its words
    measures: Float32s  # the MEASURES, and then those of its neighbours
    spreads: dict[str, sp.csr_array]  # item by value; amounts that add up over the items of a class
    stems: list[sp.csr_array]  # item by a stem that it shares, for suffixing and for prefixing languages


def indicators(values: pa.Array, amounts: Floats | float = 1.0) -> sp.csr_array:
    """Item by value. An item whose value is null has an empty row."""
    encoded, known = values.dictionary_encode(), np.flatnonzero(numbers(values.is_valid()))
    content = np.broadcast_to(amounts, len(values))[known].astype(np.float32)
    cells = known.astype(np.int32), encoded.indices.drop_null().to_numpy()
    return sp.csr_array((content, cells), (len(values), max(len(encoded.dictionary), 1)))


def gathered(labels: Ints, classes: int, amounts: Floats | float = 1.0) -> sp.csr_array:
    """Class by item."""
    cells = labels.astype(np.int32), np.arange(len(labels), dtype=np.int32)
    return sp.csr_array((np.broadcast_to(amounts, len(labels)).astype(np.float32), cells), (classes, len(labels)))


def damped_sides(shortlist: Shortlist) -> list[sp.csr_array]:
    """Each item's damped counts of the items on its left and on its right, with the boundary last."""
    damped = shortlist.bigrams.astype(np.float32).power(_DAMPING)
    return [damped.T.tocsr()[:-1], damped[:-1]]


def gather_traits(shortlist: Shortlist, staged: Ints | None) -> Traits:
    counts = np.maximum(shortlist.counts, 1).astype(np.float64)
    each = counts / np.maximum(shortlist.types, 1)
    by_token, by_type = counts * each**-0.15, counts * each**-0.5
    forms, words = shortlist.forms, whole_words(shortlist.forms, shortlist.words)
    spreads = {
        "shape": indicators(pa.array(shortlist.shapes & (DIGIT | SYMBOLS)), by_token),
        "length": indicators(capped_lengths(words), by_token),
        "form": indicators(words, by_token),
        **{f"prefix {length}": indicators(prefixes(words, length), by_type) for length in (1, 2, 3)},
        **{f"suffix {length}": indicators(suffixes(forms, length), by_type) for length in (1, 2, 3)},
    }
    if staged is not None:
        spreads["staged"] = indicators(pa.array(staged), by_token)
    last_letters = indicators(pa.concat_arrays([suffixes(forms, 1), pa.nulls(1, forms.type)]))
    common = np.append(np.arange(min(_CONTEXT_WORDS, shortlist.words)), shortlist.items)
    for name, side in zip(("left", "right"), damped_sides(shortlist), strict=True):
        spreads[f"{name} word"] = strongest_entries(side[:, common], _MOST_CONTEXT_PAIRS)
        spreads[f"{name} suffix"] = strongest_entries(side @ last_letters, _MOST_CONTEXT_PAIRS)
    stemmed = words[:_STEMMED_WORDS]
    stems = [_shared_stems(spelt, shortlist.items) for spelt in (stemmed, pc.utf8_reverse(stemmed))]
    return Traits(counts, each, _measures(shortlist, counts, each), spreads, stems)


def strongest_entries(amounts: sp.csr_array, most: int) -> sp.csr_array:
    """Drops all but about the `most` largest entries, so that a large corpus costs no more."""
    if amounts.nnz > most:
        amounts.data[amounts.data < np.partition(amounts.data, -most)[-most]] = 0
        amounts.eliminate_zeros()
    return amounts


def _shared_stems(words: pa.Array, items: int) -> sp.csr_array:
    """A stem is at least the first half of a word. One that many words share says less of each."""
    lengths, rows, cuts = numbers(pc.utf8_length(words).fill_null(0)), [], []
    for affix in range(_LONGEST_AFFIX + 1):
        cut = pc.utf8_slice_codeunits(words, 0, -affix) if affix else words
        is_stem = (lengths >= 2 * affix) & (numbers(pc.binary_length(cut).fill_null(0)) >= _LEAST_STEM_BYTES)
        rows.append(np.flatnonzero(is_stem))
        cuts.append(cut.filter(is_stem))
    stems = pa.concat_arrays(cuts).dictionary_encode().indices.to_numpy()
    sharers = np.bincount(stems)[stems]
    is_shared = sharers > 1
    shared, columns = np.unique(stems[is_shared], return_inverse=True)
    amounts = (sharers[is_shared] ** -0.5 * (sharers[is_shared] - 1) ** -0.25).astype(np.float32)
    cells = np.concatenate(rows)[is_shared].astype(np.int32), columns.astype(np.int32)
    return sp.csr_array((amounts, cells), (items, max(len(shared), 1)))


def _measures(shortlist: Shortlist, counts: Float64s, each: Float64s) -> Float32s:
    words, tokens, bigrams = shortlist.words, counts.sum(), shortlist.bigrams.astype(np.float32)
    symbols, capital, digit, hyphen = (
        (shortlist.shapes & flag > 0) * 1.0 for flag in (SYMBOLS, CAPITAL, DIGIT, HYPHEN)
    )
    boundary = np.append(np.zeros(shortlist.items, np.float32), np.float32(1))
    opens, closes = ((side @ boundary)[:-1] / counts for side in (bigrams.T, bigrams))
    lengths = np.maximum(numbers(pc.utf8_length(shortlist.forms)), 1).astype(np.float64)
    lengths /= np.average(lengths[:words], weights=(counts * (1 - symbols))[:words] + 1e-9)
    lengths[words:] = 1.5  # a pool's words are rare, and so long
    band = np.unique(-each, return_inverse=True)[1]
    shares = np.bincount(band, counts) / tokens
    rank = (shares.cumsum() - shares / 2)[band]  # the share of the text that is in commoner words
    rare = np.maximum(each / max(1.0, tokens / _SMALL_CORPUS), 1) ** -0.7
    frequency = np.log(np.maximum(each / tokens, 1 / _SMALL_CORPUS)) / 3 + 2.5
    shapes = symbols, capital * (1 - opens), digit
    own = np.stack((rare, frequency, rank, np.log(lengths), *shapes, hyphen * (1 - symbols), opens, closes), 1)
    shown = np.pad(np.stack((rare, frequency, np.log(lengths), *shapes, opens, closes), 1), ((0, 1), (0, 0)))
    around = [(side @ shown.astype(np.float32))[:-1] / counts[:, None] for side in (bigrams.T, bigrams)]
    return np.hstack([own, *around], dtype=np.float32)
