"""Token, boundary and lexicon scores of a segmentation, against text with its words marked."""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from distcat.arrays import offsets_of
from distcat.errors import UserError
from distcat.io.pieces import Reading
from distcat.io.readers import readings_of
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.segmentation.segmenter import Segmenter
from distcat.segmentation.symbols import WORD_END, SymbolFormat, has_word_marks, read_passages
from distcat.text.sentences import Sentences

Lines = list[list[str]]
_WORD_END = re.compile(rf"(?<!\S){WORD_END}(?!\S)")


def score(segmenter: Segmenter, gold: list[Source], reading: InputSettings) -> dict[str, float]:
    """The gold has wordseg's mark after each word or, for a model of graphemes, may have spaces between them."""
    is_phones = segmenter.symbols.unit == "phones"
    lines = [
        segmenter.symbols.plainly_spaced(line) for file in readings_of(gold, reading) for line in _gold_lines(file)
    ]
    is_marked = is_phones or any(map(has_word_marks, lines))
    words = [_phone_words(line) if is_marked else line.split() for line in lines]
    if all(len(line) < 2 for line in words):
        marks = f"{WORD_END} after each word" if is_marked else "spaces between its words"
        raise UserError(f"{gold[0].label} marks no word boundary; gold text has {marks}")
    return compare(segmenter.segment(lines if is_phones else map("".join, words)), words, segmenter.symbols)


def _gold_lines(reading: Reading) -> Iterator[str]:
    return filter(str.strip, "".join(passage.text for passage in read_passages(reading)).split("\n"))


def _phone_words(line: str) -> list[str]:
    words = ("".join(phone for phone in word.split() if phone != ";esyll") for word in _WORD_END.split(line))
    return list(filter(None, words))


def compare(found: Lines, gold: Lines, symbols: SymbolFormat) -> dict[str, float]:
    """Precision, recall and F1 in percent. The ends of a line are not counted as boundaries."""
    ours, theirs = (offsets_of(list(map(len, chain.from_iterable(lines)))) for lines in (found, gold))
    shared, our_places, their_places = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    tokens = int(np.count_nonzero((np.diff(our_places) == 1) & (np.diff(their_places) == 1)))
    line_ends = sum(map(bool, gold)) + 1
    our_types, their_types = (set(symbols.normalised(Sentences.of(some)).words.to_pylist()) for some in (found, gold))
    tallies = {
        "token": (tokens, len(ours) - 1, len(theirs) - 1),
        "boundary": (len(shared) - line_ends, len(ours) - line_ends, len(theirs) - line_ends),
        "lexicon": (len(our_types & their_types), len(our_types), len(their_types)),
    }
    scores: dict[str, float] = {}
    for name, (right, proposed, wanted) in tallies.items():
        shares = {"precision": (right, proposed), "recall": (right, wanted), "f1": (2 * right, proposed + wanted)}
        scores |= {f"{name}_{kind}": 100 * part / max(whole, 1) for kind, (part, whole) in shares.items()}
    return scores
