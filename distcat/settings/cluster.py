"""Settings of exchange, joining and consensus."""

from pydantic import Field

from distcat.settings.base import Section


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
    tie_capitals: bool = Field(True, description="A word that a sentence's start capitalised goes with its twin.")
