"""`distcat lookup` on a lexicon of 5,000,000 words, against the same on 50,000. The target is a ratio of 1.5 at most.

Run it with `python benchmarks/lookup.py`. Both lexicons are made-up words, published over the demo's model.
"""

import resource
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

import distcat
from distcat.categories.demo import CLASSES, write_demo_corpus
from distcat.categories.stored import LEXICON_SCHEMA, ROWS_PER_GROUP
from distcat.store.location import Location
from distcat.store.run import LEXICON, Version
from distcat.store.tables import read_table, write_tables

SIZES = (50_000, 5_000_000)
REPEATS = 9
TARGET = 1.5


def publish_lexicon(parent: Version, size: int) -> tuple[Version, list[str]]:
    """The parent with a lexicon of so many words, and three of them that lie far apart."""
    random, real = np.random.default_rng(0), read_table(parent.file(LEXICON))
    letters = random.integers(ord("a"), ord("z") + 1, (size, 12), np.uint8)
    words = pa.array(np.unique(letters.view("S12"))).cast(pa.string())
    table = real.take(random.integers(len(real), size=len(words))).set_column(0, "word", words)

    def write(folder: Location) -> None:
        for name in parent.manifest.files.keys() - {LEXICON}:
            (folder / name).write(parent.file(name).read())
        write_tables(folder / LEXICON, LEXICON_SCHEMA, [table], ROWS_PER_GROUP)

    folder, files = parent.run.stage(write)
    version = parent.run.commit(parent.number, **parent.manifest.model_dump() | {"folder": folder, "files": files})
    return version, [words[int(share * len(words))].as_py() for share in (0.1, 0.5, 0.9)]


def cpu_seconds(version: Version, words: list[str]) -> float:
    command = [sys.executable, "-m", "distcat", "lookup", version.run.folder.url, f"--version={version.number}", *words]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    with TemporaryDirectory() as scratch:
        version = distcat.induce(write_demo_corpus(Path(scratch)), Path(scratch, "run"), classes=CLASSES).version
        cases: dict[str, list[tuple[Version, list[str]]]] = {"three known words": [], "an unseen word": []}
        for size in SIZES:
            version, words = publish_lexicon(version, size)
            cases["three known words"].append((version, words))
            cases["an unseen word"].append((version, ["Frobnicating"]))
        ratios = []
        for name, lookups in cases.items():
            timings = [[cpu_seconds(*lookup) for lookup in lookups] for _ in range(REPEATS)]
            small, large = map(median, zip(*timings, strict=True))
            ratios.append(large / small)
            print(
                f"{name}: {small:.2f} s of CPU on {SIZES[0]:,}, {large:.2f} s on {SIZES[1]:,}; ratio {ratios[-1]:.2f}"
            )
    return int(max(ratios) > TARGET)


if __name__ == "__main__":
    sys.exit(main())
