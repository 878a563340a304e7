"""A FLEx file in which each word has one more item for each layer."""

from collections.abc import Iterator
from itertools import pairwise

from distcat.errors import BadRowError
from distcat.io.formats.flex import ROOT, read_phrases
from distcat.io.pieces import Reading
from distcat.io.tiers import sentences_of
from distcat.io.writers import Labeller
from distcat.io.xml import Document, Element, markup
from distcat.text.settings import TextSettings


def write(reading: Reading, settings: TextSettings, label: Labeller) -> Iterator[bytes]:
    document = Document(reading, ROOT, is_copied=True)

    def added(beside: Element, layer: str, value: str) -> tuple[int, int, str]:
        """It goes last among its siblings, and is indented as they are."""
        owner = beside.parent
        assert owner is not None
        if any(item.attributes.get("type") == layer for item in owner.children("item")):
            problem = f"there is an item of the type {layer!r} already; tag the file that it was added to"
            raise BadRowError(reading.piece.source.label, owner.line, problem)
        opening, closing = (part if isinstance(part, str) else "" for part in (owner.content[0], owner.content[-1]))
        indent = opening[len(closing) :] if opening.isspace() else ""
        item = markup("item", value, type=layer, lang="en", analysisStatus="guessByStatisticalAnalysis")
        return owner.end, owner.end, indent + item + closing * closing.isspace()

    for phrases in read_phrases(document, reading):
        sentences, edits = sentences_of([phrase.utterance for phrase in phrases], reading, settings), []
        for layer, column in label(sentences).items():
            labels = column.to_pylist()
            for (utterance, items), (start, end) in zip(phrases, pairwise(sentences.offsets), strict=True):
                values = [" ".join(labels[start:end])] if isinstance(utterance.text, str) else labels[start:end]
                pairs = zip(items, values, strict=True)
                edits += [added(item, layer, value) for item, value in pairs if item.attributes.get("type") != "punct"]
        yield document.spliced(edits)
    yield document.spliced([], is_last=True)
