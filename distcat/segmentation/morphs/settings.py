"""Settings of morph segmentation."""

from pydantic import Field

from distcat.io.settings import ReadingSettings
from distcat.settings import Section


class LetterSettings(Section):
    """What a word is."""

    fold_case: bool = Field(True, description="treat upper and lower case alike")
    letters: str = Field("", pattern=r"^[^\s+\\]*$", description="more characters that words have, such as tone digits")


class MorphSettings(Section):
    words: int = Field(200_000, ge=1, le=2_000_000, description="how many of the commonest words it learns from")
    threshold: float = Field(0.35, gt=0, lt=1, description="a boundary is drawn where its probability is above this")


class MorphologySettings(ReadingSettings):
    seed: int = Field(0, ge=0, description="has no effect, as nothing here is random")
    symbols: LetterSettings = LetterSettings()
    morphs: MorphSettings = MorphSettings()
