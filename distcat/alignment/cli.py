"""The command that learns and applies word alignments."""

from typing import Annotated

from typer import Argument, Option

from distcat.cli import options
from distcat.cli.console import write_output
from distcat.cli.options import check_mode

_LINKS = "posterior (default), forward, reverse, intersection, union or grow-diag-final-and."


def align(
    bitext: Annotated[str, Argument(help="Lines of source ||| target, a table, or the first of two parallel files.")],
    target: Annotated[str | None, Argument(help="The second of two parallel files.", show_default=False)] = None,
    out: options.OutOption = None,
    model: options.ModelOption = None,
    links: Annotated[str, Option("--links", metavar="MODE", help=_LINKS, show_default=False)] = "posterior",
    dictionary: Annotated[str | None, Option(metavar="FILE", help="Known pairs: source word, tab, target.")] = None,
    source_language: Annotated[str | None, Option(help="Stem the source as this language, such as en.")] = None,
    target_language: Annotated[str | None, Option(help="Stem the target as this language.")] = None,
    version: options.VersionOption = None,
    *,
    learning: options.Learning,
    tokenizer: options.TokenizerOption = None,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Align the words of tokenised sentence pairs: a line of i-j links for each input line."""
    import distcat
    from distcat.alignment.aligner import Aligner
    from distcat.alignment.model.links import MODES
    from distcat.settings import check_choice
    from distcat.store.run import Run

    if tokenizer not in (None, "auto", "whitespace"):
        raise distcat.UserError("links count tokens, so a bitext is always split at white space: tokenise it first")
    check_choice("--links", links, MODES)
    languages = options.given({"source_language": source_language, "target_language": target_language})
    settings, execution = learning.settings() | reading.settings() | languages, engines.execution()
    check_mode(out, model, version, settings, learning, engines, dictionary=dictionary)
    if model is not None:
        stored = Aligner(Run(model).version(version, "alignment"))
        write_output(stored.align_files(bitext, target, links, settings, engines.workers))
        return
    request = {"target": target, "dictionary": dictionary, "config": learning.config, "settings": settings}
    aligner = distcat.align(bitext, out, **request, execution=execution, until=learning.until, force=learning.force)
    if aligner:
        write_output(aligner.align_files(links=links, workers=engines.workers))


COMMANDS = {"Alignment": [align]}
