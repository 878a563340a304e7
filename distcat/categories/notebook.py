"""Categories and taggers in a notebook."""

from typing import TYPE_CHECKING

from distcat.categories.lexicon.descriptions import category_table
from distcat.categories.lexicon.results import Category

if TYPE_CHECKING:
    from distcat import Tagger


class Categories(list[Category]):
    def _repr_html_(self, title: str = "", note: str = "") -> str:
        from distcat.pages.notebook import table_html  # Jinja is slow to import, and queries do without it

        rows = [
            {key: row.get(key) for key in ("category", "name", "tokens", "words")}
            | {"examples": row["examples"][:10], "guess": row["upos"]}
            for row in self
        ]
        return table_html(rows, title, note)


def model_html(tagger: "Tagger", title: str) -> str:
    rows = Categories(category_table(tagger.version, tagger.overlay).to_pylist())
    return rows._repr_html_(title, tagger.overlay.caveat * tagger.has_universal)
