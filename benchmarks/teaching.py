"""Accuracy after so many answers, asked 20 at a time: python benchmarks/teaching.py UD [--priors FOLDER]

UD is as for fit_prior.py. Each treebank gets a default run whose prior has seen no language of its family. An answer is
the gold tag of the one token shown, and accuracy is over all tokens. --priors keeps the priors for the next time.
"""

import argparse
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize
from unittest.mock import patch

import numpy as np
from common import print_header, print_row
from fit_prior import Language, fit, languages_of, read_treebank
from treebanks import FOLDS, folds_of_families, treebanks

import distcat
from distcat.categories.universal.prior import Prior, read_prior, write_prior

BATCH, BUDGETS = 20, (0, 40, 100, 200)


def held_out(folder: Path, priors: Path) -> Iterator[tuple[Path, Prior]]:
    """Each treebank, and a prior from other families."""
    banks = treebanks(folder.parent)
    folds = folds_of_families(banks)

    @cache
    def languages() -> list[Language]:
        usable = ((number, bank) for number, bank in enumerate(banks) if bank.is_free)
        return [own for n, bank in usable for own in languages_of(bank.family, read_treebank(bank.file), 100 * n)]

    for fold in range(FOLDS):
        if not (stored := priors / f"{fold}.parquet").exists():
            write_prior(stored, fit([own for own in languages() if folds[own.family] != fold]))
        yield from ((bank.file, read_prior(stored)) for bank in banks if folds[bank.family] == fold)


def taught(teacher: distcat.Teacher, sentences: list[list[str]], tags: list[list[str]]) -> tuple[list, list, float]:
    """For each budget, the accuracy and the teacher's own estimate; and the CPU seconds of the slowest later batch."""
    spelt = (tuple(normalize("NFC", word) for word in words) for words in sentences)  # as questions are
    gold, wanted = dict(zip(spelt, tags, strict=True)), np.concatenate(tags)
    accuracies, estimates, seconds = [], [], []
    for answers in range(0, BUDGETS[-1] + 1, BATCH):
        if answers:
            start = time.process_time()
            teacher.teach(one | {"tag": gold[tuple(one["tokens"])][one["index"]]} for one in teacher.ask(BATCH))
            seconds.append(time.process_time() - start)
        if answers in BUDGETS:
            found = [tag for sentence in teacher.tag(sentences) for _, tag, _ in sentence]
            accuracies.append(100 * float(np.mean(wanted == found)))
            estimates.append(teacher.progress())
    return accuracies, estimates, max(seconds[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ud", type=Path)
    parser.add_argument("--priors", type=Path)
    given, scratch, results, errors, within = parser.parse_args(), TemporaryDirectory(), [], [], []
    print_header("treebank", *(f"{budget} answers" for budget in BUDGETS), "estimate", "CPU ms for a batch")
    for file, prior in held_out(given.ud, given.priors or Path(scratch.name)):
        name, treebank = file.name.split(".")[0], read_treebank(file)
        sentences, tags = ([[getattr(word, part) for word in some] for some in treebank] for part in ("form", "tag"))
        with TemporaryDirectory() as run, patch("distcat.categories.steps.universal.read_prior", return_value=prior):
            distcat.induce(sentences, run)
            accuracies, estimates, seconds = taught(distcat.Teacher(run), sentences, tags)
        results.append([*accuracies, estimates[-1]["accuracy"], 1000 * seconds])
        errors.append([guess["accuracy"] - truth for guess, truth in zip(estimates, accuracies, strict=True)])
        within.append(
            [guess["low"] <= truth <= guess["high"] for guess, truth in zip(estimates, accuracies, strict=True)]
        )
        print_row(name, *results[-1])
    print_row("**mean**", *np.mean(results, 0))
    print_row("the estimate's bias", *np.mean(errors, 0), "", "")
    print_row("its mean error", *np.abs(errors).mean(0), "", "")
    print_row("% within its range", *100 * np.mean(within, 0), "", "")


if __name__ == "__main__":
    main()
