"""Counting the arcs of parsed text, and summing them up for each word."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import offsets_of, rows_of
from distcat.categories.universal.tags import likeliest
from distcat.parsing.model.trees import Trees
from distcat.parsing.tagged import Tagged
from distcat.text.sentences import places_among

_KEYS = ["dependent", "dependent_tag", "relation", "governor", "governor_tag", "is_before"]
_WORDS_SHOWN = 5


def summed(rows: pa.Table, keys: list[str]) -> pa.Table:
    """The `count` for each distinct value of the keys, the highest first."""
    sums = rows.group_by(keys, use_threads=False).aggregate([("count", "sum")])
    ordered = sums.sort_by([("count_sum", "descending"), *((key, "ascending") for key in keys)])
    return ordered.select([*keys, "count_sum"]).rename_columns([*keys, "count"])


def arcs_of(tagged: Tagged, trees: Trees) -> pa.Table:
    """A row for each distinct arc to a word. The root's governor is null."""
    offsets, tokens = tagged.words.offsets, np.flatnonzero(~trees.is_mark)
    above = (offsets[rows_of(offsets)] + trees.heads - 1)[tokens]
    governors = pa.array(above, mask=trees.heads[tokens] == 0)
    forms = pc.utf8_normalize(tagged.words.words, "NFC").cast(pa.string()).take(tagged.words.ids)
    tags, relations = likeliest(tagged.universal)[0], trees.relations.cast(pa.string())
    columns = [own.take(tokens) for own in (forms, tags, relations)] + [forms.take(governors), tags.take(governors)]
    rows = pa.table([*columns, tokens < above, np.ones(len(tokens), np.int64)], [*_KEYS, "count"])
    return summed(rows, _KEYS)


def added(parts: Iterable[pa.Table]) -> pa.Table:
    return summed(pa.concat_tables(parts), _KEYS)


def word_table(arcs: pa.Table) -> pa.Table:
    """A row for each word, in their order: its commonest tag, and by each relation its governors and dependents."""
    by_tag = summed(arcs, ["dependent", "dependent_tag"]).group_by("dependent", use_threads=False)
    rows = by_tag.aggregate([("count", "sum"), ("dependent_tag", "first")]).sort_by("dependent")
    words, has_governor = rows["dependent"].combine_chunks(), arcs["governor"].is_valid()
    roots = arcs.filter(pc.invert(has_governor))
    as_root = np.bincount(places_among(roots["dependent"], words), roots["count"].to_numpy(), len(words))
    linked = arcs.filter(has_governor)
    return pa.table(
        {
            "word": words,
            "count": rows["count_sum"],
            "upos": rows["dependent_tag_first"],
            "as_root": as_root.astype(np.int64),
            "governors": _by_relation(linked, words, "dependent", "governor"),
            "dependents": _by_relation(linked, words, "governor", "dependent"),
        }
    )


def _by_relation(arcs: pa.Table, words: pa.Array, own: str, other: str) -> pa.Array:
    """For each word, its relations from the commonest, each with the commonest words at the other end."""
    pairs = summed(arcs.filter(pc.is_in(arcs[own], words)), [own, "relation", other])
    groups = pairs.group_by([own, "relation"], use_threads=False).aggregate([("count", "sum"), (other, "list")])
    groups = groups.sort_by([(own, "ascending"), ("count_sum", "descending"), ("relation", "ascending")])
    fields = groups["relation"], groups["count_sum"], pc.list_slice(groups[f"{other}_list"], 0, _WORDS_SHOWN)
    relations = pa.StructArray.from_arrays([field.combine_chunks() for field in fields], ["relation", "count", "words"])
    offsets = offsets_of(np.bincount(places_among(groups[own], words), minlength=len(words)))
    return pa.ListArray.from_arrays(offsets.astype(np.int32), relations)
