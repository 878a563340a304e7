"""The command that learns and applies word segmentation."""

from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options, tasks
from distcat.cli.common import show_models
from distcat.cli.console import write_output
from distcat.cli.options import Named
from distcat.errors import UserError
from distcat.segmentation.morphs.cli import ExamplesOption, MorphsOption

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
    morphs: MorphsOption = False,
    examples: ExamplesOption = None,
    *,
    mode: options.Mode,
    learning: options.Learning,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Find the words in unspaced text, and print each line with spaces between them; or split words into morphs."""
    from distcat.segmentation.segmenter import FORMATS
    from distcat.settings import check_choice

    check_choice("--format", format or "text", FORMATS)
    own = options.given({"symbols.unit": symbols, "symbols.table": symbol_classes, "words.list": word_list})
    own |= {"symbols.keep_spaces": True} if keep_spaces else {}
    if morphs and (own or format not in (None, "text")):
        raise UserError("--morphs takes none of --symbols, --symbol-classes, --word-list, --keep-spaces and --format")
    if examples is not None and not (morphs or mode.model):
        raise UserError("--examples are words split into morphs, so they go with --morphs")
    settings = learning.settings() | reading.settings() | own
    mode.check(settings, learning, engines, format, examples=examples)
    out, named, shared = mode.out or "", list(map(Named, files)), learning.of(settings, engines)
    if mode.model is not None:
        _apply(mode, morphs, files, format or "text", settings, engines)
        return
    if morphs:
        from distcat.segmentation.morphs.fit import find_morphs  # quicker to import than all of `segment`

    learnt = (
        find_morphs(named, out, examples, until=learning.until, by=mode.by, **shared)
        if morphs
        else distcat.segment(named, out, until=learning.until, by=mode.by, **shared)
    )
    if isinstance(learnt, distcat.Models):
        show_models(learnt)
    elif learnt and not mode.quiet:
        write_output(learnt.segment_files(format=format or "text"))


def _apply(
    mode: options.Mode,
    morphs: bool,
    files: list[str],
    format: str,
    settings: dict[str, object],
    engines: options.Placement,
) -> None:
    """A stored model knows whether it finds words or morphs."""
    from distcat.job.by_column.models import open_by_column
    from distcat.store.archive import open_model

    path = mode.model or ""
    found = None if mode.out is None else open_by_column(path, None, mode.version, mode.by)
    first = next(iter(found[1].values())) if found else open_model(path, mode.version)
    kind = distcat.Morphology if morphs or first.manifest.kind == distcat.Morphology.KIND else distcat.Segmenter
    first.of_kind(kind.KIND)
    if mode.out is None:
        write_output(kind(first).segment_files(files, format=format, settings=settings))
    else:
        models = distcat.Models[distcat.Segmenter | distcat.Morphology](*found, kind) if found else kind(first)
        distcat.segment_corpus(models, files, mode.out, settings, engines.execution(), mode.drop_missing)


COMMANDS = {tasks.LEARN: [segment]}
