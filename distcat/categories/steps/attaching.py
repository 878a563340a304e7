"""The lexicon, partition by partition: the shortlist's words as learnt, and each tail word scored on its own."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from distcat.arrays import Array, Floats, Ints
from distcat.categories.hmm.model import LEAST_SHARE
from distcat.categories.lexicon.contexts import Band, Contexts
from distcat.categories.settings import CategorySettings
from distcat.categories.steps.counting import Counted
from distcat.categories.steps.exchanging import Exchanged
from distcat.categories.steps.shortlisting import Gathered
from distcat.categories.steps.training import Learnt
from distcat.categories.steps.universal import Universal
from distcat.categories.stored import lexicon_rows
from distcat.categories.universal.stored import StoredTags
from distcat.cluster.capitals import find_twins
from distcat.cluster.membership import falling, from_columns
from distcat.cluster.tail import NaiveBayes, fit_naive_bayes, score_words
from distcat.engines.base import tracked
from distcat.job.job import Job
from distcat.store.location import Location
from distcat.store.tables import write_table
from distcat.store.work import Step
from distcat.text.sentences import STRING, places_among

_TAIL_CANDIDATES = 4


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


def _write_part(attachment: Attachment, step: Step, part: int) -> None:
    write_table(_file(step, part), attachment.lexicon(part), use_dictionary=False, write_statistics=False)


def _file(step: Step, part: int) -> Location:
    return step / f"part-{part:05}.parquet"


def attach_tail(
    job: Job,
    counted: Counted,
    gathered: Gathered,
    learnt: Learnt,
    universal: Universal,
    exchanged: Exchanged | None,
    paths: list[str],
    settings: CategorySettings,
) -> list[Location]:
    """The lexicon's parts, in order."""
    step, shortlist, classifier = job.step("lexicon", universal.step, settings.cluster), gathered.shortlist, None
    if len(gathered.items.pools):
        classifier = fit_naive_bayes(shortlist, learnt.categories, settings.classes, settings.cluster)
    known = gathered.items.words, shortlist.counts, learnt.memberships, classifier, gathered.ties_capitals
    attachment = Attachment(counted, gathered.contexts, *known, paths, exchanged, universal.tags)

    def compute() -> object:
        written = job.engines.tables.map(partial(_write_part, attachment, step), counted.parts)
        return len(
            list(tracked("Lexicon", written, [counted.words / len(counted.parts)] * len(counted.parts), "words"))
        )

    return [_file(step, part) for part in range(step.result(compute))]
