"""What a new user tries either works, or gets a message that says what to do."""

import io
import os
import shutil
import warnings
from tempfile import mkdtemp

import pytest

from distcat import (
    DistcatWarning,
    Lexicon,
    Teacher,
    UserError,
    induce,
    load,
    parse,
    parse_corpus,
    tag_corpus,
    tag_files,
)
from distcat.categories.tagging import unseen
from distcat.cli.app import build_app
from distcat.io.settings import InputSettings
from distcat.io.sources import find_sources
from tests.io.test_columns import STORED
from tests.toy import CLASSES, toy_text

PROSE = "The dog, a bird, saw the cat.\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """`own` is a parser that induced its categories, and `given` one that was given those of `run`."""
    folder = tmp_path_factory.mktemp("first")
    (corpus := folder / "corpus.txt").write_text(toy_text(80))
    (folder / "prose.txt").write_text(PROSE)
    parse(corpus, folder / "own", config="fast", settings={"induce.classes": CLASSES})
    run = shutil.copytree(folder / "own/categories", folder / "run")
    parse(corpus, folder / "given", config="fast", categories=run)
    return folder


@pytest.fixture
def command(folder, capfd, caplog, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr("distcat.errors._is_command", True)
    caplog.set_level("INFO", "distcat")

    def run(line):
        build_app(line.split())(line.split(), standalone_mode=False)
        return capfd.readouterr().out

    return run


@pytest.mark.parametrize("line", ["classes {}", "classes {} 0", "similar {} dog", "examples {} dog", "export {}"])
def test_a_parser_shows_the_categories_that_it_induced(command, line):
    assert command(line.format("own")) == command(line.format("run")) != ""
    with pytest.raises(UserError, match="name the run folder that was given as --categories"):
        command(line.format("given"))


def test_an_old_parser_shows_the_categories_of_its_time(folder, tmp_path):
    run = shutil.copytree(folder / "own", tmp_path / "own")
    parse(folder / "corpus.txt", run, config="fast", settings={"induce.classes": 4})
    assert [len(Lexicon(run, version).classes()) for version in (1, 2, None)] == [CLASSES, 4, 4]
    Lexicon(run).name(0, "first")
    assert Lexicon(run / "categories").classes()[0]["name"] == "first"


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        *((f"{name} prose.txt run", f"`{name}` takes first the folder") for name in ("tag", "teach", "evaluate")),
        ("lookup dog run", "`lookup` takes first the folder"),
        ("prune prose.txt", "`prune` takes first the folder"),
        ("project run corpus.txt --tags run --aligner absent", "absent is n[^;]*$"),
        ("sql own from/**/transitions", "This model's tables are: lexicon"),
        ("parse prose.txt --model run", "name a run folder of `parse`"),
        ("segment prose.txt --out run", "holds word categories, from `induce`"),
        ("parse prose.txt --out tiny", "for 45 categories; give more text"),
        ("tag run prose.txt --out tagged --format upos", "add > FILE"),
        ("tag run prose.txt --encoding ANSI", "cp1252"),
    ],
)
def test_a_mistake_gets_advice(command, line, advice):
    with pytest.raises(UserError, match=advice):
        command(line)


@pytest.mark.parametrize("line", ["--help", "align --help"])
def test_help_shows_no_value_for_a_switch(command, line):
    assert "--help" in (shown := command(line)) and "bool" not in shown.lower() and "list[" not in shown


def test_a_temporary_folder_is_not_announced(command, caplog):
    induce("corpus.txt", classes=CLASSES, config="fast")
    assert "Lexicon:" in caplog.text and "Published" not in caplog.text


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("tag run corpus.txt --out tagged.txt", "tagged.txt will be one"),
        ("parse corpus.txt --categories run --out trees.conllu --until shards", "trees.conllu will be one"),
        ("segment corpus.txt --out words --until shards", "give --morphs"),
    ],
)
def test_a_likely_mistake_gets_a_notice(command, caplog, line, said):
    command(line)
    assert said in caplog.text


def test_short_help(command):
    assert command("tag -h") == command("tag --help") != ""


def test_text_is_no_path():
    with pytest.raises(UserError, match="text goes in a file"):
        find_sources(["The dog saw a cat."], InputSettings())
    with pytest.raises(UserError, match=r"pyarrow\.table"):
        induce([PROSE])


def test_waiting_for_the_keyboard_is_said(monkeypatch, caplog):
    caplog.set_level("INFO", "distcat")
    monkeypatch.setattr("sys.stdin", io.StringIO())
    for is_terminal in (False, True):
        monkeypatch.setattr(os, "isatty", lambda _, answer=is_terminal: answer)
        find_sources(["-"], InputSettings())
        assert ("Ctrl-D" in caplog.text) == is_terminal


def test_an_interrupted_run_says_how_to_go_on(folder, tmp_path, caplog):
    def interrupt(_):
        raise KeyboardInterrupt

    caplog.set_level("INFO", "distcat")
    for out in (None, tmp_path / "run"):
        with pytest.raises(KeyboardInterrupt):
            induce(folder / "corpus.txt", out, classes=CLASSES, tokenizer=interrupt)
        assert ("the same command goes on" in caplog.text) == bool(out)
    with pytest.raises(UserError, match="was stopped"):
        load(tmp_path / "run")


@pytest.mark.parametrize("way", ["print", "table", "call"])
@pytest.mark.parametrize("name", ["run", "given"])
def test_prose_for_a_model_of_tokenised_text_gets_a_warning(folder, tmp_path, name, way):
    def output(text, tokenizer="auto"):
        (file := tmp_path / "new.txt").write_text(text)
        model, settings = load(folder / name), {"text.tokenizer": tokenizer}
        unseen._warned.clear()
        if way == "call":
            return model(text, tokenizer=tokenizer)
        if way == "table":
            return (tag_corpus if name == "run" else parse_corpus)(model, file, mkdtemp(dir=tmp_path), settings)
        return list(
            tag_files(model, file, "text", settings) if name == "run" else model.parse_files(file, "tree", settings)
        )

    with pytest.warns(DistcatWarning, match=r"such as 'dog,'.*unicode"):
        output(PROSE)
    with warnings.catch_warnings(action="error", category=DistcatWarning):
        output("Mr. Dog saw Dr. Cat .\n")
        output(PROSE, "unicode")
        output(PROSE, "whitespace")


def test_a_tree_is_drawn_for_each_sentence(command, folder):
    (folder / "two.txt").write_text("the dog saw a cat .\n\ndog\n")
    first, second, end = command("parse two.txt --model own --format tree").split("\n\n")
    assert (len(first.split("\n")), second, end) == (6, "dog (root)", "")
    assert "└─ . (punct)" in first


def test_an_export_has_the_tags_as_they_are_taught(folder, tmp_path):
    def tags(run, **options):
        lines = b"".join(Lexicon(run).export_lines("tsv", **options)).decode().splitlines()
        return {line.split("\t")[0]: line.split("\t")[6] for line in lines}

    run = shutil.copytree(folder / "run", tmp_path / "run")
    assert tags(run) == {"word": "upos"} | {r["word"]: r["upos"] for r in Lexicon(run).sql("FROM lexicon").to_pylist()}
    with pytest.warns(DistcatWarning, match="If you meant VERB"):
        Teacher(run).teach([("dog", "INTJ"), ("saw", "verb")])
    Teacher(run).move("cat", 0)
    assert tags(run)["dog"] == tags(run, cut=2)["dog"] == "INTJ"
    assert set(tags(STORED / "categories").values()) == {"upos", ""}


def test_a_column_that_was_named_in_lower_case_is_found_again(tmp_path):
    rows = "".join(f"1,{line}\n" for line in toy_text(40).splitlines())
    (file := tmp_path / "reviews.csv").write_text("id,Review\n" + rows)
    tagger = induce(file, classes=CLASSES, config="fast", settings={"input.column": "review"})
    with warnings.catch_warnings(action="error", category=DistcatWarning):
        assert b"".join(tag_files(tagger, file)).count(b"\n") == 40
