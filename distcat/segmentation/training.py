"""The two ways to train a segmenter: guided, or under fixed penalties."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from distcat.arrays import Bools, Float64s
from distcat.cluster.weights import read_scorers
from distcat.job.job import Job
from distcat.learn.distribution import Distribution
from distcat.learn.model import Model
from distcat.learn.settings import TrainingSettings
from distcat.progress import notice
from distcat.segmentation.model.cues import Evidence
from distcat.segmentation.model.description import Description, describe
from distcat.segmentation.model.features import SymbolClasses, feature_matrix, penalties
from distcat.segmentation.model.guide import SHIPPED, Guide, GuidedModel
from distcat.segmentation.model.kinds import Kinds
from distcat.segmentation.model.penalty import fit_length_penalty
from distcat.segmentation.model.substrings import Substrings
from distcat.segmentation.model.support import count_at_edges
from distcat.segmentation.model.unigram import WORDS, Decoder, UnigramExpectation, log_scores_of
from distcat.segmentation.settings import SegmentationSettings
from distcat.store.location import Location
from distcat.store.work import Step
from distcat.text.sentences import Sentences

_LISTED_NATS, _CLINGING_NATS = 2.0, 3.0


@dataclass(frozen=True)
class Trainer:
    """Each way gives the model, and the facts that are its own."""

    job: Job
    settings: SegmentationSettings
    step: Step  # names all the rest
    shards: list[Location]
    excerpt: Sentences
    substrings: Substrings
    symbols: SymbolClasses | None
    is_listed: Bools

    @property
    def _bonuses(self) -> Float64s:
        """A list that has every symbol must not favour short words."""
        return _LISTED_NATS * self.is_listed * np.minimum(self.substrings.lengths - 1, 2)

    def guided(self) -> tuple[Decoder, dict[str, object]]:
        assert self.symbols is not None
        job, substrings, scorers = self.job, self.substrings, read_scorers(SHIPPED)
        kinds = Kinds.of(substrings, self.excerpt)
        at_edges = count_at_edges(job.engines.tables, self.shards, substrings, kinds.is_mark)
        guide = Guide(Evidence(substrings, at_edges, self.symbols, kinds.numbers), self.is_listed)
        nats = self._bonuses - self.settings.words.vowel_penalty * kinds.lack_vowels(substrings, self.symbols.is_vowel)
        nats -= _CLINGING_NATS * kinds.cling_to_marks(substrings)
        model = GuidedModel.of(guide, scorers, UnigramExpectation(substrings, np.exp(nats)))
        plan = TrainingSettings(rounds=min(self.settings.train.rounds, len(scorers) - 1), tolerance=0)
        step = job.step(
            "training", self.step, self.settings.words, plan, [float(scorer.outer.sum()) for scorer in scorers]
        )
        log_scores = job.train(step, model, self.shards, plan).weights[WORDS] + nats
        runs = kinds.in_runs(substrings)
        return Decoder(substrings, log_scores.astype(np.float32), runs), {"runs": runs}

    def penalised(self) -> tuple[Decoder, dict[str, object]]:
        job, substrings, symbols, settings = self.job, self.substrings, self.symbols, self.settings.penalised()
        features = None if symbols is None else feature_matrix(substrings, symbols, settings.words)
        tokens = int(substrings.counts[: len(substrings.alphabet)].sum())
        words = Distribution(np.array([0, len(substrings)]), features, settings.train.penalty(tokens))
        tried: dict[float, Description] = {}

        @cache
        def train(strength: float) -> Decoder:
            factors = np.exp(self._bonuses - penalties(substrings, symbols, settings.words, strength))
            start = {WORDS: np.zeros(words.weight_shape)}
            model = Model({WORDS: words}, start, UnigramExpectation(substrings, factors))
            fixed = settings.words.model_copy(update={"length_penalty": strength})
            step = job.step("training", self.step, fixed, settings.train)
            training = job.train(step, model, self.shards, settings.train, f"Penalty {strength}")
            log_scores = log_scores_of(words.probabilities(training.weights[WORDS]), factors)
            return Decoder(substrings, log_scores.astype(np.float32))

        def try_strength(strength: float) -> Description:
            return tried.setdefault(strength, describe(train(strength), self.excerpt))

        if (strength := settings.words.length_penalty) is None:
            strength = fit_length_penalty(substrings.counts[: len(substrings.alphabet)], try_strength)
            notice(f"Chose the length penalty {strength}, by description length.")
        descriptions = [{"length_penalty": key} | tried[key]._asdict() for key in sorted(tried)]
        return train(strength), {"length_penalty": strength, "descriptions": descriptions}
