"""How well the confidence of entries and the scores of pairs hold: python benchmarks/dictionary.py DATA

DATA is as for alignment.py. Each aligner learns from the gold sentences and up to 9,400 other pairs, a tenth of which
are shuffled. It also prints the weights for distcat/alignment/dictionary/confidence.py. --runs keeps the aligners.
"""

import argparse
import gzip
import re
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import numpy as np
from common import print_header, print_row
from scipy.special import expit
from scipy.stats import rankdata

import distcat
from distcat.alignment.dictionary.confidence import WEIGHTS, evidence

PAIRS = ("ro-en", "en-hi", "en-et", "en-ru", "en-fr", "zh-en", "ja-en")
MOST, NEW = 10_000, 600
EDGES = (0.1, 0.3, 0.5, 0.7, 0.9)
THRESHOLDS = {"trained on": 0.4, "new": 0.25}


def lines_of(file: Path) -> list[str]:
    return normalize("NFC", gzip.decompress(file.read_bytes()).decode()).split("\n")[:-1]


def shuffled(pairs: list, chance: np.random.Generator) -> list:
    """Each source gets another's target of about the same length, so that length tells nothing."""
    order = np.lexsort((chance.random(len(pairs)), [len(target) for _, target in pairs]))
    return [(pairs[own][0], pairs[other][1]) for own, other in zip(order, np.roll(order, 1), strict=True)]


def separation(aligner: distcat.Aligner, true: list, false: list, usual: float) -> list[float]:
    """The AUC; the accuracy at the best threshold, and that threshold; the accuracy at the usual one."""
    high, low = (np.array(aligner.score(pairs)) for pairs in (true, false))
    auc = (rankdata([*high, *low])[: len(high)].mean() - (len(high) + 1) / 2) / len(low)
    thresholds = np.append(np.arange(100) / 100, usual)[:, None]
    accuracies = 50 * ((high >= thresholds).mean(1) + (low < thresholds).mean(1))
    return [100 * auc, accuracies.max(), thresholds[accuracies.argmax(), 0], accuracies[-1]]


def judged(aligner: distcat.Aligner, pairs: list, gold: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """For each entry whose words meet in gold pairs: its evidence, and the share of those pairs that link them."""
    entries, verdicts = distcat.Dictionary(aligner).entries(min_confidence=0), defaultdict(list)
    rows = {key: row for row, key in enumerate(zip(entries[0].to_pylist(), entries[1].to_pylist(), strict=True))}
    for (source, target), line in zip(pairs, gold, strict=False):
        linked = {(source[int(i)], target[int(j)]) for i, j in re.findall(r"(\d+)[-?p](\d+)", line)}
        for key in {(word, other) for word in source for other in target} & rows.keys():
            verdicts[rows[key]].append(key in linked)
    return evidence(entries.take([*verdicts])).astype(float), np.array([np.mean(own) for own in verdicts.values()])


def fitted(samples: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Logistic regression by Newton's method. Each language pair counts the same."""
    features, right = map(np.concatenate, zip(*samples, strict=True))
    shares = np.concatenate([np.full(len(own), 1 / len(own)) for _, own in samples])
    weights = np.zeros(features.shape[1])
    for _ in range(20):
        guess = expit(features @ weights)
        curvature = (features.T * shares * guess * (1 - guess)) @ features
        weights += np.linalg.solve(curvature, features.T @ (shares * (right - guess)))
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--runs", type=Path)
    given, scratch, samples, results = parser.parse_args(), TemporaryDirectory(), {}, []
    titles = ((f"{kind}: AUC", "best accuracy", "at", f"accuracy at {usual}") for kind, usual in THRESHOLDS.items())
    print_header("pair", *(title for own in titles for title in own))

    def print_figures(name: str, figures: list[float]) -> None:
        print_row(name, *(f"{figure:.2f}" if place % 4 == 2 else figure for place, figure in enumerate(figures)))

    for name in PAIRS:
        gold, chance = lines_of(given.data / f"align/{name}.gold.gz"), np.random.default_rng(0)
        pairs = [
            [side.split() for side in line.split("|||")] for line in lines_of(given.data / f"align/{name}.bitext.gz")
        ]
        rest = [*{tuple(pair[0]): pair for pair in pairs[len(gold) :] if all(pair)}.values()]
        rest = [rest[row] for row in chance.permutation(len(rest))[:MOST]]
        new, spoilt, kept = rest[:NEW], rest[NEW : NEW + (len(rest) - NEW) // 10], rest[NEW + (len(rest) - NEW) // 10 :]
        noise = shuffled(spoilt, chance)
        aligner = distcat.align(pairs[: len(gold)] + noise + kept, (given.runs or Path(scratch.name)) / name)
        seen = separation(aligner, kept[: len(noise)], noise, THRESHOLDS["trained on"])
        results.append(seen + separation(aligner, new, shuffled(new, chance), THRESHOLDS["new"]))
        print_figures(name, results[-1])
        samples[name] = judged(aligner, pairs, gold)
    print_figures("**mean**", np.mean(results, 0))

    bands = (f"{low} to {high}" for low, high in zip((0, *EDGES), (*EDGES, 1), strict=True))
    print_header("percent linked by people, at a confidence of", *bands, "0.5 or more")
    for name, (features, right) in samples.items():
        guess = expit(features @ WEIGHTS)
        chosen = [*(np.digitize(guess, EDGES) == band for band in range(len(EDGES) + 1)), guess >= 0.5]
        print_row(name, *(round(100 * right[own].mean()) if own.any() else "" for own in chosen))
    print(f"\nWeights fitted on all: {tuple(fitted([*samples.values()]).round(2).tolist())}; in use: {WEIGHTS}")


if __name__ == "__main__":
    main()
