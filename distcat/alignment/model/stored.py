"""A trained aligner's files: the bilingual lexicon, which lists its word pairs, and all the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from distcat.alignment.bitext import SIDES, Bitext
from distcat.alignment.model.cooccurrence import marks_of
from distcat.alignment.model.decoder import Decoder, Network
from distcat.alignment.model.inference import Inference, Tables
from distcat.alignment.model.jumps import factorised
from distcat.alignment.model.support import DIRECTIONS, Contexts, Support, Vocabulary, by_side, halves, keys_of
from distcat.alignment.model.tables import JUMPS
from distcat.arrays import Array, Bools, Floats, Int32s
from distcat.store.location import Location
from distcat.store.run import LEXICON, Version
from distcat.store.tables import Arrays, read_arrays, read_table, section, write_arrays, write_tables
from distcat.text.sentences import STRING, numbers

MODEL = "model.parquet"

_WORDS = ("word", "translation")
_PROBABILITIES = ("probability", "reverse_probability")
_SCHEMA = pa.schema(dict.fromkeys(_WORDS, pa.string()) | dict.fromkeys((*_PROBABILITIES, "count"), pa.float32()))
_ROWS_PER_GROUP = 1 << 14
_MOST = np.iinfo(np.int32).max


class Experience(NamedTuple):
    """What directions that agree keep of their training text."""

    marks: Int32s  # a hash of each of its sentence pairs, in order
    held_out: Floats  # the translation table with one link left out, by which those pairs are aligned
    counts: Floats  # behind that table, for a rerun to add to
    nulls: Floats  # and behind the null table

    def has(self, block: Bitext) -> Bools:
        marks = marks_of(block)
        return self.marks.take(np.searchsorted(self.marks, marks), mode="clip") == marks


@dataclass(frozen=True)
class Trained:
    support: Support
    contexts: list[Contexts]
    null: float
    power: float  # of a word's count, in its share of the unlisted pairs
    tables: Tables
    experience: Experience | None = None
    network: Network | None = None

    @cached_property
    def inference(self) -> Inference:
        return Inference.of(self.support, self.contexts, self.null, self.power)

    @cached_property
    def decoder(self) -> Decoder | None:
        nulls = by_side(self.tables["null"], self.support.sizes)
        return Decoder.of(self.network, self.support.vocabularies, nulls) if self.network else None

    @property
    def jumps(self) -> dict[str, Floats]:
        return {name: self.tables[name] for name in JUMPS if name in self.tables}


def write_aligner(folder: Location, model: Trained, links: Floats, kept: Bools) -> None:
    """`links` are those of each pair. Only the pairs that are `kept` are listed."""
    support, listed = model.support, np.flatnonzero(kept)
    # The bits of a positive float sort as it does.
    listed = listed[
        np.argsort(
            keys_of(support.pairs[0][listed], _MOST - links[listed].astype(np.float32).view(np.int32)), kind="stable"
        )
    ]
    words = halves(model.tables["words"], support.sizes)
    # A table that leans on its backoff serves alignment, but a reader wants to know what was found.
    shown = _shares(support, links) if model.experience else [words[0][0], words[1][0]]

    def entries(rows: Array) -> pa.Table:
        spelt = (side.words.take(ids[rows]) for side, ids in zip(support.vocabularies, support.pairs, strict=True))
        values = (column[rows].astype(np.float32) for column in (*shown, links))
        return pa.table([*spelt, *values], schema=_SCHEMA)

    def pruned(table: Floats) -> Floats:
        parts = (part for pairs, unlisted in halves(table, support.sizes) for part in (pairs[listed], unlisted))
        return np.concatenate(list(parts), dtype=np.float32)

    groups = (entries(listed[start : start + _ROWS_PER_GROUP]) for start in range(0, len(listed), _ROWS_PER_GROUP))
    write_tables(folder / LEXICON, _SCHEMA, groups, _ROWS_PER_GROUP, use_dictionary=list(_WORDS))
    rest: Arrays = {"null": model.null, "power": model.power, "words": pruned(model.tables["words"])}
    rest |= {name: table.astype(np.float32) for name, table in model.jumps.items()}
    for side, (name, direction) in enumerate(zip(SIDES, DIRECTIONS, strict=True)):
        rest |= support.vocabularies[side].to_arrays(name)
        rest[f"{name}.contexts"], rest[f"{name}.endings"] = model.contexts[side]
        rest[f"{direction}.null"] = by_side(model.tables["null"], support.sizes)[1 - side].astype(np.float32)
    if old := model.experience:
        own = Experience(old.marks, pruned(old.held_out), pruned(old.counts), old.nulls.astype(np.float32))
        for ids, (_, unlisted) in zip(support.pairs, halves(own.counts, support.sizes), strict=True):
            unlisted += np.bincount(ids[~kept], links[~kept], len(unlisted))
        rest |= {f"experience.{name}": value for name, value in own._asdict().items()}
    if model.network:
        rest |= {f"network.{name}": weights for name, weights in model.network._asdict().items()}
    write_arrays(folder / MODEL, rest)


def _shares(support: Support, links: Floats) -> list[Floats]:
    """Of each word's tokens, and of one more that might have any translation."""
    own = zip(support.vocabularies, support.pairs, strict=True)
    totals = [(np.maximum(side.seen, np.bincount(ids, links, side.size)) + 1).astype(np.float32) for side, ids in own]
    return [links / total[ids] for total, ids in zip(totals, support.pairs, strict=True)]


def read_aligner(version: Version) -> Trained:
    stored = read_arrays(version.verified(MODEL))
    is_old = "words" not in stored  # release 0.2
    lexicon = read_table(version.verified(LEXICON), _WORDS + _PROBABILITIES * is_old, read_dictionary=_WORDS)
    source, target = sides = [Vocabulary.of(stored, side) for side in SIDES]
    pairs = np.stack([_ids(lexicon[name], side) for name, side in zip(_WORDS, sides, strict=True)])
    tables = {name: stored[name] for name in JUMPS if name in stored}
    if is_old:
        forward, reverse = (numbers(lexicon[name]) for name in _PROBABILITIES)
        stored["words"] = np.concatenate([forward, stored["forward.unlisted"], reverse, stored["reverse.unlisted"]])
        contexts = [Contexts.of(side, stored["jump_words"], 0) for side in sides]
        for direction, name in enumerate(tables):
            tables[name] = factorised(stored[name], (contexts[1 - direction].size, contexts[direction].size))
    else:
        contexts = [Contexts(stored[f"{side}.contexts"], stored[f"{side}.endings"]) for side in SIDES]
    tables["words"] = stored["words"]
    tables["null"] = np.concatenate([stored["reverse.null"], stored["forward.null"]])
    experience, network = (section(stored, prefix) for prefix in ("experience", "network"))
    optional = Experience(**experience) if experience else None, Network(**network) if network else None
    del lexicon
    pa.default_memory_pool().release_unused()
    return Trained(
        Support((source, target), pairs), contexts, stored["null"], stored.get("power", 1.0), tables, *optional
    )


def _ids(column: pa.ChunkedArray, vocabulary: Vocabulary) -> Int32s:
    encoded = column.unify_dictionaries().combine_chunks()
    return vocabulary.ids_of(encoded.dictionary.cast(STRING))[numbers(encoded.indices)]
