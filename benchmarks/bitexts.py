"""A large generated bitext with known links, and a vocabulary that grows as a real one does.

Lemmas follow Zipf's law. Each has three translations, of falling probability, and both sides inflect. Some frequent
words of each side have no partner, and words move a few places.
"""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Ints, offsets_of, rows_of
from distcat.text.sentences import STRING, as_lines, joined, text

LEMMAS, FUNCTION_WORDS, AT_ONCE, GOLD = 3_000_000, 100, 50_000, 2000
SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]


def spelt(lemmas: Ints, endings: Ints, seed: int) -> pa.Array:
    """Rarer words are longer, and the two sides' spellings are unrelated."""
    words, ids = np.unique(lemmas * 8 + endings, return_inverse=True)
    syllables, lemmas = pa.array(["", *SYLLABLES], STRING), words // 8
    digits, length = (lemmas + seed) * 2_654_435_761 % 1_000_000_007, 2 + np.searchsorted([300, 20_000], lemmas)
    parts = [syllables.take((digits // 70**place % 70 + 1) * (place < length)) for place in range(4)]
    parts.append(pa.array(["", "s", "n", "t", "m", "r"], STRING).take(words % 8))
    return pc.binary_join_element_wise(*parts, text("")).take(ids)


def generate(folder: Path, pairs: int) -> tuple[Path, Path, Path]:
    """The source's file, the target's, and the links of the first pairs."""
    random, files = np.random.default_rng(0), (folder / "source.txt", folder / "target.txt", folder / "gold.txt")
    ranks = np.arange(LEMMAS) + 2.7
    shares = np.cumsum(1 / ranks / (1 + ranks / 5000) ** 0.8)
    with files[0].open("wb") as sources, files[1].open("wb") as targets:
        for done in range(0, pairs, AT_ONCE):
            offsets = offsets_of(np.clip(random.lognormal(2.85, 0.5, min(AT_ONCE, pairs - done)), 2, 80).astype(int))
            rows, count = rows_of(offsets), offsets[-1]
            lemmas = np.searchsorted(shares, random.random(count) * shares[-1])
            inflects = lemmas >= FUNCTION_WORDS
            sources.write(as_lines(joined(spelt(lemmas, inflects * (random.random(count) < 0.2), 1), offsets, " ")))
            kept = np.flatnonzero(inflects | (lemmas % 5 != 1) | (np.arange(count) == offsets[rows]))
            added = np.flatnonzero(random.random(count) < 0.08)
            senses = np.searchsorted([0.75, 0.93], random.random(len(kept)))
            words = np.append(10 + lemmas[kept] * (1 + senses) + senses, random.integers(0, 10, len(added)))
            endings = np.append(inflects[kept] * np.minimum(random.geometric(0.5, len(kept)) - 1, 5), 0 * added)
            origins = np.append(kept, added)
            order = np.lexsort((origins + random.normal(0, 1, len(origins)), rows[origins]))
            starts = offsets_of(np.bincount(rows[origins]))
            targets.write(as_lines(joined(spelt(words[order], endings[order], 7_777_777), starts, " ")))
            if not done:
                with files[2].open("w") as gold:
                    for row in range(min(GOLD, pairs)):
                        own = enumerate(order[starts[row] : starts[row + 1]])
                        print(*(f"{kept[k] - offsets[row]}-{j}" for j, k in own if k < len(kept)), file=gold)
    return files
