"""Settings of the staged clustering, and of exchange, joining and consensus."""

from typing import Literal

from pydantic import Field

from distcat.settings import Section

MANY_CLASSES = 128  # fewer are parts of speech, for which likelihood is a poor guide


class ClusterSettings(Section):
    runs: int = Field(18, ge=1, le=1000, description="Independent clusterings that vote on the categories.")
    run_words: int = Field(
        4000, ge=1, le=1_000_000, description="A run clusters at most this many words singly, and pools the others."
    )
    sweeps: int = Field(8, ge=1, le=1000, description="Most passes over the words in one exchange.")
    extra_classes: int = Field(
        48, ge=0, le=500, description="How many more classes than wanted a run finds before it joins them."
    )
    damping: float = Field(
        0.65, ge=0.1, le=1, description="Bigram counts are raised to this power, so set phrases claim no classes."
    )
    spelling_weight: float = Field(1.0, ge=0, le=10, description="How much spelling counts beside contexts.")
    place_words: bool = Field(
        True, description="After the consensus, each word's category is chosen anew from more cues."
    )
    tie_capitals: bool = Field(True, description="A word that a sentence's start capitalised goes with its twin.")
    vectors: int | None = Field(
        None, ge=0, le=1000, description="The word vectors' dimensions, or 0; by default 96, or 200 from 128 classes."
    )

    def dimensions(self, classes: int) -> int:
        """Vectors that shape the classes are worth more time."""
        return (200 if classes >= MANY_CLASSES else 96) if self.vectors is None else self.vectors


Profile = Literal["nrpmi", "soft-nrpmi", "conditional"]
Linkage = Literal["average", "complete", "single", "ward", "weighted"]


class StageSettings(Section):
    count: int = Field(3, ge=0, le=100, description="how many stages; 0 skips them")
    first: int = Field(200, ge=2, le=8000, description="r₁: how many words the first stage takes")
    best: int | None = Field(None, ge=1, description="m: the clusters that a word keeps; by default a twelfth, up to 4")
    linkage: Linkage = Field("ward", description="of agglomeration")
    profile: Profile = Field("soft-nrpmi", description="conditional uses Spearman distance, and the others L1")
    newcomers: Literal["attach", "recluster"] = Field("attach", description="recluster uses pseudo-targets")
    weigh_pseudo_targets: bool = Field(True, description="a pseudo-target weighs as many words as it stands for")
    largest: int = Field(1000, ge=2, le=30_000, description="a stage with more new words than this attaches them")
