"""Settings of the staged clustering."""

from typing import Literal

from pydantic import Field

from distcat.settings.base import Section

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
