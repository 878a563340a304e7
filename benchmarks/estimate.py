"""What a large run would use, from the counts of two smaller ones: python benchmarks/estimate.py [--billions 100]

Each figure of each step is taken to grow as the same power of the tokens as between those two, from 0 to 1.
"""

import argparse
from math import log

from common import print_header, print_row
from runs import ENGINES, generated

from distcat.job.sharding import spread

FIGURES = {
    "words, millions": ("words", 1e6),
    "bigrams, millions": ("bigrams", 1e6),
    "requests": ("requests", 1),
    "read, GB": ("read_bytes", 1e9),
    "written, GB": ("written_bytes", 1e9),
    "shuffled, GB": ("shuffled_bytes", 1e9),
    "returned to the driver, GB": ("returned_bytes", 1e9),
    "tasks": ("tasks", 1),
    "shuffle pieces": ("shuffle_pieces", 1),
    "CPU in tasks, s": ("task_cpu_ms", 1e3),
    "CPU on the driver, s": ("driver_cpu_ms", 1e3),
}


def figures(run: dict) -> dict[str, list[int]]:
    """Each by step."""
    steps = [used for step, used in run["usage"].items() if step != "total"]
    counted = {name: [used[name] for used in steps] for name in steps[0]}
    return counted | {name: [run["counts"][name]] for name in ("words", "bigrams")}


def predict(small: dict, large: dict, tokens: float) -> dict[str, float]:
    growth, further = large["counts"]["tokens"] / small["counts"]["tokens"], tokens / large["counts"]["tokens"]

    def grown(before: int, after: int) -> float:
        return after * further ** min(1, max(0, log((after + 1) / (before + 1), growth)))

    return {name: sum(map(grown, before, figures(large)[name])) for name, before in figures(small).items()}


def shown(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.9g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs=3, default=[10, 100, 1000], help="two predict the third")
    parser.add_argument("--billions", type=float, default=100, help="of tokens, to predict from the last two")
    parser.add_argument("--machines", type=int, default=30, help="of 16 cores and 10 Gbit/s, 20 ms from the store")
    parser.add_argument("--engine", choices=ENGINES, default="threads")
    with generated(parser) as (given, runs):
        small, middle, large = (runs.run(millions, given.engine) for millions in given.millions)
    check, far = predict(small, middle, given.millions[2] * 1e6), predict(middle, large, given.billions * 1e9)
    print_header("", f"{given.millions[2]:,}M, predicted", "measured", "ratio", f"{given.billions:g}B, predicted")
    for title, (name, unit) in FIGURES.items():
        found = sum(figures(large)[name])
        cells = shown(check[name] / unit), shown(found / unit), f"{check[name] / found:.2f}", shown(far[name] / unit)
        print_row(title, *cells)

    shards = large["usage"]["shards"]["tasks"] * given.billions * 1e3 / given.millions[2]
    cores, link = min(16 * given.machines, spread(shards, few=4)), 10e9 / 8  # the narrowest side of a shuffle
    moved = far["read_bytes"] + far["written_bytes"] + far["shuffled_bytes"]
    seconds = {
        f"tasks, on {cores} cores": far["task_cpu_ms"] / 1e3 / cores,
        "their requests": far["requests"] * 0.02 / cores,
        "their bytes": moved / link / given.machines,
        "the driver's CPU": far["driver_cpu_ms"] / 1e3,
        "bytes returned to the driver": far["returned_bytes"] / link,
    }
    print_header(f"{given.billions:g}B tokens on {given.machines} machines", "s")
    for row in (*seconds.items(), ("**in all**, if nothing overlaps", sum(seconds.values()))):
        print_row(row[0], round(row[1]))


if __name__ == "__main__":
    main()
