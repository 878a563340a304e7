"""Whether a text is raw or already tokenised."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from icu4py.breakers import WordBreaker

from distcat.text.characters import STOPS, UNSPACED_LETTER, pattern
from distcat.text.sentences import numbers
from distcat.text.settings import Tokenizer

JUDGED_CHARACTERS = 30_000
_GLANCE, _CLEARLY_SET_OFF = 1000, 8
_WORDS_FOR_A_MARK = 500  # fewer marks than this are strays in text without punctuation
_HIDDEN_IN_A_RUN = (
    1.5  # ICU finds about 0.1 boundaries in a spaced word, 1.3 in a Japanese phrase, and over 2 in a clause
)

_MARK = rf"[[{STOPS},;،؛、，；]--[.]]"
_CLOSERS = r"""["'”’»)]*+"""
_ATTACHED = (
    r"(?=[^\w\s])(?:"  # so that the search skips letters quickly
    rf"""{_MARK}(?<=[\w)”’"»].)(?:(?<![!-~])|[!?]*+{_CLOSERS}(?!\S))"""
    rf"|\.(?<=(?<![\w.])\w{{2,40}}\.){_CLOSERS}(?=[^\S\n]*(?:\n|\Z))"
    # Within a line, a word that is too long for a title, and then what may start a sentence.
    rf"|\.(?<=(?:\w{{5}}|(?<![\w.])[\p{{Ll}}\p{{Lo}}\p{{M}}]{{3,4}})\.){_CLOSERS}(?= +[\p{{Lu}}\p{{Lo}}])"
    r"|:(?<=[\p{Armenian}\p{Ethiopic}].)|፡(?<=\w.)"
    r'|["”»](?<=\p{L}.)(?!\S)|\p{Emoji_Presentation}(?<=\p{L}.))'
)
_SET_OFF = rf"[.{_MARK}](?<!\S.)(?!\S)"


class Signs(NamedTuple):
    attached: int  # punctuation that touches a word
    set_off: float  # punctuation between spaces
    hidden: int  # boundaries that no space shows, in a script that is written without spaces
    runs: int  # of the letters of such a script
    spaces: int  # between two runs

    @classmethod
    def of(cls, text: str) -> "Signs":
        apart = pattern(_SET_OFF).findall(text)
        set_off = len(apart) - sum(map(apart.count, "?!;।")) / 2  # French and Hindi often put a space before these
        runs = [] if text.isascii() else pattern(f"{UNSPACED_LETTER}+").findall(text)
        hidden = sum(1 for _ in WordBreaker("\n".join(runs), "und")) - 2 * len(runs) + 1 if runs else 0
        spaces = len(pattern(rf" (?<={UNSPACED_LETTER} )(?={UNSPACED_LETTER})").findall(text)) if runs else 0
        return cls(len(pattern(_ATTACHED).findall(text)), set_off, hidden, len(runs), spaces)

    @property
    def is_spaced(self) -> bool:
        return self.spaces > self.runs / 5 and self.hidden < _HIDDEN_IN_A_RUN * self.runs

    @property
    def raw(self) -> int:
        return self.attached + (0 if self.is_spaced else self.hidden)


def start_of(texts: pa.Array, characters: int = JUDGED_CHARACTERS, between: str = "\n") -> str:
    """The first rows of a column, as one text."""
    enough = np.searchsorted(np.cumsum(numbers(pc.binary_length(texts).fill_null(0))), 4 * characters) + 1
    return between.join(texts[:enough].drop_null().to_pylist())[:characters]


def choose_tokenizer(text: str) -> Tokenizer | None:
    """By the start of the text. None if it has no punctuation to tell by, when the choice matters little."""
    text = text[:JUDGED_CHARACTERS]
    if len(text) > _GLANCE and (signs := Signs.of(text[:_GLANCE])).set_off >= _CLEARLY_SET_OFF + 3 * signs.raw:
        return "whitespace"
    signs = Signs.of(text)
    if signs.raw > max(signs.set_off / 3, text.count(" ") / _WORDS_FOR_A_MARK):
        # A few spaces in Chinese or Thai, in a text of another script, show nothing.
        return "spaced" if signs.is_spaced and signs.spaces > text.count(" ") / 2 else "unicode"
    if text.count("\u200b") > text.count(" "):
        return "unicode"
    return "whitespace" if signs.set_off or signs.is_spaced else None


def plainly_raw(lines: list[str]) -> str | None:
    """What shows beyond doubt that these sentences were never tokenised."""
    signs = Signs.of(text := "\n".join(lines)[:JUDGED_CHARACTERS])
    least = max(2, 2 * signs.set_off, text.count("\n") / 4)
    if not signs.is_spaced and signs.hidden >= max(3, text.count("\n") + 1):
        return "has no spaces between its words"
    return "has punctuation on its words" if signs.attached >= least else None
