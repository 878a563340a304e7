"""Questions to a published lexicon. Each method imports what it needs, so that a look-up starts quickly."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from distcat.categories.lexicon import concordance
from distcat.categories.lexicon.descriptions import category_table, describe_categories
from distcat.categories.lexicon.difference import compare
from distcat.categories.lexicon.exports import export_lines
from distcat.categories.lexicon.names import category_names, find_category, set_name
from distcat.categories.lexicon.rows import most_frequent, rows_for
from distcat.errors import UserError
from distcat.io.output import write_result
from distcat.progress import notice
from distcat.store.location import Location
from distcat.store.run import LEXICON, Run, RunPath, Version
from distcat.store.versions import previous
from distcat.text.sentences import Sentences
from distcat.text.settings import TextSettings
from distcat.text.tokenizers import normalise

Row = dict[str, Any]
_CONCORDANCE_WORDS = 50_000


class Lexicon:
    """One version of a run folder's lexicon: the newest, unless a number is given.

    `lookup` and `sql` serve every kind of model; the rest needs word categories. A category is a number or a name.
    """

    def __init__(self, run: RunPath, version: int | None = None, *, trust_templates: bool = False) -> None:
        self.version = Run(run).version(version)
        self._trusts = trust_templates

    @property
    def _categories(self) -> Version:
        return self.version.of_kind("categories")

    @property
    def _file(self) -> Location:
        return self.version.file(LEXICON)

    def classes(self) -> list[Row]:
        """Each category's number, name, tokens, words, path in the merge tree and most frequent words."""
        return category_table(self._categories).to_pylist()

    def describe(self, category: int | str, limit: int = 30) -> Row:
        """A row of `classes`, with the category's `frequent` and `typical` words, `suffixes` and neighbours."""
        number = find_category(self._categories, category)
        frequent = most_frequent(self._file, _positive(limit), ["word", "count", "category", "probability"], number)
        return describe_categories(self.version)[number] | {"frequent": _plain(frequent.drop_columns("category"))}

    def lookup(self, words: str | Iterable[str]) -> list[Row]:
        """The lexicon's rows for these words, in the order given.

        An unseen word gets the tagger's guess, with `guessed` set. Other kinds of model give it no row.
        """
        forms = self._forms([words] if isinstance(words, str) else list(words))
        found: dict[str, list[Row]] = {}
        for row in _plain(rows_for(self._file, forms)):
            found.setdefault(row["word"], []).append(row)
        if self.version.manifest.kind != "categories":
            if absent := [form for form in forms if form not in found]:
                notice(f"Not in the lexicon: {', '.join(absent)}")
            return [row for form in forms for row in found.get(form, ())]
        if unseen := sorted(set(forms) - found.keys()):
            from distcat.categories.lexicon.guessing import guess_rows

            found |= {row["word"]: [row] for row in _plain(guess_rows(self.version, unseen, self._trusts))}
        return [row | {"guessed": not row["count"]} for row in self._named(found[form][0] for form in forms)]

    def similar(self, word: str, limit: int = 20) -> list[Row]:
        """The frequent words whose contexts are most like this word's, with a `similarity` from 0 to 1."""
        from distcat.categories.lexicon.similarity import Profiles

        form = self._seen(word)["word"]
        return self._named(Profiles(self.version).similar(form, _positive(limit)))

    def examples(
        self, word: str | None = None, *, category: int | str | None = None, limit: int = 20, width: int = 8
    ) -> list[Row]:
        """Lines of the corpus for a word or for a category: `left`, `word`, `right`, and its `category` there."""
        limit, width = _positive(limit), _positive(width)
        if word is not None and category is None:
            row = self._seen(word)
            return self._named(concordance.word_lines(self.version, row["word"], min(limit, row["count"]), width))
        if word is not None or category is None:
            raise UserError("give either a word or a category")
        number = find_category(self._categories, category)
        words = most_frequent(self._file, _CONCORDANCE_WORDS, ["word", "count", "category"], number)
        return self._named(concordance.category_lines(self.version, words, limit, width)[number])

    def sql(self, query: str) -> pa.Table:
        """Run DuckDB's SQL over the table `lexicon` and, for word categories, `categories` and `transitions`."""
        from distcat.categories.lexicon.sql import run_query

        return run_query(self.version, _valid(query))

    def name(self, category: int | str, name: str | None) -> int:
        """Name a category, or with None take its name away. Returns its number."""
        set_name(self.version, number := find_category(self._categories, category), name)
        return number

    def export(self, format: str, out: RunPath) -> None:
        """Write a `brown`, `mkcls` or `tsv` file."""
        write_result(self.version.run, out, self.export_lines(format), [self._file] * self._file.is_local)

    def export_lines(self, format: str) -> Iterator[bytes]:
        """What `export` writes, a block at a time."""
        return export_lines(self._categories, format)

    def diff(self, since: int | None = None, limit: int = 20) -> Row:
        """What changed since another version: by default, the last one before this that is still kept."""
        new = self._categories
        if not (old := previous(new) if since is None else new.run.version(since)):
            raise UserError(f"{new.run.folder} keeps no version before {new.number} to compare it with")
        change = compare(old.file(LEXICON), self._file, _positive(limit))
        return {"since": old.number, "version": new.number, "drift": round(change.drift, 3)} | asdict(change)

    def _forms(self, words: list[str]) -> list[str]:
        """As the corpus's words were normalised."""
        if not all(map(_valid, words)):
            raise UserError("a word must not be empty")
        settings = self.version.manifest.settings
        section = settings.get("text") or settings.get("symbols", {})  # a segmenter reads symbols, not words
        text = TextSettings(fold_case=section.get("fold_case", False))
        return normalise(Sentences.of([words]), text).to_lists()[0]

    def _seen(self, word: str) -> Row:
        if not len(rows := rows_for(self._categories.file(LEXICON), self._forms([word]), ["word", "count"])):
            raise UserError(f"{word!r} is not in the corpus; lookup can guess its category")
        return rows.to_pylist()[0]

    def _named(self, rows: Iterable[Row]) -> list[Row]:
        names = category_names(self.version)
        return [row | {"name": names.get(row["category"])} for row in rows]


def _plain(table: pa.Table) -> list[Row]:
    """Rows without the noise digits that single-precision numbers get in Python."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(plain, value))
        return float(f"{value:.7g}") if isinstance(value, float) else value

    return plain(table.to_pylist())


def _positive(number: int) -> int:
    if number < 1:
        raise UserError(f"a limit must be 1 or more, not {number}")
    return min(number, 1 << 40)


def _valid(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise UserError(f"{text!r} is not valid UTF-8") from None
    return text
