"""Scores of the boundaries inside words, against words that a person has split."""

from itertools import accumulate

from distcat.errors import UserError
from distcat.io.settings import InputSettings
from distcat.io.source import Source
from distcat.segmentation.morphs.examples import split_words
from distcat.segmentation.morphs.morphology import Morphology


def score(morphology: Morphology, gold: list[Source], reading: InputSettings) -> dict[str, float]:
    words = [morphs for source in gold for _, morphs in split_words(source, reading)]
    if all(len(morphs) < 2 for morphs in words):
        raise UserError(
            f"{gold[0].label} marks no boundary; gold has a word, a tab and its morphs, or + between morphs"
        )
    return compare(morphology.segment(["".join(morphs) for morphs in words]), words)


def compare(found: list[list[str]], gold: list[list[str]]) -> dict[str, float]:
    """In percent, pooled over the words. The ends of a word are not counted as boundaries."""
    ours, theirs = (
        {(row, cut) for row, morphs in enumerate(words) for cut in accumulate(map(len, morphs[:-1]))}
        for words in (found, gold)
    )
    right = len(ours & theirs)
    shares = {
        "boundary_precision": (right, len(ours)),
        "boundary_recall": (right, len(theirs)),
        "boundary_f1": (2 * right, len(ours) + len(theirs)),
        "word_accuracy": (sum(one == other for one, other in zip(found, gold, strict=True)), len(gold)),
    }
    return {name: 100 * part / max(whole, 1) for name, (part, whole) in shares.items()}
