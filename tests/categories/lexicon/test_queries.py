import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from distcat import Lexicon, UserError, induce, load, prune, rollback
from distcat.categories.demo import write_demo_corpus
from distcat.categories.lexicon import concordance
from distcat.categories.lexicon.descriptions import telling_prefixes, telling_suffixes
from distcat.categories.lexicon.rows import most_frequent
from distcat.cli import queries as commands
from distcat.errors import DamagedFileError
from distcat.lexicons.rows import rows_for
from distcat.store.location import Location
from distcat.store.run import LEXICON, Run
from distcat.store.tables import write_table
from tests.categories.lexicon.awkward import AWKWARD, ESCAPE
from tests.conftest import ROOT
from tests.toy import CLASSES, WORDS, toy_sentences

words = st.text("abé\U0001f600\uffee", min_size=1, max_size=3)


@given(st.dictionaries(words, st.integers(1, 4), min_size=1), st.lists(words), st.integers(1, 5))
def test_rows_agree_with_a_scan(tmp_path_factory, counts, asked, size):
    file = Location.of(tmp_path_factory.getbasetemp() / "rows.parquet")
    rows = [{"word": word, "count": count} for word, count in sorted(counts.items())]
    write_table(file, pa.Table.from_pylist(rows), row_group_size=size)
    assert rows_for(file, asked).to_pylist() == [row for row in rows if row["word"] in asked]
    assert most_frequent(file, size, ["word", "count"]).to_pylist() == sorted(rows, key=lambda r: -r["count"])[:size]


def test_a_lookup_reads_only_the_row_groups_that_it_needs(tmp_path):
    file = tmp_path / "lexicon.parquet"
    write_table(Location.of(file), pa.table({"word": [f"w{n:04}" for n in range(1000)]}), row_group_size=100)
    content = bytearray(file.read_bytes())
    for group in set(range(10)) - {3}:
        chunk = pq.read_metadata(file).row_group(group).column(0)
        content[chunk.data_page_offset - 20 : chunk.data_page_offset] = bytes(20)
    file.write_bytes(content)
    assert rows_for(Location.of(file), ["w0350", "zebra"])["word"].to_pylist() == ["w0350"]
    with pytest.raises(DamagedFileError):
        rows_for(Location.of(file), ["w0450"])


def test_lookup_keeps_order_and_normalises(grown_run):
    found = Lexicon(grown_run).lookup([*AWKWARD, "cafe\u0301"])
    assert [row["word"] for row in found] == [*AWKWARD, "café"]
    assert {(row["count"], row["guessed"]) for row in found} == {(12, False)}
    assert Lexicon(grown_run, 1).lookup("café")[0]["guessed"]


def test_guesses_are_the_taggers(grown_run):
    unseen = ["flurbized", "Dog", "blicktion", "42"]
    expected = load(grown_run).decoder.memberships(pa.array(unseen, pa.large_string())).toarray()
    for row, shares in zip(Lexicon(grown_run).lookup(unseen), expected, strict=True):
        assert (row["guessed"], row["count"], row["category"]) == (True, 0, shares.argmax())
        guessed = {entry["category"]: entry["probability"] for entry in row["memberships"]}
        assert [guessed.get(category, 0) for category in range(CLASSES)] == pytest.approx(shares, abs=1e-6)


def test_similar_words_share_a_part_of_speech(toy_run, grown_run):
    assert {row["word"] for row in Lexicon(toy_run).similar("the", 3)} == {"a", "every", "this"}
    lexicon = Lexicon(grown_run)
    rare = min(lexicon.lookup(WORDS["VERB"][4:]), key=lambda row: row["count"] or 1000)["word"]  # in the tail
    found = lexicon.similar(rare, 3)
    assert len(found) == 3 and {row["word"] for row in found} <= set(WORDS["VERB"])


def test_a_category_is_described(toy_run):
    lexicon = Lexicon(toy_run)
    noun, determiner, stop = (row["category"] for row in lexicon.lookup(["dog", "the", "."]))
    description = lexicon.describe(noun, 1)
    assert [row["word"] for row in description["frequent"]] == ["dog"]
    assert set(description["typical"]) <= set(WORDS["NOUN"])
    assert [entry["suffix"] for entry in description["suffixes"]] == ["tion"]
    assert description["before"][0]["category"] == determiner
    assert lexicon.describe(stop)["after"][0]["category"] is None


def test_a_suffix_that_every_category_has_tells_nothing():
    spelt = pa.array([letter * 3 + "ing" for letter in "abcdefghijkl"])
    assert telling_suffixes(spelt, np.arange(12) % 2, 2) == [[], []]


def test_prefixes_tell_as_suffixes_do():
    spelt = pa.array([start + letter * 3 for letter in "abcdefghijkl" for start in ("ki", "wa")])
    found = telling_prefixes(spelt, np.arange(24) % 2, 2)
    assert found == [[{"prefix": "ki", "share": 1}], [{"prefix": "wa", "share": 1}]]


@pytest.mark.parametrize("order", [1, 2])
def test_examples_show_the_taggers_categories(tmp_path, order):
    tagger = induce(write_demo_corpus(tmp_path), tmp_path / "run", classes=12, settings={"hmm.order": order})
    lexicon = Lexicon(tmp_path / "run")
    ambiguous = lexicon.sql("SELECT word FROM lexicon WHERE probability < 0.7 ORDER BY count DESC LIMIT 10")
    lines = [line for word in ambiguous[0].to_pylist() for line in lexicon.examples(word, width=100)]
    # Context decided: some word took more than one category.
    assert len({(line["word"], line["category"]) for line in lines}) > len({line["word"] for line in lines})
    for category in range(12):
        own = lexicon.examples(category=category, width=100)
        assert {line["category"] for line in own} == {category}
        lines += own
    for line in lines:
        assert tagger.tag([*line["left"], line["word"], *line["right"]])[len(line["left"])] == line["category"]


def test_examples_are_the_corpus_sentences(toy_run):
    lines = Lexicon(toy_run).examples("duck", limit=10_000, width=20)
    expected = [(s[:i], s[i + 1 :]) for s in toy_sentences() for i, word in enumerate(s) if word == "duck"]
    assert sorted((line["left"], line["right"]) for line in lines) == sorted(expected)


def test_examples_stop_reading_when_there_are_enough(tmp_path, monkeypatch):
    (tmp_path / "text.txt").write_text("".join(" ".join(sentence) + "\n" for sentence in toy_sentences()))
    induce(tmp_path / "text.txt", tmp_path / "run", classes=CLASSES, settings={"input.shard_bytes": 8000})
    lexicon, read, read_shard = Lexicon(tmp_path / "run"), [], concordance.read_shard
    monkeypatch.setattr(concordance, "read_shard", lambda shard: read.append(shard) or read_shard(shard))
    assert len(lexicon.examples("the", limit=5)) == 5
    assert len(read) == 1 < len(lexicon.version.manifest.facts["shards"])
    assert len(lexicon.examples("the", limit=10_000)) == lexicon.lookup("the")[0]["count"]


def test_sql_joins_the_tables(grown_run, distcat):
    query = "SELECT bool_and(t = tokens) ok, sum(t) n, 'nan'::DOUBLE x FROM categories JOIN "
    query += "(SELECT category, sum(count) t FROM lexicon GROUP BY 1) USING (category)"
    lexicon = Lexicon(grown_run)
    tokens = lexicon.version.manifest.facts["tokens"]
    assert json.loads(distcat("sql", grown_run, query, "--json").stdout) == [{"ok": True, "n": tokens, "x": None}]
    starts = lexicon.sql("SELECT sum(count) FROM transitions WHERE source IS NULL")[0][0].as_py()
    assert starts == lexicon.version.manifest.facts["sentences"] - (12 - 3) * len(AWKWARD)  # copies in excess


@pytest.mark.parametrize(
    "query",
    [
        "SELEC 1",
        "",
        "DELETE FROM lexicon",
        "SELECT word::INT FROM lexicon",
        "FROM '{run}/lexicon.parquet'",
        "COPY lexicon TO '{run}/copy.csv'",
        "SET enable_external_access = true; SELECT 1",
    ],
)
def test_sql_only_reads_its_tables(run, query):
    with pytest.raises(UserError):
        Lexicon(run).sql(query.format(run=run))
    assert not (run / "copy.csv").exists()


def test_sql_never_fetches_extensions(grown_run):
    settings = Lexicon(grown_run).sql("SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'")
    assert settings["value"].to_pylist() == ["false", "false"]


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda lexicon: lexicon.lookup([""]), "empty"),
        (lambda lexicon: lexicon.lookup("\udcff"), "valid Unicode"),
        (lambda lexicon: lexicon.similar("unheard"), "not in the corpus"),
        (lambda lexicon: lexicon.examples(), "either"),
        (lambda lexicon: lexicon.examples("the", category=1), "either"),
        (lambda lexicon: lexicon.examples("the", limit=0), "1 or more"),
        (lambda lexicon: lexicon.describe(CLASSES), "no category"),
        (lambda lexicon: lexicon.export_lines("xml"), "brown, mkcls, tsv"),
    ],
)
def test_mistakes_are_named(grown_run, ask, message):
    with pytest.raises(UserError, match=message):
        ask(Lexicon(grown_run))


def test_other_kinds_of_model(tmp_path, distcat):
    rows = [{"word": "chat", "translation": "cat"}, {"word": "chat", "translation": "chat"}]
    (run := Run(tmp_path)).claim("alignment")
    for kept in (rows, rows[:1]):
        table = pa.Table.from_pylist(kept)
        folder, files = run.stage(lambda folder, table=table: write_table(folder / LEXICON, table, row_group_size=1))
        fields = {"requests": [], "settings": {"text": {"fold_case": True, "separator": "|"}}, "facts": {}, "work": []}
        run.commit(run.last_number(), kind="alignment", folder=folder, files=files, **fields)
    assert rollback(tmp_path, 1) == 3 and prune(tmp_path, 1).versions == [1, 2]
    lexicon = Lexicon(tmp_path)
    assert lexicon.lookup(["chien", "Chat"]) == lexicon.sql("FROM lexicon").to_pylist() == rows
    assert "rollback to 1" in distcat("versions", tmp_path).stdout
    for ask in (lexicon.classes, lexicon.diff, lambda: lexicon.similar("chat"), lambda: lexicon.name(0, "x")):
        with pytest.raises(UserError, match="needs word categories"):
            ask()


@pytest.mark.parametrize("kind", ["alignment", "segmentation", "dependency"])
def test_the_other_models_lexicons_are_read(kind, capsys):
    lexicon = Lexicon(run := ROOT / "tests/stored" / kind)
    word = lexicon.sql("SELECT word FROM lexicon ORDER BY count DESC LIMIT 1")[0][0].as_py()
    assert {row["word"] for row in lexicon.lookup([word, "unheard"])} == {word}
    commands.lookup(str(run), [word])
    printed = capsys.readouterr().out
    assert printed.splitlines()[1].startswith(word) and "[" not in printed


_SESSION = """
import json, sys
from distcat.cli.app import build_app
for arguments in json.loads(sys.argv[1]):
    build_app()(arguments, standalone_mode=False)
assert not {"numba", "pyspark", "ray"} & sys.modules.keys()
"""


def test_commands_print_words_as_text_and_import_nothing_heavy(run):
    asked = [["classes"], ["classes", "0", "-n999"], ["similar", "dog"], ["examples", ESCAPE], ["examples", "-c0"]]
    asked += [["lookup", "[bold]", ESCAPE], ["diff"], ["versions"], ["prune", "--dry-run"]]
    asked += [[*command, "--json"] for command in asked]
    asked += [["sql", "SELECT 1"], ["name", "0", "[red]x"], ["report"], ["rollback", "1"]]
    asked += [["export", "--out", str(run / "words.tsv")]]
    session = json.dumps([[name, str(run), *rest] for name, *rest in asked])
    done = subprocess.run([sys.executable, "-c", _SESSION, session], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "\x1b" not in done.stdout and r"the  \x1b[31mred  saw a dog" in done.stdout
    assert "\n[bold] " in done.stdout and "called [red]x" in done.stderr


def test_a_query_or_an_option_that_a_kind_lacks_is_refused(monkeypatch):
    run = str(ROOT / "tests/stored/segmentation")
    with pytest.raises(UserError, match="holds a segmentation model, for which `lookup` takes no trust_templates"):
        commands.lookup(run, ["a"], trust_templates=True)
    monkeypatch.delattr("distcat.segmentation.queries.export", raising=False)
    with pytest.raises(UserError, match="holds a segmentation model, which `export` cannot show"):
        commands.export(run)
