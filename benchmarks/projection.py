"""UPOS accuracy before and after projection from English: python benchmarks/projection.py DATA [--priors FOLDER]

Each treebank gets a default run on its own words, with a prior that has seen no language of its family; --priors is
as for teaching.py. Arabic-PUD is parallel to English-PUD. The others get tags through 10,000 pairs of another text.
"""

import argparse
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from common import print_header, print_row
from fit_prior import read_treebank
from teaching import held_out

import distcat
from distcat.categories.universal.prior import Prior, read_prior

BITEXTS = {"fr-sequoia": ("en-fr", "target"), "ru-gsd": ("en-ru", "target"), "zh-gsd": ("zh-en", "source")}
MOST = 10_000


def accuracies(file: Path, prior: Prior, aligner: distcat.Aligner, onto: str, sources: list) -> list[float]:
    """With no labels, and then with the tags of each source, which replace those of the last."""
    sentences, tags = (
        [[getattr(word, part) for word in some] for some in read_treebank(file)] for part in ("form", "tag")
    )
    with TemporaryDirectory() as run, patch("distcat.categories.steps.universal.read_prior", return_value=prior):
        tagger, figures = distcat.induce(sentences, run), []
        for source in (None, *sources):
            if source:
                distcat.project(run, tags=source, aligner=aligner, onto=onto)
            found = [token.upos for sentence in tagger.pipe(sentences) for token in sentence]
            figures.append(100 * float(np.mean(np.concatenate(tags) == found)))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--priors", type=Path)
    given, scratch = parser.parse_args(), TemporaryDirectory()
    folder, data = Path(scratch.name), given.data
    english, arabic = data / "align/en-pud.conllu.gz", data / "ud/ar-pud.conllu.gz"
    priors = dict(held_out(data / "ud", given.priors or folder))
    distcat.induce(english, folder / "untaught")
    distcat.induce(english, folder / "taught")
    distcat.Teacher(folder / "taught").teach(english)

    print_header("treebank", "pairs", "no labels", "from an English run with no labels", "from English-PUD's tags")
    aligner, sources = distcat.align(english, folder / "pud", target=arabic), [folder / "untaught", english]
    print_row("ar-pud", "1,000", *accuracies(arabic, priors[arabic], aligner, "target", sources))
    print_row("ar-pud, shipped prior", "1,000", *accuracies(arabic, read_prior(), aligner, "target", sources))
    for name, (pair, onto) in BITEXTS.items():
        lines = gzip.decompress((data / f"align/{pair}.bitext.gz").read_bytes()).splitlines(keepends=True)[:MOST]
        (folder / "bitext").write_bytes(b"".join(lines))
        aligner, file = distcat.align(folder / "bitext", folder / pair), data / f"ud/{name}.conllu.gz"
        sources = [folder / "untaught", folder / "taught"]
        print_row(name, f"{len(lines):,}", *accuracies(file, priors[file], aligner, onto, sources))


if __name__ == "__main__":
    main()
