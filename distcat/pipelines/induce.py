"""`induce`: word categories and a tagger from unlabelled text."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import scipy.sparse as sp

from distcat.arrays import Array
from distcat.cluster.ensemble import staged_classes
from distcat.cluster.head import Head
from distcat.cluster.membership import best_of, from_labels
from distcat.cluster.merge import merge_tree, tree_paths
from distcat.cluster.seeding import Seeds
from distcat.cluster.stages import schedule
from distcat.cluster.tail import freeze
from distcat.corpus.items import Items
from distcat.corpus.sources import PathLike, Source
from distcat.engines.execution import Execution
from distcat.errors import UserError
from distcat.lexicon.contexts import Contexts
from distcat.lexicon.difference import compare
from distcat.models.hmm.features import Template, fingerprint, import_template, name_of, users_names
from distcat.models.hmm.model import class_bigrams
from distcat.pipelines.categories import lineage
from distcat.pipelines.categories.attaching import Attachment, attach_tail
from distcat.pipelines.categories.clustering import classes_to_find, cluster_afresh, cluster_again
from distcat.pipelines.categories.contexts import find_items, gather_contexts
from distcat.pipelines.categories.counting import WordShards, count
from distcat.pipelines.categories.publishing import Publication, Tree
from distcat.pipelines.categories.seeds import place_seeds, read_seeds
from distcat.pipelines.categories.staging import extend_categories, run_stages
from distcat.pipelines.categories.training import soften, train_tagger
from distcat.pipelines.corpora import Corpus, is_dataframe, open_corpus
from distcat.pipelines.job import Job, run_job
from distcat.pipelines.tagger import Tagger
from distcat.progress import notice
from distcat.settings.categories import CategorySettings
from distcat.settings.loading import Config, load_settings
from distcat.store.location import Location
from distcat.store.run import LEXICON, RunPath, Version
from distcat.store.work import Step, digest

KIND = "categories"
PHASES = ("shards", "counts", "stages", "clusters", "train")


@dataclass(frozen=True)
class Request:
    """All that the user asked for, besides the corpus."""

    settings: CategorySettings
    templates: dict[str, Template]  # the user's own
    seeds: dict[str, str]
    fresh: bool

    @classmethod
    def of(
        cls,
        config: Config,
        overrides: Mapping[str, Any],
        templates: Iterable[Template] = (),
        seeds: PathLike | None = None,
        fresh: bool = False,
    ) -> "Request":
        settings = load_settings(CategorySettings, "induce", config, overrides)
        functions = {name: import_template(name) for name in users_names(settings.hmm.templates)}
        for template in templates:
            if functions.setdefault(name_of(template), template) is not template:
                raise UserError(f"two templates are both called {name_of(template)}; give each a name of its own")
        names = tuple(dict.fromkeys([*settings.hmm.templates, *functions]))
        settings = settings.model_copy(update={"hmm": settings.hmm.model_copy(update={"templates": names})})
        return cls(settings, functions, read_seeds(seeds, settings), fresh)

    @property
    def templates_digest(self) -> str:
        return digest([fingerprint(template) for template in self.templates.values()])

    def must_recluster(self, parent: Version | None) -> bool:
        return self.fresh and parent is not None and parent.manifest.facts["carried_on"]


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
    overrides = {**(settings or {}), **({} if classes is None else {"classes": classes})}
    request, execution = Request.of(config, overrides, templates, seeds, fresh), execution or Execution()
    if is_dataframe(corpus) and execution.spark is None:
        execution = replace(execution, spark=corpus.sparkSession)  # type: ignore[union-attr]
    find = open_corpus(corpus, request.settings.input, Location.of(out))
    sources: list[Source] = []

    def steps(job: Job) -> Version | None:
        sources[:] = sources or find(job)  # a stream can be read only once, but damaged work restarts the steps
        if job.is_answered(sources, request.seeds, request.templates_digest, anew=request.must_recluster(job.parent)):
            return job.parent
        return _learn(job, sources, request)

    version = run_job(out, KIND, request.settings, steps, PHASES, execution, until, force)
    return Tagger(version, templates=request.templates) if version else None


def _learn(job: Job, sources: list[Source], request: Request) -> Version:
    settings, parent = request.settings, job.parent
    with job.phase("shards"):
        text = lineage.text_settings(sources, settings, parent)
        corpus = job.shard(sources, settings.input, WordShards(text))
    with job.phase("counts"):
        counted = count(job, corpus, settings.input.shard_bytes)
        sentences = sum(shard.facts["sentences"] for shard in corpus.shards)
        job.summary["counts"] |= {"sentences": sentences, "words": counted.words, "bigrams": counted.pairs}
        job.summary["tables"] = {name: f"work/{counted.step.name}/{name}" for name in ("vocabulary", "bigrams")}
        if counted.words < settings.classes:
            raise UserError(
                f"{settings.classes} classes were asked for, but the corpus has {counted.words} distinct words"
            )
        items_step, items = find_items(job, counted, settings.head.words, list(request.seeds))
        carries_on = bool(
            parent and not request.fresh and lineage.can_carry_on(parent, items, settings, digest(request.seeds))
        )
        seeds = place_seeds(request.seeds, items, parent.manifest.facts["names"] if parent and carries_on else None)
        clusters = classes_to_find(settings, len(items.words), bool(seeds.names))
        clusters = staged_classes(clusters) if settings.start == "consensus" else clusters
        has_stages = settings.stages.count and settings.start != "random" and not carries_on
        ends = schedule(len(items.words), clusters, settings.stages) if has_stages else [len(items.words)]
        contexts, head = gather_contexts(job, counted, items_step, items, ends, settings.head)

    if parent and carries_on:
        clustered, start = _carry_on(job, parent, contexts, head, items, seeds, settings)
    else:
        clustered, start = _cluster(job, contexts, head, items, clusters, seeds, settings)
    with job.phase("train"):
        learnt = train_tagger(
            job, clustered, corpus, head, items, start, request.templates, request.templates_digest, settings
        )

    with job.phase("lexicon"):
        names, categories = seeds.names, best_of(learnt.memberships)
        if not carries_on:
            number = lineage.numbering(head, items, categories, settings.classes, parent)
            learnt, categories = learnt.renumbered(number), number[categories].astype("int32")
            names = {name: int(number[category]) for name, category in names.items()}
        pairs = class_bigrams(head, from_labels(categories, settings.classes))
        merges, information = merge_tree(pairs)
        tree = Tree(pairs, merges, information, tree_paths(merges))
        frozen = freeze(head, categories, settings.classes, settings.cluster) if len(items.pools) else None
        how = settings.model_dump(exclude={"input", "max_drift"})
        step = job.step("lexicon", clustered, how, request.templates_digest, parent and parent.manifest.files)
        parts = attach_tail(
            job, step, Attachment(counted, contexts, items.words, learnt.memberships, frozen, tree.paths)
        )

    facts = {
        "classes": settings.classes,
        "text": text.model_dump(),
        "carried_on": carries_on,
        "seeds": digest(request.seeds),
        "names": names,
        "stage_ends": ends,
        "training": {"objectives": learnt.objectives, "ending": learnt.ending},
        "tables": job.summary["tables"],
        "contexts": {"step": contexts.step.name, "cuts": counted.cuts},
        "shards": [shard.relative_to(job.run.folder) for shard in corpus.locations],
    }
    publication = Publication(parts, items, head.counts, categories, learnt, tree, text, request.templates)
    return job.publish(_checking_drift(job, publication.write, facts, settings.max_drift), facts)


def _cluster(
    job: Job, contexts: Contexts, head: Head, items: Items, clusters: int, seeds: Seeds, settings: CategorySettings
) -> tuple[Step, sp.csr_array | None]:
    """The memberships that the HMM starts from, if any, and the step that names them."""
    step, staged = contexts.step, None
    with job.phase("stages"):
        if settings.stages.count and settings.start != "random":
            step, staged = run_stages(job, contexts, head, clusters, settings.stages)
            job.summary["tables"]["stages"] = f"work/{step.name}/matrix"
    with job.phase("clusters"):
        if settings.start != "consensus":
            return step, staged
        step, labels = cluster_afresh(job, step, head, None if staged is None else best_of(staged), seeds, settings)
    return step, soften(head, items, labels, seeds, settings)


def _carry_on(
    job: Job, parent: Version, contexts: Contexts, head: Head, items: Items, seeds: Seeds, settings: CategorySettings
) -> tuple[Step, sp.csr_array]:
    step, ancestry = contexts.step, digest(parent.manifest.files)
    labels: Array = lineage.inherited_labels(parent, items)
    notice(f"Starting from the categories of version {parent.number}; --fresh would cluster again.")
    with job.phase("stages"):
        if settings.stages.count:
            step, labels = extend_categories(job, contexts, head, ancestry, labels, settings.classes, settings.stages)
            job.summary["tables"]["stages"] = f"work/{step.name}/matrix"
    with job.phase("clusters"):
        step, labels = cluster_again(job, step, head, ancestry, labels, seeds, settings)
    return step, soften(head, items, labels, seeds, settings)


def _checking_drift(
    job: Job, write: Callable[[Location], None], facts: dict[str, Any], limit: float | None
) -> Callable[[Location], None]:
    def write_and_check(folder: Location) -> None:
        write(folder)
        if not job.parent:
            return
        change = compare(job.parent.file(LEXICON), folder / LEXICON, examples=0)
        facts["drift"] = job.summary["drift"] = round(change.drift, 3)
        notice(f"{change.new_words:,} new words; {change.drift:.1f}% of tokens changed category.")
        if limit is not None and change.drift > limit and not job.force:
            folder.delete_folder()
            raise UserError(f"a drift of {change.drift:.2f}% is over the limit of {limit:g}%; --force publishes anyway")

    return write_and_check
