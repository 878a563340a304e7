"""A tagger's tables, and decoding with them: sentences as arrays in, categories out."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from distcat.arrays import Bools, Float32s, Float64s, Int32s, Int64s, Ints, lengths_of, offsets_of, rows_of, take_rows
from distcat.categories.hmm import lattice
from distcat.categories.hmm.features import Template, fingerprint, import_template
from distcat.categories.hmm.stored import StoredTagger, memberships_of
from distcat.categories.stored import HEAD, MODEL
from distcat.cluster.membership import compressed, strongest_columns
from distcat.learn.model import UNIT
from distcat.progress import warn
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_arrays, read_table
from distcat.store.work import digest
from distcat.text.forms import normalise
from distcat.text.sentences import STRING, Sentences, numbers
from distcat.text.settings import TextSettings, as_stored
from distcat.text.strings import buffers, search_buffers

if TYPE_CHECKING:
    from distcat.job.model import SegmentingModel

FILES = (LEXICON, MODEL)
COLUMNS = ["word", "count", "memberships"]  # of the lexicon
_GUESSES = 6
_LEAST_GUESS = 0.01
_WORDS_AT_ONCE = 10_000
_FEW_TOKENS = 200  # for so few, making a lattice takes longer than decoding

Found = TypeVar("Found")
_Shares = tuple[Float64s, Int32s, Int64s]  # a sparse matrix's data, indices and indptr; SciPy is slow on a few rows


class _Latest(Generic[Found]):
    """What was last found of some words. Their categories, probabilities and tags all start from the same."""

    _latest: tuple[pa.Array, Found] | None = None

    def __call__(self, words: pa.Array, find: Callable[[pa.Array], Found]) -> Found:
        if not (latest := self._latest) or not latest[0].equals(words):
            latest = self._latest = words, find(words)
        return latest[1]


def _take(shares: Float64s, categories: Int32s, starts: Ints, rows: Ints) -> _Shares:
    starts, own = take_rows(starts, rows)
    return shares[own], categories[own], starts


class Decoder:
    """Code that the model names is run only if it is trusted, or is among the `given` templates.

    With `rows`, it knows only those rows of the lexicon, which spares reading the rest. `prefix` leads to a
    copy of FILES in a version of another kind.
    """

    def __init__(
        self,
        version: Version,
        trusts: bool = False,
        given: Mapping[str, Template] = {},
        rows: pa.Table | None = None,
        prefix: str = "",
    ) -> None:
        self.version, self._trusts, self._given = version, trusts, given
        self.stored = StoredTagger(**read_arrays(version.verified(prefix + MODEL)))
        self.classes, self.text = len(self.stored.tokens), TextSettings(**as_stored(self.stored.text))
        if rows is None:
            rows = read_table(version.verified(prefix + LEXICON), COLUMNS)
        self._words, self._counts = buffers(rows["word"].cast(STRING).combine_chunks()), numbers(rows["count"])
        self._known = memberships_of(rows, self.classes)
        self._latest_rows, self._latest_shares = _Latest[Int64s](), _Latest[_Shares]()

    @cached_property
    def segmenter(self) -> "SegmentingModel | None":
        from distcat.categories.segmenters import segmenter_in  # slow to import, and queries split no text

        return segmenter_in(self.version)

    @cached_property
    def splitting(self) -> TextSettings:
        """How raw text becomes tokens: `text`, with the model's segmenter if it has one."""
        return self.text.using(self.segmenter or "auto")

    @cached_property
    def _templates(self) -> dict[str, Template]:
        templates = {}
        for name in self.stored.templates:
            if name in self._given or self._trusts:
                templates[name] = self._given.get(name) or import_template(name)
            else:
                warn(f"Unseen words are guessed without the template {name}; --trust-templates runs its code.")
        return templates

    @property
    def identity(self) -> str:
        """A digest of all that the tags depend on."""
        words = read_arrays(self.version.verified(HEAD))["words"]
        return digest([self.version.manifest.files[name] for name in FILES], fingerprint(self._templates, words))

    def rows(self, words: pa.Array) -> Int64s:
        """The lexicon's row for each normalised word, or -1."""
        return self._latest_rows(words, self._search).copy()

    def _search(self, words: pa.Array) -> Int64s:
        places, found = search_buffers(self._words, words)
        places[~found] = -1
        return places

    def counts(self, words: pa.Array) -> Int64s:
        """In the corpus, of normalised words."""
        return np.where((rows := self.rows(words)) < 0, 0, self._counts[rows])

    def memberships(self, words: pa.Array) -> sp.csr_array:
        """(words, categories), for normalised words: the lexicon's, or a guess."""
        shares, categories, starts = self._latest_shares(words, self._shares)
        # Always in the lexicon's type, so that an unseen word changes the rounding of no other.
        own = shares.astype(np.float32), categories.astype(np.int64), starts.copy()
        return sp.csr_array(own, (len(words), self.classes))

    def _shares(self, words: pa.Array) -> _Shares:
        rows = self.rows(words)
        seen, unseen = (rows >= 0).nonzero()[0], (rows < 0).nonzero()[0]
        parts = [_take(self._known.data, self._known.indices, self._known.indptr, rows[seen])]
        for start in range(0, len(unseen), _WORDS_AT_ONCE):
            some = words.take(unseen[start : start + _WORDS_AT_ONCE])
            guesses, lower = self.stored.guess(some, self._templates), self._search(pc.utf8_lower(some))
            if len(twins := (lower >= 0).nonzero()[0]):  # such a word may only start a sentence or a title
                starts, own = take_rows(self._known.indptr, lower[twins])
                guesses[twins[rows_of(starts)], self._known.indices[own]] += self._known.data[own]
            parts.append(compressed(*strongest_columns(guesses, _GUESSES, _LEAST_GUESS)))
        if not len(unseen):
            return parts[0]
        shares, categories, edges = zip(*parts, strict=True)
        whole = (
            np.concatenate(shares),
            np.concatenate(categories),
            offsets_of(np.concatenate([*map(lengths_of, edges)])),
        )
        return _take(*whole, np.concatenate((seen, unseen)).argsort())

    def categories(self, sentences: Sentences) -> Int32s:
        """(tokens,): each one's category on its sentence's likeliest path."""
        sentences = normalise(sentences, self.text)
        if len(sentences.ids) <= _FEW_TOKENS:
            rows = self._latest_rows(sentences.words, self._search)
            if not np.count_nonzero(rows < 0):
                chosen = lattice.decode(rows.astype(np.int32)[sentences.ids], sentences.offsets, self._whole)
                return self._whole.categories[chosen]
        graph, chosen = self._viterbi(sentences)
        return graph.categories[chosen]

    def analyse(self, sentences: Sentences) -> tuple[Int32s, Float32s, Bools]:
        """(tokens,) each: the category, its probability given the whole sentence, and whether the word is unseen."""
        sentences = normalise(sentences, self.text)
        graph, chosen = self._viterbi(sentences)
        # With each token as a word of its own, its candidates' expected counts are their posteriors.
        starts, own = take_rows(graph.starts, sentences.ids)
        each = self._lattice(starts, graph.categories[own], graph.emissions[own])
        counts = lattice.expect(np.arange(len(chosen), dtype=np.int32), sentences.edges, each)[0]
        shares = np.minimum(counts[starts[:-1] + chosen - graph.starts[sentences.ids]] / UNIT, 1)
        return graph.categories[chosen], shares.astype(np.float32), (self.rows(sentences.words) < 0)[sentences.ids]

    def count_unseen(self, sentences: Sentences) -> int:
        sentences = normalise(sentences, self.text)
        return int(np.count_nonzero((self.rows(sentences.words) < 0).take(sentences.ids)))

    def log_likelihood(self, sentences: Sentences) -> float:
        """In nats, with all unseen words as one, which each category emits as often as it did words seen once."""
        sentences = normalise(sentences, self.text)
        rows = self.rows(sentences.words)
        tokens = np.maximum(self._counts @ self._known, 0.01)  # with every copy of a sentence, as the counts are
        unseen = (self.stored.singletons + 0.01) / (tokens + 1)
        seen = self._known[rows[rows >= 0]].astype(np.float64)
        seen.data *= self._counts[rows[rows >= 0]][rows_of(seen.indptr)] * ((1 - unseen) / tokens)[seen.indices]
        emissions = sp.vstack([seen, sp.csr_array(unseen[None])], format="csr")
        ids = np.where(rows >= 0, np.cumsum(rows >= 0) - 1, seen.shape[0]).astype(np.int32)[sentences.ids]
        graph = self._lattice(emissions.indptr, emissions.indices, emissions.data)
        return lattice.expect(ids, sentences.edges, graph)[2] / UNIT

    def _viterbi(self, normalised: Sentences) -> tuple[lattice.Lattice, Int64s]:
        graph = self._lattice_of(*self._latest_shares(normalised.words, self._shares))
        return graph, lattice.decode(normalised.ids, normalised.offsets, graph)

    @cached_property
    def _whole(self) -> lattice.Lattice:
        """Of all the lexicon's words."""
        return self._lattice_of(self._known.data, self._known.indices, self._known.indptr)

    def _lattice_of(self, shares: Float64s, categories: Int32s, starts: Int64s) -> lattice.Lattice:
        return self._lattice(starts, categories, self.stored.emissions(shares, categories))

    def _lattice(self, starts: Int64s, categories: Int32s, emissions: Float64s) -> lattice.Lattice:
        return lattice.Lattice.of(starts, categories, emissions, self.stored.transitions, self.classes + 1)
