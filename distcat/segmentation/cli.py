"""The command that learns and applies word segmentation."""

from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options
from distcat.cli.common import show_models
from distcat.cli.console import write_output
from distcat.cli.options import Named

_Files = Annotated[list[str], Argument(metavar="FILE...", help="Files, folders, globs or -.", show_default=False)]
_Classes = Annotated[
    str | None, Option("--symbol-classes", metavar="FILE", help="Lines of symbol, tab, class; default: induce them.")
]
_WordList = Annotated[str | None, Option("--word-list", metavar="FILE", help="Known words, one on each line.")]
_KeepSpaces = Annotated[bool, Option("--keep-spaces", help="Take the text's spaces for word boundaries.")]
_Symbols = Annotated[str | None, Option("--symbols", help="auto, graphemes, or phones with spaces between them.")]
_Format = Annotated[
    str | None, Option("--format", help="text (default), or wordseg for symbols with ;eword after each word.")
]


def segment(
    files: _Files,
    symbol_classes: _Classes = None,
    symbols: _Symbols = None,
    format: _Format = None,
    word_list: _WordList = None,
    keep_spaces: _KeepSpaces = False,
    *,
    mode: options.Mode,
    learning: options.Learning,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Find the words in unspaced text, and print each line with spaces between them."""
    from distcat.segmentation.segmenter import FORMATS
    from distcat.settings import check_choice

    check_choice("--format", format or "text", FORMATS)
    own = options.given({"symbols.unit": symbols, "symbols.table": symbol_classes, "words.list": word_list})
    own |= {"symbols.keep_spaces": True} if keep_spaces else {}
    settings = learning.settings() | reading.settings() | own
    mode.check(settings, learning, engines, format)
    out, named, shared = mode.out or "", list(map(Named, files)), learning.of(settings, engines)
    if mode.model is not None and mode.out is None:
        stored = distcat.Segmenter.load(mode.model, mode.version)
        write_output(stored.segment_files(files, format=format or "text", settings=settings))
    elif mode.model is not None:
        models = mode.models(distcat.Segmenter)
        distcat.segment_corpus(models, files, out, settings, engines.execution(), mode.drop_missing)
    elif mode.by is not None:
        show_models(distcat.segment(named, out, until=learning.until, by=mode.by, **shared))
    elif (segmenter := distcat.segment(named, out, until=learning.until, **shared)) and not mode.quiet:
        write_output(segmenter.segment_files(format=format or "text"))


COMMANDS = {"Segmentation": [segment]}
