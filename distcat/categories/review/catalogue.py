"""A version's categories and words under the answers of the moment. Nothing slow is worked out twice."""

from functools import lru_cache
from typing import Any

from distcat.categories.answers.grouping import forms_of
from distcat.categories.answers.overlay import overlay_of
from distcat.categories.lexicon.descriptions import category_table, describe_categories
from distcat.categories.lexicon.rows import most_frequent
from distcat.lexicons.rows import rows_for
from distcat.store.run import LEXICON, Version

Row = dict[str, Any]
_COLUMNS = ["word", "count", "category"]


class Catalogue:
    def __init__(self, version: Version) -> None:
        self._version, self._lexicon = version, version.file(LEXICON)
        # The first argument of each is what its result depends on.
        self._rows = lru_cache(1)(lambda _: category_table(version).to_pylist())
        self._descriptions = lru_cache(1)(lambda _: describe_categories(version))
        self._members = lru_cache(16)(lambda _, category, limit: self._read_members(category, limit))

    def _regroupings(self) -> tuple[str, ...]:
        return tuple(one.id for one in overlay_of(self._version).records if one.kind in ("move", "merge", "split"))

    def categories(self) -> list[Row]:
        return self._rows(overlay_of(self._version))

    def describe(self, category: int) -> Row:
        number = overlay_of(self._version).grouping.number(category)
        return self._descriptions(self._regroupings())[number] | self.categories()[number]

    def members(self, category: int, limit: int) -> list[Row]:
        """The most frequent first."""
        return self._members(self._regroupings(), category, limit)

    def _read_members(self, category: int, limit: int) -> list[Row]:
        grouping = overlay_of(self._version).grouping
        return most_frequent(self._lexicon, limit, _COLUMNS, grouping.number(category), grouping.of_rows).to_pylist()

    def entry(self, word: str) -> Row:
        """An unseen word has a count of 0, and no category."""
        [form] = forms_of(self._version, [word])
        rows = overlay_of(self._version).grouping.of_rows(rows_for(self._lexicon, [form], _COLUMNS)).to_pylist()
        return rows[0] if rows else {"word": form, "count": 0, "category": None}
