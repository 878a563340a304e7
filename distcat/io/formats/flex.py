"""The interlinear text that FieldWorks Language Explorer exports. A tier is named as in word-txt-en."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from distcat.io.blocks import sentence_blocks
from distcat.io.pieces import Reading
from distcat.io.tiers import Utterance, is_chosen, reject_file, tier_records
from distcat.io.xml import PROLOG, Document, Element

ROOT = "document"
EXTENSIONS, SIGNATURE = ("flextext",), re.compile(rf"{PROLOG}<{ROOT}[^>]*>\s*<interlinear-text[\s>]")


class Phrase(NamedTuple):
    utterance: Utterance
    items: list[Element]  # the one that holds each word, or the one that holds the raw text


def _tiers(level: str, element: Element) -> dict[str, Element]:
    """Its items that have text, by their tiers."""
    items = (item for item in element.children("item") if item.text().strip())
    return {f"{level}-{item.attributes.get('type')}-{item.attributes.get('lang')}": item for item in items}


def _first(tiers: dict[str, Element], *patterns: str) -> list[tuple[str, Element]]:
    return [(tier, item) for tier, item in tiers.items() if is_chosen(tier, patterns)][:1]


def _phrase(element: Element, wanted: tuple[str, ...], samples: dict[str, str]) -> Phrase | None:
    """By default, the words of its baseline or, if it has not been cut into words, its text."""
    own, found, name = _tiers("phrase", element), list[tuple[str, Element]](), None
    every = [own]
    for word in (word for words in element.children("words") for word in words.children("word")):
        tiers = _tiers("word", word)
        morphs = [_tiers("morph", morph) for some in word.children("morphemes") for morph in some.children("morph")]
        every += [tiers, *morphs]
        chosen = _first(tiers, *wanted or ["word-txt-*"]) or [one for own in morphs for one in _first(own, *wanted)]
        # A word that has not been analysed is its own one morph.
        chosen = chosen or _first(tiers, *(f"word{tier[5:]}" for tier in wanted if tier.startswith("morph-txt")))
        name = name or next((tier for tier, _ in chosen), None)
        found += chosen or _first(tiers, "word-punct-*")
    samples |= {tier: item.text() for tiers in every for tier, item in tiers.items() if tier not in samples}
    if name:
        items = [item for _, item in found]
        return Phrase(Utterance(element.line, name, [" ".join(item.text().split()) for item in items]), items)
    for tier, item in _first(own, *wanted or ["phrase-txt-*"]):
        return Phrase(Utterance(element.line, tier, " ".join(item.text().split())), [item])
    return None


def read_phrases(document: Document, reading: Reading) -> Iterator[list[Phrase]]:
    wanted, samples, has_any = reading.settings.tier, dict[str, str](), False
    # Some versions of FLEx write a phrase as a <word>.
    for elements in document.elements(lambda element: bool(element.parent and element.parent.tag == "phrases")):
        yield (phrases := [phrase for element in elements if (phrase := _phrase(element, wanted, samples))])
        has_any |= bool(phrases)
    if not has_any:
        reject_file(reading, wanted or ["word-txt-*"], samples)


def _utterances(reading: Reading) -> Iterator[Utterance]:
    return (phrase.utterance for phrases in read_phrases(Document(reading, ROOT), reading) for phrase in phrases)


read_records = partial(tier_records, _utterances)
read_blocks = partial(sentence_blocks, read_records)
