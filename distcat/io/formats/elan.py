"""ELAN's annotation files. Tiers refer to each other in any order, so a file's annotations are held together."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from distcat.errors import BadRowError, UserError
from distcat.io.blocks import sentence_blocks
from distcat.io.pieces import Reading
from distcat.io.tiers import Utterance, choice_of, is_chosen, reject_file, tier_records
from distcat.io.xml import DEEPEST, PROLOG, Document, Element

ROOT = "ANNOTATION_DOCUMENT"
EXTENSIONS, SIGNATURE = ("eaf",), re.compile(rf"{PROLOG}<{ROOT}[\s>]")
_CONTAINERS = ("TIER", "ANNOTATION", "TIME_ORDER")
_LEAST_SHARE_OF_WORDS = 0.9  # among the annotations of a tier of words, those without a space


class Annotation(NamedTuple):
    id: str
    tier: str
    text: str
    line: int
    links: dict[str, str]  # its attributes


class Eaf:
    def __init__(self, document: Document, reading: Reading) -> None:
        self._reading = reading
        self.others: list[Element] = []  # the root's children, but for the tiers and time slots
        self.tiers: dict[str, dict[str, str]] = {}
        self.annotations: dict[str, Annotation] = {}
        self._on_tier: dict[str, list[Annotation]] = defaultdict(list)
        times = {}

        def is_wanted(element: Element) -> bool:
            if element.tag == "TIER":
                self.tiers[element.attributes.get("TIER_ID", "")] = element.attributes
            return element.tag not in _CONTAINERS

        for element in (element for batch in document.elements(is_wanted) for element in batch):
            own, tier = element.attributes, element.parent and element.parent.parent
            if element.tag == "TIME_SLOT" and own.get("TIME_VALUE", "").isdecimal():
                times[own.get("TIME_SLOT_ID")] = float(own["TIME_VALUE"])
            elif tier and tier.tag == "TIER":
                text, name = " ".join(element.text().split()), tier.attributes.get("TIER_ID", "")
                one = Annotation(own.get("ANNOTATION_ID", ""), name, text, element.line, own)
                if self.annotations.setdefault(one.id, one) is not one:
                    raise self._fault(one, f"another annotation has the id {one.id!r}")
                self._on_tier[name].append(one)
            elif element.tag != "TIME_SLOT":
                self.others.append(element)
        self._constraints = {one.attributes.get("LINGUISTIC_TYPE_ID"): one.attributes for one in self.others}
        self._starts, self._timelines = dict[str, float](), dict[str, list[Annotation]]()
        for name, annotations in self._on_tier.items():
            time, timed = 0.0, [one for one in annotations if "TIME_SLOT_REF1" in one.links]
            for one in timed:  # a slot inside a subdivided annotation may have no time
                time = self._starts[one.id] = times.get(one.links["TIME_SLOT_REF1"], time)
            self._timelines[name] = sorted(timed, key=lambda one: self._starts[one.id])
        self._ranks: dict[str, int] = {}
        self.has_words = cache(self._has_words)

    def _fault(self, annotation: Annotation, problem: str) -> BadRowError:
        return BadRowError(self._reading.piece.source.label, annotation.line, problem)

    def _has_words(self, tier: str) -> bool:
        """Whether it cuts its parent's annotations into words, or labels the words of a tier that does."""
        for _ in range(DEEPEST):
            if (parent := self.tiers[tier].get("PARENT_REF")) not in self.tiers:
                break
            kind = self._constraints.get(self.tiers[tier].get("LINGUISTIC_TYPE_REF", ""), {})
            if kind.get("CONSTRAINTS", "Symbolic_Association") != "Symbolic_Association":
                own = self._on_tier[tier]
                return sum(" " not in one.text for one in own) >= _LEAST_SHARE_OF_WORDS * len(own)
            tier = parent
        return False

    def _parent(self, one: Annotation) -> Annotation | None:
        if one.id not in self._starts:
            if (parent := self.annotations.get(one.links.get("ANNOTATION_REF", ""))) is None:
                raise self._fault(one, "this annotation refers to none that is in the file")
            return parent
        timeline = self._timelines.get(self.tiers[one.tier].get("PARENT_REF", ""), [])
        place = bisect_right(timeline, self._starts[one.id], key=lambda other: self._starts[other.id])
        return timeline[place - 1] if place else None

    def _rank(self, one: Annotation) -> int:
        """Among the parts of its parent."""
        chain, own = dict[str, None](), one.id
        while own in self.annotations and own not in self._ranks and own not in chain:
            chain[own], own = None, self.annotations[own].links.get("PREVIOUS_ANNOTATION", "")
        self._ranks |= {name: rank for rank, name in enumerate(reversed(chain), self._ranks.get(own, 0) + 1)}
        return self._ranks[one.id]

    def _place(self, one: Annotation) -> tuple[list[tuple[float, int]], Annotation]:
        """A key that sorts annotations as they were said, and the one that spans its utterance."""
        path = [one]
        while parent := self._parent(path[-1]):
            path.append(parent)
            if len(path) > DEEPEST:
                raise self._fault(one, f"annotations depend on each other more than {DEEPEST} deep, which is the limit")
        key = [(self._starts[own.id], own.line) if own.id in self._starts else (self._rank(own), 0) for own in path]
        return key[::-1], next((own for own in path if not self.has_words(own.tier)), path[-1])

    def utterances(self) -> list[tuple[Utterance, list[Annotation]]]:
        """Those of the chosen tiers in the order of time, each with its annotation or those of its words."""
        samples = {one.tier: one.text for one in reversed(self.annotations.values()) if one.text}
        samples, wanted = {tier: samples[tier] for tier in self.tiers if tier in samples}, self._reading.settings.tier
        if not wanted and len(samples) > 1:
            raise UserError(f"{self._reading.piece.source.label} has text on several tiers; {choice_of(samples)}")
        if not (chosen := [tier for tier in samples if not wanted or is_chosen(tier, wanted)]):
            reject_file(self._reading, wanted, samples)
        groups: dict[tuple[str, str], list[Annotation]] = defaultdict(list)
        placed = [(*self._place(one), one) for tier in chosen for one in self._on_tier[tier] if one.text]
        for _, span, one in sorted(placed, key=lambda row: row[0]):
            groups[one.tier, span.id].append(one)
        return [
            (Utterance(own[0].line, tier, [one.text for one in own] if self.has_words(tier) else own[0].text), own)
            for (tier, _), own in groups.items()
        ]


def _utterances(reading: Reading) -> Iterator[Utterance]:
    return (utterance for utterance, _ in Eaf(Document(reading, ROOT), reading).utterances())


read_records = partial(tier_records, _utterances)
read_blocks = partial(sentence_blocks, read_records)
