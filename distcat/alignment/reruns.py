"""Whether a rerun can carry on from the last version: when its text is that version's, and then some more."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from distcat.alignment.model.batches import Text
from distcat.alignment.model.stored import Trained, read_aligner
from distcat.alignment.settings import AlignmentSettings, BitextSettings
from distcat.errors import DamagedFileError
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.store.run import Facts
from distcat.store.work import digest
from distcat.text.fingerprint import Fingerprint, text_digest
from distcat.text.shards import read_shard

_MOST_GROWTH = 2.5  # since all the text was last learnt from; the links of old text are not looked at again


class AlignerFacts(Facts):
    lexicon_pairs: int
    text: BitextSettings
    training: dict[str, int | str]
    text_digest: str = ""
    shaping: str = ""  # a digest of the settings and the dictionary, if its counts can be added to
    learnt_afresh: int = 0  # the tokens when all the text was last learnt from
    carried_on: bool = False


def shaping_of(settings: AlignmentSettings, dictionary: object) -> str:
    own = settings.model_dump(exclude={"input", "seed", "carry_on"}, exclude_defaults=True)
    return digest(own, dictionary) if settings.agrees else ""


def new_text(job: Job, corpus: Sharded, shaping: str) -> tuple[Sharded, Text, Trained] | None:
    """The shards that have some, how to read only that, and the model to add it to."""
    if not (shaping and job.parent and job.parent.number == job.last):
        return None
    old = AlignerFacts.of(job.parent)
    if old.shaping != shaping or not old.tokens < corpus.tokens <= _MOST_GROWTH * old.learnt_afresh:
        return None
    whole = int(np.searchsorted(np.cumsum([shard.sentences for shard in corpus.shards]), old.sentences, side="right"))
    if not (new := corpus.shards[whole:]):
        return None
    prints, text = [shard.fingerprint for shard in corpus.shards[:whole]], Text()
    if known := old.sentences - sum(one.rows for one in prints):
        text, columns = Text(new[0].location, known), read_shard(new[0].location)
        prints.append(Fingerprint.of({name: side.take(np.arange(known)) for name, side in columns.items()}))
    with suppress(DamagedFileError):
        if f"{text_digest(prints, True):x}" == old.text_digest:
            return replace(corpus, shards=new), text, read_aligner(job.parent)
    return None
