"""Gathering what the report shows, and filling in its template."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined

from distcat.categories.lexicon.concordance import category_lines
from distcat.categories.lexicon.descriptions import describe_categories, transition_counts
from distcat.categories.lexicon.difference import compare
from distcat.categories.lexicon.report import figures
from distcat.categories.lexicon.rows import most_frequent
from distcat.categories.stored import HEAD
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays
from distcat.store.versions import previous

SEARCHABLE_WORDS = 50_000
_LINES, _LINE_WIDTH, _MOST_SHARDS = 3, 6, 4
_CHANGED_WORDS = 15
_LONGEST_WORD = 200
# Control characters get their pictures; those that reorder text, which have none, get the replacement character.
_PICTURES = {code: 0x2400 + code for code in range(32)} | dict.fromkeys(
    [*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD
)


def render(version: Version, scores: dict[str, Any] | None = None) -> str:
    """`scores` are `evaluate`'s, with the confusion table."""
    shortlist, lexicon = read_arrays(version.file(HEAD)), version.file(LEXICON)
    words = most_frequent(lexicon, SEARCHABLE_WORDS, ["word", "count", "category", "memberships"])
    categories, tree = describe_categories(version), figures.dendrogram(shortlist["merges"])
    kept, parent = figures.information_kept(shortlist["information"]), previous(version)
    script = files(__package__).joinpath("page.js").read_text("utf-8")
    data = {
        "names": [category["name"] for category in categories],
        "order": tree.order,
        "splits": tree.splits,
        "kept": kept,
        "heat": figures.heat_map(transition_counts(version), tree.order),
        "words": _searchable(words),
    }
    template = _environment().get_template("page.html")
    return template.render(
        title=version.run.folder.name,
        manifest=version.manifest,
        categories=categories,
        lines=category_lines(version, words, _LINES, _LINE_WIDTH, _MOST_SHARDS),
        tree=tree,
        kept=kept,
        bits=shortlist["information"][0],
        parent=parent,
        change=parent and compare(parent.file(LEXICON), lexicon, _CHANGED_WORDS),
        scores=scores,
        confusion=scores and figures.confusion_table(scores["confusion"]),
        most_tags=figures.MOST_GOLD_TAGS,
        data=data,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"shown": _shown, "commas": "{:,}".format, "percent": "{:.0%}".format}
    environment.filters["polyline"] = figures.polyline
    return environment


def _shown(word: str) -> str:
    return word[:_LONGEST_WORD].translate(_PICTURES) + "…" * (len(word) > _LONGEST_WORD)


def _searchable(words: pa.Table) -> list[list[Any]]:
    """Each word, its count, and its likelier categories with their percentages."""
    rows = []
    for row in words.to_pylist():
        shares = [(entry["category"], round(100 * entry["probability"])) for entry in row["memberships"]]
        rows.append([_shown(row["word"]), row["count"], [shares[0], *(share for share in shares[1:] if share[1] >= 5)]])
    return rows
