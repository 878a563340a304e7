import pickle
import shutil
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import distcat
from tests.toy import CLASSES, toy_sentences, toy_text

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from distcat.integrations.sklearn import CategoryVectorizer

TEXTS = ["the dog saw a wugtion .\na cat liked the dog .", "", "zzz", *toy_text(5).splitlines()]
# These are about matrices of numbers: their shapes, their types, and values that are not finite.
NOT_FOR_TEXT = "n_features", "complex", "dtype", "nan_inf", "sparse", "empty_data", "fit1d", "predict1d", "array_api"
NOT_FOR_TEXT += ("transformer_general", "transformer_data_not_an_array")  # which end by changing the width


class OfNumbers(CategoryVectorizer):
    """scikit-learn skips every check for an estimator of text, since they pass numbers. This makes words of them."""

    def fit(self, X, y=None):
        return super().fit(self.texts(X))

    def transform(self, X):
        return super().transform(self.texts(X))

    def texts(self, rows):
        words = "the", "dog", "saw", "big", "in", "."
        return [" ".join(words[int(abs(number) * 10) % 6] for number in row) for row in rows]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


def test_the_estimator_checks(toy_run):
    ran = set()
    for estimator, check in estimator_checks.estimator_checks_generator(OfNumbers(str(toy_run))):
        if not any(part in check.func.__name__ for part in NOT_FOR_TEXT):
            check(estimator)
            ran.add(check.func.__name__)
    assert len(ran) >= 25 and {"check_estimators_pickle", "check_methods_subset_invariance"} <= ran


@pytest.mark.parametrize(("features", "field"), [("categories", "category"), ("upos", "upos")])
def test_counts_are_those_of_the_tagger(toy_run, features, field):
    tagger = distcat.load(toy_run)
    counts = (vectorizer := CategoryVectorizer(tagger, features=features)).fit_transform(iter(TEXTS)).toarray()
    assert [Counter(dict(zip(vectorizer.get_feature_names_out(), row, strict=True))) for row in counts] == [
        Counter(f"{field}_{getattr(token, field)}" for token in tagger(text)) for text in TEXTS
    ]
    assert (vectorizer.transform(pd.Series(TEXTS[1:]).str.split()).toarray() == counts[1:]).all()
    assert vectorizer.transform([]).shape == (0, counts.shape[1])


def test_vectors_are_means_and_outlive_the_run(run):
    stored = pq.read_table(distcat.load(run).version.file("vectors.parquet").url).to_pydict()
    vectors = dict(zip(stored["word"], stored["vector"], strict=True))
    fitted = CategoryVectorizer(run, features="vectors").set_output(transform="pandas").fit(TEXTS)
    shutil.rmtree(run)
    table = pickle.loads(pickle.dumps(fitted)).transform(TEXTS)
    assert np.allclose(table.iloc[0], np.mean([vectors[w] for w in TEXTS[0].split() if w in vectors], 0), atol=1e-6)
    assert not table.iloc[1:3].any(axis=None) and table.columns[0] == "vector_0"


def test_a_grid_search_learns_its_own_taggers():
    texts = toy_text(80).splitlines()
    labels = [len(text.split()) > 8 for text in texts]
    pipeline = make_pipeline(CategoryVectorizer(classes=CLASSES, settings={"train.rounds": 1}), LogisticRegression())
    grid = {"categoryvectorizer__features": ["categories", "vectors"]}
    search = GridSearchCV(pipeline, grid, cv=[(np.arange(60), np.arange(60, 80))], error_score="raise")
    assert search.fit(texts, labels).best_score_ > 0.8


def test_a_clone_has_a_copy_of_the_tagger(toy_run):
    vectorizer, sentences = CategoryVectorizer(distcat.load(toy_run)), toy_sentences(5)
    assert not (clone(vectorizer).fit_transform(sentences) != vectorizer.fit_transform(sentences)).nnz


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({}, "one text", "not one string"),
        ({}, ["a", None], "must be a string"),
        ({}, pd.DataFrame({"text": ["a"]}), "one column"),
        ({"features": "tags"}, TEXTS, "`features` takes"),
        ({"classes": 3}, TEXTS, "do not go with `model`"),
    ],
)
def test_mistakes_are_named(toy_run, options, texts, message):
    with pytest.raises(distcat.UserError, match=message):
        CategoryVectorizer(toy_run, **options).fit_transform(texts)
