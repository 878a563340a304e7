"""Settings of `induce`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from distcat.cluster.settings import ClusterSettings, StageSettings
from distcat.io.settings import ReadingSettings
from distcat.learn.settings import TrainingSettings
from distcat.settings import Section
from distcat.text.settings import TextSettings

MOST_CLASSES = 4096
_MOST_STAGED = 300  # the first stage's cost is cubic in its clusters, and they only vote


class HeadSettings(Section):
    words: int = Field(
        60_000, ge=2, le=5_000_000, description="how many words are clustered singly; the rest are pooled"
    )
    bigrams: int = Field(4_000_000, ge=1000, description="how many pairs of items the driver holds")


class HmmSettings(Section):
    candidates: int = Field(4, ge=0, le=16, description="the categories that a word may take; 0 allows all")
    order: int | None = Field(
        None, ge=1, le=2, description="earlier categories that a transition sees; by default 2 up to 64 classes"
    )
    templates: tuple[str, ...] = Field(("word", "lower", "shape", "affixes"), description="the emission features")
    sharpen: float = Field(2.0, ge=1, le=10, description="EM raises each word's expected counts to this power")
    sample_tokens: int = Field(500_000, ge=1, description="about how much text it trains on at first")
    least_gain: float = Field(
        0.02, ge=0, le=100, description="it goes on to four times the text while held-out tokens gain so many nats each"
    )


class HmmTrainingSettings(TrainingSettings):
    rounds: int = Field(6, ge=0, description="the cap on training rounds; 0 tags with the clusters as they are")
    kappa: float = Field(8.0, ge=0, description="the L2 penalty on weights, for each 100,000 tokens of training text")
    m_steps: int = Field(2, ge=1, description="L-BFGS steps in each maxent M-step")


class CategorySettings(ReadingSettings):
    classes: int = Field(45, ge=2, le=MOST_CLASSES, description="how many categories to find")
    seed: int = Field(0, ge=0, description="the random seed")
    start: Literal["consensus", "stages", "random"] = Field("consensus", description="what the HMM starts from")
    max_drift: float | None = Field(None, ge=0, le=100, description="most tokens that a rerun may move, in percent")
    top_up: float = Field(
        0.5, ge=0, le=100, description="a large corpus may grow by this percentage before it is learnt whole again"
    )
    repeats: int = Field(3, ge=0, description="the most times that one sentence counts as evidence; 0 sets no limit")
    text: TextSettings = TextSettings()
    head: HeadSettings = HeadSettings()
    stages: StageSettings = StageSettings()
    cluster: ClusterSettings = ClusterSettings()
    hmm: HmmSettings = HmmSettings()
    train: HmmTrainingSettings = HmmTrainingSettings()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.head.words < 3 * self.classes:
            raise ValueError(f"head.words must be at least three times classes, so {3 * self.classes}")
        if self.start == "stages" and not self.stages.count:
            raise ValueError("start = 'stages' needs stages.count of 1 or more")
        if self.start == "random" and (self.hmm.candidates or not self.train.rounds):
            raise ValueError("start = 'random' needs hmm.candidates = 0 and train.rounds of 1 or more")
        if self.hmm.order == 2 and (not self.hmm.candidates or self.classes > 128):
            raise ValueError("hmm.order = 2 needs hmm.candidates above 0 and at most 128 classes")
        return self

    @property
    def has_stages(self) -> bool:
        return bool(self.stages.count) and self.start != "random"

    @property
    def staged_classes(self) -> int:
        return min(self.classes + 48, _MOST_STAGED) if self.start == "consensus" else self.classes

    @property
    def hmm_order(self) -> int:
        """A second-order table has classes³ cells, which many classes can neither fill nor afford."""
        if not self.train.rounds:
            return 1
        return self.hmm.order or (2 if self.hmm.candidates and self.classes <= 64 else 1)


class TaggingSettings(ReadingSettings):
    text: TextSettings = TextSettings()
