"""Each feature through each way in, in CPU milliseconds: python benchmarks/interfaces.py TEXT RUN

TEXT has a tokenised sentence on each line. RUN has the word categories of another, large text: it tags, and answers the
large queries. The other models are learnt from the start of TEXT, and applied to the lines after.
"""

import argparse
import json
import shutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil
import review
from common import DISTCAT, measure, print_header, print_row

import distcat
from distcat.parsing.pages.review import TreeReview

LEARNT, SMALL, MOST_SINGLY = 2000, 10, 200  # sentences
SIDES = (1, "source"), (2, "target")


class Feature(NamedTuple):
    name: str
    run: Path
    command: tuple[object, ...]
    item: Callable[[str], Any] = str  # from a line of TEXT
    line: Callable[[Any], str] = str  # from an item


def translated(line: str) -> tuple[list[str], list[str]]:
    """Into a made-up language, which spells backwards, swaps neighbours and has no word for "the"."""
    words = [word[::-1] for word in line.split() if word != "the"] or ["eht"]
    return line.split(), [words[min(place ^ 1, len(words) - 1)] for place in range(len(words))]


def unspaced(line: str) -> str:
    return line.lower().replace(" ", "")


def features(lines: list[str], run: Path, folder: Path) -> Iterator[Feature]:
    def applying(name: str, command: str, *conversions: Any) -> Feature:
        return Feature(name, folder / name, (command, "--model", folder / name), *conversions)

    yield Feature("tag", run, ("tag", run), str.split, " ".join)
    distcat.align(map(translated, lines), folder / "align")
    yield applying("align", "align", translated, lambda pair: " ||| ".join(map(" ".join, pair)))
    distcat.segment(list(map(unspaced, lines[: LEARNT // 4])), folder / "segment")
    yield applying("segment", "segment", unspaced)
    distcat.segment(lines, folder / "morphs", morphs=True)
    yield applying("morphs", "segment")
    distcat.parse(map(str.split, lines), folder / "parse")
    yield applying("parse", "parse", str.split, " ".join)


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def with_children() -> float:
    """CPU time, with that of Spark's JVM and workers."""
    return sum(sum(one.cpu_times()[:4]) for one in (psutil.Process(), *psutil.Process().children(recursive=True)))


def cell(*times: float) -> str:
    return " / ".join(f"{1000 * one:,.{0 if one >= 0.01 else 1}f}" for one in times)


def dataframe_seconds(add_columns: Callable[..., Any], files: list[Path], is_bitext: bool = False) -> list[float]:
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings |= dict.fromkeys(("spark.driver.host", "spark.driver.bindAddress"), "127.0.0.1")
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:

        def add(file: Path) -> None:
            frame = spark.read.text(str(file))
            if is_bitext:
                frame = frame.selectExpr(*(f"split_part(value, ' ||| ', {n}) AS {side}" for n, side in SIDES))
            add_columns(frame).write.format("noop").mode("append").save()

        add(files[0])
        return [seconds(partial(add, file), with_children) for file in files]


def trees_seconds(run: Path) -> list[float]:
    page = TreeReview(distcat.load(run).version)
    return [seconds(partial(page.call, "trees", json.dumps({"word": "", "skip": 0}).encode()))]


def apply(feature: Feature, lines: list[str], folder: Path, has_spark: bool) -> None:
    model, items = distcat.load(feature.run), list(map(feature.item, lines))
    one, many = (model.tag, model.tag_sentences) if feature.name == "tag" else (model, model.pipe)
    files = [folder / "small.txt", folder / "large.txt"]
    for file, some in zip(files, (items[:SMALL], items), strict=True):
        file.write_text("".join(feature.line(item) + "\n" for item in some), "utf-8")
    list(map(one, items[-20:])), list(many(items[-100:]))  # loads the kernels

    def afresh(work: Callable[[], object]) -> float:
        vars(model).pop("_morphs", None)  # it remembers the words that it has split
        return seconds(work)

    def singly(count: int, one: Callable[[Any], object] = one, items: list[Any] = items) -> float:
        return afresh(lambda: list(map(one, items[: min(count, MOST_SINGLY)]))) * max(1, count / MOST_SINGLY)

    sizes, add_columns = (SMALL, len(items)), getattr(model, f"{feature.command[0]}_dataframe")
    frames = cell(*dataframe_seconds(add_columns, files, feature.name == "align")) if has_spark else ""
    print_row(
        feature.name,
        cell(*(measure(*DISTCAT, *feature.command, file, "--workers", 1).cpu for file in files)),
        cell(*map(singly, sizes)),
        cell(*(afresh(lambda size=size: list(many(items[:size]))) for size in sizes)),
        "" if feature.name == "tag" else frames,
        cell(*trees_seconds(feature.run)) if feature.name == "parse" else "",
    )
    if feature.name == "tag":
        list(model.pipe(lines[-100:])), list(map(model, lines[-120:]))
        table = "--out", folder / "table", "--workers", 1
        print_row(
            "tag, with every column",
            cell(*(measure(*DISTCAT, *feature.command, file, *table).cpu for file in files)),
            cell(*(singly(size, model, lines) for size in sizes)),
            cell(*(seconds(lambda size=size: list(model.pipe(lines[:size]))) for size in sizes)),
            frames,
            "",
        )
        shutil.rmtree(folder / "table")


def queries(runs: list[Path], lines: list[str], folder: Path) -> None:
    """The review page is given answers, so it gets a copy of each run."""
    pages, sql = [], "SELECT category, sum(count) FROM lexicon GROUP BY ALL"
    for run in runs:
        pages.append(review.measure(Path(shutil.copytree(run, folder / "copy"))))
        shutil.rmtree(folder / "copy")
    words = list(dict.fromkeys(" ".join(lines).split()))[:1000]
    cases: list[tuple[str, tuple[object, ...], Callable[[Path], object], str | None]] = [
        ("lookup", ("house", "wugs"), lambda run: distcat.Lexicon(run).lookup(["house", "wugs"]), None),
        ("similar", ("was",), lambda run: distcat.Lexicon(run).similar("was"), None),
        ("examples", ("house",), lambda run: distcat.Lexicon(run).examples("house"), "a question's examples"),
        ("classes", (3,), lambda run: distcat.Lexicon(run).describe(3), "another category"),
        ("sql", (sql,), lambda run: distcat.Lexicon(run).sql(sql), None),
        ("ask", ("-n", 10), lambda run: distcat.Teacher(run).ask(10), "ten questions"),
    ]
    for name, arguments, call, request in cases:
        call(runs[0])  # imports
        batches = [partial(distcat.Lexicon(run).lookup, words) for run in runs if name == "lookup"]
        print_row(
            f"`{name}`",
            cell(*(measure(*DISTCAT, name, run, *arguments).cpu for run in runs)),
            cell(*(seconds(partial(call, run)) for run in runs)),
            cell(*map(seconds, batches)),
            "",
            cell(*(median(page[request]) for page in pages)) if request else "",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--large", type=int, default=10_000, help="sentences")
    parser.add_argument("--keep", type=Path, help="a folder for the models, so that the next time need not learn them")
    parser.add_argument("--no-spark", action="store_true")
    given = parser.parse_args()
    with given.text.open(encoding="utf-8") as file:
        lines = list(islice((line.strip() for line in file if 2 <= len(line.split()) <= 100), LEARNT + given.large))
    tokens = sum(len(line.split()) for line in lines[LEARNT:])
    print(f"{SMALL} / {len(lines) - LEARNT:,} sentences; the latter have {tokens:,} tokens.")
    print_header("", "command", "Python, singly", "Python, batched", "DataFrame", "review page")
    with TemporaryDirectory() as scratch:
        models = given.keep or Path(scratch)
        for feature in features(lines[:LEARNT], given.run, models):
            apply(feature, lines[LEARNT:], Path(scratch), not given.no_spark)
        queries([models / "parse" / "categories", given.run], lines, Path(scratch))


if __name__ == "__main__":
    main()
