"""`induce`: word categories and a tagger from unlabelled text."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import Unpack, overload

from distcat.arguments import checked
from distcat.categories.answers.publishing import with_answers
from distcat.categories.hmm.features import Template, fingerprint
from distcat.categories.request import Request
from distcat.categories.steps import lineage, tokenising
from distcat.categories.steps.attaching import attach_tail
from distcat.categories.steps.clustering import cluster
from distcat.categories.steps.contexts import find_items, gather_contexts
from distcat.categories.steps.counting import Check, WordShards, count
from distcat.categories.steps.drift import checking_drift
from distcat.categories.steps.embedding import embed
from distcat.categories.steps.exchanging import exchange_all
from distcat.categories.steps.publishing import Publication, Tree
from distcat.categories.steps.quality import assess
from distcat.categories.steps.sampling import hold_out
from distcat.categories.steps.seeds import warn_of_few_seeds
from distcat.categories.steps.shortlisting import gather
from distcat.categories.steps.staging import stage
from distcat.categories.steps.thinning import thin
from distcat.categories.steps.training import train_tagger
from distcat.categories.steps.transitions import count_transitions
from distcat.categories.steps.universal import guess_tags
from distcat.categories.stored import CategoryFacts, ContextsFact
from distcat.categories.tagger import Tagger
from distcat.categories.taggers import Taggers
from distcat.categories.top_up.running import top_up
from distcat.engines.execution import Execution
from distcat.io.source import PathLike
from distcat.io.streams import token_tables
from distcat.job.by_column.learning import run_jobs
from distcat.job.corpora import Corpus, open_corpus
from distcat.job.job import Job
from distcat.job.running import LearningOptions, Order, run_job
from distcat.job.sharding import Sharded
from distcat.settings import Config, Overrides
from distcat.store.run import RunPath, Version
from distcat.store.work import digest
from distcat.text.settings import TokenFunction, Tokenizer

PHASES = ("shards", "counts", "head", "stages", "vectors", "clusters", "train")


class _Options(LearningOptions, total=False):
    classes: int | None
    templates: Iterable[Template]
    seeds: PathLike | None
    fresh: bool
    tokenizer: Tokenizer | TokenFunction | PathLike


@overload
def induce(
    corpus: Corpus, out: RunPath | None = None, *, until: None = None, by: None = None, **_: Unpack[_Options]
) -> Tagger: ...
@overload
def induce(
    corpus: Corpus, out: RunPath, *, until: str | None, by: None = None, **_: Unpack[_Options]
) -> Tagger | None: ...
@overload
def induce(
    corpus: Corpus, out: RunPath | None = None, *, until: str | None = None, by: str, **_: Unpack[_Options]
) -> Taggers: ...
@checked
def induce(
    corpus: Corpus,
    out: RunPath | None = None,
    *,
    classes: int | None = None,
    config: Config = None,
    settings: Overrides = None,
    templates: Iterable[Template] = (),
    seeds: PathLike | None = None,
    fresh: bool = False,
    tokenizer: Tokenizer | TokenFunction | PathLike = "auto",
    execution: Execution | None = None,
    until: str | None = None,
    force: bool = False,
    by: str | None = None,
) -> Tagger | Taggers | None:
    """Learn word categories and a tagger.

    `corpus` is a path or several, an iterable of token lists, or a table with a column of text or of token lists.
    With `out`, the model is published in that run folder, and a later call resumes or updates it. `settings` maps
    dotted keys to values, on top of the preset or TOML file `config`. `templates` are features of your own, and
    `seeds` is a file of known words. `tokenizer` is one's name, a segmenter or its path, or your own function from a
    sentence to its tokens.
    `fresh` clusters anew on a rerun, and `force` overrides the guards. With `until`, it stops after that step and
    returns None. With `by`, it learns a model for each value of that column or partition, in a run folder of its own
    within `out`.
    """
    request = Request.of(config, settings, classes, templates, seeds, fresh, tokenizer)
    reading = request.settings.input
    columns = [reading.column].copy
    inputs = open_corpus(corpus, out, reading, columns, token_tables, by=by).beside(seeds, config)
    steps, copied = partial(learn, request), request.segmenter.origins if request.segmenter else []
    order = Order(out, Tagger.KIND, request.settings, inputs, steps, PHASES, execution, until, force, copied)
    tagger = partial(Tagger, templates=request.templates, tokenizer=request.tokenizer)
    if by is not None:
        return run_jobs(order, by, columns, partial(Taggers, make=tagger))
    job = run_job(order)
    return tagger(job.version) if job.version else None


def learn(request: Request, job: Job, check: Check | None = None) -> None:
    settings = request.settings
    reading = tokenising.text_settings(job.sources, request, job.parent)
    # Importing would later hold up every thread, whereas reading seldom needs the interpreter.
    chore = partial(import_module, "scipy.cluster.hierarchy" if settings.has_stages and not job.parent else "scipy")
    with job.engines.local.meanwhile(chore):
        corpus = job.read(
            WordShards(reading, check), request.seeds, request.supersedes(job.parent), partial(_restore, request, job)
        )
    text = tokenising.for_tagging(reading, corpus.tokenizers)
    if top_up(job, corpus, request, text):
        return
    with job.phase("counts"):
        counted = thin(job, corpus, count(job, corpus, settings), settings.repeats)
    with job.phase("head"):
        gathered = gather(job, counted, request)
    with job.phase("stages"):
        staged = stage(job, gathered, settings)
        job.summary.tables = counted.tables | staged.tables
    with job.phase("vectors"):
        vectors = embed(job, corpus, counted.repeats, gathered.ranked, settings) if gathered.ranked else None
    with job.phase("clusters"):
        exchanged = None
        if vectors and gathered.exchanges:
            exchanged = exchange_all(job, counted, gathered, staged, vectors, settings)
        clustered = cluster(job, gathered, staged, exchanged, settings)
    with job.phase("train"):
        held = hold_out(job, corpus, counted)
        names, templates = gathered.seeds.names, request.templates
        learnt = train_tagger(job, corpus, counted.repeats, held, clustered, names, templates, settings)
    with job.phase("lexicon"):
        if not gathered.carried:
            known = gathered.items, gathered.shortlist.counts, learnt.categories
            number = lineage.numbering(*known, settings.classes, job.parent)
            learnt, exchanged = learnt.renumbered(job, number), exchanged and exchanged.renumbered(number)
            warn_of_few_seeds(request.seeds, gathered.items, gathered.shortlist.counts, learnt.categories)
        tree = Tree.of(gathered.shortlist, learnt.categories, settings.classes, exchanged)
        universal = guess_tags(job, corpus, counted, gathered.items, learnt, settings.cluster.runs)
        lexicon = attach_tail(job, counted, gathered, learnt, universal, exchanged, tree.paths, settings)
        pairs = count_transitions(job, counted, lexicon.parts, settings.classes)
        quality = assess(job, held.sentences, counted, lexicon.parts, pairs)
    facts = CategoryFacts(
        shards=corpus.paths,
        classes=settings.classes,
        text=text,
        judges_files=reading.tokenizer == "auto",
        carried_on=bool(gathered.carried),
        ties_capitals=gathered.ties_capitals,
        exchanges=gathered.exchanges,
        seeds=digest(request.seeds),
        names=learnt.names,
        seeded_since=lineage.seeded_since(learnt.names, job.parent, job.last + 1),
        templates=fingerprint(request.templates, gathered.items.words),
        stage_ends=gathered.contexts.ends,
        training=learnt.curve,
        quality=quality,
        tables=job.summary.tables,
        contexts=ContextsFact(step=gathered.contexts.step.name),
    )
    model = gathered.items, gathered.shortlist.counts, learnt, universal.tags, tree
    publication = Publication(
        lexicon, *model, pairs, text, request.templates, vectors, request.segmenter_after(job.parent)
    )
    job.publish(with_answers(job, checking_drift(job, publication.write, facts, settings.max_drift), facts), facts)


def _restore(request: Request, job: Job, version: Version, corpus: Sharded) -> CategoryFacts:
    facts, settings = CategoryFacts.of(version), request.settings
    copies = version.manifest.settings.get("repeats", 0)  # release 0.2 set no limit
    counted = thin(job, corpus, count(job, corpus, settings), copies)
    if facts.topped_up:  # its items were chosen from less text
        step, items = job.run.work.step("items", counted.step, version.manifest.files), lineage.stored_items(version)
    else:
        step, items = find_items(job, counted, settings.head.words, list(request.seeds))
    facts.contexts = ContextsFact(
        step=gather_contexts(job, counted, step, items, facts.stage_ends, settings.head)[0].step.name
    )
    kept = {name: path for name, path in facts.tables.items() if (job.run.folder / path).children()}
    facts.tables, facts.shards = kept | counted.tables, corpus.paths
    return facts
