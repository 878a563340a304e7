"""The tagger of a parser that is given no tags: inducing it, copying it into a version, and opening the copy."""

from functools import partial

from pydantic import JsonValue

from distcat.categories import fit
from distcat.categories.answers.log import as_bytes
from distcat.categories.answers.overlay import Overlay
from distcat.categories.request import Request
from distcat.categories.stored import ANSWERS, CATEGORIES, UNIVERSAL
from distcat.categories.tagger import Tagger
from distcat.categories.universal.learning import learn_tags
from distcat.categories.universal.prior import WEIGHTS, read_prior
from distcat.errors import UserError
from distcat.io.sources import Inputs
from distcat.job.job import Job
from distcat.job.model import SegmentingModel
from distcat.job.running import Order, run_job
from distcat.job.sharding import Sharded
from distcat.parsing.reading import check_lengths
from distcat.parsing.sampling import sample_of
from distcat.parsing.settings import DependencySettings
from distcat.store.archive import HeldVersion, held
from distcat.store.location import checksum_of
from distcat.store.run import INDUCED, Facts, Manifest, Run, Version
from distcat.store.snapshots import Snapshot
from distcat.store.tables import Arrays
from distcat.text.forms import normalise

COPY = "categories/"  # begins the names of the tagger's files in a parser's version


class TaggerFacts(Facts):
    tagger: dict[str, JsonValue] | None = None  # its manifest
    induced: bool = False  # in the parser's own run folder


def induction_request(settings: DependencySettings, segmenter: SegmentingModel | None) -> Request:
    passed = {"seed": settings.seed, "text.tokenizer": settings.text.tokenizer, "text.language": settings.text.language}
    changed = {key: value for key, value in passed.items() if value not in (0, "auto", None)}
    return Request.of(settings.induce.config, changed, settings.induce.classes, tokenizer=segmenter or "auto")


def induced(job: Job, request: Request) -> Tagger:
    """Run `induce` on the job's text and engines, in a run folder within the job's."""
    settings, inputs = request.settings.model_copy(update={"input": job.reading}), Inputs(job.sources)
    learn = partial(fit.learn, request, check=None if job.reading.skip_bad_rows else check_lengths)
    copied, folder = request.segmenter.origins if request.segmenter else [], job.run.folder / INDUCED
    order = Order(folder, Tagger.KIND, settings, inputs, learn, fit.PHASES, force=job.force, copied=copied)
    version = run_job(order, job.engines).version
    assert version
    return Tagger(version)


def with_universal_tags(job: Job, corpus: Sharded, identity: object, tagger: Tagger) -> Tagger:
    """A copy of a tagger of release 0.2, which has none. They are guessed from the job's text, as `induce` would."""

    def guess() -> Arrays:
        sample = normalise(sample_of(job, corpus)["words"], tagger.decoder.text).sorted()
        if not len(sample):
            raise UserError("the corpus has no sentence that is short enough to learn from")
        return learn_tags(sample, tagger.decoder.memberships(sample.words), read_prior()).arrays

    (step := job.step("universal", corpus.steps, identity, checksum_of([WEIGHTS.read_bytes()]))).arrays(guess)
    old, tags = held(tagger.version), Snapshot(step.arrays_file().chunks())
    manifest = old.manifest.model_copy(update={"files": old.manifest.files | {UNIVERSAL: tags.checksum}})
    version = HeldVersion(old.run, manifest, {**old.files, UNIVERSAL: tags})
    return Tagger(version).with_answers(Overlay(version, tagger.overlay.records))


def files_of(tagger: Tagger) -> dict[str, bytes]:
    """With its answers of this moment."""
    files = {name: snapshot.read() for name, snapshot in held(tagger.version).files.items()}
    return {COPY + name: content for name, content in files.items()} | answers_of(tagger)


def answers_of(tagger: Tagger) -> dict[str, bytes]:
    return {COPY + ANSWERS: as_bytes(tagger.overlay.records)}


def manifest_of(tagger: Tagger) -> dict[str, JsonValue]:
    """Without what leads to its corpus."""
    manifest = tagger.version.manifest
    facts: dict[str, JsonValue] = manifest.facts | {"shards": [], "tables": {}}
    return manifest.model_copy(update={"files": {}, "work": [], "facts": facts}).model_dump(mode="json")


def tagger_in(version: Version) -> Tagger | None:
    """It follows the answers to the run folder's own categories, while those are there. Any other keeps its copy."""
    if (facts := TaggerFacts.of(version)).tagger is None:
        return None
    files = {name.removeprefix(COPY): own for name, own in held(version).files.items() if name.startswith(COPY)}
    original = Version(Run(version.run.folder / INDUCED), Manifest.model_validate(facts.tagger))
    follows = facts.induced and not version.manifest.settings.get("use_trees")  # the trees' tags are only in the copy
    if follows and not version.run.folder.stat() and (original.file(CATEGORIES).stat() or original.is_pruned):
        del files[ANSWERS]
    manifest = original.manifest.model_copy(update={"files": {name: own.checksum for name, own in files.items()}})
    return Tagger(HeldVersion(original.run, manifest, files))
