"""What classes and vectors are good for, by the scorer and word lists in DATA/downstream."""

import gzip
import runpy
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from sklearn.svm import LinearSVC


def scorers(data: Path) -> dict[str, Callable]:
    """`supersense`, `entities` and `perplexity`, which take each word's path, and `read_paths`."""
    return runpy.run_path(str(data / "downstream" / "score.py"))


def vector_supersense(data: Path, vectors: Mapping[str, np.ndarray]) -> float:
    """As for paths: a linear SVM learns each half of the nouns from the other. A noun with no vector has zeros."""
    with gzip.open(data / "downstream" / "noun-supersenses.tsv.gz", "rt") as rows:
        words, senses = np.array([row.split() for row in rows]).T
    zeros = np.zeros_like(next(iter(vectors.values())))
    points = np.stack([vectors.get(word, zeros) for word in words])
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
    half = np.random.default_rng(0).random(len(words)) < 0.5
    fitted = ((LinearSVC().fit(points[own], senses[own]), ~own) for own in (half, ~half))
    return float(50 * sum(model.score(points[other], senses[other]) for model, other in fitted))
