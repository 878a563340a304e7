"""An ELAN file with a new tier for each layer, below a tier of words. Utterances first get such a tier."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import count, pairwise

from distcat.io.formats.elan import ROOT, Eaf
from distcat.io.pieces import Reading
from distcat.io.tiers import sentences_of
from distcat.io.writers import Labeller
from distcat.io.xml import Document, markup, start_tag
from distcat.text.settings import TextSettings

_STEREOTYPES = {
    "Symbolic_Subdivision": "An ordered division of the parent annotation",
    "Symbolic_Association": "One annotation for each of the parent's",
}
_BEFORE_CONSTRAINTS = ("LICENSE", "HEADER", "LINGUISTIC_TYPE", "LOCALE", "LANGUAGE")  # the schema fixes the order


def _free(name: str, taken: Container[str | None], ending: str = "") -> str:
    names = (f"{name}{f'-{number}' * (number > 1)}{ending}" for number in count(1))
    return next(own for own in names if own not in taken)


def write(reading: Reading, settings: TextSettings, label: Labeller) -> Iterator[bytes]:
    eaf = Eaf(document := Document(reading, ROOT, is_copied=True), reading)
    found = eaf.utterances()
    sentences = sentences_of([utterance for utterance, _ in found], reading, settings)
    words, layers = sentences.tokens().to_pylist(), {name: own.to_pylist() for name, own in label(sentences).items()}
    properties = [one for header in eaf.others if header.tag == "HEADER" for one in header.children("PROPERTY")]
    counters = [one for one in properties if one.attributes.get("NAME") == "lastUsedAnnotationId" and one.content]
    used = (re.fullmatch(r"a?([0-9]{1,18})", own) for own in (*eaf.annotations, *(c.text().strip() for c in counters)))
    numbers = count(max((int(number[1]) for number in used if number), default=0) + 1)
    new: dict[tuple[str, str], list[str]] = defaultdict(list)  # the annotations, by the tier that was read and a layer

    def annotate(tier: str, layer: str, value: str, **links: str) -> str:
        tag = start_tag("REF_ANNOTATION", ANNOTATION_ID=(own := f"a{next(numbers)}"), **links)
        inner = f"            {tag}\n                {markup('ANNOTATION_VALUE', value)}\n            </REF_ANNOTATION>"
        new[tier, layer].append(f"        <ANNOTATION>\n{inner}\n        </ANNOTATION>\n")
        return own

    for (utterance, annotations), (start, end) in zip(found, pairwise(sentences.offsets), strict=True):
        ids = [annotation.id for annotation in annotations]
        if isinstance(utterance.text, str):
            whole = ids.pop()
            for word in words[start:end]:
                previous = {"PREVIOUS_ANNOTATION": ids[-1]} if ids else {}
                ids.append(annotate(utterance.tier, "words", word, ANNOTATION_REF=whole, **previous))
        for layer, labels in layers.items():
            for own, value in zip(ids, labels[start:end], strict=True):
                annotate(utterance.tier, layer, value, ANNOTATION_REF=own)
    last = str(next(numbers) - 1)
    edits = [(own.start, own.end, start_tag("PROPERTY", **own.attributes) + last) for own in counters if new]
    yield document.spliced([*edits, *_insertions(eaf, document, new)], is_last=True)


def _insertions(eaf: Eaf, document: Document, new: dict[tuple[str, str], list[str]]) -> list[tuple[int, int, str]]:
    """The new tiers, with the types and constraints that they need."""
    taken = {one.attributes.get("LINGUISTIC_TYPE_ID") for one in eaf.others}
    kinds = {layer: _free(layer, taken) for _, layer in new}
    names, parents, tiers = set(eaf.tiers), dict[str, str](), []
    for (tier, layer), annotations in new.items():
        stem, at, speaker = tier.partition("@")  # by custom, the speaker comes last
        names.add(name := _free(f"{stem}-{layer}", names, at + speaker))
        own = {"LINGUISTIC_TYPE_REF": kinds[layer], "PARENT_REF": parents.get(tier, tier), "TIER_ID": name}
        own |= {key: value for key, value in eaf.tiers[tier].items() if key == "PARTICIPANT"}
        tiers.append(f"{start_tag('TIER', **own)}\n{''.join(annotations)}    </TIER>")
        parents |= {tier: name} if layer == "words" else {}
    stereotypes = {
        kind: f"Symbolic_{'Subdivision' if layer == 'words' else 'Association'}" for layer, kind in kinds.items()
    }
    for kind, stereotype in stereotypes.items():
        tiers.append(
            markup("LINGUISTIC_TYPE", "", CONSTRAINTS=stereotype, LINGUISTIC_TYPE_ID=kind, TIME_ALIGNABLE="false")
        )
    missing = set(stereotypes.values()) - {one.attributes.get("STEREOTYPE") for one in eaf.others}
    constraints = [markup("CONSTRAINT", "", DESCRIPTION=_STEREOTYPES[own], STEREOTYPE=own) for own in sorted(missing)]

    def inserted(elements: list[str], after: tuple[str, ...]) -> tuple[int, int, str]:
        assert document.root is not None
        place = next((one.start for one in eaf.others if one.tag not in after), document.root.end)
        return place, place, "".join(f"{element}\n    " for element in elements)

    return [inserted(tiers, _BEFORE_CONSTRAINTS[:2]), inserted(constraints, _BEFORE_CONSTRAINTS)]
