"""The command that scores any kind of model."""

from typing import Annotated, Any

from typer import Argument, Option

from distcat.cli import options
from distcat.cli.console import print_json, print_table


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 2) if isinstance(value, float) else value


def evaluate(
    run: options.RunArgument,
    gold: Annotated[str, Argument(help="CoNLL-U, gold links or spaced text; for perplexity, any text.")],
    column: Annotated[str | None, Option(help="Categories: score against upos (default) or xpos.")] = None,
    confusion: Annotated[bool, Option("--confusion", help="Categories: add the confusion table.")] = False,
    text: Annotated[str | None, Option(help="Alignment: the bitext that the gold labels.")] = None,
    target: Annotated[str | None, Option(help="Alignment: the target side, if --text is the source alone.")] = None,
    links: Annotated[str | None, Option(help="Alignment: how the two directions combine.")] = None,
    max_words: Annotated[int | None, Option(min=1, help="Parsing: score sentences up to this length.")] = None,
    as_json: options.JsonOption = False,
    version: options.VersionOption = None,
    trust_templates: options.TrustTemplatesOption = False,
    *,
    reading: options.FileInput,
) -> None:
    """Score a model against gold labels, in percent."""
    import distcat

    particular = {
        "column": column,
        "confusion": confusion or None,
        "text": text,
        "target": target,
        "links": links,
        "max_words": max_words,
    }
    scores = distcat.evaluate(
        run, gold, version=version, settings=reading.settings(), trust_templates=trust_templates, **particular
    )
    scores = {name: _rounded(value) for name, value in scores.items()}
    if as_json:
        print_json(scores)
        return
    table = scores.pop("confusion", None)
    shown = {name: value if isinstance(value, list) else [value] for name, value in scores.items()}
    print_table(
        ("measure", "value"), ((k, " ".join("-" if v is None else str(v) for v in vs)) for k, vs in shown.items())
    )
    if table:
        print()
        print_table(("category", *table["tags"]), ((number, *row) for number, row in enumerate(table["counts"])))


COMMANDS = [evaluate]
