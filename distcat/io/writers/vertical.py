"""A vertical file with one more column for each layer."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.io.formats.vertical import DECLARATION, read_rows
from distcat.io.pieces import Reading
from distcat.io.readers import read_blocks
from distcat.io.writers import Labeller
from distcat.text.sentences import Sentences, as_lines, joined, text
from distcat.text.settings import TextSettings


def write(reading: Reading, settings: TextSettings, label: Labeller) -> Iterator[bytes]:
    if reading.piece.source.format != "vertical":
        yield from (_from_sentences(block.sentences, label) for block in read_blocks(reading, settings))
        return
    for lines, is_token, block in read_rows(reading):
        layers, rows = label(block.sentences), lines.filter(is_token)
        sentence = np.searchsorted(block.lines, np.flatnonzero(is_token) + reading.lines - len(lines) + 1, "right") - 1
        is_labelled = block.sentences.lengths[sentence] > 0  # a bad row's sentence is not
        cells = (
            pc.replace_with_mask(pa.repeat(text("_"), len(rows)), is_labelled, _escaped(own)) for own in layers.values()
        )
        lines = pc.replace_with_mask(lines, is_token, pc.binary_join_element_wise(rows, *cells, text("\t")))
        declaration = rf"<!-- #vrt positional-attributes:\1 {' '.join(layers)} -->"
        yield as_lines(pc.replace_substring_regex(lines, f"^{DECLARATION}", declaration))


def _escaped(strings: pa.Array) -> pa.Array:
    for character, entity in (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")):
        strings = pc.replace_substring(strings, character, entity)
    return pc.replace_substring_regex(strings, r"[\t\n\r]", " ")


def _from_sentences(sentences: Sentences, label: Labeller) -> bytes:
    words = _escaped(sentences.words).take(sentences.ids)
    rows = pc.binary_join_element_wise(words, *map(_escaped, label(sentences).values()), text("\t"))
    bodies = joined(rows, np.unique(sentences.offsets), "\n")
    return as_lines(pc.binary_join_element_wise(text("<s>"), bodies, text("</s>"), text("\n")))
