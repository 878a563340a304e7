"""A stored tagger, applied to new text."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Array, rows_of
from distcat.categories.hmm import lattice
from distcat.categories.hmm.features import Template, fingerprint, import_template, name_of
from distcat.categories.hmm.stored import StoredTagger, memberships_of
from distcat.categories.stored import HEAD, MODEL
from distcat.cluster.membership import strongest
from distcat.io.readers import tokenise
from distcat.io.streams import token_arrays
from distcat.learn.model import UNIT
from distcat.progress import warn
from distcat.store.location import Location
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays, read_table
from distcat.text.sentences import STRING, Sentences, grouped, numbers
from distcat.text.settings import TextSettings
from distcat.text.strings import search_sorted
from distcat.text.tokenizers import normalise

_GUESSES = 6
_LEAST_GUESS = 0.01
_WORDS_AT_ONCE = 10_000


class Tagger:
    """Tags by Viterbi. Code that the model names is run only with `trust_templates`; `templates` passes it in.

    With `rows`, it knows only those rows of the lexicon, which spares reading the rest. `prefix` leads to a
    copy of FILES in a version of another kind.
    """

    FILES = (LEXICON, MODEL)

    def __init__(
        self,
        version: Version,
        trust_templates: bool = False,
        templates: Iterable[Template] | Mapping[str, Template] = (),
        rows: pa.Table | None = None,
        prefix: str = "",
    ) -> None:
        self.version = version
        self._rows = rows
        self._prefix = prefix
        self._trusts = trust_templates
        self._given = dict(templates) if isinstance(templates, Mapping) else {name_of(t): t for t in templates}

    def __getstate__(self) -> dict[str, Any]:
        """Workers read the files themselves."""
        return {name: value for name, value in vars(self).items() if name not in ("stored", "_lexicon", "_templates")}

    def _file(self, name: str) -> Location:
        return self.version.verified(self._prefix + name)

    @cached_property
    def stored(self) -> StoredTagger:
        return StoredTagger(**read_arrays(self._file(MODEL)))

    @cached_property
    def _lexicon(self) -> tuple[pa.Array, Array, sp.csr_array]:
        table = read_table(self._file(LEXICON), ["word", "count", "memberships"]) if self._rows is None else self._rows
        return table["word"].cast(STRING).combine_chunks(), numbers(table["count"]), memberships_of(table, self.classes)

    @cached_property
    def _templates(self) -> dict[str, Template]:
        templates = {}
        for name in self.stored.templates:
            if name in self._given or self._trusts:
                templates[name] = self._given.get(name) or import_template(name)
            else:
                warn(f"Unseen words are guessed without the template {name}; --trust-templates runs its code.")
        return templates

    def preload(self) -> "Tagger":
        """Read and check the files now, and not at the first sentence."""
        _ = self._lexicon, self._templates
        return self

    @property
    def identity(self) -> Any:
        """All that the tags depend on."""
        return self.version.manifest.files, fingerprint(self._templates, read_arrays(self._file(HEAD))["words"])

    @property
    def classes(self) -> int:
        return len(self.stored.tokens)

    @property
    def text(self) -> TextSettings:
        return TextSettings(**self.stored.text)

    def tag(self, tokens: Sequence[str]) -> list[int]:
        """The category of each token of one sentence."""
        return self.tag_sentences([tokens])[0]

    def tag_sentences(self, sentences: Iterable[Sequence[str]]) -> list[list[int]]:
        tagged = []
        for lists in token_arrays(sentences):
            batch = Sentences.from_whole_lists(lists, "a token")
            tagged += grouped(self.categories(batch), batch.offsets).to_pylist()
        return tagged

    def tag_text(self, text: str) -> list[list[tuple[str, int]]]:
        """Split text as the corpus was split, and give each sentence's words with their categories."""
        sentences = tokenise(pa.array([text], STRING), self.text)[0]
        categories = grouped(self.categories(sentences), sentences.offsets).to_pylist()
        return [list(zip(*pair, strict=True)) for pair in zip(sentences.to_lists(), categories, strict=True)]

    def tag_dataframe(self, dataframe: Any, column: str | None = None) -> Any:
        """The Spark DataFrame with each row's `tokens` and `categories`."""
        from distcat.categories.tagging.dataframes import tag_dataframe

        return tag_dataframe(self, dataframe, column)

    def categories(self, sentences: Sentences) -> Array:
        """One for each token."""
        sentences = normalise(sentences, self.text)
        memberships = self.memberships(sentences.words)
        graph = self._lattice(memberships, memberships.data / self._tokens[memberships.indices])
        return graph.categories[lattice.decode(sentences.ids, sentences.offsets, graph)]

    def rows(self, words: pa.Array) -> Array:
        """The lexicon's row for each normalised word, or -1."""
        places, found = search_sorted(self._lexicon[0], words)
        return np.where(found, places, -1)

    def memberships(self, words: pa.Array) -> sp.csr_array:
        """Word by category, for normalised words: the lexicon's, or a guess."""
        rows, known = self.rows(words), self._lexicon[2]
        seen, unseen = np.flatnonzero(rows >= 0), np.flatnonzero(rows < 0)
        parts = [known[rows[seen]]]
        for start in range(0, len(unseen), _WORDS_AT_ONCE):
            some = words.take(unseen[start : start + _WORDS_AT_ONCE])
            guesses, lower = self.stored.guess(some, self._templates), self.rows(pc.utf8_lower(some))
            guesses[lower >= 0] += known[lower[lower >= 0]].toarray()  # it may only start a sentence or a title
            parts.append(strongest(guesses, _GUESSES, _LEAST_GUESS))
        return sp.vstack(parts, format="csr")[np.argsort(np.concatenate((seen, unseen)))] if len(unseen) else parts[0]

    def log_likelihood(self, sentences: Sentences) -> float:
        """In nats, with all unseen words as one, which each category emits as often as it did words seen once."""
        sentences, (_, counts, known) = normalise(sentences, self.text), self._lexicon
        rows = self.rows(sentences.words)
        unseen = (self.stored.singletons + 0.01) / (self._tokens + 1)
        seen = known[rows[rows >= 0]].astype(np.float64)
        seen.data *= counts[rows[rows >= 0]][rows_of(seen.indptr)] * ((1 - unseen) / self._tokens)[seen.indices]
        emissions = sp.vstack([seen, sp.csr_array(unseen[None])], format="csr")
        ids = np.where(rows >= 0, np.cumsum(rows >= 0) - 1, seen.shape[0]).astype(np.int32)[sentences.ids]
        return lattice.expect(ids, np.unique(sentences.offsets), self._lattice(emissions, emissions.data))[2] / UNIT

    @property
    def _tokens(self) -> Array:
        return np.maximum(self.stored.tokens, 0.01)

    def _lattice(self, candidates: sp.csr_array, emissions: Array) -> lattice.Lattice:
        return lattice.Lattice.of(
            candidates.indptr, candidates.indices, emissions, self.stored.transitions, self.classes + 1
        )
