"""Gathering what the report shows."""

from typing import Any

import pyarrow as pa

from distcat.categories.answers.overlay import overlay_of
from distcat.categories.answers.tables import taught_rows
from distcat.categories.lexicon.concordance import category_lines
from distcat.categories.lexicon.descriptions import describe_categories, merged_transitions
from distcat.categories.lexicon.difference import compare
from distcat.categories.lexicon.report import figures
from distcat.categories.lexicon.rows import most_frequent
from distcat.categories.pages import content
from distcat.categories.pages.rendering import page
from distcat.categories.stored import CATEGORIES, HEAD, UNIVERSAL
from distcat.pages.rendering import shown
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays, read_table
from distcat.store.versions import previous

_LINES, _LINE_WIDTH, _MOST_SHARDS = 3, 6, 4
_CHANGED_WORDS = 15


def render(version: Version, scores: dict[str, Any] | None = None) -> str:
    """`scores` are `evaluate`'s, with the confusion table."""
    shortlist, lexicon = read_arrays(version.file(HEAD)), version.file(LEXICON)
    overlay = overlay_of(version)  # held, so that the answers are learnt once
    tags = ["upos", "upos_probability"] * (UNIVERSAL in version.manifest.files)
    columns = ["word", "count", "category", "memberships", *tags]
    words = taught_rows(overlay, most_frequent(lexicon, content.SEARCHABLE_WORDS, columns))
    categories, tree = describe_categories(version), figures.dendrogram(shortlist["merges"])
    kept, parent = figures.information_kept(shortlist["information"]), previous(version)
    data = {
        "labels": content.labels(categories),
        "order": tree.order,
        "splits": tree.splits,
        "kept": kept,
        "transitions": content.transition_rows(merged_transitions(version), tree.order),
        "words": _searchable(words),
        "isWhole": len(words) == version.facts.words,
    }
    return page(
        "categories/lexicon/report/page.html",
        ["categories/lexicon/report/page.js"],
        title=version.run.folder.name,
        manifest=version.manifest,
        flow=content.corpus_direction(words),
        categories=categories,
        lines=category_lines(version, words, _LINES, _LINE_WIDTH, _MOST_SHARDS),
        tree=tree,
        kept=kept,
        bits=shortlist["information"][0],
        polyline=figures.polyline,
        parent=parent,
        change=parent and compare(parent.file(LEXICON), lexicon, _CHANGED_WORDS),
        redrawn=parent and _redrawn(parent, version),
        scores=scores,
        confusion=scores and figures.confusion_table(scores["confusion"]),
        most_tags=figures.MOST_GOLD_TAGS,
        data=data,
    )


def _redrawn(parent: Version, version: Version) -> dict[int, list[str]]:
    """The frequent words of each old category whose number is gone, or now stands mostly for other words."""
    old, new = (read_table(own.file(CATEGORIES), ["examples"])["examples"].to_pylist() for own in (parent, version))
    return {
        number: words
        for number, words in enumerate(old)
        if number >= len(new) or 2 * len({*words} & {*new[number]}) <= max(len(words), len(new[number]))
    }


def _searchable(words: pa.Table) -> list[list[Any]]:
    """Each word, its count, its likelier categories with their percentages, and its tag with its probability."""
    rows = []
    for row in words.to_pylist():
        shares = [(entry["category"], round(100 * entry["probability"])) for entry in row["memberships"]]
        likelier = [shares[0], *(share for share in shares[1:] if share[1] >= 5)]
        tag = row.get("upos") and [shown(row["upos"]), int(100 * row["upos_probability"]) / 100]
        rows.append([shown(row["word"]), row["count"], likelier, tag])
    return rows
