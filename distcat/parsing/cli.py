"""The command that learns and applies a dependency grammar."""

from typing import Annotated

from typer import Argument, Option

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
    from distcat.parsing.fit import KIND, learn_grammar
    from distcat.parsing.parser import FORMATS, Parser
    from distcat.parsing.settings import DependencySettings
    from distcat.settings import check_choice, load_settings
    from distcat.store.run import Run

    check_choice("--format", format, FORMATS)
    settings = learning.settings() | reading.settings() | options.given({"text.tokenizer": tokenizer})
    execution, workers = engines.execution(), engines.workers
    check_mode(
        out, model, version, settings, learning, engines, ("decode", "text."), column=column, categories=categories
    )
    if model is not None:
        write_output(Parser(Run(model).version(version, KIND)).parse_files(files, format, settings, workers))
        return
    assert out is not None
    if column and categories:
        raise UserError("the tags come from either --column or --categories")
    chosen = load_settings(DependencySettings, learning.config, settings | options.given({"column": column}))
    parser, sources = learn_grammar(
        files, out, categories, chosen, execution, learning.until, learning.force, learning.config
    )
    if parser:
        write_output(parser.parse_sources(sources, format, chosen, workers))


COMMANDS = {"Parsing": [parse]}
