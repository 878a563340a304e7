"""Fit the network that chooses the aligner's links: python benchmarks/fit_links.py DATA

It rewrites distcat/alignment/model/decoder.parquet, from the gold links that have no non-commercial terms and come
with a licence. The other pairs are only scored. Each is also scored by a network that saw no language of its family,
English aside, which is in every pair.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from common import print_header, print_row

import distcat
from distcat.alignment.gold import read_gold
from distcat.alignment.model import decoder
from distcat.alignment.model.batches import batches_of
from distcat.alignment.model.links import described_cells
from distcat.alignment.model.stored import read_aligner
from distcat.alignment.model.unseen import reader
from distcat.arrays import Floats, Ints
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from distcat.store.location import Location
from distcat.store.tables import write_arrays

FAMILIES = {"zh-en": "Sino-Tibetan", "ja-en": "Japonic", "en-et": "Uralic"}
FAMILIES |= dict.fromkeys(("en-fr", "ro-en", "en-hi", "en-ru"), "Indo-European")
FITTED = ("en-fr", "zh-en", "ja-en", "ro-en")
NO_LINK, POSSIBLE, SURE = range(3)
STEPS, BATCH, RATE, PENALTY = 2000, 512, 0.02, 2e-4
THRESHOLD = 0.45  # the probability over which a link is made

_SIDE = len(decoder.SIDE_CUES)
# Half the hidden units see the sides swapped, so it does not matter which language is the source.
SWAPPED = np.r_[_SIDE : 2 * _SIDE, :_SIDE, 2 * _SIDE + np.array([0, 2, 1, 3, 4, 5])]


class Labelled(NamedTuple):
    cues: Floats
    labels: Ints
    sure: int  # also those that are no candidates
    plain: float  # the error rate without a network


def labelled(folder: Path, pair: str, runs: Path) -> Labelled:
    bitext, gold = folder / f"{pair}.bitext.gz", folder / f"{pair}.gold.gz"
    aligner = distcat.align(bitext, runs / pair, settings={"network": False}, execution=distcat.Execution(1))
    model = replace(read_aligner(aligner.version), network=tied(np.zeros((decoder.CUES + 1, 1))))
    lines = read_gold(find_sources([gold], InputSettings()), InputSettings(), 0)[0]
    block = tuple(side.take(np.arange(len(lines))) for side in next(aligner.read(None, None, InputSettings())))
    read, cues, labels = reader(model, block), [], []
    for batch in batches_of(block):
        cells, own = described_cells(model, *read(batch))
        cues.append(own)
        for row, *link in zip(*(part.tolist() for part in batch.locate(cells)), strict=True):
            line = lines[batch.lines[row]]
            labels.append((tuple(link) in line.possible) + (tuple(link) in line.sure))
    sure = sum(len(line.sure) for line in lines)
    return Labelled(np.concatenate(cues), np.array(labels), sure, distcat.evaluate(runs / pair, gold)["aer"])


def tied(weights: Floats) -> decoder.Network:
    """`weights` has a column for each pair of hidden units: their weights for the cues, and then their output's."""
    return decoder.Network(np.hstack([weights[:-1], weights[:-1][SWAPPED]]), np.tile(weights[-1], 2))


def loss_and_gradient(weights: Floats, cues: Floats, is_link: Floats) -> tuple[float, Floats]:
    """Links weigh a little more, which moves the threshold to log odds of 0."""
    (hidden, output), half = tied(weights), weights.shape[1]
    units = np.maximum(cues @ hidden, 0)
    odds, importance = units @ output, (1 + is_link * (1 / THRESHOLD - 2)) / len(cues)
    errors = importance * (0.5 + 0.5 * np.tanh(odds / 2) - is_link)
    both = np.vstack([cues.T @ ((units > 0) * np.outer(errors, output)), errors @ units])
    gradient = both[:, :half] + both[[*SWAPPED, -1], half:] + 2 * PENALTY * weights
    return importance @ (np.logaddexp(0, odds) - is_link * odds) + PENALTY * np.sum(weights**2), gradient


def check_gradient() -> None:
    random = np.random.default_rng(0)
    weights, step = random.normal(0, 0.2, (2, decoder.CUES + 1, 3))
    examples = random.random((50, decoder.CUES)), random.integers(0, 2, 50)
    ahead, behind = (loss_and_gradient(weights + size * step, *examples)[0] for size in (1e-6, -1e-6))
    assert np.isclose((ahead - behind) / 2e-6, np.vdot(loss_and_gradient(weights, *examples)[1], step), rtol=1e-4)


def fit(sets: list[Labelled]) -> decoder.Network:
    """By Adam. Every pair of languages counts alike, and a link that is only possible counts for nothing."""
    random = np.random.default_rng(0)
    cues, labels = (np.concatenate([one[part] for one in sets]) for part in (0, 1))
    chances = np.concatenate([(own := one.labels != POSSIBLE) / own.sum() for one in sets]) / len(sets)
    weights = random.normal(0, 0.1, (decoder.CUES + 1, decoder.HIDDEN // 2)).astype(np.float32)
    mean, square = np.zeros((2, *weights.shape))
    for step, rows in enumerate(random.choice(len(labels), (STEPS, BATCH), p=chances), 1):
        gradient = loss_and_gradient(weights, cues[rows], (labels[rows] == SURE).astype(np.float32))[1]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights -= RATE * (1 - step / STEPS) * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return tied(weights)


def error_rate(network: decoder.Network, one: Labelled) -> float:
    labels = one.labels[network.log_odds(one.cues) > 0]
    return 100 - 100 * float(labels.sum()) / (len(labels) + one.sure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--runs", type=Path, help="keep the aligners here")
    arguments = parser.parse_args()
    check_gradient()
    with TemporaryDirectory(prefix="distcat-") as scratch:
        sets = {pair: labelled(arguments.data / "align", pair, arguments.runs or Path(scratch)) for pair in FAMILIES}
    network = fit([sets[pair] for pair in FITTED])
    write_arrays(Location.of(str(decoder.WEIGHTS)), network._asdict())
    others = {
        family: fit([sets[pair] for pair in FITTED if FAMILIES[pair] != family]) for family in set(FAMILIES.values())
    }
    print_header("pair", "fitted on", "no network", "shipped network", "its family left out")
    for pair, one in sets.items():
        rates = (error_rate(own, one) for own in (network, others[FAMILIES[pair]]))
        print_row(pair, "yes" if pair in FITTED else "no", one.plain, *rates)


if __name__ == "__main__":
    main()
