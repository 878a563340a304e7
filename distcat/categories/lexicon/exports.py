"""The lexicon as text: the files of brown-cluster, mkcls and word2vec, and TSV."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arrays import Int64s, Ints
from distcat.categories.answers.overlay import Overlay, overlay_of
from distcat.categories.lexicon.vectors import vector_batches
from distcat.categories.stored import HEAD, UNIVERSAL
from distcat.cluster.merge import tree_paths
from distcat.errors import UserError
from distcat.lexicons.tsv import tabbed, tsv_lines
from distcat.progress import warn
from distcat.settings import check_choice
from distcat.store.run import LEXICON, VECTORS, Version
from distcat.store.tables import read_arrays, read_batches
from distcat.text.sentences import BY_FREQUENCY, SPACE, STRING, as_lines, numbers, text

_ROWS_AT_ONCE = 100_000
_FIRST_MKCLS_CLASS = 2


def export_lines(version: Version, format: str, cut: int | None = None) -> Iterator[bytes]:
    """UTF-8, some thousands of lines at a time."""
    check_choice("--format", format, ("brown", "mkcls", "tsv", "word2vec"))
    if format == "word2vec":
        if cut is not None:
            raise UserError("--cut joins categories, which the word2vec format does not hold")
        if VECTORS not in version.manifest.files:
            raise UserError(f"version {version.number} has no word vectors; run induce with cluster.vectors above 0")
        return _word2vec(version)
    grouping = (overlay := overlay_of(version)).grouping
    names, needs_shares = grouping.names, cut is not None or grouping.regroups
    columns = ["word", "count", "category", "probability", "path"]
    read = columns + ["upos"] * (format == "tsv" and UNIVERSAL in version.manifest.files)
    batches = read_batches(version.file(LEXICON), read + ["memberships"] * needs_shares)
    if grouping.regroups:
        kept = read + ["memberships"] * (cut is not None)
        batches = (own for rows in batches for own in grouping.of_rows(pa.table(rows)).select(kept).to_batches())
    if cut is not None:
        groups, paths = cut_tree(read_arrays(version.file(HEAD))["merges"], cut)
        groups = groups[grouping.origins]
        names = {int(groups[own]): name for own, name in names.items() if (groups == groups[own]).sum() == 1}
        batches = (_regrouped(rows, groups, paths) for rows in batches)
    if format == "tsv":
        spelt = pa.array(map(names.get, range(grouping.classes)), STRING)
        header = [*columns, "name", "upos"]
        cells = ([*rows.columns[:5], spelt.take(rows["category"]), _tags(overlay, rows)] for rows in batches)
        return tsv_lines(header, (pa.record_batch(own, header) for own in cells))
    return (_brown if format == "brown" else _mkcls)(_without_spaces(batches, format))


def _tags(overlay: Overlay, rows: pa.RecordBatch) -> pa.Array:
    """With the answers. A model of release 0.2 has none."""
    if "upos" not in rows.column_names:
        return pa.nulls(len(rows), STRING)
    return (rows["upos"] if overlay.is_published else overlay.tags_of(rows["word"])[0]).cast(STRING)


def cut_tree(merges: Ints, size: int) -> tuple[Int64s, list[str]]:
    """Undo the last joins, leaving `size` groups. Gives each category's group, and the groups' paths in order."""
    classes = len(merges) + 1
    if not 2 <= size <= classes:
        raise UserError(f"--cut must be from 2 to the model's {classes} categories, not {size}")
    paths = tree_paths(merges) + [""] * (classes - 1)
    for step, (left, _) in enumerate(merges):
        paths[classes + step] = paths[left][:-1]
    kept = sorted(paths[node] for node in merges[classes - size :].ravel() if node < 2 * classes - size)
    return np.searchsorted(kept, paths[:classes], "right") - 1, kept


def _regrouped(rows: pa.RecordBatch, groups: Int64s, paths: list[str]) -> pa.RecordBatch:
    """A word goes where its category goes, and its probability is that of all the group's categories."""
    own, shares = groups[numbers(rows["category"])], rows["memberships"].flatten()
    words = numbers(pc.list_parent_indices(rows["memberships"]))
    inside = numbers(shares.field("probability")) * (groups[numbers(shares.field("category"))] == own[words])
    probability = np.minimum(np.bincount(words, inside, len(rows)), 1).astype(np.float32)
    columns = [rows["word"], rows["count"], own, probability, pa.array(paths).take(own), *rows.columns[5:-1]]
    return pa.record_batch(columns, rows.schema.names[:-1])


def _brown(batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    table = pa.Table.from_batches(rows.select(["path", "word", "count"]) for rows in batches)
    for rows in table.sort_by([("path", "ascending"), *BY_FREQUENCY]).to_batches(_ROWS_AT_ONCE):
        yield tabbed(rows.columns)


def _mkcls(batches: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    for rows in batches:
        yield tabbed([rows["word"], pc.add(rows["category"], _FIRST_MKCLS_CLASS)])


def _word2vec(version: Version) -> Iterator[bytes]:
    words = sum(map(len, _without_spaces(vector_batches(version, ("word",)), "word2vec")))
    yield f"{words} {next((len(rows['vector'][0]) for rows in vector_batches(version)), 0)}\n".encode()
    for rows in vector_batches(version):
        rows = rows.filter(pc.invert(pc.match_substring_regex(rows["word"], SPACE)))
        values = pc.binary_join(rows["vector"].cast(pa.large_list(STRING)), text(" "))
        yield as_lines(pc.binary_join_element_wise(rows["word"].cast(STRING), values, text(" ")))


def _without_spaces(batches: Iterable[pa.RecordBatch], format: str) -> Iterator[pa.RecordBatch]:
    """Respelling such a word could make it collide with another."""
    left_out, first = 0, None
    for rows in batches:
        is_spaced = pc.match_substring_regex(rows["word"], SPACE)
        if len(spaced := rows["word"].filter(is_spaced)):
            left_out, first = left_out + len(spaced), first or spaced[0].as_py()
        yield rows.filter(pc.invert(is_spaced))
    if left_out:
        warn(f"The {format} format has no room for white space in a word: left out {left_out:,}, first {first!r}.")
