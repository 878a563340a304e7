"""Settings for reading text."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Protocol, runtime_checkable

from pydantic import BeforeValidator, Field, InstanceOf, field_validator

from distcat.settings import Section, check_choice

if TYPE_CHECKING:
    import pyarrow as pa

    from distcat.text.sentences import Sentences

Tokenizer = Literal["auto", "unicode", "spaced", "whitespace", "own"]
TokenFunction = Callable[[str], Iterable[str]]  # from a sentence to its tokens
OLD_RULES, NEW_RULES = 1, 2


def language_code(code: str | None) -> str | None:
    if code is not None and not re.fullmatch(r"(?ai)[a-z]{2,3}([-_][a-z0-9]{2,8})*", code):
        raise ValueError("give the language's code, such as de or pt-BR")
    return code and re.split("[-_]", code)[0].lower()


@runtime_checkable
class Splitter(Protocol):
    """A stored segmenter, as this layer knows one."""

    @property
    def identity(self) -> str: ...

    def tokens(self, sentences: "pa.Array") -> "Sentences": ...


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

    @property
    def plain(self) -> "TextSettings":
        """Without a caller's function or a segmenter."""
        return TextSettings(**self._plain_values)

    @property
    def _plain_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in TextSettings.model_fields}

    def using(self, tokenizer: Tokenizer | TokenFunction | Splitter) -> "TextSettings":
        """With the tokeniser that a caller names; "auto" changes nothing."""
        if isinstance(tokenizer, str) and tokenizer == "auto":
            return self
        finding = self._plain_values | {"tokenizer": "auto" if self.tokenizer == "own" else self.tokenizer}
        if not isinstance(tokenizer, str) and isinstance(tokenizer, Splitter):  # a protocol is slow to check
            return Segmenting(**finding, segmenter=tokenizer, identity=tokenizer.identity)
        if callable(tokenizer):
            return OwnTokenizer(**finding, function=tokenizer)
        check_choice("`tokenizer`", tokenizer, ("auto", "unicode", "spaced", "whitespace"))
        return TextSettings(**finding | {"tokenizer": tokenizer})


class OwnTokenizer(TextSettings):
    """`tokenizer` finds the sentences, and a caller's function splits each."""

    function: TokenFunction = Field(exclude=True)


class Segmenting(TextSettings):
    """`tokenizer` finds the sentences, and a stored segmenter splits each."""

    segmenter: InstanceOf[Splitter] = Field(exclude=True)
    identity: str  # the segmenter's, so that work is keyed by it


def as_stored(values: Any) -> Any:
    """Release 0.2 did not name its rules."""
    return {"rules": OLD_RULES, **values} if isinstance(values, Mapping) else values


StoredText = Annotated[TextSettings, BeforeValidator(as_stored)]
