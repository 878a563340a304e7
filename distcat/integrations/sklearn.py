"""A scikit-learn transformer from texts to features."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from distcat.arrays import Array, Float32s, offsets_of
from distcat.categories.fit import induce
from distcat.categories.lexicon.vectors import NO_VECTORS, all_vectors
from distcat.categories.tagger import Tagger
from distcat.errors import UserError
from distcat.io.streams import batched, items_of, text_array, token_array
from distcat.settings import Config, Overrides, check_choice
from distcat.store.location import Location
from distcat.store.run import RunPath
from distcat.text.forms import normalise
from distcat.text.sentences import STRING, numbers
from distcat.text.settings import TokenFunction, Tokenizer
from distcat.text.strings import search_sorted
from distcat.text.tokenizers import tokenise

Texts = Iterable[str] | Iterable[Sequence[str]]


class CategoryVectorizer(TransformerMixin, BaseEstimator):
    """For each text or list of tokens, its counts of `categories` or of `upos` tags, or the mean of its `vectors`.

    `model` is a tagger or its path. Without one, `fit` learns one from the texts, with `classes`, `config` and
    `settings` as `induce` takes them.
    """

    def __init__(
        self,
        model: Tagger | RunPath | None = None,
        *,
        features: str = "categories",
        classes: int | None = None,
        config: Config = None,
        settings: Overrides = None,
        tokenizer: Tokenizer | TokenFunction = "auto",
    ) -> None:
        self.model, self.features, self.tokenizer = model, features, tokenizer
        self.classes, self.config, self.settings = classes, config, settings

    def fit(self, X: Texts, y: object = None) -> Self:
        check_choice("`features`", self.features, ("categories", "upos", "vectors"))
        if self.model is not None and (self.classes or self.config or self.settings):
            raise UserError("`classes`, `config` and `settings` say how to learn, so they do not go with `model`")
        with Location.scratch() if self.model is None else nullcontext() as run:  # which holds the vectors
            tagger = self._tagger(X, run).with_answers()
            if self.features == "vectors":
                if not (found := all_vectors(tagger.version)):
                    raise UserError(NO_VECTORS)
                order = numbers(pc.sort_indices(found[0]))
                self.words_, self.vectors_ = found[0].take(order), found[1][order]
                names = [f"vector_{place}" for place in range(self.vectors_.shape[1])]
            elif self.features == "upos":
                _ = tagger.universal  # refuses one of release 0.2
                names = [f"upos_{tag}" for tag in tagger.overlay.said.tags]
            else:
                names = [f"category_{number}" for number in range(tagger.classes)]
        self.tagger_, self.feature_names_ = tagger, np.array(names, object)
        return self

    def _tagger(self, texts: Texts, run: RunPath | None) -> Tagger:
        if self.model is not None:
            return self.model if isinstance(self.model, Tagger) else Tagger.load(self.model)
        corpus = pa.table({"text": _column(_listed(texts))})
        return induce(
            corpus, run, classes=self.classes, config=self.config, settings=self.settings, tokenizer=self.tokenizer
        )

    def fit_transform(self, X: Texts, y: object = None) -> sp.csr_matrix | Float32s:
        texts = _listed(X)  # a generator can be read only once
        return self.fit(texts).transform(texts)

    def transform(self, X: Texts) -> sp.csr_matrix | Float32s:
        check_is_fitted(self)
        batches = list(batched(_listed(X), 2000)) or [[]]
        counts = sp.vstack([self._counts(_column(batch)) for batch in batches], format="csr")
        if self.features != "vectors":
            return counts
        totals = np.maximum(np.asarray(counts.sum(1), np.float32), 1)
        return counts.astype(np.float32) @ self.vectors_ / totals

    def _counts(self, texts: pa.Array) -> sp.csr_matrix:
        """(texts, categories or tags or words with vectors)"""
        tagger, width = self.tagger_, len(self.feature_names_)
        sentences, counts = tokenise(texts, tagger.decoder.splitting.using(self.tokenizer))
        rows = np.repeat(np.arange(len(texts)), np.diff(sentences.offsets[offsets_of(counts)]))
        columns: Array
        if self.features == "vectors":
            forms = normalise(sentences, tagger.decoder.text)
            places, is_found = (own[forms.ids] for own in search_sorted(self.words_, forms.words))
            rows, columns, width = rows[is_found], places[is_found], len(self.words_)
        elif self.features == "upos":
            tags = pa.array(tagger.overlay.said.tags, STRING)
            columns = numbers(pc.index_in(tagger.universal_tags(sentences)[0], tags))
        else:
            columns = tagger.categories(sentences)
        return sp.csr_matrix((np.ones(len(rows), np.int64), (rows, columns)), (len(texts), width))

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return self.feature_names_.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _listed(texts: Texts) -> list[Any]:
    if isinstance(texts, str):
        raise UserError("give a list of texts, not one string")
    return list(items_of(texts))


def _column(texts: list[object]) -> pa.Array:
    return text_array(texts) if any(isinstance(text, str) for text in texts) else token_array(texts, is_whole=False)
