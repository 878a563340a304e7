"""The lexicon, partition by partition: the shortlist's words as learnt, and each tail word scored on its own."""

from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Array, Float64s, Floats, Int64s, Ints
from distcat.categories.hmm.model import LEAST_SHARE
from distcat.categories.hmm.stored import memberships_of
from distcat.categories.lexicon.contexts import Band, Contexts
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.counting import Counted
from distcat.categories.steps.exchanging import Exchanged
from distcat.categories.steps.shortlisting import Gathered
from distcat.categories.steps.training import Learnt
from distcat.categories.steps.universal import Universal
from distcat.categories.stored import ROWS_PER_GROUP, lexicon_rows
from distcat.categories.universal.reasons import Reasons
from distcat.categories.universal.stored import StoredTags
from distcat.cluster.capitals import find_twins
from distcat.cluster.membership import falling, from_columns
from distcat.cluster.tail import NaiveBayes, fit_naive_bayes, score_words
from distcat.engines.base import tracked
from distcat.job.job import Job
from distcat.store.joining import join_parts, write_part
from distcat.store.location import Location
from distcat.store.tables import Arrays, write_table
from distcat.store.work import Step
from distcat.text.sentences import STRING, numbers, places_among

_TAIL_CANDIDATES = 4
_PLAIN = {"use_dictionary": ["category"], "write_statistics": False}
_SHARES = 1 << 20  # probabilities count in whole shares, so that their sums are exact


@dataclass(frozen=True)
class Attachment:
    counted: Counted
    contexts: Contexts
    words: pa.Array  # of the shortlist
    counts: Array
    memberships: sp.csr_array
    classifier: NaiveBayes | None  # None where there is no tail
    ties_capitals: bool
    paths: list[str]
    exchanged: Exchanged | None
    tags: StoredTags

    def lexicon(self, part: int) -> pa.Table:
        vocabulary = self.counted.true_vocabulary(part)
        ranks = places_among(vocabulary["word"], self.words)
        memberships = self.memberships
        if self.classifier is not None:
            tail = self.contexts.read(part, self.contexts.tail)
            top, shares = self._score(self.classifier, tail)
            rows = memberships.shape[0] + np.arange(len(top))
            if self.ties_capitals:
                openings = tail.neighbours.left[:, [-1]].toarray()[:, 0]
                twins = find_twins(tail.words, tail.counts, openings, self.words, self.counts)
                rows = np.where(twins < 0, rows, twins)
            ranks[ranks < 0] = rows
            scored = falling(from_columns(top, shares, len(self.paths)), LEAST_SHARE)
            memberships = sp.vstack([memberships, scored], format="csr")
        memberships = memberships[ranks]
        tags = self.tags.of_words(vocabulary["word"].combine_chunks().cast(STRING), memberships)
        return lexicon_rows(vocabulary["word"], vocabulary["count"], memberships, self.paths, tags)

    def _score(self, classifier: NaiveBayes, tail: Band) -> tuple[Ints, Floats]:
        """A word that exchange has placed keeps its class."""
        if self.exchanged is None:
            return score_words(classifier, tail.words, *tail.neighbours, _TAIL_CANDIDATES)
        labels = self.exchanged.of(tail.words)
        top, rest = np.repeat(labels[:, None], _TAIL_CANDIDATES, 1), np.flatnonzero(labels < 0)
        shares, sides = np.zeros(top.shape, np.float32), tail.neighbours.take(rest)
        shares[:, 0] = 1
        top[rest], shares[rest] = score_words(classifier, tail.words.take(rest), *sides, _TAIL_CANDIDATES)
        return top, shares


@dataclass(frozen=True)
class Attached:
    """The lexicon's parts, which are written as they will be published, and what the driver must know of them."""

    step: Step
    checksums: list[str]
    words: Int64s  # of each category
    tokens: Int64s
    expected: Float64s  # (2, classes): each category's tokens of evidence, and those of words seen once
    sample_words: pa.Array
    sample_counts: Int64s
    sample_memberships: sp.csr_array
    reasons: Reasons

    @property
    def parts(self) -> list[Location]:
        """With only the words and their categories."""
        return [_file(self.step, part, "categories") for part in range(len(self.checksums))]

    def publish(self, file: Location) -> None:
        join_parts(file, {_file(self.step, part): checksum for part, checksum in enumerate(self.checksums)})


def _write_part(
    attachment: Attachment, step: Step, sample: pa.Array, part: int
) -> tuple[str, Int64s, pa.Table, Reasons]:
    """Returns the part's checksum, its sums by category, its rows of the sample, and its tallies."""
    rows, classes = attachment.lexicon(part), len(attachment.paths)
    memberships, best, tokens = memberships_of(rows, classes), numbers(rows["category"]), np.zeros(classes, np.int64)
    memberships.data = np.rint(memberships.data * float(_SHARES)).astype(np.int64)
    np.add.at(tokens, best, numbers(rows["count"]))
    counts = attachment.counted.evidence(part, rows)  # which the transitions were learnt from
    sums = np.stack([np.bincount(best, minlength=classes), tokens, counts @ memberships, (counts == 1) @ memberships])
    write_table(_file(step, part, "categories"), rows.select(["word", "category"]), **_PLAIN)
    checksum = write_part(_file(step, part), rows, ROWS_PER_GROUP)
    return checksum, sums, rows.filter(pc.is_in(rows["word"], sample)), Reasons.of(rows, classes)


def _file(step: Step, part: int, name: str = "part") -> Location:
    return step / f"{name}-{part:05}.parquet"


def attach_tail(
    job: Job,
    counted: Counted,
    gathered: Gathered,
    learnt: Learnt,
    universal: Universal,
    exchanged: Exchanged | None,
    paths: list[str],
    settings: CategorySettings,
) -> Attached:
    step, shortlist, classifier = job.step("lexicon", universal.step, settings.cluster), gathered.shortlist, None
    if len(gathered.items.pools):
        classifier = fit_naive_bayes(shortlist, learnt.categories, settings.classes, settings.cluster)
    known = gathered.items.words, shortlist.counts, learnt.memberships, classifier, gathered.ties_capitals
    attachment = Attachment(counted, gathered.contexts, *known, paths, exchanged, universal.tags)

    def compute() -> Arrays:
        written = job.engines.tables.map(partial(_write_part, attachment, step, gathered.items.sample), counted.parts)
        sizes = [counted.words / len(counted.parts)] * len(counted.parts)
        checksums, sums, samples, reasons = zip(*tracked("Lexicon", written, sizes, "words"), strict=True)
        totals, sample = np.sum(sums, axis=0), pa.concat_tables(samples)
        return {
            "checksums": list(checksums),
            "words": totals[0],
            "tokens": totals[1],
            "expected": totals[2:] / _SHARES,
            "sample_words": sample["word"].combine_chunks().cast(STRING),
            "sample_counts": numbers(sample["count"]),
            "sample_memberships": memberships_of(sample, settings.classes),
            "reasons": reduce(add, reasons).table,
        }

    stored = step.arrays(compute)
    return Attached(step, reasons=Reasons(stored.pop("reasons")), **stored)
