"""The commands that learn and apply word alignments, and carry tags across them."""

from typing import Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options, tasks
from distcat.cli.common import show_models
from distcat.cli.console import say, write_output

_LINKS = "posterior (default), forward, reverse, intersection, union or grow-diag-final-and."


def align(
    bitext: Annotated[str, Argument(help="Lines of source ||| target, a table, or the first of two parallel files.")],
    target: Annotated[str | None, Argument(help="The second of two parallel files.", show_default=False)] = None,
    links: Annotated[str, Option("--links", metavar="MODE", help=_LINKS, show_default=False)] = "posterior",
    dictionary: Annotated[str | None, Option(metavar="FILE", help="Known pairs: source word, tab, target.")] = None,
    source_language: Annotated[str | None, Option(help="Stem the source as this language, such as en.")] = None,
    target_language: Annotated[str | None, Option(help="Stem the target as this language.")] = None,
    tokens: Annotated[bool, Option("--tokens", help="Print source ||| target ||| links.")] = False,
    scores: Annotated[bool, Option("--scores", help="Start each line with the pair's score, from 0 to 1.")] = False,
    *,
    mode: options.Mode,
    learning: options.Learning,
    tokenizer: options.TokenizerOption = None,
    reading: options.CorpusInput,
    engines: options.TrainingPlacement,
) -> None:
    """Align the words of tokenised sentence pairs: a line of i-j links for each input line."""
    from distcat.alignment.model.links import MODES
    from distcat.settings import check_choice

    check_choice("--links", links, MODES)
    languages = options.given({"source_language": source_language, "target_language": target_language})
    settings = learning.settings() | reading.settings() | languages | options.given({"text.tokenizer": tokenizer})
    mode.check(settings, learning, engines, None, ("text.tokenizer",), dictionary=dictionary)
    if scores and mode.model is None and (mode.quiet or mode.by is not None):
        raise distcat.UserError(f"{'--quiet' if mode.quiet else '--by'} prints no results, so it takes no --scores")
    out, until, shared = mode.out or "", learning.until, learning.of(settings, engines)
    if mode.model is not None and mode.out is None:
        stored = distcat.Aligner.load(mode.model, mode.version)
        write_output(stored.align_files(bitext, target, links, settings, engines.workers, tokens, scores))
    elif mode.model is not None:
        if target is not None:
            raise distcat.UserError("workers cannot share two parallel files; join them as source ||| target lines")
        models = mode.models(distcat.Aligner)
        distcat.align_corpus(
            models, bitext, out, settings, engines.execution(), mode.drop_missing, links=links, scores=scores
        )
    elif mode.by is not None:
        show_models(distcat.align(bitext, out, target=target, dictionary=dictionary, until=until, by=mode.by, **shared))
    else:
        aligner = distcat.align(bitext, out, target=target, dictionary=dictionary, until=until, **shared)
        if aligner and not mode.quiet:
            write_output(aligner.align_files(links=links, workers=engines.workers, tokens=tokens, scores=scores))


def project(
    run: Annotated[str, Argument(metavar="RUN", help="The run folder of word categories that gets the tags.")],
    bitext: Annotated[str | None, Argument(help="As for align; default: the aligner's training text.")] = None,
    target: Annotated[str | None, Argument(help="The second of two parallel files.", show_default=False)] = None,
    tags: Annotated[
        str | None, Option(metavar="FILE|RUN", help="CoNLL-U or a tagger for the other side; default: its own file.")
    ] = None,
    aligner: Annotated[str | None, Option(metavar="RUN", help="Use this aligner; default: learn one.")] = None,
    onto: Annotated[str, Option(help="The side in RUN's language: source or target.")] = "target",
    by: Annotated[str | None, Option(metavar="NAME", help="Who does it, for the list of answers.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Threads; default: all cores.")] = None,
    *,
    tokenizer: options.TokenizerOption = None,
    reading: options.CorpusInput,
) -> None:
    """Carry universal tags across a bitext's links, as evidence for the other language's tagger."""
    settings = reading.settings() | options.given({"text.tokenizer": tokenizer})
    stored = distcat.project(
        run, bitext, target, tags=tags, aligner=aligner, onto=onto, settings=settings, workers=workers, by=by
    )
    if stored:
        say(f"Stored the projection as edit {stored['id'].partition('.')[0]}, which `distcat retract` takes back.")
    else:
        say("The run has this projection already.")


COMMANDS = {tasks.LEARN: [align], tasks.CORRECT: [project]}
