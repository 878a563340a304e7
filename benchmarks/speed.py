"""Whole commands on english-mix, in word counts: python benchmarks/speed.py DATA [--brown-cluster PROGRAM]"""

import argparse
import os
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import DISTCAT, Cost, measure, print_header, print_row, unpacked, word_count_seconds
from hmmlearn.hmm import CategoricalHMM
from threadpoolctl import threadpool_limits

import distcat
from distcat.categories.hmm import dense
from distcat.categories.hmm.expectation import cut_batches
from distcat.text.sentences import Sentences


def singly_seconds(run: Path, lines: list[str], step: int = 20) -> float:
    """Scaled up from an even sample of the lines."""
    tagger, sentences = distcat.Tagger.load(run), [line.split() for line in lines[::step]]
    tagger.tag(sentences[0])
    start = time.process_time()
    for sentence in sentences:
        tagger.tag(sentence)
    return step * (time.process_time() - start)


def commands(corpus: Path, scratch: Path, peer: str | None, many_classes: bool) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(scratch / "kernels")
    cold, warm = measure(*DISTCAT, "demo"), measure(*DISTCAT, "demo")
    unit, run = word_count_seconds(corpus), scratch / "run"

    def report(title: str, cost: Cost) -> Cost:
        print_row(title, cost.cpu / unit, cost.cpu, cost.wall, round(cost.megabytes))
        return cost

    def induce(*options: object, text: Path = corpus) -> Cost:
        shutil.rmtree(run, ignore_errors=True)
        return measure(*DISTCAT, "induce", text, "--out", run, *options)

    induce()  # compiles the kernels that only a corpus with a tail needs
    print(f"One word count takes {unit:.2f} s. The first `demo` takes {cold.wall:.1f} s, and the next {warm.wall:.1f}.")
    print_header("command", "word counts", "CPU, s", "wall, s", "memory, MB")
    one, two = np.median([[induce("--workers", workers) for workers in (1, 2)] for _ in range(3)], 0)
    one, two = report("`induce`, one worker", Cost(*one)), report("`induce`, two workers", Cost(*two))
    tagging = [measure(*DISTCAT, "tag", run, corpus) for _ in range(4)][1:]  # the first compiles
    report("`tag`", Cost(*np.median(tagging, 0)))

    lines = corpus.read_text("utf-8").splitlines(keepends=True)
    print_row("`tagger.tag`, a sentence at a time", (singly := singly_seconds(run, lines)) / unit, singly, "", "")
    (nightly := scratch / "nightly").mkdir()
    (nightly / "old.txt").write_text("".join(line for n, line in enumerate(lines) if n % 11), "utf-8")
    induce(text=nightly)
    (nightly / "new.txt").write_text("".join(lines[::11]), "utf-8")
    report("`induce` again, with a tenth more text", measure(*DISTCAT, "induce", nightly, "--out", run))
    report("`induce` again, with nothing new", measure(*DISTCAT, "induce", nightly, "--out", run))

    for classes in (45, 256, 1000) if many_classes else (45,):
        report(f"`--config fast`, {classes:,} classes", induce("--config", "fast", "--classes", classes))
    if many_classes:
        report("`induce`, 1,000 classes", induce("--classes", 1000))
    if peer:
        report(
            "brown-cluster, 45 classes", measure(peer, "--text", corpus, "--c", 45, "--output_dir", scratch / "peer")
        )
    print(f"\nTwo workers cut the wall time by {one.wall / two.wall:.2f} times.")


def e_step(corpus: Path, states: int = 45) -> None:
    """One E-step on one core, on the same sentences and parameters as hmmlearn."""
    sentences = Sentences.of([line.split() for line in corpus.read_text("utf-8")[:1_000_000].splitlines()])
    random, words = np.random.default_rng(0), len(sentences.words)
    emissions = random.dirichlet(np.ones(words), states)
    transitions = random.dirichlet(np.ones(states + 1), states + 1)
    peer = CategoricalHMM(states, n_features=words, implementation="scaling")
    peer.startprob_, peer.emissionprob_ = transitions[-1, :-1] / transitions[-1, :-1].sum(), emissions
    peer.transmat_ = transitions[:-1, :-1] / transitions[:-1, :-1].sum(1, keepdims=True)
    batches, by_word = cut_batches(sentences.ids, sentences.offsets), emissions.T.copy()

    def ours() -> None:
        emitted, moved = np.zeros(by_word.shape, np.int64), np.zeros(transitions.shape, np.int64)
        for ids, offsets in batches:
            dense.expect(ids, offsets, by_word, transitions, emitted, moved)

    def rate(work, repeats: int) -> float:
        times = []
        for _ in range(repeats):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        return len(sentences.ids) / min(times)

    with threadpool_limits(1):
        theirs, own = rate(lambda: peer._do_estep(sentences.ids[:, None], sentences.lengths), 3), rate(ours, 4)
    print(f"\nDense E-step, {states} states: {own:,.0f} tokens/s, {own / theirs:.1f} times hmmlearn's {theirs:,.0f}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--brown-cluster", help="its wcluster program, to time in the same run")
    parser.add_argument("--many-classes", action="store_true", help="also 256 and 1,000 classes")
    given = parser.parse_args()
    with TemporaryDirectory() as folder:
        corpus = unpacked(given.data / "english-mix.txt.gz", scratch := Path(folder))
        commands(corpus, scratch, given.brown_cluster, given.many_classes)
        e_step(corpus)


if __name__ == "__main__":
    main()
