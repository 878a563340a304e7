"""Settings of the trainers, which every model shares."""

from typing import Literal

from pydantic import Field

from distcat.settings import Section

Trainer = Literal["em", "hard-em", "gradient"]


class TrainingSettings(Section):
    """A model with other defaults subclasses this."""

    trainer: Trainer = Field("em", description="how the weights are fitted")
    features: bool = Field(True, description="false gives plain multinomials")
    rounds: int = Field(100, ge=0, description="the cap on training rounds")
    tolerance: float = Field(
        1e-6, ge=0, description="converged when a round changes the objective by less than this share"
    )
    kappa: float = Field(0.5, ge=0, description="the L2 penalty on weights, for each 100,000 tokens of training text")
    m_steps: int = Field(4, ge=1, description="L-BFGS steps in each maxent M-step")

    def penalty(self, tokens: int) -> float:
        """The likelihood grows with the text, so a penalty must too if it is to mean the same."""
        return self.kappa * tokens / 100_000
