"""`induce`: word categories and a tagger from unlabelled text."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import scipy.sparse as sp

from distcat.categories.hmm.features import Template, fingerprint
from distcat.categories.hmm.model import MOST_MEMBERSHIPS, class_bigrams
from distcat.categories.request import Request
from distcat.categories.steps import lineage
from distcat.categories.steps.attaching import Attachment, attach_tail
from distcat.categories.steps.clustering import Clusters, cluster_afresh, cluster_again
from distcat.categories.steps.contexts import find_items, gather_contexts
from distcat.categories.steps.counting import WordShards, count
from distcat.categories.steps.drift import checking_drift
from distcat.categories.steps.publishing import Publication, Tree
from distcat.categories.steps.seeds import place_seeds
from distcat.categories.steps.staging import extend_categories, run_stages
from distcat.categories.steps.training import Learnt, train_tagger
from distcat.categories.tagger import Tagger
from distcat.cluster.ambiguity import soften
from distcat.cluster.capitals import Ties, tie_capitals
from distcat.cluster.ensemble import staged_classes
from distcat.cluster.membership import best_of, from_labels
from distcat.cluster.merge import merge_tree, tree_paths
from distcat.cluster.shortlist import Shortlist
from distcat.cluster.stages import schedule
from distcat.cluster.tail import fit_naive_bayes
from distcat.engines.execution import Execution
from distcat.errors import UserError
from distcat.io.source import PathLike
from distcat.job.corpora import Corpus, is_dataframe, open_corpus
from distcat.job.job import Job, run_job
from distcat.job.sharding import Sharded
from distcat.progress import notice
from distcat.settings import Config
from distcat.store.location import Location
from distcat.store.run import RunPath, Version
from distcat.store.work import Step, digest

KIND = "categories"
PHASES = ("shards", "counts", "head", "stages", "clusters", "train")


def induce(
    corpus: Corpus,
    out: RunPath,
    *,
    classes: int | None = None,
    config: Config = None,
    settings: Mapping[str, Any] | None = None,
    templates: Iterable[Template] = (),
    seeds: PathLike | None = None,
    fresh: bool = False,
    execution: Execution | None = None,
    until: str | None = None,
    force: bool = False,
) -> Tagger | None:
    """Learn categories and a tagger, and publish them in the folder `out`. Run again, it resumes or updates.

    `corpus` is a path or several, an iterable of token lists, or a Spark DataFrame. `settings` maps dotted keys to
    values, on top of the preset or TOML file `config`. Returns None if it stopped after the step `until`.
    """
    request, execution = Request.of(config, settings, classes, templates, seeds, fresh), execution or Execution()
    if is_dataframe(corpus) and execution.spark is None:
        execution = replace(execution, spark=corpus.sparkSession)  # type: ignore[union-attr]
    inputs = open_corpus(corpus, request.settings.input, Location.of(out)).beside(seeds, config)
    job = run_job(
        out, KIND, request.settings, inputs, lambda job: _Induction(job, request).run(), PHASES, execution, until, force
    )
    return Tagger(job.version, templates=request.templates) if job.version else None


class _Induction:
    """The steps in order. Each leaves what later ones need as attributes; `latest` names all the work so far."""

    latest: Step

    def __init__(self, job: Job, request: Request) -> None:
        self.job, self.request, self.settings = job, request, request.settings
        self.has_stages = bool(self.settings.stages.count) and self.settings.start != "random"
        self.tables = job.summary["tables"] = dict[str, str]()

    def run(self) -> None:
        job, request = self.job, self.request
        self.text = lineage.text_settings(job.sources, self.settings, job.parent)
        anew = request.supersedes(job.parent)
        with job.engines.local.meanwhile(self._load_libraries):
            self.corpus = job.read(self.settings.input, WordShards(self.text), request.seeds, anew, self._restore)
        with job.phase("counts"):
            self._count()
        with job.phase("head"):
            self._gather_shortlist()
        with job.phase("stages"):
            staged = self._extend(self.carried) if self.carried else self._stage()
        with job.phase("clusters"):
            shortlist, ties, start, clusters = self.shortlist, Ties.none(self.items), staged, None
            if self.ties_capitals:
                shortlist, ties = tie_capitals(shortlist, self.items, self.seeds.items, self.settings.classes)
            if self.settings.start == "consensus":
                start, clusters = self._cluster(shortlist, ties, staged)
        with job.phase("train"):
            self.latest, learnt = train_tagger(
                job, self.latest, self.corpus, shortlist, ties, start, clusters, self.request.templates, self.settings
            )
        with job.phase("lexicon"):
            publication = self._attach(self._numbered(learnt))
        facts = self._facts(learnt)
        job.publish(checking_drift(job, publication.write, facts, self.settings.max_drift), facts)

    def _load_libraries(self) -> None:
        """It would later hold up every thread, whereas reading seldom needs the interpreter."""
        if self.has_stages and not self.job.parent:
            import_module("scipy.cluster.hierarchy")

    def _restore(self, version: Version, corpus: Sharded) -> dict[str, Any]:
        job, facts, settings = self.job, version.manifest.facts, self.settings
        counted = count(job, corpus, settings.input.shard_bytes)
        step, items = find_items(job, counted, settings.head.words, list(self.request.seeds))
        contexts = gather_contexts(job, counted, step, items, facts["stage_ends"], settings.head)[0]
        tables = {name: path for name, path in facts["tables"].items() if (job.run.folder / path).children()}
        return {"tables": tables | counted.tables, "contexts": {"step": contexts.step.name}}

    def _count(self) -> None:
        counted = self.counted = count(self.job, self.corpus, self.settings.input.shard_bytes)
        sentences = sum(shard.facts["sentences"] for shard in self.corpus.shards)
        self.job.summary["counts"] |= {"sentences": sentences, "words": counted.words, "bigrams": counted.pairs}
        self.tables |= counted.tables
        if counted.words < (classes := self.settings.classes):
            raise UserError(f"{classes} classes were asked for, but the corpus has {counted.words} distinct words")

    def _gather_shortlist(self) -> None:
        job, request, settings, parent = self.job, self.request, self.settings, self.job.parent
        step, self.items = find_items(job, self.counted, settings.head.words, list(request.seeds))
        can_carry = parent and not request.fresh and lineage.can_carry_on(parent, self.items, settings, request.seeds)
        self.carried = parent if can_carry else None
        self.ties_capitals = settings.start == "consensus" and settings.cluster.tie_capitals
        if self.carried:  # tying would empty some of the categories that were drawn without it
            self.ties_capitals = self.carried.manifest.facts.get("ties_capitals", False)
        self.seeds = place_seeds(
            request.seeds, self.items, self.carried.manifest.facts["names"] if self.carried else None
        )
        words = len(self.items.words)
        self.staged_classes = staged_classes(settings.classes) if settings.start == "consensus" else settings.classes
        ends = (
            schedule(words, self.staged_classes, settings.stages) if self.has_stages and not self.carried else [words]
        )
        self.contexts, self.shortlist = gather_contexts(job, self.counted, step, self.items, ends, settings.head)
        self.latest = self.contexts.step

    def _stage(self) -> sp.csr_array | None:
        if not self.has_stages:
            return None
        self.latest, memberships = run_stages(
            self.job, self.contexts, self.shortlist, self.staged_classes, self.settings.stages
        )
        self.tables["stages"] = f"work/{self.latest.name}/matrix"
        return memberships

    def _extend(self, parent: Version) -> sp.csr_array:
        notice(f"Starting from the categories of version {parent.number}; --fresh would cluster again.")
        self.inherited = lineage.inherited_clusters(parent, self.items, self.settings.classes)
        labels, settings = self.inherited.labels, self.settings
        self.latest = self.job.run.work.step("inheritance", self.latest, parent.manifest.files)
        if self.has_stages:
            self.latest, labels = extend_categories(
                self.job, self.latest, self.contexts, self.shortlist, labels, settings
            )
            self.tables["stages"] = f"work/{self.latest.name}/matrix"
        return from_labels(labels, settings.classes)

    def _cluster(self, shortlist: Shortlist, ties: Ties, staged: sp.csr_array | None) -> tuple[sp.csr_array, Clusters]:
        """The HMM's start, and the clusters that it comes from."""
        job, settings = self.job, self.settings
        seeds = replace(self.seeds, items=ties.item_of[self.seeds.items])
        labels = None if staged is None else best_of(staged)
        if self.carried and labels is not None:
            representatives = ties.representatives(np.where(self.inherited.labels < 0, 0, self.shortlist.counts))
            old = Clusters(labels, self.inherited.alternatives).take(representatives)
            self.latest, clusters = cluster_again(job, self.latest, shortlist, old, seeds, settings)
        else:
            labels = None if labels is None else labels[ties.kept]
            self.latest, clusters = cluster_afresh(job, self.latest, shortlist, labels, seeds, settings)
        best = settings.hmm.candidates or MOST_MEMBERSHIPS
        return soften(shortlist, *clusters, best, seeds.mask(shortlist.items), job.engines.local.map), clusters

    def _numbered(self, learnt: Learnt) -> Learnt:
        """New categories take the last version's numbers."""
        if self.carried:
            return learnt
        categories = best_of(learnt.memberships)
        number = lineage.numbering(self.shortlist, self.items, categories, self.settings.classes, self.job.parent)
        self.seeds = replace(self.seeds, names={name: int(number[old]) for name, old in self.seeds.names.items()})
        self.latest = self.job.run.work.step("numbering", self.latest, number.tolist())
        return learnt.renumbered(number)

    def _attach(self, learnt: Learnt) -> Publication:
        shortlist, items, settings, categories = self.shortlist, self.items, self.settings, best_of(learnt.memberships)
        pairs = class_bigrams(shortlist, from_labels(categories, settings.classes))
        merges, information = merge_tree(pairs)
        tree = Tree(pairs, merges, information, tree_paths(merges))
        classifier = (
            fit_naive_bayes(shortlist, categories, settings.classes, settings.cluster) if len(items.pools) else None
        )
        known = items.words, shortlist.counts, learnt.memberships
        attachment = Attachment(self.counted, self.contexts, *known, classifier, self.ties_capitals, tree.paths)
        parts = attach_tail(self.job, self.job.step("lexicon", self.latest, settings.cluster), attachment)
        return Publication(parts, items, shortlist.counts, categories, learnt, tree, self.text, self.request.templates)

    def _facts(self, learnt: Learnt) -> dict[str, Any]:
        return {
            "classes": self.settings.classes,
            "text": self.text.model_dump(),
            "carried_on": bool(self.carried),
            "ties_capitals": self.ties_capitals,
            "seeds": digest(self.request.seeds),
            "names": self.seeds.names,
            "seeded_since": lineage.seeded_since(self.seeds.names, self.job.parent, self.job.last + 1),
            "templates": fingerprint(self.request.templates, self.items.words),
            "stage_ends": self.contexts.ends,
            "training": {"objectives": learnt.objectives, "ending": learnt.ending},
            "tables": self.tables,
            "contexts": {"step": self.contexts.step.name},
        }
