import csv
import json
import shutil
import subprocess
import sys

import pyarrow as pa
import pytest

from distcat import Dictionary, UserError, align
from distcat.alignment.dictionary.confidence import confidence
from distcat.cli import queries as commands
from tests.alignment.languages import WORDS
from tests.categories.lexicon.awkward import ESCAPE, FORMULAS
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def run(aligner):
    return aligner.version.run.folder.url


def test_the_likely_entries_are_the_true_translations(aligner):
    dictionary = Dictionary(aligner)
    likely, everything = dictionary.entries(), dictionary.entries(min_confidence=0)
    assert dict(zip(*(likely[side].to_pylist() for side in ("word", "translation")), strict=True)) == WORDS
    assert len(likely) == len(WORDS) < len(everything)
    least = round(min(likely["confidence"].to_pylist()), 3)
    assert len(dictionary.entries(min_confidence=least)) == len(WORDS)


def test_confidence_grows_with_the_evidence_and_treats_the_sides_alike():
    rows = [(0.5, 0.2, 3), (0.2, 0.5, 3), (0.5, 0.2, 30), (0.5, 0.4, 3), (0, 0, 0)]
    table = pa.table([*zip(*rows, strict=True)], ["probability", "reverse_probability", "count"])
    plain, mirrored, frequent, mutual, nothing = confidence(table)
    assert 0 < nothing < 0.1 < plain == mirrored < min(frequent, mutual)


def test_a_word_is_looked_up_on_either_side(run, capsys):
    dictionary = Dictionary(run)
    [forth], [back] = (dictionary.lookup(word, min_confidence=0.5) for word in ("horse", "umare\u0301"))
    assert (forth["word"], forth["translation"], forth["side"]) == ("horse", "umaré", "source")
    assert back == forth | {"side": "target"}
    assert dictionary.lookup("horse", side="target") == dictionary.lookup("unheard") == []
    everything = dictionary.entries(min_confidence=0).to_pylist()
    found = dictionary.lookup("inuko")
    assert {row["word"] for row in found} == {row["word"] for row in everything if row["translation"] == "inuko"}
    assert [row["count"] for row in found] == sorted((row["count"] for row in found), reverse=True)
    commands.lookup(run, ["inuko"])
    assert capsys.readouterr().out.splitlines()[1].split()[:2] == ["dog", "inuko"]


def test_examples_have_the_training_texts_lines_and_links(run, aligner, pairs, capsys):
    dictionary, links = Dictionary(run), aligner.align([pair[:2] for pair in pairs])
    expected = [
        {"line": line, "source": source, "target": target, "links": own}
        for line, ((source, target, _), own) in enumerate(zip(pairs, links, strict=True), 1)
        if "dog" in source
    ]
    assert dictionary.examples("dog", limit=999) == dictionary.examples("inuko", limit=999) == expected
    assert dictionary.examples("inuko", translation="dog", limit=3) == expected[:3]
    assert dictionary.examples("dog", translation="miru") == []
    commands.examples(run, "inuko", limit=1)
    title, source, target, printed = capsys.readouterr().out.splitlines()
    assert title == f"line {expected[0]['line']}" and "[dog]" in source and "[inuko]" in target
    assert source.count("[") == 1 and printed.count("-") == len(expected[0]["links"])


def test_words_stay_text(pairs, tmp_path, capsys):
    odd = [*FORMULAS, 'a"b', "tab\there", ESCAPE]
    align(
        [pair[:2] for pair in pairs[:30]] + [([word], [word + "z"]) for word in odd] * 5,
        run := tmp_path / "run",
        config="fast",
    )
    commands.export(str(run), out=str(tmp_path / "words.tsv"))
    with (tmp_path / "words.tsv").open(encoding="utf-8", newline="") as file:
        rows = {row["word"]: row for row in csv.DictReader(file, delimiter="\t")}
    for word in odd:
        spelt = "'" * (word in FORMULAS) + word
        assert rows[spelt]["translation"] == spelt + "z" and float(rows[spelt]["confidence"]) >= 0.5
    commands.lookup(str(run), [ESCAPE])
    commands.examples(str(run), ESCAPE)
    assert "\x1b" not in capsys.readouterr().out
    with pytest.raises(UserError, match="belongs to the run folder"):
        Dictionary(run).export(run / "lexicon.parquet")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda run: Dictionary(run).lookup("dog", side="left"), "source, target"),
        (lambda run: Dictionary(run).export_lines(min_confidence=50), "from 0 to 1"),
        (lambda run: Dictionary(run).entries(min_confidence=float("nan")), "from 0 to 1"),
        (lambda run: Dictionary(run).examples("dog", side="target"), "not in the bitext's target side"),
        (lambda run: Dictionary(ROOT / "tests/stored/categories"), "needs an alignment model"),
        (lambda run: Dictionary(3), "give an aligner"),
        (lambda run: commands.export(run, format="brown"), "one of tsv"),
        (lambda run: commands.examples(run, category="3"), "takes no --category"),
        (lambda run: commands.examples(run), "give a word"),
    ],
)
def test_mistakes_are_named(run, ask, message):
    with pytest.raises(UserError, match=message):
        ask(run)


def test_examples_need_the_work_folder(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("work"))
    assert Dictionary(copy).lookup("dog")
    with pytest.raises(UserError, match="with the folder work"):
        Dictionary(copy).examples("dog")


def test_an_aligner_of_release_2_has_a_dictionary():
    dictionary = Dictionary(ROOT / "tests/stored/0.2/alignment")
    entry = dictionary.entries().to_pylist()[0]
    assert dictionary.lookup(entry["translation"], side="target")[0]["word"] == entry["word"]
    assert dictionary.examples(entry["word"], translation=entry["translation"])


_SESSION = """
import sys
from distcat.cli.app import build_app
for arguments in (["lookup", sys.argv[1], "inuko", "--json"], ["export", sys.argv[1], "--min-confidence=0.6"]):
    build_app()(arguments, standalone_mode=False)
assert "numba" not in sys.modules
"""


def test_lookup_and_export_load_no_model(run):
    done = subprocess.run([sys.executable, "-c", _SESSION, run], capture_output=True, encoding="utf-8", check=True)
    found, header, *rows = done.stdout.splitlines()
    assert json.loads(found)[0]["word"] == "dog" and header.startswith("word\ttranslation\tconfidence") and rows
