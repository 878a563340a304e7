"""The command that learns and applies word segmentation."""

from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options
from distcat.cli.console import write_output
from distcat.cli.options import Named, check_mode

_Files = Annotated[list[str], Argument(metavar="FILE...", help="Files, folders, globs or -.", show_default=False)]
_Classes = Annotated[
    str | None, Option("--symbol-classes", metavar="FILE", help="Lines of symbol, tab, class; default: induce them.")
]
_Symbols = Annotated[str | None, Option("--symbols", help="auto, graphemes, or phones with spaces between them.")]
_Format = Annotated[str, Option("--format", help="text, or wordseg for symbols with ;eword after each word.")]


def segment(
    files: _Files,
    out: options.OutOption = None,
    model: options.ModelOption = None,
    version: options.VersionOption = None,
    symbol_classes: _Classes = None,
    symbols: _Symbols = None,
    format: _Format = "text",
    *,
    learning: options.Learning,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Find the words in unspaced text, and print each line with spaces between them."""
    from distcat.segmentation.segmenter import FORMATS
    from distcat.settings import check_choice

    check_choice("--format", format, FORMATS)
    own = options.given({"symbols.unit": symbols, "symbols.table": symbol_classes})
    settings = learning.settings() | reading.settings() | own
    check_mode(out, model, version, settings, learning, engines)
    if model is not None:
        write_output(distcat.Segmenter.load(model, version).segment_files(files, format=format, settings=settings))
    elif out and (
        segmenter := distcat.segment(
            list(map(Named, files)), out, until=learning.until, **learning.of(settings, engines)
        )
    ):
        write_output(segmenter.segment_files(format=format))


COMMANDS = {"Segmentation": [segment]}
