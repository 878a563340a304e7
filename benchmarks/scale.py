"""What a run uses as the text or its vocabulary grows: python benchmarks/scale.py [--millions 10 100 1000]"""

import argparse

from common import print_header, print_row
from runs import ENGINES, generated

FIGURES = {
    "requests": ("requests", 1),
    "read, MB": ("read_bytes", 1e6),
    "written, MB": ("written_bytes", 1e6),
    "shuffled, MB": ("shuffled_bytes", 1e6),
    "tasks": ("tasks", 1),
    "shuffle pieces": ("shuffle_pieces", 1),
    "peak memory, MB": ("driver_peak_bytes", 1e6),
}
EXPONENTS = (1.47, 1.065)  # 50M tokens then have 1M and 20M distinct words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="*", default=[10, 100], help="of tokens")
    parser.add_argument("--vocabulary", type=int, metavar="MILLIONS", help="also so many tokens, of few and many words")
    parser.add_argument("--engine", choices=ENGINES, default="threads")
    with generated(parser) as (given, runs):
        print_header("tokens", "words", "CPU, s", *FIGURES)
        texts = [(millions, 1.6) for millions in given.millions]
        for millions, exponent in texts + [(given.vocabulary, one) for one in EXPONENTS if given.vocabulary]:
            run = runs.run(millions, given.engine, exponent)
            used = (run["usage"]["total"][name] / unit for name, unit in FIGURES.values())
            print_row(f"{millions:,}M", *(f"{figure:,.0f}" for figure in (run["counts"]["words"], run["cpu"], *used)))


if __name__ == "__main__":
    main()
