"""A version's tables with the answers laid over them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from distcat.categories.answers.grouping import with_columns
from distcat.categories.answers.overlay import Overlay
from distcat.categories.stored import LEXICON_SCHEMA, ROWS_PER_GROUP, UNIVERSAL
from distcat.categories.universal.tags import PROJECTED
from distcat.lexicons.rows import rows_for
from distcat.store.location import Location
from distcat.store.run import LEXICON
from distcat.store.tables import open_table, write_tables
from distcat.text.sentences import numbers

TAUGHT_CATEGORY = "taught_category"
_EXAMPLES = 20


def _retagged(overlay: Overlay, rows: pa.Table) -> pa.Table:
    if not len(rows) or "upos" not in rows.column_names or UNIVERSAL not in overlay.version.manifest.files:
        return rows
    tags, probabilities = overlay.tags_of(rows["word"].combine_chunks())
    return with_columns(rows, {"upos": tags, "upos_probability": probabilities})


def taught_rows(overlay: Overlay, rows: pa.Table, are_stored: bool = True) -> pa.Table:
    """Some rows of the lexicon, with at least `word` and `category`; or such rows for unseen words."""
    rows = overlay.grouping.of_rows(rows.select([name for name in rows.column_names if name != TAUGHT_CATEGORY]))
    return _retagged(overlay, rows) if (not overlay.is_published if are_stored else overlay.changes_tags) else rows


def write_lexicon(overlay: Overlay, target: Location, is_for_a_version: bool) -> None:
    """A version's `category` stays the model's, which its other files and the next run go by."""
    adds_column = is_for_a_version and overlay.grouping.regroups

    def laid_over(rows: pa.Table) -> pa.Table:
        if not is_for_a_version:
            return taught_rows(overlay, rows)
        regrouped = overlay.grouping.of_rows(rows.select(["word", "category"]))["category"]
        return _retagged(overlay, rows.append_column(TAUGHT_CATEGORY, regrouped) if adds_column else rows)

    with open_table(overlay.version.file(LEXICON)) as file:
        schema = pa.schema(field for field in LEXICON_SCHEMA if field.name in file.schema_arrow.names)

        def parts() -> Iterator[pa.Table]:
            for group in range(file.num_row_groups):
                yield laid_over(file.read_row_group(group, schema.names, use_threads=False).cast(schema))

        added = schema.append(pa.field(TAUGHT_CATEGORY, pa.int32())) if adds_column else schema
        write_tables(target, added, parts(), ROWS_PER_GROUP)


def taught_categories(overlay: Overlay, stored: pa.Table) -> pa.Table:
    """Tags are judged by the shortlist's words, so that the time does not grow with the lexicon."""
    if not (grouping := overlay.grouping).regroups and not overlay.changes_tags:
        return stored
    rows, (words, counts, categories) = stored.take(grouping.origins).to_pylist(), overlay.anchors.shortlist
    categories = grouping.of_tokens(words, slice(None), categories)
    moved = rows_for(overlay.version.file(LEXICON), grouping.moved.to_pylist(), ["word", "count", "category"])
    sources, targets = grouping.into[numbers(moved["category"])], numbers(grouping.of_rows(moved)["category"])
    for column, amounts in (("tokens", numbers(moved["count"])), ("words", np.ones(len(moved), np.int64))):
        totals = np.zeros(grouping.classes, np.int64)
        np.add.at(totals, grouping.into[: len(stored)], numbers(stored[column]))
        np.add.at(totals, np.append(sources, targets), np.append(-amounts, amounts))
        for row, total in zip(rows, totals.tolist(), strict=True):
            row[column] = total
    tags = overlay.tags_of(words)[0].dictionary_encode() if UNIVERSAL in overlay.version.manifest.files else None
    for number, row in enumerate(rows):
        own = np.flatnonzero(categories == number)
        row |= {"category": number, "examples": words.take(own[:_EXAMPLES]).to_pylist()}
        if tags is not None and len(own):
            tokens = np.bincount(numbers(tags.indices.take(own)), counts[own])
            if (tag := tags.dictionary[int(tokens.argmax())].as_py()) != row["upos"]:
                row["why"] = (
                    f"It follows from the {'projected tags' if overlay.caveat == PROJECTED else 'answers given'}."
                )
            row |= {"upos": tag, "upos_share": round(tokens.max() / max(tokens.sum(), 1), 4)}
    return pa.Table.from_pylist(rows, stored.schema)
