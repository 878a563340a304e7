"""Settings of dependency grammar induction."""

from typing import Literal

from pydantic import Field, field_validator

from distcat.io.settings import ReadingSettings
from distcat.learn.settings import Trainer, TrainingSettings
from distcat.settings import Section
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

    function_head: float = Field(0.05, ge=1e-6, le=1, description="factor on an arc from a function word")
    modifier_head: float = Field(0.3, ge=1e-6, le=1, description="factor on an arc from a word that is in no group")
    adposition: float = Field(
        0.05, ge=1e-6, le=1, description="factor on an adposition's missing object, and on each other dependent"
    )
    length: float = Field(0.1, ge=0, le=5, description="each arc is multiplied by exp(-length × its span)")
    verb_root: float = Field(5.0, gt=0, le=1000, description="how much the start favours a verb as the root")


class GrammarTraining(TrainingSettings):
    trainer: Trainer = Field("gradient", description="how the weights are fitted")
    kappa: float = Field(250, ge=0, description="the L2 penalty on weights, for each 100,000 tokens of training text")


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
    max_words: int = Field(10, ge=2, le=60, description="learn from sentences this long or less, punctuation aside")
    max_tags: int = Field(500, ge=1, le=2000, description="a rarer tag is read as the commonest one of its group")
    seed: int = Field(0, ge=0, description="the random seed for inducing categories")
    induce: InductionSettings = InductionSettings()
    groups: GroupSettings = GroupSettings()
    bias: BiasSettings = BiasSettings()
    train: GrammarTraining = GrammarTraining()
