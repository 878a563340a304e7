"""Which parts of a text are words, their symbols, and how a text is written with + between morphs."""

from collections.abc import Iterable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from distcat.arrays import Bools, Floats
from distcat.segmentation.morphs.settings import LetterSettings
from distcat.segmentation.symbols import Passage, SymbolFormat
from distcat.text.characters import pattern
from distcat.text.forms import normalise
from distcat.text.sentences import STRING, Sentences, numbers
from distcat.text.settings import TextSettings

LONGEST_WORD = 60  # code points in NFC; a longer word is left whole
_INNER = "'’\u200c\u200d\xad"


@cache
def _patterns(more: str) -> tuple[regex.Pattern, regex.Pattern]:
    """Of a word, and of the place where a + of the text's own needs a backslash."""
    letters = r"\p{L}\p{M}" + "".join(rf"\U{ord(character):08x}" for character in more)
    word = rf"((?!\p{{M}})[{letters}]++(?:[{_INNER}][{letters}]++)*+)"
    return pattern(word), pattern(rf"[{letters}{_INNER}]\K(?=\\*+\+[{letters}{_INNER}])")


def around_words(text: str, settings: LetterSettings) -> list[str]:
    """The text in pieces, every second of which is a word: letters and marks, and any apostrophes between them."""
    return list(_patterns(settings.letters)[0].split(text))


def escaped(text: str, settings: LetterSettings) -> str:
    """A + between letters would read as a boundary, so it gets a backslash, or one more than it has."""
    return str(_patterns(settings.letters)[1].sub(r"\\", text)) if "+" in text else text


def words_in(spaced: Sentences, settings: LetterSettings) -> Sentences:
    """Of text that was split at white space."""
    others = ~numbers(pc.utf8_is_alpha(spaced.words))
    found = pa.array(
        map(" ".join, map(_patterns(settings.letters)[0].findall, spaced.words.filter(others).to_pylist())), STRING
    )
    return spaced.expanded(
        Sentences.from_lists(pc.split_pattern(pc.replace_with_mask(spaced.words, others, found), " "))
    )[0]


def folded(words: Sentences, settings: LetterSettings) -> Sentences:
    return normalise(words, TextSettings(fold_case=settings.fold_case))


def forms_of(words: Iterable[str], settings: LetterSettings) -> pa.Array:
    """As the model knows them."""
    return folded(Sentences.of([list(words)]), settings).tokens()


def fits(forms: pa.Array) -> pa.Array:
    return pc.less_equal(pc.utf8_length(forms), LONGEST_WORD)


def cuts_at(symbols: Sentences, chances: Floats, threshold: float) -> Bools:
    """Which symbols start a morph. An apostrophe is no morph by itself, so its less likely boundary goes."""
    is_cut, is_inner = chances > threshold, numbers(pc.is_in(symbols.words, pa.array(list(_INNER), STRING)))
    is_inner = is_inner[symbols.ids]
    is_inner[symbols.offsets[:-1]] = is_inner[symbols.offsets[1:] - 1] = False  # it may have been named a letter
    alone = np.flatnonzero(is_inner & is_cut & np.roll(is_cut, -1))
    is_cut[alone + (chances[alone + 1] <= chances[alone])] = False
    return is_cut


def symbols_of(words: list[str]) -> Sentences:
    """A row of grapheme clusters for each word."""
    passage = Passage("".join(f"{word}\n" for word in words), np.arange(len(words) + 1))
    return Sentences.join(
        [some.symbols for some in SymbolFormat("graphemes", False).stretches([passage])] or [Sentences.of([])]
    )
