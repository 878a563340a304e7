"""Settings for reading text."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from distcat.settings import Section, check_choice

Tokenizer = Literal["auto", "unicode", "spaced", "whitespace", "own"]
TokenFunction = Callable[[str], Iterable[str]]  # from a sentence to its tokens
OLD_RULES, NEW_RULES = 1, 2


def language_code(code: str | None) -> str | None:
    if code is not None and not re.fullmatch(r"(?ai)[a-z]{2,3}([-_][a-z0-9]{2,8})*", code):
        raise ValueError("give the language's code, such as de or pt-BR")
    return code and re.split("[-_]", code)[0].lower()


class TextSettings(Section):
    """How text becomes words. A model stores these, and applies them to all the text that it later reads."""

    tokenizer: Tokenizer = Field(
        "auto", description="whitespace: a line is a sentence; unicode: raw prose in any script"
    )
    language: str | None = Field(None, description="a code such as de, for that language's abbreviations")
    fold_case: bool = Field(False, description="treat upper and lower case alike")
    word_characters: str = Field("", description="marks that the unicode tokenizer keeps in a word that they touch")
    unwrap: bool | Literal["always"] = Field(True, description="join the lines of paragraphs that are hard-wrapped")
    abbreviations: tuple[str, ...] = Field((), description="words whose full stop ends no sentence")
    openers: tuple[str, ...] = Field((), description="words that start a sentence even after an abbreviation")
    learn: bool = Field(True, description="add the corpus's abbreviations, openers and glottal apostrophes")
    rules: int | None = Field(None, ge=OLD_RULES, le=NEW_RULES, description="1 reads as release 0.2 did")

    @field_validator("language")
    @classmethod
    def _is_a_code(cls, code: str | None) -> str | None:
        return language_code(code)

    @field_validator("abbreviations")
    @classmethod
    def _without_stops(cls, words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(word.removesuffix(".") for word in words)

    @property
    def has_old_rules(self) -> bool:
        return self.rules == OLD_RULES and not self.language

    def using(self, tokenizer: Tokenizer | TokenFunction) -> "TextSettings":
        """With the tokeniser that a caller names; "auto" changes nothing."""
        if callable(tokenizer):
            finder = "auto" if self.tokenizer == "own" else self.tokenizer
            return OwnTokenizer(**dict(self) | {"tokenizer": finder, "function": tokenizer})
        check_choice("`tokenizer`", tokenizer, ("auto", "unicode", "spaced", "whitespace"))
        return self if tokenizer == "auto" else TextSettings(**self.model_dump() | {"tokenizer": tokenizer})


class OwnTokenizer(TextSettings):
    """`tokenizer` finds the sentences, and a caller's function splits each."""

    function: TokenFunction = Field(exclude=True)


def as_stored(values: Any) -> Any:
    """Release 0.2 did not name its rules."""
    return {"rules": OLD_RULES, **values} if isinstance(values, Mapping) else values


StoredText = Annotated[TextSettings, BeforeValidator(as_stored)]
