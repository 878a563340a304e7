"""The classes of a segmentation model's symbols: from the user's table, or by clustering them as words are."""

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Bools, Ints
from distcat.cluster.ensemble import cluster_once, combine, plan_runs
from distcat.cluster.settings import ClusterSettings
from distcat.cluster.shortlist import Shortlist
from distcat.errors import UserError
from distcat.io.pairs import read_pairs
from distcat.progress import notice, warn
from distcat.segmentation.model.features import SymbolClasses
from distcat.segmentation.model.kinds import MOST_LETTERS
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.support import entropy
from distcat.segmentation.settings import SegmentationSettings
from distcat.text.sentences import Sentences

_VOWEL_NAMES = ("vowel", "vowels", "v")
_MOST_CLUSTERED = 4000
_LEAST_FOR_VOWELS = 1000  # symbols of text
_LEAST_ALTERNATION = 0.3  # the negated correlation between neighbours' being vowels


def read_class_table(settings: SegmentationSettings) -> dict[str, str]:
    """Empty if the settings name none."""
    path, table = settings.symbols.table, dict[str, str]()
    for written, name in read_pairs(path, settings.input, "symbol, tab, class") if path is not None else ():
        symbol = written.lower() if settings.symbols.fold_case else written
        if table.setdefault(symbol, name.casefold()) != name.casefold():
            raise UserError(f"{path} puts {symbol!r} in two classes: {table[symbol]} and {name}")
    return table


def classify(
    substrings: Substrings, lines: Sentences, table: dict[str, str], settings: SegmentationSettings
) -> SymbolClasses:
    """Whatever the table does not give is induced from the lines."""
    alphabet = substrings.alphabet.to_pylist()
    shortlist, items = _shortlist(substrings, lines)
    names = np.array([table.get(symbol, "") for symbol in alphabet])
    if not table:
        classes = np.append(_cluster(shortlist, settings.symbols.classes, settings.seed) + 1, 0)[items]
    else:
        missing = [symbol for symbol in alphabet if symbol not in table]
        if len(missing) == len(alphabet):
            raise UserError(f"{settings.symbols.table} has none of the text's symbols; each line is symbol, tab, class")
        if missing:
            warn(f"{len(missing):,} symbols that the table lacks form one more class: {' '.join(missing[:20])}")
        classes = np.unique(names, return_inverse=True)[1]
    if not (is_vowel := np.isin(names, _VOWEL_NAMES)).any():
        is_vowel = np.append(_find_vowels(shortlist, settings.seed), False)[items]
        notice("Vowels: " + (" ".join(substrings.alphabet.filter(pa.array(is_vowel)).to_pylist()) or "none found"))
    return SymbolClasses(classes, is_vowel)


def _shortlist(substrings: Substrings, lines: Sentences) -> tuple[Shortlist, Ints]:
    """The frequent symbols, and the item of every symbol. The others count as line ends."""
    symbols = substrings.encode(lines)
    counts = np.bincount(symbols, minlength=len(substrings.alphabet))
    order = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CLUSTERED)]
    size = len(order)
    items = np.full(len(counts), size)
    items[order] = np.arange(size)
    chain = np.insert(items[symbols], lines.offsets, size)
    bigrams = sp.csr_array((np.ones(len(chain) - 1, np.int64), (chain[:-1], chain[1:])), (size + 1, size + 1))
    forms, shapes, types = substrings.alphabet.take(order), np.zeros(size, np.uint8), np.ones(size, np.int64)
    return Shortlist(size, forms, shapes, counts[order], types, bigrams), items


def _cluster(shortlist: Shortlist, classes: int, seed: int) -> Ints:
    if shortlist.items <= classes or classes == 1:
        return np.arange(shortlist.items) % classes
    settings = ClusterSettings(runs=12, extra_classes=classes, spelling_weight=0, place_words=False)
    shared, runs = plan_runs(shortlist, classes, settings, seed, None)
    return combine(shortlist, shared, [cluster_once(shared, run) for run in runs])[0]


def _find_vowels(shortlist: Shortlist, seed: int) -> Bools:
    """In an alphabet, two classes take turns; the vowels are the one with fewer tokens and less variety."""
    none = np.zeros(shortlist.items, bool)
    if (
        shortlist.items < 2
        or shortlist.counts.sum() < _LEAST_FOR_VOWELS
        or entropy(shortlist.counts) > np.log(MOST_LETTERS)
    ):
        return none
    labels = _cluster(shortlist, 2, seed)
    members = np.eye(2)[labels]
    pairs = members.T @ (shortlist.bigrams[:-1, :-1] @ members)
    if -np.linalg.det(pairs) <= _LEAST_ALTERNATION * np.sqrt(pairs.sum(0).prod() * pairs.sum(1).prod()):
        return none
    # Simpson's measure of variety, since capitals and punctuation give the vowels a long tail.
    classes = (shortlist.counts[labels == label].astype(float) for label in (0, 1))
    return labels == np.argmin([counts.sum() ** 3 / (counts @ counts) for counts in classes])
