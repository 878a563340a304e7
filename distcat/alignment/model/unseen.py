"""What the aligner makes of words that it was not trained on."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.alignment.bitext import Bitext
from distcat.alignment.model.batches import Batch
from distcat.alignment.model.stored import Trained
from distcat.alignment.model.support import Vocabulary
from distcat.arrays import Bools, Float32s, Int32s, Int64s, lengths_of, rows_of, take_rows
from distcat.text.sentences import places_among
from distcat.text.strings import places_in_order, search_sorted

_COPY_PROBABILITY = 0.5  # that an unseen word, such as a name or a number, is spelt the same in the translation
_LEAST_SHARED_BYTES = 3  # three Latin letters, or one Han character


def reader(model: Trained, block: Bitext) -> Callable[[Batch], tuple[Batch, Float32s]]:
    """From a batch with the block's ids, to one with the model's and its emissions."""
    ids, is_known = zip(
        *map(ids_with_stand_ins, model.support.vocabularies, (side.words for side in block)), strict=True
    )
    twins, inference = _unseen_twins(block, is_known), model.inference
    has_twins, experience = (twins >= 0).any(), model.experience
    is_learnt = experience.has(block) if experience else np.zeros(len(block[0]), bool)

    def read(as_read: Batch) -> tuple[Batch, Float32s]:
        batch, own = as_read.renumbered(ids), is_learnt[as_read.lines]
        tables = {"words": experience.held_out} if experience and own.any() else model.tables
        emissions = inference.emissions(batch, tables).values
        if own.any() and not own.all():
            is_new = np.repeat(~own, lengths_of(batch.cell_offsets))
            np.copyto(emissions, inference.emissions(batch, model.tables).values, where=is_new)
        if has_twins:
            emissions[:, _copied_cells(as_read, twins)] = _COPY_PROBABILITY
        return batch, emissions

    return read


def ids_with_stand_ins(vocabulary: Vocabulary, words: pa.Array) -> tuple[Int32s, Bools]:
    """Each word's id, and whether it is known. Others take that of their lower case, or of a word that starts alike."""
    ids = places_in_order(words, vocabulary.words, unknown := len(vocabulary.words))
    is_known = ids != unknown
    if len(unseen := (~is_known).nonzero()[0]):
        from rapidfuzz.distance import Prefix

        lower = pc.utf8_lower(words.take(unseen))
        places = search_sorted(vocabulary.words, lower)[0]
        for index, word, place in zip(unseen, lower.to_pylist(), places.tolist(), strict=True):
            # In code point order, the word with the longest shared start is next door.
            neighbours = [n for n in (place, place - 1) if 0 <= n < unknown]
            shared = [Prefix.similarity(word, vocabulary.words[n].as_py()) for n in neighbours]
            if len(word[: max(shared)].encode()) >= _LEAST_SHARED_BYTES and 2 * max(shared) >= len(word):
                ids[index] = neighbours[shared.index(max(shared))]
    return ids, is_known


def _unseen_twins(block: Bitext, is_known: Sequence[Bools]) -> Int32s:
    """For each source word, the target word that is spelt the same, if either is unseen; else -1."""
    twins = places_among(block[0].words, block[1].words)
    return np.where(is_known[0] & np.append(is_known[1], True)[twins], -1, twins)


def _copied_cells(batch: Batch, twins: Int32s) -> Int64s:
    """The cells of twins, in a batch that still has its block's ids."""
    tokens = np.flatnonzero(twins[batch.sources] >= 0)
    pairs = np.searchsorted(batch.source_offsets, tokens, side="right") - 1
    offsets, targets = take_rows(batch.target_offsets, pairs)
    tokens, pairs = tokens[rows_of(offsets)], pairs[rows_of(offsets)]
    i, j = tokens - batch.source_offsets[pairs], targets - batch.target_offsets[pairs]
    cells = batch.cell_offsets[pairs] + i * lengths_of(batch.target_offsets)[pairs] + j
    return cells[twins[batch.sources[tokens]] == batch.targets[targets]]
