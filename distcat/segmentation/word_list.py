"""The user's list of known words."""

import re

import numpy as np

from distcat.arrays import Bools, offsets_of
from distcat.errors import UserError
from distcat.io.decoding import whole_lines
from distcat.io.pieces import Piece, Reading
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.progress import warn
from distcat.segmentation.lists import COUNTED, HEADER, is_list
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.settings import SegmentationSettings
from distcat.segmentation.symbols import Passage, SymbolFormat
from distcat.text.sentences import Sentences

_WITH_A_COUNT = re.compile(r"(\S+) \d+( \S+)?")  # as jieba's dictionaries are


def read_word_list(settings: SegmentationSettings) -> list[str]:
    """The word of each line, sorted. Empty if the settings name no list."""
    if (path := settings.words.list) is None:
        return []
    plain, words = InputSettings(format="text", encoding=settings.input.encoding), set[str]()
    for source in find_sources([path], plain):
        reading = Reading(Piece(source), plain, encoding_advice=f"save it as {plain.encoding}, the corpus's encoding")
        text = "".join(chunk.text for chunk in whole_lines(reading))
        lines = map(_without_count, text.split("\n")) if is_list(text) else text.split("\n")
        words.update(line.strip().partition("\t")[0].strip() for line in lines)
    if not words - {""}:
        raise UserError(f"{path} is empty; each line should be a word")
    return sorted(words - {""})


def _without_count(line: str) -> str:
    word = re.sub(COUNTED, r"\2\3", re.sub(HEADER, "", line))
    return word[1:-1].replace('""', '"') if len(word) > 2 and word[0] == word[-1] == '"' else word


def spell_words(words: list[str], format: SymbolFormat, longest: int) -> Sentences:
    if format.unit == "graphemes":
        words = [found[1] if (found := _WITH_A_COUNT.fullmatch(word)) else word for word in words]
    passage = Passage("".join(word + "\n" for word in words), np.arange(len(words) + 1) + 1)
    spelt = Sentences.join([Sentences.of([]), *(some.symbols for some in format.stretches([passage]))])
    if too_long := np.count_nonzero(spelt.lengths > longest):
        warn(f"Left out {too_long:,} listed words of more than {longest} symbols; the setting is words.longest.")
    return format.normalised(spelt.take(np.flatnonzero((spelt.lengths > 0) & (spelt.lengths <= longest))).compacted())


def find_listed(substrings: Substrings, words: Sentences, text: Sentences) -> Bools:
    is_listed, (_, fans, edges) = np.zeros(len(substrings), bool), substrings.lattice(words)
    is_listed[edges[offsets_of(fans)[words.offsets[:-1]] + words.lengths - 1]] = True
    if len(words) and not is_listed[substrings.lattice(text).edges].any():
        warn("No listed word was found in the text. Each line of the list should be a word, with at most a count.")
    return is_listed
