"""Settings for reading text."""

from typing import Literal

from pydantic import Field

from distcat.settings import Section

Tokenizer = Literal["auto", "unicode", "whitespace"]


class TextSettings(Section):
    """How text becomes words. A model stores these, and applies them to all the text that it later reads."""

    tokenizer: Tokenizer = Field(
        "auto", description="whitespace: a line is a sentence; unicode: raw prose in any script"
    )
    fold_case: bool = Field(False, description="treat upper and lower case alike")
    word_characters: str = Field("", description="marks that the unicode tokenizer keeps in a word that they touch")
    unwrap: bool = Field(True, description="false makes the unicode tokenizer end a sentence at every line break")
