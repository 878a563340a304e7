"""Commands that learn and apply word categories."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.categories.answers import cli as teaching
from distcat.categories.lexicon import cli
from distcat.categories.review.cli import review
from distcat.cli import options, tasks
from distcat.cli.common import show_models
from distcat.cli.console import print_table, write_output


def _show_categories(tagger: "distcat.Tagger") -> None:
    from distcat.categories.stored import CATEGORIES
    from distcat.store.tables import read_table

    names, rows = tagger.names, enumerate(read_table(tagger.version.file(CATEGORIES)).to_pylist())
    cells = [
        (
            names.get(own, str(own)),
            row["tokens"],
            row["words"],
            " ".join(word[:24] for word in row["examples"][:8]),
            row.get("upos") or "",
        )
        for own, row in rows
    ]
    print_table(("category", "tokens", "words", "examples", "guess"), cells)


def induce(
    corpus: Annotated[list[str], Argument(help="Files, folders, globs, URLs, or - for standard input.")],
    out: Annotated[str, Option("--out", metavar="RUN", help="The run folder.")],
    classes: Annotated[int | None, Option("--classes", help="How many categories; default: 45.")] = None,
    seeds: Annotated[str | None, Option(metavar="FILE", help="Known words: word, tab, category name.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Cluster again, then match the numbers to the old ones.")] = False,
    max_drift: Annotated[float | None, Option(help="Do not publish if over this percentage of tokens move.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be read and redone.")] = False,
    by: options.ByOption = None,
    *,
    learning: options.Learning,
    tokenizer: options.SegmentingOption = None,
    language: options.LanguageOption = None,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Learn word categories and a tagger. Run again, it resumes or updates."""
    from distcat.store.run import Run

    own = options.given(
        {"classes": classes, "max_drift": max_drift, "text.tokenizer": tokenizer, "text.language": language}
    )
    settings = learning.settings() | reading.settings() | own
    config, force = learning.config, learning.force
    if dry_run:
        plan = distcat.plan_induction(
            corpus, out, config=config, settings=settings, seeds=seeds, fresh=fresh, force=force, by=by
        )
        print_table(("file", "bytes", "action"), plan.files)
        print(plan.outlook)
        return
    shared = learning.of(settings, engines)
    if by is not None:
        show_models(distcat.induce(corpus, out, seeds=seeds, fresh=fresh, until=learning.until, by=by, **shared))
        return
    before = Run(out).numbers() if not Run(out).folder.stat() else []
    tagger = distcat.induce(corpus, out, seeds=seeds, fresh=fresh, until=learning.until, **shared)
    if tagger and tagger.version.number not in before:
        _show_categories(tagger)


def tag(
    run: options.ModelArgument,
    files: Annotated[list[str] | None, Argument(help="Text to tag; default: standard input.")] = None,
    format: Annotated[str | None, Option("--format", help="text, ids, upos, conllu, elan, flex or vertical.")] = None,
    out: Annotated[str | None, Option("--out", metavar="DIR", help="Write Parquet, keeping other columns.")] = None,
    drop_missing: options.DropMissingOption = False,
    by: options.ByOption = None,
    version: options.VersionOption = None,
    trust_templates: options.TrustTemplatesOption = False,
    assignments: options.SetOption = None,
    tokenizer: options.SegmentingOption = None,
    language: options.LanguageOption = None,
    *,
    reading: options.CorpusInput,
    engines: options.Placement,
) -> None:
    """Give each word of a text its category in context, and a guess at its universal tag."""
    from distcat.job.by_column.models import open_models
    from distcat.settings import parse_assignments

    settings = (
        parse_assignments(assignments or ())
        | reading.settings()
        | options.given({"text.tokenizer": tokenizer, "text.language": language})
    )
    execution = engines.execution()
    options.check_output(out, engines, drop_missing, format)
    tagger = open_models(partial(distcat.Tagger, trust_templates=trust_templates), "categories", run, version, by)
    if out is None:
        write_output(distcat.tag_files(tagger, files or ["-"], format or "text", settings, engines.workers))
    else:
        distcat.tag_corpus(tagger, files or ["-"], out, settings, execution, drop_missing)


def demo(
    out: Annotated[str | None, Option("--out", metavar="RUN", help="Keep the categories in this run folder.")] = None,
    config: Annotated[str, Option("--config", help="A preset of induce, such as default, or a TOML file.")] = "fast",
) -> None:
    """Go from raw text to categories, tags and a tree, on text that ships with Python."""
    from distcat.categories.demo import CLASSES, SENTENCE, compiling_the_parser, write_demo_corpus

    with TemporaryDirectory(prefix="distcat-") as scratch, compiling_the_parser(Path(scratch)):
        corpus = write_demo_corpus(Path(scratch))
        tagger = distcat.induce(corpus, out, classes=CLASSES, config=config)
        parser = distcat.parse(corpus, categories=tagger, config="fast")
        (sentence := Path(scratch, "sentence.txt")).write_text(SENTENCE, "utf-8")
        [words], tree = parser.analyse(SENTENCE), b"".join(parser.parse_files(sentence, "tree"))
        print("1. Categories of words that are used alike, learnt from the Python language reference (induce):\n")
        _show_categories(tagger)
    print("\n2. A new sentence, with a guess at each word's part of speech (tag):\n")
    print(*(f"{word.text}/{word.upos}" for word in words))
    print("\n3. Its tree, with each word under the one that it depends on (parse --format tree):\n")
    print(tree.decode(), end="")
    print("Now try text of your own: distcat induce FILE --out run")


COMMANDS = {
    tasks.START: [demo],
    tasks.LEARN: [induce],
    tasks.APPLY: [tag],
    tasks.EXPLORE: [cli.classes, cli.similar],
    tasks.CORRECT: [review, *teaching.COMMANDS, cli.name],
    tasks.MAINTAIN: [cli.diff],
}
