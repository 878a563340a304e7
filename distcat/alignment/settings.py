"""Settings of `align`."""

from typing import Any, Literal

import Stemmer
from pydantic import Field, field_validator, model_validator

from distcat.io.settings import ReadingSettings
from distcat.learn.settings import TrainingSettings
from distcat.settings import Section

Template = Literal["distance", "dictionary", "stem", "prefix", "character", "parts", "grams"]
BitextTokenizer = Literal["auto", "unicode", "spaced", "whitespace"]

LARGE = 200_000
_GRADIENT_ROUNDS = 40


class AlignmentTraining(TrainingSettings):
    rounds: int = Field(4, ge=0, description=f"the cap on training rounds; {_GRADIENT_ROUNDS} for the gradient trainer")
    large_rounds: int = Field(2, ge=0, description=f"the cap for directions that agree, past {LARGE:,} lines")
    kappa: float = Field(0.5, ge=0, description="the L2 penalty on weights")

    @model_validator(mode="before")
    @classmethod
    def _gradient_takes_more_rounds(cls, values: Any) -> Any:
        is_gradient = isinstance(values, dict) and values.get("trainer") == "gradient"
        return {"rounds": _GRADIENT_ROUNDS} | values if is_gradient else values

    def penalty(self, tokens: int) -> float:
        """A pair seen twice is the same evidence in a bitext of any size; a growing penalty would erase rare words."""
        return self.kappa


class Splitting(Section):
    tokenizer: BitextTokenizer = Field("auto", description="auto splits at white space, but refuses plainly raw text")


class ApplyingSettings(ReadingSettings):
    text: Splitting = Splitting()


class BitextSettings(Splitting):
    fold_case: bool = Field(False, description="treat upper and lower case alike")


class AlignmentSettings(ReadingSettings):
    model: Literal["hmm", "model1"] = Field("hmm", description="the model that is trained after the warm-up")
    warm_up: int = Field(2, ge=0, description="rounds of Model 1 over stems, which choose the word pairs")
    agreement: bool = Field(True, description="EM counts the links that both directions believe in")
    null: float = Field(0.1, gt=0, lt=1, description="the probability that a word translates nothing")
    jump_words: int = Field(100, ge=0, le=500, description="the frequent words and endings that jumps depend on")
    templates: tuple[Template, ...] = Field(
        ("distance", "dictionary", "stem", "parts", "grams"),
        description="the translation table's features, besides the pair",
    )
    source_language: str | None = Field(None, description="names a Snowball stemmer, such as en or english")
    target_language: str | None = Field(None, description="the same for the other side")
    max_pairs: int | None = Field(
        None, ge=1, le=500_000_000, description="the cap on word pairs; by default it grows with the text"
    )
    prune: float = Field(0.01, ge=0, le=1, description="pairs expected to be linked less often than this are dropped")
    network: bool = Field(True, description="the shipped network chooses the default links")
    carry_on: bool = Field(True, description="a rerun on a bitext that has grown learns from the new pairs alone")
    seed: int = Field(0, description="has no effect, as training draws no random numbers")
    train: AlignmentTraining = AlignmentTraining()
    text: BitextSettings = BitextSettings()

    @property
    def agrees(self) -> bool:
        """The product of two posteriors is no gradient, and that of two best alignments leaves too little."""
        return self.agreement and self.train.trainer == "em"

    @property
    def has_network(self) -> bool:
        """It was fitted to the posteriors of this model alone."""
        return self.network and self.agrees and self.model == "hmm" and self.train.features

    @property
    def jump_contexts(self) -> int:
        """The words that jumps depend on are features, so a plain model has none."""
        return self.jump_words if self.train.features else 0

    @field_validator("source_language", "target_language")
    @classmethod
    def _has_a_stemmer(cls, language: str | None) -> str | None:
        try:
            if language is not None:
                Stemmer.Stemmer(language.lower())
        except (KeyError, UnicodeError):
            raise ValueError(f"no stemmer for it; leave it out, or name {', '.join(Stemmer.algorithms())}") from None
        return language and language.lower()
