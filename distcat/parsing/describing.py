"""Once there is a grammar, the workers parse a sample of the corpus for the lexicon, the word order and the chunker."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from distcat.engines.base import tracked
from distcat.job.job import Job
from distcat.job.sharding import Sharded
from distcat.parsing.chunks.chunker import Chunker, Evidence
from distcat.parsing.lexicon.arcs import added, arcs_of, word_table
from distcat.parsing.lexicon.order import word_order
from distcat.parsing.parser import CHUNKER, ORDER, Parser
from distcat.parsing.sampling import share_of
from distcat.store.location import Location
from distcat.store.run import ARCS, WORDS, Facts
from distcat.store.tables import write_arrays, write_table

SAMPLE_TOKENS = 1_000_000  # about; it bounds the time, and what the driver holds
_LONGEST = 50  # tokens; the few longer sentences would take much of the time
_WORDS_IN_A_GROUP = 4096  # of rows, which is the least that a look-up reads


def described(job: Job, corpus: Sharded, write: Callable[[Location], None], facts: Facts) -> Callable[[Location], None]:
    """`write`, which stores the parser, and then what that parser finds."""
    facts.shards = corpus.paths

    def write_and_describe(folder: Location) -> None:
        write(folder)
        parser = Parser(job.unpublished(folder, facts))
        task = partial(_parse_sample, parser, SAMPLE_TOKENS / corpus.tokens)
        sizes = [shard.tokens for shard in corpus.shards]
        parts = list(tracked("Parsing a sample", job.engines.compute.map(task, corpus.locations), sizes, "tokens"))
        arcs = added(own for own, _ in parts)
        write_table(folder / ARCS, arcs)
        write_table(folder / WORDS, word_table(arcs), row_group_size=_WORDS_IN_A_GROUP)
        write_table(folder / ORDER, pa.Table.from_pylist(word_order(arcs)))
        write_arrays(folder / CHUNKER, vars(Chunker.learn([own for _, own in parts])))

    return write_and_describe


def _parse_sample(parser: Parser, share: float, shard: Location) -> tuple[pa.Table, Evidence]:
    columns = share_of(shard, share)
    rows = np.flatnonzero(columns["words"].lengths <= _LONGEST)
    tagged = parser.reader().tagged(**{name: column.take(rows) for name, column in columns.items()})
    return arcs_of(tagged, parser.trees(tagged)), Evidence.of(tagged)
