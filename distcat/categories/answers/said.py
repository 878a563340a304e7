"""The tags that people gave to words and tokens, and the tag set that these belong to."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from distcat.arrays import Float32s
from distcat.categories.answers.grouping import forms_of
from distcat.categories.answers.records import Record, sentence_digests
from distcat.categories.universal.tags import TAGS
from distcat.store.run import Version
from distcat.text.sentences import STRING, Sentences, numbers, places_among

_LEAST_OWN_TAGS = 3


def _gist(record: Record) -> tuple[object, ...]:
    """What tells that an exported name or regrouping is one that the run has."""
    return record.kind, record.tag, record.word, record.words, record.counts, record.category, record.into, record.time


class Said:
    """Of two answers about one token, the later holds. A word has the tags of the last edit that gave it any."""

    def __init__(self, version: Version, records: Sequence[Record]) -> None:
        self._version, self._records = version, records
        tagged = [record for record in records if record.kind in ("token", "word")]
        self.words: dict[str, list[Record]] = {}
        self.tokens: dict[str, dict[tuple[int, str], Record]] = {}  # by sentence, then by index and word
        for record, form in zip(tagged, forms_of(version, [record.word for record in tagged]), strict=True):
            if record.kind == "token":
                self.tokens.setdefault(record.sentence, {})[record.index, form] = record
            else:
                alike = (old for old in self.words.get(form, ()) if old.edit == record.edit and old.tag != record.tag)
                self.words[form] = [*alike, record]
        self.holding = [(form, record) for form, own in self.words.items() for record in own]
        self.holding += [(form, record) for own in self.tokens.values() for (_, form), record in own.items()]
        self._token_words = pa.array({form for own in self.tokens.values() for _, form in own}, STRING)

        # No person said these. One from the same bitext replaces another.
        self.projections = [*{record.sentence: record for record in records if record.kind == "projection"}.values()]

        self.declared = next((record.words for record in reversed(records) if record.kind == "tags"), ())
        given = Counter(record.tag for _, record in self.holding)
        own = sorted(given.keys() - set(TAGS))
        # A tag or two are additions to the universal ones. More, if they are most of those given, replace them.
        is_own = len(own) >= _LEAST_OWN_TAGS and 2 * len(own) > len(given)
        self.tags: list[str] = list(dict.fromkeys([*(self.declared or (() if is_own else TAGS)), *sorted(given)]))

    def projected(self) -> tuple[pa.Array, Float32s]:
        """The words that tags were carried to, and their counts, (words, universal tags)."""
        forms = forms_of(self._version, [word for record in self.projections for word in record.words])
        words = pa.array(forms, STRING).dictionary_encode()
        tags = places_among(pa.array([tag for record in self.projections for tag in record.tags]), pa.array(TAGS))
        counts = np.zeros((len(words.dictionary), len(TAGS)), np.float32)
        np.add.at(counts, (numbers(words.indices), tags), [n for record in self.projections for n in record.counts])
        return words.dictionary, counts

    def news(self, records: list[Record], by: str) -> list[Record]:
        """Without repeats, and without what this person has said already and still holds."""
        forms = forms_of(self._version, [record.word or "_" for record in records])
        latest: dict[object, tuple[str, Record]] = {}
        tags: dict[str, set[tuple[str, str]]] = {}
        for place, (form, record) in enumerate(zip(forms, records, strict=True)):
            keys = {"token": (record.sentence, record.index, form), "word": (form, record.tag)}
            latest[keys.get(record.kind, place)] = form, record
            if record.kind == "word":
                tags.setdefault(form, set()).add((record.tag, record.by or by))
        known = {_gist(old) for old in self._records if old.kind not in ("token", "word")}

        def is_new(form: str, record: Record) -> bool:
            if record.kind == "word":
                return tags[form] != {(old.tag, old.by) for old in self.words.get(form, ())}
            if record.kind != "token":
                return _gist(record) not in known
            old = self.tokens.get(record.sentence, {}).get((record.index, form))
            return not old or (old.tag, old.by) != (record.tag, record.by or by)

        return [record for form, record in latest.values() if is_new(form, record)]

    def in_sentences(self, normalised: Sentences) -> Iterator[tuple[int, Record]]:
        """The tokens that have an answer of their own."""
        candidates = np.flatnonzero((places_among(normalised.words, self._token_words) >= 0)[normalised.ids])
        rows = np.unique(np.searchsorted(normalised.offsets, candidates, "right") - 1)
        words: list[str] = []
        for row, sentence in zip(rows.tolist(), sentence_digests(normalised.take(rows)), strict=True):
            for (index, form), record in self.tokens.get(sentence, {}).items():
                words = words or normalised.words.to_pylist()
                token = int(normalised.offsets[row]) + index
                if index >= 0 and token < normalised.offsets[row + 1] and words[normalised.ids[token]] == form:
                    yield token, record
