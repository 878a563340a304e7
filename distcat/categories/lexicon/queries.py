"""Questions to a published lexicon. Each method imports what it needs, so that a look-up starts quickly."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from distcat.arguments import checked
from distcat.categories.answers.overlay import Overlay, overlay_of
from distcat.categories.answers.tables import taught_rows
from distcat.categories.lexicon.descriptions import category_table, describe_categories
from distcat.categories.lexicon.difference import compare
from distcat.categories.lexicon.exports import export_lines
from distcat.categories.lexicon.names import category_names, find_category, set_name
from distcat.categories.lexicon.results import Category, Description, Entry, Example, Neighbour
from distcat.categories.lexicon.rows import most_frequent
from distcat.categories.lexicon.vectors import nearest
from distcat.categories.notebook import Categories
from distcat.categories.stored import UNIVERSAL, lexicon_rows
from distcat.compiled import interpreted
from distcat.errors import UserError
from distcat.lexicons.rows import entries, forms_of, plain_rows, positive, rows_for
from distcat.store.location import Location
from distcat.store.run import LEXICON, Run, RunPath, Version
from distcat.store.versions import previous
from distcat.text.sentences import STRING

Row = dict[str, Any]
_CONCORDANCE_WORDS = 50_000


@checked
class Lexicon:
    """One version of a run folder's lexicon: the newest, unless a number is given.

    `lookup` and `sql` serve every kind of model; the rest needs word categories, such as those that a parser induced.
    A category is a number or a name.
    """

    def __init__(self, run: RunPath, version: int | None = None, *, trust_templates: bool = False) -> None:
        self.version = Run(run).version(version)
        self._trusts = trust_templates

    @classmethod
    def of(cls, version: Version, trust_templates: bool = False) -> Self:
        lexicon = cls.__new__(cls)
        lexicon.version, lexicon._trusts = version, trust_templates
        return lexicon

    @property
    def _categories(self) -> Version:
        return self._overlay.version

    @cached_property
    def _stored(self) -> Version:
        return self.version.categories()

    @property
    def _overlay(self) -> Overlay:
        self._held = overlay_of(self._stored)  # so that the next query need not learn again
        return self._held

    @property
    def _file(self) -> Location:
        return self._stored.file(LEXICON)

    def classes(self) -> list[Category]:
        """Each category's number, name, tokens, words, path in the merge tree, most frequent words and guessed tag."""
        return Categories(category_table(self._categories).to_pylist())

    def describe(self, category: int | str, limit: int = 30) -> Description:
        """A row of `classes`, with the category's `frequent` and `typical` words, affixes and neighbours."""
        number = find_category(self._categories, category)
        columns, grouping = ["word", "count", "category", "probability"], self._overlay.grouping
        read = columns + ["memberships"] * grouping.regroups
        frequent = most_frequent(self._file, positive(limit), read, number, grouping.of_rows).select(columns)
        [described] = describe_categories(self._categories, number)
        return cast(Description, described | {"frequent": plain_rows(frequent.drop_columns("category"))})

    def lookup(self, words: str | Iterable[str]) -> list[Entry]:
        """The lexicon's rows for these words, in the order given.

        An unseen word gets the tagger's guess, with `guessed` set. Other kinds of model give it no row.
        """
        if self.version.manifest.kind != "categories":
            return entries(self.version, words)
        forms = forms_of(self.version, words)
        found = {row["word"]: row for row in plain_rows(taught_rows(self._overlay, rows_for(self._file, forms)))}
        if unseen := sorted(set(forms) - found.keys()):
            found |= {
                row["word"]: row
                for row in plain_rows(taught_rows(self._overlay, self._guesses(unseen), are_stored=False))
            }
        rows = (found[form] | {key: found[form].get(key) for key in ("upos", "upos_probability")} for form in forms)
        return self._named(row | {"guessed": not row["count"]} for row in rows)

    def _guesses(self, unseen: list[str]) -> pa.Table:
        """Rows like the lexicon's, with a count of 0."""
        from distcat.categories.decoder import Decoder
        from distcat.categories.universal.tagger import read_tags

        words, paths = pa.array(unseen, STRING), self._overlay.grouping.paths.to_pylist()
        lower_case = rows_for(self._file, pc.utf8_lower(words).to_pylist())  # a guess draws on these
        with interpreted():
            memberships = Decoder(self.version, self._trusts, rows=lower_case).memberships(words)
        tags = (
            read_tags(self.version).of_words(words, memberships) if UNIVERSAL in self.version.manifest.files else None
        )
        return lexicon_rows(words.cast(pa.string()), np.zeros(len(words), np.int64), memberships, paths, tags)

    def similar(self, word: str, limit: int = 20) -> list[Neighbour]:
        """The words whose contexts are most like this word's, with a `similarity` from 0 to 1."""
        form = self._seen(word)["word"]
        if (scores := nearest(self._categories, form, positive(limit))) is None:
            from distcat.categories.lexicon.similarity import Profiles

            scores = Profiles(self._categories).similar(form, positive(limit))
        found = taught_rows(self._overlay, rows_for(self._file, scores, ["word", "count", "category"]))
        rows = {row["word"]: row for row in found.to_pylist()}
        return self._named({"word": other, "similarity": score} | rows[other] for other, score in scores.items())

    def examples(
        self, word: str | None = None, *, category: int | str | None = None, limit: int = 20, width: int = 8
    ) -> list[Example]:
        """Lines of the corpus for a word or for a category: `left`, `word`, `right`, and its `category` there."""
        from distcat.categories.lexicon import concordance

        limit, width = positive(limit), positive(width)
        if word is not None and category is None:
            row = self._seen(word)
            return self._named(concordance.word_lines(self._categories, row["word"], min(limit, row["count"]), width))
        if word is not None or category is None:
            raise UserError("give either a word or a category")
        number = find_category(self._categories, category)
        words = most_frequent(
            self._file, _CONCORDANCE_WORDS, ["word", "count", "category"], number, self._overlay.grouping.of_rows
        )
        return self._named(concordance.category_lines(self._categories, words, limit, width)[number])

    def sql(self, query: str) -> pa.Table:
        """Run DuckDB's SQL over the table `lexicon` and, for word categories, `categories` and `transitions`."""
        from distcat.lexicons.sql import run_query

        return run_query(self.version, query)

    def name(self, category: int | str, name: str | None) -> int:
        """Name a category, or with None take its name away. Returns its number."""
        set_name(self._categories, number := find_category(self._categories, category), name)
        return number

    def export(self, format: str, out: RunPath, *, cut: int | None = None) -> None:
        """Write a `brown`, `mkcls`, `tsv` or `word2vec` file. `cut` joins the categories into so many, by the tree."""
        from distcat.io.output import write_export

        write_export(self.version, out, self.export_lines(format, cut=cut))

    def export_lines(self, format: str, *, cut: int | None = None) -> Iterator[bytes]:
        """What `export` writes, a block at a time."""
        return export_lines(self._categories, format, cut)

    def diff(self, since: int | None = None, limit: int = 20) -> Row:
        """What changed since another version: by default, the last one before this that is still kept."""
        new = self._categories
        if not (old := previous(new) if since is None else new.run.version(since)):
            raise UserError(f"{new.run.folder} keeps no version before {new.number} to compare it with")
        change = compare(old.file(LEXICON), self._file, positive(limit))
        return {"since": old.number, "version": new.number, "drift": round(change.drift, 3)} | asdict(change)

    def _seen(self, word: str) -> Row:
        if not len(rows := rows_for(self._file, forms_of(self._categories, word), ["word", "count"])):
            raise UserError(f"{word!r} is not in the corpus; lookup can guess its category")
        return rows.to_pylist()[0]

    def _named(self, rows: Iterable[Mapping[str, Any]]) -> list[Any]:
        names = category_names(self._categories)
        return [{**row} | {"name": names.get(row["category"])} for row in rows]
