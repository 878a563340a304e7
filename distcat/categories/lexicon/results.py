"""What the queries return: plain dictionaries, with these keys."""

from typing import TypedDict


class Category(TypedDict):
    category: int
    name: str | None
    tokens: int
    words: int
    path: str
    examples: list[str]
    upos: str | None
    upos_share: float | None
    why: str | None


class Membership(TypedDict):
    category: int
    probability: float


class Entry(Membership):
    """A row of a lexicon of categories. Other kinds of model have their own columns."""

    word: str
    count: int
    memberships: list[Membership]
    path: str
    upos: str | None
    upos_probability: float | None
    name: str | None
    guessed: bool


class Share(TypedDict, total=False):
    category: int | None
    prefix: str
    suffix: str
    share: float


class Member(TypedDict):
    word: str
    count: int
    probability: float


class Description(Category):
    frequent: list[Member]
    typical: list[str]
    prefixes: list[Share]
    suffixes: list[Share]
    before: list[Share]
    after: list[Share]


class Neighbour(TypedDict):
    word: str
    similarity: float
    count: int
    category: int
    name: str | None


class Example(TypedDict):
    left: list[str]
    word: str
    right: list[str]
    category: int
    name: str | None
