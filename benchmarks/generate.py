"""Made-up text whose vocabulary keeps growing, as real text's does."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.text.sentences import STRING, as_lines, joined, text

_CLASSES, _SENTENCE, _BLOCK = 40, 20, 1_000_000


def blocks(tokens: int, exponent: float = 1.6) -> Iterator[pa.Array]:
    """Sentences from a Markov chain of classes, each with endless Zipfian words. Types grow as tokens^(1/exponent)."""
    random = np.random.default_rng(0)
    successors = random.integers(0, _CLASSES, (_CLASSES, 6))
    endings = pa.array([first + second for first in "aeiou" for second in "dgklmnst"], STRING)
    for _ in range(tokens // _BLOCK):
        classes = np.zeros((_SENTENCE + 1, _BLOCK // _SENTENCE), int)
        for position in range(_SENTENCE):
            classes[position + 1] = successors[classes[position], random.integers(0, 6, classes.shape[1])]
        ranks = np.minimum(random.random(_BLOCK) ** (-1 / (exponent - 1)), 1e15).astype(np.int64)
        words = pc.binary_join_element_wise(pa.array(ranks).cast(STRING), endings.take(classes[1:].T.ravel()), text(""))
        yield joined(words, np.arange(0, _BLOCK + 1, _SENTENCE), " ")


def write_text(folder: Path, tokens: int, exponent: float = 1.6) -> Path:
    folder.mkdir()
    with (folder / "text.txt").open("wb") as file:
        file.writelines(map(as_lines, blocks(tokens, exponent)))
    return folder
