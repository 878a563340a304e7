"""Settings for reading text."""

import codecs
from typing import Literal

from pydantic import Field, field_validator

from distcat.settings.base import Section

Tokenizer = Literal["auto", "unicode", "whitespace"]
InputFormat = Literal["auto", "text", "conllu", "jsonl", "parquet"]


class TextSettings(Section):
    """How text becomes words. A model stores these, and applies them to all the text that it later reads."""

    tokenizer: Tokenizer = Field(
        "auto", description="whitespace: a line is a sentence; unicode: raw prose in any script"
    )
    fold_case: bool = Field(False, description="treat upper and lower case alike")
    word_characters: str = Field("", description="marks that the unicode tokenizer keeps in a word that they touch")
    unwrap: bool = Field(True, description="false makes the unicode tokenizer end a sentence at every line break")


class InputSettings(Section):
    """How files are found and read."""

    format: InputFormat = Field("auto", description="auto goes by each file's extension")
    encoding: str = Field("utf-8", description="of text, CoNLL-U and JSON Lines files")
    column: str | None = Field(None, description="the Parquet column or JSON key that holds the text or its tokens")
    where: tuple[str, ...] = Field((), description="conditions on Hive partitions, such as date>=2026-01-01")
    skip_bad_rows: bool = Field(False, description="set unreadable rows aside in a table and carry on")
    shard_bytes: int = Field(8 << 20, ge=1000, description="about how much input goes into one shard")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError("no such text encoding") from None
        return codecs.lookup(name).name.removesuffix("-sig")


class ReadingSettings(Section):
    """What a command that applies a stored model can set."""

    input: InputSettings = InputSettings()


class TaggingSettings(ReadingSettings):
    text: TextSettings = TextSettings()
