"""What the aligner makes of words that it was not trained on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Prefix

from distcat.alignment.bitext import Bitext
from distcat.alignment.model.batches import Batch
from distcat.alignment.model.support import Vocabulary
from distcat.arrays import Bools, Int32s, Int64s, rows_of, take_rows
from distcat.text.sentences import places_among
from distcat.text.strings import search_sorted

COPY_PROBABILITY = 0.5  # that an unseen word, such as a name or a number, is spelt the same in the translation
_LEAST_SHARED_BYTES = 3  # three Latin letters, or one Han character


def ids_with_stand_ins(vocabulary: Vocabulary, words: pa.Array) -> tuple[Int32s, Bools]:
    """Each word's id, and whether it is known. Others take that of their lower case, or of a word that starts alike."""
    ids, unknown = vocabulary.ids_of(words), len(vocabulary.words)
    is_known = ids != unknown
    if len(unseen := np.flatnonzero(~is_known)):
        lower = pc.utf8_lower(words.take(unseen))
        places = search_sorted(vocabulary.words, lower)[0]
        for index, word, place in zip(unseen, lower.to_pylist(), places, strict=True):
            # In code point order, the word with the longest shared start is next door.
            neighbours = [n for n in (place, place - 1) if 0 <= n < unknown]
            shared = [Prefix.similarity(word, vocabulary.words[n].as_py()) for n in neighbours]
            if len(word[: max(shared)].encode()) >= _LEAST_SHARED_BYTES and 2 * max(shared) >= len(word):
                ids[index] = neighbours[np.argmax(shared)]
    return ids, is_known


def unseen_twins(block: Bitext, is_known: list[Bools]) -> Int32s:
    """For each source word, the target word that is spelt the same, if either is unseen; else -1."""
    twins = places_among(block[0].words, block[1].words)
    return np.where(is_known[0] & np.append(is_known[1], True)[twins], -1, twins)


def copied_cells(batch: Batch, twins: Int32s) -> Int64s:
    """The cells of twins, in a batch that still has its block's ids."""
    tokens = np.flatnonzero(twins[batch.sources] >= 0)
    pairs = np.searchsorted(batch.source_offsets, tokens, side="right") - 1
    offsets, targets = take_rows(batch.target_offsets, pairs)
    tokens, pairs = tokens[rows_of(offsets)], pairs[rows_of(offsets)]
    i, j = tokens - batch.source_offsets[pairs], targets - batch.target_offsets[pairs]
    cells = batch.cell_offsets[pairs] + i * np.diff(batch.target_offsets)[pairs] + j
    return cells[twins[batch.sources[tokens]] == batch.targets[targets]]
