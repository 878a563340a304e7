"""The geometry and the data of the report's figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from distcat.arrays import Array

MOST_GOLD_TAGS = 60
_MOST_POINTS = 400


@dataclass(frozen=True)
class Dendrogram:
    """Its x is the number of classes, so that a cut is a vertical line; its y counts rows."""

    order: list[int]  # the categories from top to bottom
    splits: list[int]  # for each row, the fewest classes at which it starts a group
    outline: str  # an SVG path


def dendrogram(merges: Array) -> Dendrogram:
    classes = len(merges) + 1
    order, splits, waiting = [], [], [(2 * classes - 2, 1)]
    while waiting:
        node, split = waiting.pop()
        if node < classes:
            order.append(node)
            splits.append(split)
        else:
            upper, lower = merges[node - classes].tolist()
            waiting += [(lower, 2 * classes - node), (upper, split)]
    points = {category: (classes, row + 0.5) for row, category in enumerate(order)}
    strokes = []
    for step, (upper, lower) in enumerate(merges.tolist()):
        x, (x1, y1), (x2, y2) = classes - 1 - step, points[upper], points[lower]
        strokes.append(f"M{x1} {y1:g}H{x}V{y2:g}H{x2}")
        points[classes + step] = x, (y1 + y2) / 2
    return Dendrogram(order, splits, "".join(strokes) + f"M0 {points[2 * classes - 2][1]:g}H1")


def information_kept(information: Array) -> list[float]:
    """In percent, for one class, two classes and so on."""
    return np.round(100 * information[::-1] / information[0] if information[0] else 100 + information, 1).tolist()


def polyline(values: Sequence[float], low: float, high: float) -> str:
    """SVG points in a box of 100 by 100."""
    places = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).round().astype(int))
    return " ".join(
        f"{100 * i / max(len(values) - 1, 1):.2f},{100 * (high - values[i]) / (high - low or 1):.2f}" for i in places
    )


def confusion_table(confusion: dict[str, Any]) -> dict[str, Any]:
    """The commonest tags, and the categories in the order of the tag that each has most of."""
    counts = np.array(confusion["counts"])
    tags = np.argsort(-counts.sum(0), kind="stable")[: min(MOST_GOLD_TAGS, np.count_nonzero(counts.sum(0)))]
    shown, totals = counts[:, tags], counts.sum(1)
    rows = [
        {"category": int(own), "cells": [(int(count), count / totals[own]) for count in shown[own]]}
        for own in np.lexsort((-totals, shown.argmax(1)))
        if totals[own]
    ]
    return {"tags": [confusion["tags"][tag] for tag in tags], "rows": rows}
