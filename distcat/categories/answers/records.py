"""An answer as it is stored."""

import hashlib
import unicodedata
from dataclasses import dataclass
from typing import Literal

import pyarrow.compute as pc

from distcat.errors import UserError
from distcat.text.sentences import Sentences, joined

Kind = Literal["token", "word", "name", "move", "merge", "split", "tags", "projection"]
_LONGEST_NAME = 80


@dataclass(frozen=True, slots=True)
class Anchor:
    """A category as it was when a person spoke of it. Its number may mean another in the next model; its words last."""

    category: int
    classes: int
    words: tuple[str, ...]  # its most frequent
    counts: tuple[int, ...] = ()  # release 0.2 kept neither these nor the share
    share: float | None = None  # of all tokens
    model: str = ""  # the folder of the version's files
    split: str = ""  # the key of the split that made it, if one did


@dataclass(slots=True)
class Record:
    kind: Kind
    tag: str = ""  # or the name; or where a projection's tags came from
    word: str = ""
    sentence: str = ""  # a digest; for a projection, that of its bitext
    index: int = -1
    before: str = ""  # the neighbours' guessed universal tags, which are all that learning needs of the sentence
    after: str = ""
    category: Anchor | None = None
    into: Anchor | None = None
    words: tuple[str, ...] = ()  # of a split; or the tags of a tag set
    tags: tuple[str, ...] = ()  # a projection carried each of these to its place in `words`,
    counts: tuple[float, ...] = ()  # by so many links, each counted as its confidence
    # The rest is stored once for each edit, but an imported answer keeps its own `by` and `time`.
    edit: int = 0
    place: int = 0
    version: int = 0  # the newest at the time
    by: str = ""
    time: str = ""

    @property
    def id(self) -> str:
        return f"{self.edit}.{self.place}"


OF_THE_EDIT = {"edit", "place", "version"}


def sentence_digests(sentences: Sentences) -> list[str]:
    """Of the tokens in lower case and NFC, so that they hold whether or not a model folds case."""
    lower = pc.replace_substring(pc.utf8_lower(sentences.words), "i\u0307", "i")  # a decomposed İ keeps its dot
    words = pc.utf8_normalize(lower, "NFC")
    lines = joined(words.take(sentences.ids), sentences.offsets, "\t").to_pylist()
    return [hashlib.sha256(line.encode()).hexdigest()[:16] for line in lines]


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def checked_name(name: str) -> str:
    if not 0 < len(name) <= _LONGEST_NAME:
        raise UserError(f"a name must have from 1 to {_LONGEST_NAME} characters")
    if name.isdigit():
        raise UserError(f"{name!r} would be taken for a category's number; choose another name")
    if any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name):
        raise UserError(f"a name must be one line of text, without control characters: {name!r}")
    return name


def checked_tag(tag: str) -> str:
    """It must fit in word/TAG and in a cell of CoNLL-U."""
    if not 0 < len(tag) <= _LONGEST_NAME or tag == "_" or not tag.isprintable() or {" ", "/"} & set(tag):
        raise UserError(f"{tag!r:.90} cannot be a tag, which has 1 to {_LONGEST_NAME} characters and no space or /")
    return tag
