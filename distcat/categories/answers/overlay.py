"""A version with its run folder's answers laid over it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
import pyarrow as pa

from distcat.categories.answers.anchors import Anchors
from distcat.categories.answers.grouping import Grouping
from distcat.categories.answers.log import Log, as_bytes, from_bytes
from distcat.categories.answers.records import Record
from distcat.categories.answers.said import Said
from distcat.categories.stored import ANSWERS, UNIVERSAL
from distcat.categories.universal.tags import GUESSED, PROJECTED, TAGS, TAUGHT, likeliest
from distcat.store.location import checksum_of
from distcat.store.run import Run, Version
from distcat.text.sentences import STRING

if TYPE_CHECKING:  # slow to import, and most queries need neither
    from distcat.categories.answers.learner import Learner
    from distcat.categories.universal.tagger import UniversalTagger


class Overlay:
    """The answers of one moment. Each part is worked out when first needed."""

    def __init__(self, version: Version, records: Sequence[Record], earlier: "Overlay | None" = None) -> None:
        self.version, self.records = version, records
        self.anchors: Anchors = earlier.anchors if earlier else Anchors(version)
        self._universal: UniversalTagger | None = earlier._universal if earlier else None
        self._learner: Learner | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Overlay, (self.version, self.records)

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping(self.version, self.anchors, self.records)

    @cached_property
    def said(self) -> Said:
        return Said(self.version, self.records)

    @cached_property
    def has_tags(self) -> bool:
        """Whether anyone has tagged a token or a word, for a model that gives tags."""
        return UNIVERSAL in self.version.manifest.files and any(r.kind in ("token", "word") for r in self.records)

    @cached_property
    def changes_tags(self) -> bool:
        if self.has_tags or UNIVERSAL not in self.version.manifest.files:
            return self.has_tags
        return bool(self.said.declared or self.said.projections or set(TAGS) & {*self.grouping.names.values()})

    @property
    def caveat(self) -> str:
        """What the tags rest on, for whoever is shown some."""
        return TAUGHT if self.has_tags else PROJECTED if self.changes_tags and self.said.projections else GUESSED

    @cached_property
    def identity(self) -> str:
        """A digest of the answers, or nothing if they change no tag and no category."""
        return checksum_of([as_bytes(self.records)]) if self.changes_tags or self.grouping.regroups else ""

    @property
    def universal(self) -> "UniversalTagger":
        from distcat.categories.decoder import Decoder
        from distcat.categories.universal.tagger import UniversalTagger

        self._universal = self._universal or UniversalTagger(Decoder(self.version))
        return self._universal

    def learner(self, universal: "UniversalTagger | None" = None) -> "Learner":
        """A tagger gives its own `universal`, so that the lexicon is not read twice."""
        from distcat.categories.answers.learner import Learner

        self._universal = universal or self.universal
        if not (learner := self._learner) or learner.universal is not self._universal:
            learner = self._learner = Learner(self._universal, self.grouping, self.said)
        return learner

    @property
    def is_published(self) -> bool:
        """Whether the version's own lexicon has just these answers."""
        return self.identity == self.version.manifest.facts.get("answers", "")

    def tags_of(self, words: pa.Array) -> tuple[pa.Array, pa.Array]:
        """Each normalised word's likeliest tag out of context, and its probability."""
        words = words.cast(STRING)
        if self.changes_tags:
            tags, probabilities = (learner := self.learner()).best(learner.of_words(words))
        else:
            tags, probabilities = likeliest(self.universal.of_words(words))
        return tags, pa.array(probabilities.astype(np.float32))


_logs = WeakKeyDictionary[Run, Log]()
_in_use = WeakValueDictionary[int, Overlay]()  # by the identity of its version, which it keeps alive


def log_of(run: Run) -> Log:
    return _logs.get(run) or _logs.setdefault(run, Log(run.folder))


def overlay_of(version: Version) -> Overlay:
    """With the answers as they are now. While anyone holds the result, its work is not done again."""
    earlier, is_saved = _in_use.get(id(version)), ANSWERS in version.manifest.files
    if earlier and (is_saved or earlier.records is log_of(version.run).records()):
        return earlier
    records = from_bytes(version.read(ANSWERS)) if is_saved else log_of(version.run).records()
    overlay = _in_use[id(version)] = Overlay(version, records, earlier)
    return overlay
