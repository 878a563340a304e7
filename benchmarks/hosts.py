"""The manual's two jobs on separate hosts, with and without faults. As root: python -m benchmarks.hosts [RUN...]"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple

from benchmarks.common import print_header, print_row
from benchmarks.generate import write_text
from tests.engines.network import obstacle
from tests.engines.testbed import Fault, in_a_shuffle, in_a_sweep, in_an_e_step, missing_programs, open_testbed


class Trial(NamedTuple):
    delay: float = 0.02
    spark: tuple[Fault, ...] = ()
    ray: tuple[Fault, ...] = ()
    spark_options: tuple[str, ...] = ()

    def options(self, engine: str) -> tuple[str, ...]:
        """Only a fault needs actors that read their shards every round, which would add to the cost of the delay."""
        return self.spark_options if engine == "spark" else ("--worker-memory=0",) * bool(self.ray)


def cut_off(seconds: int) -> Trial:
    on_ray = in_a_shuffle("neighbours", seconds), in_an_e_step(seconds)
    return Trial(spark=(in_a_shuffle("counts", seconds),), ray=on_ray)


# These always come first. A new cluster's first job is slow, which would flatter every ratio to it.
BASELINES = {"warm-up": Trial(delay=0), "no-delay": Trial(delay=0)}
TRIALS = {
    "delay": Trial(),
    # The test has the sweeps on Ray, so here Spark goes on through them.
    "crashes": Trial(0.02, (in_a_shuffle("counts"), in_a_sweep()), (in_an_e_step(),), ("--until=clusters",)),
    "cut-40": cut_off(40),  # longer than a request waits for its answer
    "cut-150": cut_off(150),  # longer than either cluster waits for a worker
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", default=list(TRIALS), help=", ".join(TRIALS))
    parser.add_argument("--millions", type=int, default=2, help="of tokens")
    arguments = parser.parse_args()
    if unknown := set(arguments.runs) - TRIALS.keys():
        parser.error(f"no such run: {', '.join(sorted(unknown))}")
    trials = BASELINES | {name: TRIALS[name] for name in arguments.runs}
    if missing := missing_programs() or obstacle():
        sys.exit(f"needs {missing}")
    print(f"The hosts' logs go in {(logs := Path(mkdtemp(prefix='distcat-hosts-')))}.", flush=True)
    settings = ["--set=train.rounds=4", "--set=train.tolerance=0", "--set=cluster.sweeps=2"]
    with TemporaryDirectory() as folder:
        corpus = write_text(Path(folder, "corpus"), arguments.millions * 10**6)
        settings.append(f"--set=input.shard_bytes={arguments.millions * 800_000}")  # so that every worker has a share
        with open_testbed(corpus, ["--classes=128", *settings], logs) as testbed:
            for engine in ("spark", "ray"):
                with testbed.running(engine):
                    for name, trial in trials.items():
                        testbed.proxy.seconds = trial.delay
                        testbed.submit(getattr(trial, engine), name, trial.options(engine))
            agree = {name: testbed.model(name) == testbed.local_model for name in trials}
    print_header("run", "spark-submit, s", "ray job submit, s", "against no delay", "same model")
    undelayed = testbed.seconds["spark", "no-delay"] + testbed.seconds["ray", "no-delay"]
    for name, is_same in agree.items():
        seconds = [testbed.seconds[engine, name] for engine in ("spark", "ray")]
        print_row(name, *seconds, f"{sum(seconds) / undelayed:.2f}", "yes" if is_same else "NO")
    sys.exit(not all(agree.values()))


if __name__ == "__main__":
    main()
