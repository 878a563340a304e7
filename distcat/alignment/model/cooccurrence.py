"""Where learning starts: the vocabularies, and the stems that go together in a sample of the text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.alignment.bitext import Bitext
from distcat.alignment.model.batches import Text
from distcat.alignment.model.support import Vocabularies, Vocabulary, keys_of, pairs_of
from distcat.arrays import Float32s, Int32s, Int64s, offsets_of, rows_of
from distcat.compiled import kernel
from distcat.store.location import Location
from distcat.text.sentences import Sentences, numbers
from distcat.text.spelling import prefixes
from distcat.text.strings import hash_sentences

_STEM_LETTERS, _FREQUENT = 4, 50
_LEAST_SHARE, _LEAST_SCORE, _MOST_PARTNERS = 0.02, 2.0, 50
_COMMON_WEIGHT = 0.1
_WORDS_AT_ONCE = 500_000


class Survey(NamedTuple):
    vocabularies: Vocabularies
    marks: Int32s
    sample: Bitext


def marks_of(block: Bitext) -> Int32s:
    """A hash of each sentence pair."""
    return ((hash_sentences(block[0]) * np.uint64(3) + hash_sentences(block[1])) >> np.uint64(32)).astype(np.int32)


def survey(text: Text, share: float, shard: Location) -> Survey:
    """The sample has about this share of the pairs. Their own words decide, so that no cut of the text does."""
    source, target = block = text.read(shard)
    marks = marks_of(block)
    rows = np.flatnonzero((source.lengths > 0) & (marks.view(np.uint32) / 2**32 < share))
    sample = source.take(rows).compacted(), target.take(rows).compacted()
    return Survey((Vocabulary.counted(source), Vocabulary.counted(target)), marks[source.lengths > 0], sample)


def add_surveys(parts: Iterable[Survey]) -> Survey:
    """A few at a time, so that memory follows the vocabulary and not the number of shards."""
    held: list[list[Vocabulary]] = [[], []]
    marks, samples = [], []
    for part in parts:
        marks.append(part.marks)
        samples.append(part.sample)
        for side, vocabulary in zip(held, part.vocabularies, strict=True):
            side.append(vocabulary)
            if sum(one.size for one in side[1:]) > max(_WORDS_AT_ONCE, side[0].size):
                side[:] = [Vocabulary.sum(side)]
    source, target = map(Sentences.join, zip(*samples, strict=True))
    return Survey((Vocabulary.sum(held[0]), Vocabulary.sum(held[1])), np.sort(np.concatenate(marks)), (source, target))


def stems_of(vocabulary: Vocabulary) -> pa.Array:
    """Each word's first letters, which rare words share. A frequent word speaks for itself."""
    words = vocabulary.words
    return pc.if_else(vocabulary.counts >= _FREQUENT, words, pc.utf8_lower(prefixes(words, _STEM_LETTERS)))


def stemmed(side: Sentences, vocabulary: Vocabulary) -> Sentences:
    stems = stems_of(vocabulary).take(vocabulary.ids_of(side.words)).dictionary_encode()
    return Sentences(stems.dictionary, numbers(stems.indices)[side.ids], side.offsets).sorted()


def associated_pairs(sample: Sequence[Sentences]) -> Int32s:
    """Each source word's partners that it meets more often than by chance, in order. No other pair is ever held."""
    source, target = sample
    holders, sentences = _distinct(source.ids, rows_of(source.offsets), len(source.words))
    offsets, targets = _distinct(rows_of(target.offsets), target.ids, len(target))
    counts = np.bincount(targets, minlength=len(target.words))
    found = np.empty(np.count_nonzero(np.diff(holders) > 1) * _MOST_PARTNERS, np.int64)
    meetings, met = np.zeros((2, len(counts) + 1), np.int32)
    count = _associate(
        holders, sentences, offsets, targets, counts, meetings, met, np.empty(len(met), np.float32), found
    )
    return pairs_of(np.sort(found[:count]))


def _distinct(rows: Int32s | Int64s, columns: Int32s | Int64s, count: int) -> tuple[Int64s, Int32s]:
    keys = np.sort(keys_of(rows, columns))
    rows, columns = pairs_of(keys[np.diff(keys, prepend=-1) > 0])
    return offsets_of(np.bincount(rows, minlength=count)), columns


@kernel
def _associate(
    holders: Int64s,
    sentences: Int32s,
    offsets: Int64s,
    targets: Int32s,
    counts: Int64s,
    meetings: Int32s,
    met: Int32s,
    scores: Float32s,
    found: Int64s,
) -> int:
    """The score is the log-likelihood ratio of the meetings, as Poisson counts."""
    done = 0
    for source in range(len(holders) - 1):
        own, partners, cells, kept = holders[source + 1] - holders[source], 0, 0, 0
        for sentence in sentences[holders[source] : holders[source + 1] if own > 1 else 0]:
            cells += offsets[sentence + 1] - offsets[sentence]
            for target in targets[offsets[sentence] : offsets[sentence + 1]]:
                met[np.uint64(partners)] = target
                partners += meetings[np.uint64(target)] == 0
                meetings[np.uint64(target)] += 1
        for k in range(partners):
            target = met[k]
            together, meetings[target] = meetings[target], 0
            if together > max(1, _LEAST_SHARE * min(own, counts[target])):
                expected = cells * counts[target] / len(targets)
                score = together * np.log(together / expected) - together + expected if together > expected else 0.0
                # Words that are in nearly every pair, as full stops are, cannot meet more often than by chance.
                met[kept], scores[kept] = target, max(score, together**3 / (own * counts[target]) * _COMMON_WEIGHT)
                kept += 1
        least, above = _LEAST_SCORE / 1.1, _MOST_PARTNERS + 1
        while above > _MOST_PARTNERS:
            least, above = 1.1 * least, 0
            for k in range(kept):
                above += scores[k] > least
        for k in range(kept):
            if scores[k] > least:
                found[done] = source << 32 | met[k]
                done += 1
    return done
