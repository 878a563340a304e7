"""Commands that ask a person for tags and keep the answers."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import distcat
from distcat.cli import options
from distcat.cli.console import print_json, print_table, say, write_output
from distcat.errors import several

if TYPE_CHECKING:
    from distcat.categories.answers.teacher import Answer

_ByOption = Annotated[str | None, Option("--by", metavar="NAME", help="Who says so, for the list of answers.")]
_REACH = 8  # tokens on each side


def ask(run: options.RunArgument, limit: options.LimitOption = 20, as_json: options.JsonOption = False) -> None:
    """Show the tokens whose tags would teach the tagger most."""
    teacher = distcat.Teacher(run)
    questions = teacher.ask(limit)
    if as_json:
        print_json(questions)
        return
    rows = []
    for question in questions:
        tokens, index = question["tokens"], question["index"]
        shown = [*tokens[max(index - _REACH, 0) : index], f"[{tokens[index]}]", *tokens[index + 1 : index + 1 + _REACH]]
        rows.append((tokens[index], question["guess"], question["count"], " ".join(shown)))
    print_table(("word", "guess", "count", "sentence"), rows)
    estimate = "about {accuracy:.0f}% of tokens should have the right tag ({low:.0f} to {high:.0f}%)"
    say(f"After {{answers:,}} answers, {estimate}. This is an estimate.".format_map(teacher.progress()))


def teach(
    run: options.RunArgument,
    file: Annotated[str | None, Argument(help="JSON Lines, lines of word, tab, tag, or CoNLL-U; - for a pipe.")] = None,
    by: _ByOption = None,
    column: Annotated[str, Option(help="Where CoNLL-U has the tags: upos or xpos.")] = "upos",
    tags: Annotated[str | None, Option(metavar="'N V ADJ'", help="Fix a tag set of your own.")] = None,
    encoding: Annotated[str, Option(help="Of the file, if it is not UTF-8.")] = "utf-8",
    publish: Annotated[bool, Option("--publish", help="Put the answers in lexicon.parquet, as a new version.")] = False,
) -> None:
    """Keep answers. Tagging, parsing and the queries use them at once."""
    if file is None and tags is None and not publish:
        raise distcat.UserError("give a file of answers, or - for standard input")
    teacher = distcat.Teacher(run)
    if tags is not None:
        teacher.use_tags(tags.split(), by)
        say(f"The tags are {' '.join(teacher.tags)}.")
    if file is not None:
        if new := teacher.teach(file, by, column=column, encoding=encoding):
            say(f"Stored {_counted(new)} as edit {new[0]['id'].partition('.')[0]}.")
        else:
            say("There is no new answer to store.")
    if publish:
        teacher.publish()


def _counted(some: list["Answer"]) -> str:
    return several(len(some), "answer")


def answers(
    run: options.RunArgument,
    as_json: options.JsonOption = False,
    export: Annotated[bool, Option("--export", help="Print JSON Lines that teach takes.")] = False,
) -> None:
    """List the answers, names and regroupings that people have given, and any projections."""
    teacher = distcat.Teacher(run)
    if export:
        write_output([b"".join(teacher.export())])
    elif as_json:
        print_json(teacher.answers())
    else:
        print_table(("id", "kind", "about", "answer", "by", "time"), map(_row, teacher.answers()))


def _row(answer: "Answer") -> tuple[object, ...]:
    category, into = (
        "a lost category" if own is None else f"category {own}" for own in (answer["category"], answer["into"])
    )
    words = " ".join(answer["words"][:20])
    about, said = {
        "name": (category, answer["tag"]),
        "move": (answer["word"], category),
        "merge": (category, into),
        "split": (words, category),
        "tags": ("", words),
        "projection": (f"{len(answer['words']):,} words", f"tags from {answer['tag']}"),
    }.get(answer["kind"], (answer["word"], answer["tag"]))
    return (
        answer["id"],
        answer["kind"],
        about,
        f"{said}{' (not in force)' * (not answer['holds'])}",
        answer["by"],
        answer["time"],
    )


def retract(
    run: options.RunArgument,
    ids: Annotated[list[str] | None, Argument(help="Of answers, such as 3.2, or of whole edits, such as 3.")] = None,
    word: Annotated[list[str] | None, Option(help="Retract every answer about this word.")] = None,
    by: _ByOption = None,
) -> None:
    """Take answers back. What they had replaced holds again."""
    from distcat.categories.answers.records import tidy

    if not ids and not word:
        raise distcat.UserError("give the ids that `distcat answers` lists, or --word")
    teacher, words = distcat.Teacher(run), set(map(tidy, word or ()))
    about = [answer for answer in teacher.answers() if answer["word"] in words] if words else []
    if unknown := words - {answer["word"] or "" for answer in about}:
        raise distcat.UserError(f"there is no answer about {min(unknown)!r}")
    say(f"Retracted {_counted(teacher.retract([*(ids or ()), *(answer['id'] for answer in about)], by))}.")


COMMANDS = [ask, teach, answers, retract]
