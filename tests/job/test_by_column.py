"""`--by`: a model for each value of a column."""

import pickle
import shutil
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import distcat
from distcat import DistcatWarning, UserError
from distcat.job.by_column import splitting
from distcat.job.by_column.folders import folder_name, shortened, value_in
from distcat.store.location import RESERVED, UNUSABLE
from tests.applying import APPLIERS, command, rows_in, write_rows
from tests.learners import LEARNERS
from tests.toy import CLASSES, toy_sentences, toy_text

LEARN, SPELLINGS = LEARNERS["categories"], {"en": str, "../UP": str.upper, None: lambda text: text[::-1]}
ROWS = [
    {"id": id, "lang": (lang := list(SPELLINGS)[id % 3]), "text": SPELLINGS[lang](" ".join(words))}
    for id, words in enumerate(toy_sentences(120))
]


def numbers(models):
    return {value: model.version.number for value, model in models.items()}


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("by")
    LEARN(write_rows(folder / "a.jsonl", ROWS), folder / "runs", by="lang")
    return folder / "runs"


@given(st.none() | st.text(), st.none() | st.text())
@example("__HIVE_DEFAULT_PARTITION__", None)
@example("e\u0301" * 200, "\U0001f600" * 200)
@example("a#1", "%41")
def test_a_value_has_a_safe_folder_of_its_own(value, other):
    name = folder_name("a/b=c", value)
    assert name.count("=") == 1
    assert not (set(name) & set('/\\:*?"<>| ') or UNUSABLE.search(name) or RESERVED.search(name))
    assert len(folder_name("\U0001f600" * 99, value).encode()) <= 255
    assert value_in(name) == shortened(value) == shortened(value_in(name))
    assert (name == folder_name("a/b=c", other)) == (value == other)


def test_each_value_has_the_model_of_its_rows(learnt):
    models = pickle.loads(pickle.dumps(distcat.load(learnt)))
    assert sorted(path.name for path in learnt.glob("*=*")) == [
        "lang=..%2FUP",
        "lang=__HIVE_DEFAULT_PARTITION__",
        "lang=en",
    ]
    for value in SPELLINGS:
        alone = LEARN([row["text"].split() for row in ROWS if row["lang"] == value], None)
        assert (
            models[value].version.manifest.files["lexicon.parquet"] == alone.version.manifest.files["lexicon.parquet"]
        )
    assert distcat.Lexicon(learnt / "lang=..%2FUP").lookup("THE")
    for mistake in (distcat.Lexicon, distcat.Tagger.load, distcat.versions):
        with pytest.raises(UserError, match="has a model for each value of lang; name one"):
            mistake(learnt)
    with pytest.raises(UserError, match="holds word categories for each value of lang"):
        LEARN(learnt.parent / "a.jsonl", learnt, by="id")
    with pytest.raises(UserError, match="is an input of this run"):
        distcat.report(learnt / "lang=en", learnt.parent / "a.jsonl")


@pytest.mark.parametrize("kind", ["alignment", "segmentation", "dependency"])
def test_the_other_learners_from_a_table(tmp_path, kind):
    applier = APPLIERS[kind]
    rows = [row | {"id": id, "part": id % 2} for id, row in enumerate(applier.rows(60))]
    models = LEARNERS[kind](pa.Table.from_pylist(rows), tmp_path / "part=7/runs", by="part")
    alone = LEARNERS[kind](pa.Table.from_pylist(rows[1::2]), None)
    assert models["1"].version.manifest.files == alone.version.manifest.files
    applier(models, write_rows(tmp_path / "a.parquet", rows[:6]), tmp_path / "T")
    rows = rows_in(tmp_path / "T")
    assert list(map(applier.result, rows)) == [applier.expected(models[str(row["part"])], row) for row in rows]


def test_reruns_read_only_what_is_new_and_guard_each_value(tmp_path, monkeypatch):
    read, read_records = [], splitting.read_records

    def noted(reading, *arguments, **options):
        read.append(reading.piece.source.name)
        return read_records(reading, *arguments, **options)

    def plan():
        settings = LEARN.settings | small
        return distcat.plan_induction(corpus, out, config="fast", settings=settings, by="lang").outlook.split("\n")

    monkeypatch.setattr(splitting, "read_records", noted)
    corpus, out, small = tmp_path / "corpus", tmp_path / "runs", {"input.shard_bytes": 8000}
    english = write_rows(corpus / "a.jsonl", ROWS[::3])
    write_rows(corpus / "b.jsonl", ROWS[1::3] + ROWS[:6:3])
    assert numbers(LEARN(corpus, out, small, by="lang")) == {"en": 1, "../UP": 1}
    assert numbers(LEARN(corpus, out, small, by="lang")) == {"en": 1, "../UP": 1}
    assert sorted(read) == ["a.jsonl", "b.jsonl"]

    english.unlink()
    write_rows(corpus / "c.jsonl", [row | {"lang": "../UP"} for row in ROWS[::3]] + [{"lang": "xx", "text": "a"}])
    before = contents(out)
    upper, refused, new = plan()
    assert contents(out) == before
    assert "may publish version 2" in upper
    assert refused.startswith("lang=en: Would be refused: the corpus has shrunk")
    assert "may then publish version 1" in new
    with pytest.warns(DistcatWarning, match="No new model for lang=(en|xx)"):
        models = LEARN(corpus, out, small, by="lang")
    assert numbers(models) == {"en": 1, "../UP": 2}
    assert list(models.failures) == ["en", "xx"]
    assert sorted(read) == ["a.jsonl", "b.jsonl", "c.jsonl", "c.jsonl"]
    assert len(list(out.glob("work/*/*"))) == 2  # the copy of the file that is gone has gone too
    assert distcat.prune(out, 1).versions == [1]


def test_partitions_need_no_split_and_the_command_fails_last(capfd, tmp_path):
    for lang, text in {"a": "one word\n", "b": toy_text(40)}.items():
        (tmp_path / f"in/lang={lang}").mkdir(parents=True)
        (tmp_path / f"in/lang={lang}/text.txt").write_text(text)
    options = "--by", "lang", "--config", "fast", "--classes", CLASSES
    with pytest.raises(UserError, match="no new model for lang=a: "):
        command(capfd, "induce", tmp_path / "in", "--out", tmp_path / "runs", *options)
    table = capfd.readouterr().out.splitlines()
    assert [line.split()[:2] for line in table[1:]] == [["lang=b", "1"], ["lang=a", "failed"]]
    assert not list(tmp_path.glob("runs/work/*"))
    with pytest.warns(DistcatWarning, match="no model for lang=a, so 2 tokens got _"):
        printed = command(capfd, "tag", tmp_path / "runs", tmp_path / "in")
    assert printed == "one/_ word/_\n" + command(capfd, "tag", tmp_path / "runs/lang=b", tmp_path / "in/lang=b")
    (tmp_path / "loose.txt").write_text("a\n")
    with pytest.raises(UserError, match="lies in no partition folder named lang="):
        command(capfd, "tag", tmp_path / "runs", tmp_path / "loose.txt")


def test_mistaken_columns_and_bad_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "MOST_VALUES", 100)
    file = write_rows(tmp_path / "a.jsonl", ROWS)
    for column, message in {"lagn": "no row with text has a value", "id": "more than the limit of 100"}.items():
        with pytest.raises(UserError, match=message):
            LEARN(file, None, by=column)
    with pytest.raises(UserError, match="have no column 'lang'"):
        LEARN(toy_sentences(9), None, by="lang")
    file.write_text(file.read_text() + "{\n" * 20)
    settings = {"input.skip_bad_rows": True, "input.where": ["lang=en"]}
    for _ in range(2):
        with pytest.raises(UserError, match="20 of the 140 new rows are bad"):
            LEARN(file, tmp_path / "runs", settings, by="lang")
    with pytest.warns(DistcatWarning, match="Set 20 bad rows aside"):
        assert list(LEARN(file, tmp_path / "runs", settings, by="lang", force=True)) == ["en"]
    assert pq.read_table(tmp_path / "runs/bad-rows.parquet")["line"].to_pylist() == list(range(121, 141))


def test_each_row_is_tagged_by_its_own_model(learnt, capfd, tmp_path):
    models, rows = distcat.load(learnt), [*ROWS[:7], {"id": 7, "lang": "xx", "text": "no model"}, *ROWS[8:10]]
    expected = [models[row["lang"]].tag(row["text"].split()) if row["lang"] in models else None for row in rows]
    file = write_rows(tmp_path / "a.parquet", [row | {"language": row["lang"], "lang": "en"} for row in rows])
    printed = command(capfd, "tag", learnt, file, "--by", "language", "--format", "ids")
    assert printed.splitlines() == [" ".join(map(str, own or "__")) for own in expected]
    with pytest.warns(DistcatWarning, match="no model for language=xx, so 1 row got"):
        command(capfd, "tag", learnt, file, "--by", "language", "--out", tmp_path / "T")
    assert [row["categories"] for row in rows_in(tmp_path / "T")] == expected
    for part in pq.read_table(tmp_path / "T/_parts").to_pylist():
        (value,) = set(pq.read_table(tmp_path / "T" / part["part"])["language"].to_pylist())
        assert part["run"] == (None if value == "xx" else str(learnt / folder_name("lang", value)))


def test_a_partition_is_tagged_again_only_when_its_own_model_changes(learnt, tmp_path, caplog):
    runs = shutil.copytree(learnt, tmp_path / "runs")
    for lang in ("en", "xx"):
        write_rows(tmp_path / f"in/lang={lang}/a.jsonl", [{"id": lang, "text": "the dog"}])
    with pytest.warns(DistcatWarning, match="no model for lang=xx"):
        distcat.tag_corpus(distcat.load(runs), tmp_path / "in", tmp_path / "T")
    shutil.copytree(runs / "lang=en", runs / "lang=xx")
    with caplog.at_level("INFO", "distcat"):
        distcat.tag_corpus(distcat.load(runs), tmp_path / "in", tmp_path / "T")
    assert "Tagged 1 of 2 inputs" in caplog.text
    assert [row["categories"] for row in rows_in(tmp_path / "T")] == [distcat.load(runs)["en"].tag(["the", "dog"])] * 2


def test_utterances_in_an_archive_stay_whole(capfd, tmp_path):
    lines = [
        f"*{'CHI' if id % 2 else 'MOT'}:\t{text.title()} Yes.\n" for id, text in enumerate(toy_text(80).splitlines())
    ]
    with zipfile.ZipFile(file := tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.cha", "@UTF8\n@Begin\n" + "".join(lines) + "@End\n")
    prose = {"text.tokenizer": "unicode"}
    models = LEARN(file, tmp_path / "runs", prose, by="tier")
    alone = LEARN(file, None, prose | {"input.where": ["tier=CHI"]})
    assert models["CHI"].version.manifest.files == alone.version.manifest.files
    assert alone.version.facts.sentences == 40
    printed = command(capfd, "tag", tmp_path / "runs", file).splitlines()
    assert printed[1::2] == command(capfd, "tag", tmp_path / "runs/tier=CHI", file).splitlines()[1::2]


def test_raw_and_tokenised_files_are_each_read_as_what_they_are(tmp_path):
    for name, stop in {"a": " .", "b": "."}.items():
        texts = [" ".join(words[:-1]).capitalize() + stop for words in toy_sentences(40, name)]
        write_rows(tmp_path / f"in/{name}.jsonl", [{"lang": "en", "text": text} for text in texts])
    tagger = LEARN(tmp_path / "in", None, by="lang")["en"]
    assert tagger.version.manifest.files == LEARN(tmp_path / "in", None).version.manifest.files


def test_a_damaged_copy_is_redone_and_learning_one_value_spares_the_copies(tmp_path, monkeypatch):
    file, out = write_rows(tmp_path / "a.jsonl", ROWS[::3] + ROWS[1::3]), tmp_path / "runs"
    LEARN(file, out, by="lang")
    next(out.glob("work/*/*/0*.parquet")).write_bytes(b"PAR1")
    assert not LEARN(file, out, by="lang").failures
    LEARN(file, out, {"input.where": ["lang=en"]}, by="lang")
    monkeypatch.setattr(splitting, "read_records", None)
    assert numbers(LEARN(file, out, by="lang")) == {"en": 1, "../UP": 1}


def test_a_value_that_a_filter_no_longer_finds_is_named(learnt, tmp_path):
    runs, file = shutil.copytree(learnt, tmp_path / "runs"), write_rows(tmp_path / "a.jsonl", ROWS[::3])
    where = {"input.where": ["id>=0", "lang!=zz"]}
    outlook = distcat.plan_induction(file, runs, config="fast", settings=LEARN.settings | where, by="lang").outlook
    assert outlook.split("\n")[1:] == [
        "lang=..%2FUP: Would keep its model, though the corpus no longer has this value."
    ]
    with pytest.warns(DistcatWarning, match="no longer has lang=..%2FUP;"):
        LEARN(file, runs, where, by="lang")


@pytest.mark.parametrize("is_table", [False, True])
def test_a_mistaken_column_does_not_quietly_pick_the_model_for_a_null(learnt, capfd, tmp_path, is_table):
    with pytest.warns(DistcatWarning, match="No row has a value in a column named 'lagn'"):
        command(capfd, "tag", learnt, learnt.parent / "a.jsonl", "--by", "lagn", *["--out", tmp_path / "T"] * is_table)


def test_each_grammar_learns_from_its_own_categories(learnt, tmp_path):
    parse, file = LEARNERS["dependency"], write_rows(tmp_path / "a.jsonl", [*ROWS, {"lang": "xx", "text": "a b"}])
    with pytest.warns(DistcatWarning, match="the categories have no model for lang=xx"):
        parsers = parse(file, None, categories=learnt, by="lang")
    for value, tagger in distcat.load(learnt).items():
        alone = parse([row["text"].split() for row in ROWS if row["lang"] == value], None, categories=tagger)
        assert parsers[value].version.manifest.files == alone.version.manifest.files
    with pytest.raises(UserError, match="name one, or give"):
        parse(file, None, categories=distcat.load(learnt))
