"""Spark and Ray against their baselines, on generated text: python benchmarks/engines.py [--millions 100]"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import print_header, print_row
from generate import write_parquet
from pyspark.sql import SparkSession

import distcat
from distcat.store.work import Checkpoints

EXPLODE_AND_GROUP = """
    SELECT pair.`0` AS left, pair.`1` AS right, count(*) AS count
    FROM (SELECT split(text, ' ') AS words FROM corpus)
    LATERAL VIEW explode(arrays_zip(concat(array(''), words), concat(words, array('')))) AS pair
    GROUP BY 1, 2
"""
# Linux only. A child's ru_maxrss starts at its parent's peak, which would hide the driver's own.
DRIVER = """
import pathlib, sys, distcat
distcat.induce(sys.argv[1], sys.argv[2], execution=distcat.Execution(spark="local[2]", ray="local"))
print(int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024)
"""


def counting(corpus: Path, small: Path, scratch: Path) -> tuple[float, float]:
    """Seconds from Parquet text to a Parquet table of bigrams, in one warmed-up session."""
    settings = {"spark.ui.enabled": "false", "spark.driver.memory": "8g", "spark.driver.host": "127.0.0.1"}
    settings |= {"spark.log.level": "ERROR", "spark.ui.showConsoleProgress": "false"}

    with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark:
        execution = distcat.Execution(spark=spark)
        for text in (small, corpus):
            start = time.perf_counter()
            distcat.induce(text, scratch / f"counted-{text.name}", execution=execution, until="counts")
            middle = time.perf_counter()
            spark.read.parquet(str(text)).createOrReplaceTempView("corpus")
            spark.sql(EXPLODE_AND_GROUP).write.parquet(str(scratch / f"plain-{text.name}"))
            end = time.perf_counter()
    return middle - start, end - middle


def round_seconds(corpus: Path, run: Path, seed: int, ray: str | None) -> float:
    """The median training round, E-step over the whole corpus, M-step and checkpoint."""
    ends, append = [], Checkpoints.append
    Checkpoints.append = lambda *given, **more: (append(*given, **more), ends.append(time.perf_counter()))
    # The tolerance differs only so that the second run does not reuse the first one's training.
    settings = {"hmm.sample_tokens": 10**12, "train.rounds": 4, "train.tolerance": seed * 1e-15}
    distcat.induce(corpus, run, settings=settings, execution=distcat.Execution(2, ray=ray), until="train")
    Checkpoints.append = append
    return float(np.median(np.diff(ends)))


def driver_megabytes(corpus: Path, run: Path) -> int:
    return int(subprocess.check_output([sys.executable, "-c", DRIVER, corpus, run]).split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=100, help="of tokens")
    millions = parser.parse_args().millions
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="localhost", PYSPARK_PYTHON=sys.executable)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        corpus, small = (
            write_parquet(scratch / "all", millions * 10**6),
            write_parquet(scratch / "tenth", millions * 10**5),
        )
        print_header(f"{millions}M tokens", "distcat", "baseline", "ratio")

        def report(title: str, own: float, baseline: float) -> None:
            print_row(title, own, baseline, f"{own / baseline:.2f}")

        report("Spark counting against explode and group by, s", *counting(corpus, small, scratch))
        rounds = (round_seconds(corpus, scratch / "counted-all", n, ray) for n, ray in enumerate(("local", None)))
        report("a round on two Ray actors against two threads, s", *rounds)
        peaks = (driver_megabytes(text, scratch / f"driver-{text.name}") for text in (corpus, small))
        report("the driver's peak memory against a tenth of the text, MB", *peaks)


if __name__ == "__main__":
    main()
