"""Features of word pairs, for directions that are trained apart.

Most join a view of the source word, such as its prefix, with a view of the target word.
"""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex
import scipy.sparse as sp
import Stemmer
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from distcat.alignment.model.support import Support
from distcat.alignment.settings import AlignmentSettings
from distcat.arrays import Bools, Float64s, Int32s, Int64s, rows_of, take_rows
from distcat.text.sentences import Sentences
from distcat.text.spelling import prefixes

# For each template, its views of the given word and of the generated word.
VIEWS = {
    "stem": [("stem", "word")],
    "prefix": [("prefix", "word")],
    "character": [("word", "characters")],
    "parts": [("parts4", "word"), ("word", "parts4"), ("parts3", "parts3"), ("parts4", "parts4"), ("parts6", "parts6")],
}
_HAN = regex.compile(r"\p{Han}")
_LONGEST_SPELLING = 64
_MOST_CHARACTERS = 6
_LEAST_TENTHS_ALIKE = 3


def table_features(support: Support, settings: AlignmentSettings, in_dictionary: Bools) -> sp.csr_array:
    """For each row of the translation table. The directions share none, and the rows of unlisted pairs have none."""
    own = zip(pair_features(support, settings, in_dictionary), support.sizes, strict=True)
    return sp.block_diag([sp.vstack([pairs, sp.csr_array((words, pairs.shape[1]))]) for pairs, words in own], "csr")


def pair_features(support: Support, settings: AlignmentSettings, in_dictionary: Bools) -> list[sp.csr_array]:
    """For each direction, a matrix of pair by feature."""
    languages = settings.source_language, settings.target_language
    spellings = [_spellings(side.words) for side in support.vocabularies]

    @cache
    def view(side: int, name: str) -> Sentences:
        return view_of(support.vocabularies[side].words, name, languages[side])

    @cache
    def joined(source_view: str, target_view: str) -> tuple[sp.csr_array, Float64s | Int64s]:
        return _join(support.pairs, view(0, source_view), view(1, target_view))

    common = [_edit_distances(support.pairs, spellings)] if "distance" in settings.templates else []
    if "dictionary" in settings.templates:
        common.append(sp.csr_array(in_dictionary[:, None].astype(np.float64)))
    matrices = []
    for direction, language in enumerate(languages):
        templates = [name for name in VIEWS if name in settings.templates and (language or name != "stem")]
        blocks = [joined(*(views[::-1] if direction else views)) for name in templates for views in VIEWS[name]]
        # Under an L2 penalty, all the features that only one pair has act as one, whose value is their length.
        own = np.sqrt(sum((alone for _, alone in blocks), np.ones(support.pairs.shape[1])))
        identity = sp.csr_array((own, np.arange(len(own)), np.arange(len(own) + 1)), (len(own), len(own)))
        matrices.append(sp.hstack([*common, *(shared for shared, _ in blocks), identity], format="csr"))
    return matrices


def _spellings(words: pa.Array) -> pa.Array:
    return pc.utf8_lower(prefixes(words, _LONGEST_SPELLING))


def view_of(words: pa.Array, name: str, language: str | None) -> Sentences:
    """Each word's parts."""
    if name == "word":
        return Sentences(words, np.arange(len(words)), np.arange(len(words) + 1))
    return Sentences.of(_parts(_spellings(words).to_pylist(), name, language))


def _parts(words: list[str], name: str, language: str | None) -> list[list[str]]:
    if name == "stem":
        return [[stem] for stem in Stemmer.Stemmer(language).stemWords(words)]
    if name == "prefix":
        return [[word[:4]] for word in words]
    if name == "characters":
        return [[f"{place}{letter}" for place, letter in enumerate(word[:_MOST_CHARACTERS])] for word in words]
    # A Han character has a meaning of its own, wherever it stands. In other scripts the start of a word has most.
    length = int(name.removeprefix("parts"))
    return [list(dict.fromkeys(_HAN.findall(word)))[:_MOST_CHARACTERS] or [word[:length]] for word in words]


def _join(pairs: Int32s, source: Sentences, target: Sentences) -> tuple[sp.csr_array, Float64s | Int64s]:
    """The features that several pairs share, and each pair's sum of squares of the others. Together they make 1."""
    offsets, source_places = take_rows(source.offsets, pairs[0])
    rows = rows_of(offsets)
    offsets, target_places = take_rows(target.offsets, pairs[1][rows])
    repeated = rows_of(offsets)
    rows, count = rows[repeated], pairs.shape[1]
    keys = source.ids[source_places][repeated].astype(np.int64) * len(target.words) + target.ids[target_places]
    _, features, uses = np.unique(keys, return_inverse=True, return_counts=True)
    squares, is_shared = 1 / np.bincount(rows)[rows], (uses > 1)[features]
    places = rows[is_shared], (np.cumsum(uses > 1) - 1)[features[is_shared]]
    shared = sp.csr_array((np.sqrt(squares[is_shared]), places), (count, np.count_nonzero(uses > 1)))
    return shared, np.bincount(rows[~is_shared], squares[~is_shared], count)


def _edit_distances(pairs: Int32s, spellings: list[pa.Array]) -> sp.csr_array:
    """Edit distance as a share of the longer word, in tenths: a feature for each, unless the words are quite unlike."""
    words = [side.to_numpy(zero_copy_only=False)[ids] for side, ids in zip(spellings, pairs, strict=True)]
    tenths = (10 * cpdist(words[0], words[1], scorer=Levenshtein.normalized_similarity) + 1e-4).astype(np.int32)
    rows = np.flatnonzero(tenths >= _LEAST_TENTHS_ALIKE)
    return sp.csr_array((np.ones(len(rows)), (rows, tenths[rows])), (pairs.shape[1], 11))
