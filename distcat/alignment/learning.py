"""The phases of `align` between the shards and the version."""

from dataclasses import dataclass, replace
from functools import partial
from math import ceil, sqrt

import numpy as np
import pyarrow as pa

from distcat.alignment.bitext import SIDES
from distcat.alignment.model import cooccurrence, tables
from distcat.alignment.model.batches import Text
from distcat.alignment.model.decoder import shipped
from distcat.alignment.model.inference import Inference, Tables, in_units
from distcat.alignment.model.listing import Linked, Listing, counts_of
from distcat.alignment.model.stored import Experience, Trained
from distcat.alignment.model.support import Support, Vocabularies, Vocabulary, by_side, halves, keys_of, pairs_of
from distcat.alignment.model.translations import POWER, Evidence, Nulls, Translations
from distcat.alignment.model.unseen import ids_with_stand_ins
from distcat.alignment.settings import LARGE, AlignmentSettings
from distcat.arrays import Array, Bools, Floats, Int32s, Int64s
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.learn.model import UNIT, Model
from distcat.learn.settings import TrainingSettings
from distcat.progress import notice
from distcat.store.tables import Arrays, section
from distcat.store.work import Step
from distcat.text.sentences import STRING
from distcat.text.shards import write_shard

Dictionary = list[list[str]]  # the source words, and the translation of each

_SAMPLED_CELLS, _CELLS_IN_A_PART = 30_000_000, 8_000_000
_PAIRS_BY_ROOT = 4000  # the cap on pairs grows with the square root of the text, about as a vocabulary does
_PRUNE_TO_LIST = 0.2  # a pair's first count is rough, so it needs less to be listed than to stay


@dataclass(frozen=True)
class Learning:
    job: Job
    settings: AlignmentSettings
    dictionary: Dictionary
    sentences: int  # of all the text
    corpus: Sharded  # on a rerun that carries on, only the shards with new text
    text: Text
    parent: Trained | None

    @property
    def title(self) -> str:
        return "HMM" if self.settings.model == "hmm" else "Model 1"

    def run(self, identity: object) -> tuple[Trained, Floats]:
        """The model, and the links of each of its pairs. `identity` names the text and any parent."""
        job, settings = self.job, self.settings
        with job.phase("pairs"):
            surveyed = job.step("pairs", "stems", identity)
            stored = surveyed.arrays(partial(self._survey, surveyed))
            marks = stored.pop("marks")
        with job.phase("warm-up"):
            shaping = settings.model_dump(include={"model", "warm_up", "null", "prune", "max_pairs"})
            step = job.step("warm-up", surveyed, shaping, self.dictionary)
            stored = step.arrays(partial(self._list, surveyed, step, stored), "listed")
            support = Support.of(stored)
            job.summary.counts["pairs"] = len(support)
        with job.phase("train"):
            step = job.step("train", step, settings.model_dump(exclude={"input", "seed"}))
            counts = {name: stored.pop(name) for name in ("words", "null", *tables.JUMPS) if name in stored}
            in_dictionary = np.zeros(len(support), bool)
            in_dictionary[np.searchsorted(keys_of(*support.pairs), self._known_pairs(support.vocabularies))] = True
            if entries := len(self.dictionary[0]):
                notice(f"The bitext has both words of {in_dictionary.sum():,} of the dictionary's {entries:,} pairs.")
            if settings.agrees:
                return self._train_together(step, support, counts, in_dictionary, marks)
            return self._train_apart(step, support, counts, in_dictionary)

    def _survey(self, step: Step) -> Arrays:
        """The vocabularies and, unless a parent gives the start, a sample in stems with their likely pairs."""
        cells = sum(shard.facts["cells"] for shard in self.corpus.shards)
        task = partial(cooccurrence.survey, self.text, 0.0 if self.parent else _SAMPLED_CELLS / cells)
        words, marks, sample = cooccurrence.add_surveys(self.job.engines.tables.map(task, self.corpus.locations))
        if self.parent and self.parent.experience:
            source, target = map(Vocabulary.sum, zip(words, self.parent.support.vocabularies, strict=True))
            words, marks = (source, target), np.sort(np.append(marks, self.parent.experience.marks))
        of_words = Support(words, np.zeros((2, 0), np.int32)).to_arrays() | {"marks": marks}
        if self.parent:
            return of_words
        stems = list(map(cooccurrence.stemmed, sample, words))
        parts = ceil(min(cells, _SAMPLED_CELLS) / _CELLS_IN_A_PART)
        for part, rows in enumerate(np.array_split(np.arange(len(stems[0])), parts)):
            columns = {name: side.take(rows).compacted() for name, side in zip(SIDES, stems, strict=True)}
            write_shard(step / f"sample-{part}.parquet", columns)
        source, target = map(Vocabulary.counted, stems)
        of_stems = Support((source, target), cooccurrence.associated_pairs(stems)).to_arrays()
        return of_words | {f"stems.{name}": value for name, value in of_stems.items()} | {"parts": parts}

    def _guide(
        self, surveyed: Step, step: Step, stored: Arrays, words: Vocabularies
    ) -> tuple[Inference, Tables, list[Int32s]]:
        """The model whose links choose the pairs, and its id for each word."""
        if parent := self.parent:
            known = zip(parent.support.vocabularies, words, strict=True)
            stand_ins = [ids_with_stand_ins(old, new.words)[0] for old, new in known]
            own = {name: parent.tables[name] for name in ("words", "null")}
            return replace(parent.inference, text=self.text, fixed=parent.jumps), own, stand_ins
        stems = Support.of(section(stored, "stems"))
        model = tables.warm_up_model(stems, self.settings.null)
        sample = [surveyed / f"sample-{part}.parquet" for part in range(stored["parts"])]
        plan = TrainingSettings(rounds=self.settings.warm_up, tolerance=0)
        found = dict(model.probabilities(self.job.train(step, model, sample, plan, "Warm-up").weights))
        stand_ins = [
            own.ids_of(cooccurrence.stems_of(side)) for own, side in zip(stems.vocabularies, words, strict=True)
        ]
        assert isinstance(model.expectation, Inference)
        return model.expectation, found | (tables.first_jumps() if self.settings.model == "hmm" else {}), stand_ins

    def _known_pairs(self, words: Vocabularies) -> Int64s:
        """The keys of the dictionary's pairs."""
        sources, targets = (
            side.ids_of(pa.array(own, STRING)) for side, own in zip(words, self.dictionary, strict=True)
        )
        return np.unique(keys_of(sources, targets)[(sources < words[0].size - 1) & (targets < words[1].size - 1)])

    def _earlier(self, words: Vocabularies) -> tuple[Linked, Int64s, Int64s]:
        """The parent's counts with today's ids: of its pairs, and of its words' links and null links."""
        links, nulls = np.zeros((2, words[0].size + words[1].size), np.int64)
        if not ((parent := self.parent) and parent.experience):
            return Linked.none(), links, nulls
        old, sizes = parent.support, (words[0].size, words[1].size)
        ids = [new.ids_of(side.words) for new, side in zip(words, old.vocabularies, strict=True)]
        counts = halves(in_units(parent.experience.counts.astype(np.float64)), old.sizes)
        for side in (0, 1):
            own = by_side(links, sizes)[side]
            own[ids[side]] = counts[side][1][:-1]
            np.add.at(own, ids[side][old.pairs[side]], counts[0][0])
            by_side(nulls, sizes)[side][ids[side]] = in_units(by_side(parent.experience.nulls, old.sizes)[side][:-1])
        linked = Linked(keys_of(ids[0][old.pairs[0]], ids[1][old.pairs[1]]), counts[0][0], counts[1][0])
        return linked.take(np.argsort(linked.keys, kind="stable")), links, nulls

    def _list(self, surveyed: Step, step: Step, stored: Arrays) -> Arrays:
        """The pairs to train, with their first counts."""
        settings, words = self.settings, Support.of(stored).vocabularies
        guide, probabilities, stand_ins = self._guide(surveyed, step, stored, words)
        listing = Listing(guide, probabilities, words, stand_ins, _PRUNE_TO_LIST * settings.prune)
        old, links, nulls = self._earlier(words)
        most = settings.max_pairs or round(_PAIRS_BY_ROOT * sqrt(self.sentences))
        linked, tallies = listing.run(self.job.engines.tables, self.corpus.groups(), self.corpus.sentences, most)
        if len(old.keys):
            linked = listing.best([linked, old], most)
        if len(linked.keys) == most:
            notice(f"Kept the {most:,} likeliest word pairs; the setting max_pairs allows more.")
        linked = Linked.sum([linked, Linked.none(self._known_pairs(words))])
        support = Support(words, pairs_of(linked.keys))
        tallies["null"] += nulls
        found = {"words": counts_of(support, linked, tallies.pop("links") + links)}
        return support.to_arrays() | found | {name: counts / UNIT for name, counts in tallies.items()}

    def _train_together(
        self, step: Step, support: Support, counts: dict[str, Array], in_dictionary: Bools, marks: Int32s
    ) -> tuple[Trained, Floats]:
        settings, train, parent = self.settings, self.settings.train, self.parent
        if self.corpus.sentences > LARGE:
            train = train.model_copy(update={"rounds": min(train.rounds, train.large_rounds)})
        contexts = parent.contexts if parent else tables.contexts_of(support, settings.jump_contexts)
        fixed = parent.jumps if parent else {}
        inference = replace(
            Inference.of(support, contexts, settings.null, POWER), agreement=True, fixed=fixed, text=self.text
        )
        evidence = (
            Evidence(support, settings, counts["words"][: len(support)], in_dictionary) if train.features else None
        )
        words, earlier = Translations(support, evidence, train.kappa), dict[str, Array]()
        if parent:
            old, links, nulls = self._earlier(support.vocabularies)
            old = old.take(np.isin(old.keys, keys_of(*support.pairs), assume_unique=True))
            earlier = {"words": counts_of(support, old, links), "null": nulls / UNIT}
        jumps, start = tables.jump_tables(inference, counts, train.kappa)
        start |= {"words": words.start(counts.pop("words"), train.m_steps), "null": counts["null"]}
        model = tables.Agreeing({"words": words, "null": Nulls(support), **jumps}, start, inference, earlier)
        weights = self.job.train(step, model, self.corpus.locations, train, self.title).weights
        learnt = weights.pop("words")
        found = {name: model.distributions[name].probabilities(own) for name, own in weights.items()}
        held_out, found["words"] = words.tables(learnt, [True, False])
        experience = Experience(marks, held_out, learnt[: support.rows].astype(np.float32), weights["null"])
        network = shipped() if settings.has_network else None
        return Trained(support, contexts, settings.null, POWER, found | fixed, experience, network), experience.counts[
            : len(support)
        ]

    def _train_apart(
        self, step: Step, support: Support, counts: dict[str, Array], in_dictionary: Bools
    ) -> tuple[Trained, Floats]:
        settings, contexts = self.settings, tables.contexts_of(support, self.settings.jump_contexts)
        inference = Inference.of(support, contexts, settings.null, 1.0)
        own = tables.tables_apart(support, settings, in_dictionary)
        jumps, start = tables.jump_tables(inference, counts, settings.train.kappa)
        model = Model(
            own | jumps, start | step.arrays(partial(tables.start_apart, support, own, counts), "start"), inference
        )
        found = model.probabilities(
            self.job.train(step, model, self.corpus.locations, settings.train, self.title).weights
        )

        def count() -> Arrays:
            with self.job.engines.compute.pool(inference, self.corpus.locations) as pool:
                (forward, _), (reverse, _) = halves(pool.expect(found, False).counts["words"], support.sizes)
            return {"links": (forward + reverse) / (2 * UNIT)}

        return Trained(support, contexts, settings.null, 1.0, found), step.arrays(count, "counts")["links"]
