"""The steps of a top-up. They are those of `induce`, on the added text alone."""

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.categories.answers.publishing import with_answers
from distcat.categories.decoder import Decoder
from distcat.categories.hmm.model import LEAST_SHARE
from distcat.categories.lexicon.contexts import Contexts
from distcat.categories.lexicon.difference import Difference
from distcat.categories.request import Request
from distcat.categories.steps.counting import add_to_counts
from distcat.categories.steps.drift import checking_drift
from distcat.categories.steps.lineage import stored_items
from distcat.categories.stored import HEAD, CategoryFacts, ContextsFact, stored_pairs
from distcat.categories.top_up.additions import find_additions, may_top_up
from distcat.categories.top_up.placing import gather_added, stage_added, train_newcomers, weigh
from distcat.categories.top_up.publishing import Amendment
from distcat.cluster.membership import falling
from distcat.errors import several
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.lexicons.rows import rows_for
from distcat.progress import notice
from distcat.store.run import LEXICON, Facts
from distcat.store.tables import read_arrays
from distcat.text.bigrams import count_bigrams
from distcat.text.sentences import places_among
from distcat.text.settings import TextSettings


def top_up(job: Job, corpus: Sharded, request: Request, text: TextSettings) -> bool:
    """Publish the parent's model with the added text's counts and new words. False if the run must be a whole one."""
    parent, settings = job.parent, request.settings
    is_sound = job.decision and job.decision.may_amend and not job.redone
    if not (parent and is_sound and may_top_up(request, parent, corpus.tokens)):
        return False
    before = CategoryFacts.of(parent)
    if not (additions := find_additions(job, parent, corpus, settings.repeats)):
        return False
    added, evidence = additions.sentences(), additions.evidence()
    lower_case = pc.utf8_lower(added.words)  # a guess draws on these
    known = rows_for(parent.verified(LEXICON), added.words.to_pylist() + lower_case.to_pylist())
    decoder = Decoder(parent, given=request.templates, rows=known)
    is_new = decoder.rows(added.words) < 0
    new = added.words.filter(is_new)
    if not request.seeds.keys().isdisjoint(new.to_pylist()):
        return False
    notice(
        f"Topping up version {parent.number} with {several(len(added.ids), 'token')}; its words keep their categories."
    )

    with job.phase("counts"):
        counted, bigrams = add_to_counts(job, corpus, parent, additions.shard("added")), count_bigrams(evidence)
        job.summary.counts["excess_tokens"] = before.excess_tokens + len(added.ids) - len(evidence.ids)
    with job.phase("head"):
        step = job.step("contexts", additions.step, parent.manifest.files, before.contexts)
        contexts = gather_added(step, bigrams, is_new, stored_items(parent), Contexts.added(parent))
        job.used.add(before.contexts.step)
    with job.phase("stages"):
        pairs, categories = stored_pairs(parent), read_arrays(parent.verified(HEAD))["categories"]
        staged, profiles = stage_added(job, before, contexts, categories, pairs, settings)
        job.summary.tables = counted.tables | staged
    with job.phase("vectors"):
        job.summary.quality = before.quality  # like the vectors, it stays as it was
    with job.phase("clusters"):
        start = guesses = decoder.memberships(added.words)
        if profiles:
            own = places_among(new, (band := contexts.read(0, 0)).words)
            start = weigh(guesses, np.flatnonzero(is_new), band.counts[own], profiles.take(own), pairs)
    with job.phase("train"):
        shard = additions.shard("evidence")
        learnt = train_newcomers(job, contexts.step, shard, added.words, decoder.stored, start, is_new, request)
        rows = np.where(is_new, len(is_new) + np.cumsum(is_new) - 1, np.arange(len(is_new)))
        memberships = sp.vstack([guesses, falling(learnt, LEAST_SHARE)], format="csr")[rows]

    facts = _facts(before, corpus, text, job.summary.tables, contexts)
    amendment = Amendment(parent, added, bigrams, is_new, memberships, pairs, text)
    new_tokens = int(np.count_nonzero(is_new[added.ids]))
    change = Difference(
        new_words=len(new),
        new_tokens=new_tokens,
        shared_tokens=corpus.tokens - new_tokens,
        old_tokens=before.tokens,
        kept_tokens=before.tokens,
    )
    write = checking_drift(job, amendment.write, facts, settings.max_drift, change)
    job.publish(with_answers(job, write, facts), facts)
    return True


def _facts(
    before: CategoryFacts, corpus: Sharded, text: TextSettings, tables: dict[str, str], added: Contexts
) -> CategoryFacts:
    """Without the counts, which the job has."""
    return CategoryFacts.model_validate(
        before.model_dump(exclude=Facts.model_fields.keys() - {"quality"} | {"excess_tokens"})
        | {
            "shards": corpus.paths,
            "text": text.model_dump(),
            "carried_on": True,
            "topped_up": before.topped_up + corpus.tokens - before.tokens,
            "tables": tables,
            "contexts": ContextsFact(step=before.contexts.step, added=added.step.name),
        }
    )
