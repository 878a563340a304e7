"""Learning a grammar with the scorer: describe the language from a sample, adapt to any trees, then train."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np

from distcat.arrays import Int64s
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.learn.model import Model
from distcat.learn.trainers import Training
from distcat.parsing.corrected import Corrected
from distcat.parsing.model.corrections import Corrections
from distcat.parsing.model.descent import adapted
from distcat.parsing.model.features import distributions
from distcat.parsing.model.grammar import Biases, Inventory
from distcat.parsing.model.guide import WEIGHTS, Guide, read_weights
from distcat.parsing.model.guided import GuidedExpectation, GuidedGrammar, Prior
from distcat.parsing.model.scorer import Examples
from distcat.parsing.reading import TagReader
from distcat.parsing.sampling import SAMPLE_TOKENS, hashes_of, sample_of
from distcat.parsing.settings import DependencySettings
from distcat.parsing.tagged import Tagged
from distcat.store.location import Location, checksum_of
from distcat.store.tables import Arrays
from distcat.text.shards import read_shard

_LONGEST_ADAPTED = 100


def train_guided(
    job: Job,
    corpus: Sharded,
    reader: TagReader,
    inventory: Inventory,
    settings: DependencySettings,
    corrected: Corrected | None,
) -> tuple[GuidedGrammar, Training]:
    def prepare() -> Arrays:
        sample = sample_of(job, corpus)
        guide = Guide.of(reader.tagged(**sample), inventory, read_weights())
        guide = _adapted(guide, reader, corrected) if corrected else guide
        return guide.to_arrays() | {"sampled": int(hashes_of(sample).max())}

    inputs = corpus.steps, reader.identity, asdict(inventory), corrected and corrected.identity
    stored = (first := job.step("scorer", *inputs, checksum_of([WEIGHTS.read_bytes()]))).arrays(prepare)
    guide, corrections = Guide.from_arrays(stored), corrected.corrections() if corrected else None
    prior = Prior(guide, Biases.of(guide.symbols, settings.bias), settings.scorer.grammar_weight, corrections)

    share = min(settings.scorer.max_tokens / corpus.tokens, 1)
    # Where a few sentences make up the corpus, a share of the hashes may hold none.
    highest = max(share * 2.0**64, stored["sampled"] * min(settings.scorer.max_tokens / SAMPLE_TOKENS, 1))
    expectation = GuidedExpectation(prior, partial(_training_text, reader, highest, corrections, settings.max_words))
    penalty = settings.train.penalty(round(share * sum(inventory.counts)))
    tables = distributions(guide.symbols, settings.train.features, penalty, guide.shares)
    # With these weights all trees are alike to the grammar, so the first counts are those that the scorer expects.
    start = {name: np.zeros(table.weight_shape) for name, table in tables.items()}
    start["root"][: len(guide.tags)] = np.log(settings.bias.verb_root) * guide.symbols.is_in("verb")
    model = _Model(tables, start, expectation)
    step = job.step("grammar", first, settings.max_words, settings.scorer, settings.bias, settings.train)
    training = job.train(step, model, corpus.locations, settings.train)
    return GuidedGrammar(prior, model.probabilities(training.weights)), training


class _Model(Model):
    converges = False  # a few rounds give all that there is to gain


def _training_text(
    reader: TagReader, highest: float, corrections: Corrections | None, max_words: int, shard: Location
) -> tuple[Tagged, Int64s]:
    """A sentence with a given tree counts whatever its hash, and at up to _LONGEST_ADAPTED words."""
    columns = read_shard(shard)
    hashes, rows, repeats = np.unique(hashes_of(columns), return_index=True, return_counts=True)
    is_given = corrections.rows(columns["words"])[rows] >= 0 if corrections else np.zeros(len(rows), bool)
    chosen = is_given | (hashes.astype(float) <= highest)
    sentences = reader.tagged(**{name: column.take(rows[chosen]).compacted() for name, column in columns.items()})
    lengths = sentences.words.keep_tokens(~sentences.is_mark).lengths
    kept = np.flatnonzero((lengths > 0) & (lengths <= np.where(is_given[chosen], _LONGEST_ADAPTED, max_words)))
    return sentences.take(kept), repeats[chosen][kept]


def _adapted(guide: Guide, reader: TagReader, corrected: Corrected) -> Guide:
    sentences = reader.tagged(corrected.column("words"), corrected.column("tags"))
    lengths = sentences.words.keep_tokens(~sentences.is_mark).lengths
    sentences = sentences.take(np.flatnonzero((lengths > 1) & (lengths <= _LONGEST_ADAPTED)))
    if not len(sentences.words):
        return guide
    trees = Examples(*guide.describe(sentences), *corrected.corrections().of_words(sentences.words, sentences.is_mark))
    return replace(guide, weights=adapted(guide.weights, guide.lexical_rows, trees))
