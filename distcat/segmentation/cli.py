"""The command that learns and applies word segmentation."""

from typing import Annotated

from typer import Argument, Option

from distcat.cli import options
from distcat.cli.console import write_output
from distcat.cli.options import check_mode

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
    from distcat.segmentation.fit import KIND, learn_words
    from distcat.segmentation.segmenter import FORMATS, Segmenter
    from distcat.segmentation.settings import SegmentationSettings
    from distcat.settings import check_choice, load_settings
    from distcat.store.run import Run

    check_choice("--format", format, FORMATS)
    own = options.given({"symbols.unit": symbols, "symbols.table": symbol_classes})
    settings = learning.settings() | reading.settings() | own
    check_mode(out, model, version, settings, learning, engines)
    if model is not None:
        write_output(
            Segmenter(Run(model).version(version, KIND)).segment_files(files, format=format, settings=settings)
        )
        return
    assert out is not None
    chosen = load_settings(SegmentationSettings, learning.config, settings)
    segmenter, sources = learn_words(
        files, out, chosen, engines.execution(), learning.until, learning.force, learning.config
    )
    if segmenter:
        write_output(segmenter.segment_sources(sources, chosen.input, format))


COMMANDS = {"Segmentation": [segment]}
