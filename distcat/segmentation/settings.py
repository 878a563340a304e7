"""Settings of word segmentation."""

from typing import Literal

from pydantic import Field

from distcat.io.settings import ReadingSettings
from distcat.learn.settings import Trainer, TrainingSettings
from distcat.settings import Section


class SymbolSettings(Section):
    """How text becomes symbols, and symbols classes."""

    unit: Literal["auto", "graphemes", "phones"] = Field(
        "auto", description="phones are separated by spaces; auto goes by ;eword marks and the class table"
    )
    fold_case: bool = Field(False, description="treat upper and lower case alike")
    keep_spaces: bool = Field(False, description="take each space in the text for a word boundary")
    table: str | None = Field(None, description="a file of symbol, tab, class; without it the classes are induced")
    classes: int = Field(8, ge=1, le=100, description="how many classes to induce")


class WordSettings(Section):
    """What may be a word, and the fixed penalties on it."""

    list: str | None = Field(None, description="a file of known words, one on each line")
    keep_repeats: bool = Field(False, description="learn from every copy of a line")
    longest: int | None = Field(
        None, ge=1, le=32, description="the most symbols in a candidate word: 16, or 10 under fixed penalties"
    )
    per_length: int = Field(200_000, ge=1, le=50_000_000, description="the most candidate words of each length")
    length_penalty: float | None = Field(
        None, ge=0, le=20, description="s in exp(-s * length^exponent); fitted to the corpus unless it is given"
    )
    length_exponent: float = Field(1.6, gt=1, le=3, description="the exponent of the length penalty")
    vowel_penalty: float = Field(5.0, ge=0, le=50, description="nats that a word with no vowel loses")
    singleton_penalty: float = Field(
        0.5, ge=0, le=1, description="how far a string that occurs once is held to the chance of its symbols"
    )
    tie_singletons: bool = Field(True, description="strings that occur once share one indicator feature")

    @property
    def most_symbols(self) -> int:
        return self.longest or 16


class SegmentationTraining(TrainingSettings):
    trainer: Literal["guided", Trainer] = Field("guided", description="how the weights are fitted")  # type: ignore[assignment]
    rounds: int = Field(120, ge=0, description="the cap on training rounds, for each length penalty that is tried")
    kappa: float = Field(0.2, ge=0, description="the L2 penalty on weights, for each 100,000 symbols of training text")


class SegmentationSettings(ReadingSettings):
    seed: int = Field(0, ge=0, description="of the symbol clustering")
    symbols: SymbolSettings = SymbolSettings()
    words: WordSettings = WordSettings()
    train: SegmentationTraining = SegmentationTraining()

    @property
    def is_guided(self) -> bool:
        """Changing a setting that only training under fixed penalties has is a way to ask for that."""
        changed = {*self.words.model_dump(exclude_defaults=True), *self.train.model_dump(exclude_defaults=True)}
        return changed <= {"list", "keep_repeats", "longest", "per_length", "vowel_penalty", "rounds"}

    def penalised(self) -> "SegmentationSettings":
        """With the defaults of that training."""
        words = self.words.model_copy(update={"longest": self.words.longest or 10})
        train = self.train.model_copy(update={"trainer": "gradient"} if self.train.trainer == "guided" else {})
        return self.model_copy(update={"words": words, "train": train})
