"""The CPU time of the review page's requests, on run folders of different sizes.

Run it with `python benchmarks/review.py SMALL_RUN LARGE_RUN`. Each is copied first, since it is given answers.
"""

import json
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import distcat
from distcat.categories.review.requests import Review

BATCHES = 5


def measure(run: Path) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = defaultdict(list)

    @contextmanager
    def timed(title: str) -> Iterator[None]:
        start = time.process_time()
        yield
        seconds[title].append(time.process_time() - start)

    def call(title: str, request: str, **arguments: object) -> Any:
        with timed(title):
            return json.loads(json.dumps(review.call(request, json.dumps(arguments).encode())))

    with timed("starting, and the page"):
        (review := Review(run)).page()
    rare = distcat.Lexicon(run).sql("SELECT word FROM lexicon ORDER BY count, word DESC LIMIT 1")[0][0].as_py()
    for batch in range(BATCHES):
        for asked in call("ten questions", "questions", skip=[]):
            tokens, index, guess = (asked["question"][key] for key in ("tokens", "index", "guess"))
            call("a question's examples", "lines", word=tokens[index], limit=8)
            call("saving an answer", "tag_token", tokens=tokens, index=index, tag=guess)
            call("progress", "progress")
        call("200 lines of a word", "lines", word=tokens[index], limit=200)
        call("a step of the search for a rare word", "lines", word=rare, limit=200)
        call("the list of categories", "categories")
        call("a category, after a regrouping", "category", category=batch + 1, limit=300)
        word = call("another category", "category", category=batch, limit=300)["words"][0][0]
        call("200 lines of a category", "lines", category=batch, limit=200)
        call("moving a word", "move", words=[word], category=batch + 1)
    return seconds


def main() -> None:
    for run in map(Path, sys.argv[1:]):
        with TemporaryDirectory() as scratch:
            seconds = measure(Path(shutil.copytree(run, Path(scratch, "run"))))
        print(f"{run}, {distcat.versions(run)[-1]['tokens']:,} tokens: CPU milliseconds, the first time and the median")
        for title, own in seconds.items():
            print(f"  {title:40}{1000 * own[0]:8.0f}{1000 * median(own):8.0f}")


if __name__ == "__main__":
    main()
