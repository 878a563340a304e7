"""The command that learns and applies a dependency grammar."""

from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options
from distcat.cli.console import write_output
from distcat.cli.options import check_mode
from distcat.errors import UserError


def parse(
    files: Annotated[
        list[str], Argument(help="CoNLL-U with tags, or any text with --categories; - is standard input.")
    ],
    out: options.OutOption = None,
    model: options.ModelOption = None,
    column: Annotated[str | None, Option("--column", help="Learn from the tags in upos (default) or xpos.")] = None,
    categories: Annotated[str | None, Option(metavar="RUN", help="Learn from these induced categories.")] = None,
    format: Annotated[str, Option("--format", help="conllu or brackets.")] = "conllu",
    version: options.VersionOption = None,
    *,
    learning: options.Learning,
    tokenizer: options.TokenizerOption = None,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Learn a dependency grammar, or apply one, and print a tree for each sentence."""
    from distcat.parsing.parser import FORMATS
    from distcat.settings import check_choice

    check_choice("--format", format, FORMATS)
    settings = learning.settings() | reading.settings() | options.given({"text.tokenizer": tokenizer})
    check_mode(
        out, model, version, settings, learning, engines, ("decode", "text."), column=column, categories=categories
    )
    if model is not None:
        write_output(distcat.Parser.load(model, version).parse_files(files, format, settings, engines.workers))
        return
    assert out is not None
    if column and categories:
        raise UserError("the tags come from either --column or --categories")
    shared = learning.of(settings | options.given({"column": column}), engines)
    if parser := distcat.parse(files, out, categories=categories, until=learning.until, **shared):
        write_output(parser.parse_files(None, format, workers=engines.workers))


COMMANDS = {"Parsing": [parse]}
