"""Settings of dependency grammar induction."""

from functools import reduce
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from distcat.io.settings import ReadingSettings
from distcat.learn.settings import TrainingSettings
from distcat.settings import Section, fields_of, load_settings
from distcat.text.settings import Tokenizer, language_code


class GroupSettings(Section):
    """Tags by their part in a grammar. A group that is left empty comes from the tag set."""

    noun: tuple[str, ...] = Field((), description="tags that share the features of nouns")
    verb: tuple[str, ...] = Field((), description="tags that share the features of verbs")
    function: tuple[str, ...] = Field((), description="tags of words that seldom have dependents")
    adposition: tuple[str, ...] = Field((), description="tags of words that head one object, on a fixed side")
    punctuation: tuple[str, ...] = Field((), description="more tags to attach by rule, and not to learn from")


class BiasSettings(Section):
    """What holds in most languages. Factors of 1 and a length of 0 turn the biases off."""

    function_head: float = Field(1.0, ge=1e-6, le=1, description="factor on an arc from a function word")
    modifier_head: float = Field(1.0, ge=1e-6, le=1, description="factor on an arc from a word that is in no group")
    adposition: float = Field(
        1.0, ge=1e-6, le=1, description="factor on an adposition's missing object, and on each other dependent"
    )
    length: float = Field(0.0, ge=0, le=5, description="each arc is multiplied by exp(-length × its span)")
    verb_root: float = Field(1.0, gt=0, le=1000, description="how much the start favours a verb as the root")


class GrammarTraining(TrainingSettings):
    rounds: int = Field(3, ge=0, description="the cap on training rounds")
    kappa: float = Field(250, ge=0, description="the L2 penalty on weights, for each 100,000 tokens of training text")


class ScorerSettings(Section):
    """The shipped network that scores and labels arcs."""

    use: Literal["auto", "always", "never"] = Field("auto", description="auto uses it with universal tags only")
    grammar_weight: float = Field(0.4, ge=0.01, le=1, description="the power of the grammar's probabilities beside it")
    max_tokens: int = Field(200_000, ge=1, description="the grammar then learns from about this many tokens")


class SplittingSettings(Section):
    tokenizer: Tokenizer = Field("auto", description="for raw text; auto splits it as the categories' corpus was split")
    language: str | None = Field(None, description="a code such as de, for that language's abbreviations")

    @field_validator("language")
    @classmethod
    def _is_a_code(cls, code: str | None) -> str | None:
        return language_code(code)


class InductionSettings(Section):
    """For the categories that are induced from text without tags."""

    config: str | None = Field(None, description="a preset or a settings file of induce")
    classes: int | None = Field(None, ge=2, description="how many categories; by default, as that says")


class ParsingSettings(ReadingSettings):
    """What can still be set when a stored parser is applied."""

    decode: Literal["posterior", "viterbi"] = Field(
        "posterior", description="the tree with the most heads expected to be right, or the most probable tree"
    )
    text: SplittingSettings = SplittingSettings()


class DependencySettings(ParsingSettings):
    column: Literal["upos", "xpos"] = Field("upos", description="the CoNLL-U column that holds the tags")
    max_words: int = Field(30, ge=2, le=60, description="learn from sentences this long or less, punctuation aside")
    max_tags: int = Field(500, ge=1, le=2000, description="a rarer tag is read as the commonest one of its group")
    seed: int = Field(0, ge=0, description="the random seed for inducing categories")
    use_trees: bool = Field(False, description="take the trees that the input has as right, and learn from them")
    induce: InductionSettings = InductionSettings()
    scorer: ScorerSettings = ScorerSettings()
    groups: GroupSettings = GroupSettings()
    bias: BiasSettings = BiasSettings()
    train: GrammarTraining = GrammarTraining()

    @model_validator(mode="after")
    def _can_use_trees(self) -> Self:
        if self.use_trees and self.scorer.use == "never":
            raise ValueError("learning from trees needs the scorer, but scorer.use is never")
        return self

    def given(self) -> dict[str, object]:
        """The settings that a file or the user named, by their dotted keys."""
        found = {}
        for key, _ in fields_of(DependencySettings):
            *path, name = key.split(".")
            if name in (table := reduce(getattr, path, self)).model_fields_set:
                found[key] = getattr(table, name)
        return found

    def without_scorer(self) -> "DependencySettings":
        """A grammar on its own needs other defaults."""
        return load_settings(DependencySettings, "plain", self.given() | {"scorer.use": "never", "use_trees": False})

    def insisted(self) -> list[str]:
        """Those whose default a grammar on its own would not otherwise have."""
        plain, fields = load_settings(DependencySettings, "plain", None).given(), dict(fields_of(DependencySettings))
        named = {key for key, value in self.given().items() if value == fields[key].default}
        return sorted(named & plain.keys() - {"scorer.use"})
