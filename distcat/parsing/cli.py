"""The command that learns and applies a dependency grammar."""

from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options, tasks
from distcat.cli.common import show_models
from distcat.cli.console import write_output
from distcat.errors import UserError


def parse(
    files: Annotated[list[str], Argument(help="Any text, with or without tags; - is standard input.")],
    column: Annotated[str | None, Option("--column", help="Learn from the tags in upos (default) or xpos.")] = None,
    categories: Annotated[str | None, Option(metavar="RUN", help="Learn from this run's universal tags.")] = None,
    classes: Annotated[int | None, Option("--classes", help="Categories to induce, if any; default: 45.")] = None,
    format: Annotated[str | None, Option("--format", help="conllu (default), tree, brackets or chunks.")] = None,
    labels: Annotated[bool, Option("--labels", help="Name each phrase in brackets: S, NP, PP, ...")] = False,
    use_trees: Annotated[bool, Option("--use-trees", help="Learn from the input's own trees, and keep them.")] = False,
    *,
    mode: options.Mode,
    learning: options.Learning,
    tokenizer: options.SegmentingOption = None,
    language: options.LanguageOption = None,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Learn a dependency grammar, or apply one, and print a tree for each sentence."""
    from distcat.parsing.printing import check_format

    check_format(printed := format or "conllu", labels)
    settings = (
        learning.settings()
        | reading.settings()
        | options.given({"text.tokenizer": tokenizer, "text.language": language, "induce.classes": classes})
        | options.given({"use_trees": use_trees})
    )
    mode.check(settings, learning, engines, format, ("decode", "text."), column=column, categories=categories)
    if column and categories:
        raise UserError("the tags come from either --column or --categories")
    if classes and (column or categories):
        raise UserError("--classes is for inducing categories, so it goes with neither --column nor --categories")
    out, until = mode.out or "", learning.until
    shared = learning.of(settings | options.given({"column": column}), engines)
    if mode.model is not None and mode.out is None:
        stored = distcat.Parser.load(mode.model, mode.version)
        write_output(stored.parse_files(files, printed, settings, engines.workers, labels=labels))
    elif mode.model is not None:
        distcat.parse_corpus(mode.models(distcat.Parser), files, out, settings, engines.execution(), mode.drop_missing)
    elif mode.by is not None:
        show_models(distcat.parse(files, out, categories=categories, until=until, by=mode.by, **shared))
    elif (parser := distcat.parse(files, out, categories=categories, until=until, **shared)) and not mode.quiet:
        write_output(parser.parse_files(None, printed, workers=engines.workers, labels=labels))


COMMANDS = {tasks.LEARN: [parse]}
