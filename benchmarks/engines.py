"""Spark and Ray against local threads, on generated text: python benchmarks/engines.py [--millions 100 1000]"""

import argparse

from common import print_header, print_row
from runs import ENGINES, generated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[100], help="of tokens")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    with generated(parser) as (given, runs):
        print_header("tokens", "engine", "CPU, s", "against threads", "in tasks, s", "driver's peak memory, MB")
        for millions in given.millions:
            for engine in given.engines:
                run, baseline = runs.run(millions, engine), runs.run(millions)
                used, ratio = run["usage"]["total"], f"{run['cpu'] / baseline['cpu']:.2f}"
                own = round(used["task_cpu_ms"] / 1e3), f"{used['driver_peak_bytes'] / 1e6:,.0f}"
                print_row(f"{millions:,}M", engine, round(run["cpu"]), ratio, *own)


if __name__ == "__main__":
    main()
