import shutil

import pyarrow as pa
import pytest

from distcat import DistcatWarning, Execution, Lexicon, Tagger, Teacher, UserError, evaluate, induce, load, parse, prune
from distcat.categories.universal.tags import TAGS
from tests.conftest import ROOT
from tests.parsing.trees import WORDS, heads_in, is_projective_tree, rows_in, with_cells

INDUCING = {"config": "fast", "settings": {"induce.classes": 6, "train.rounds": 5}}
ANSWERS = [(word, tag) for tag, (_, words) in WORDS.items() for word in words.split()]


@pytest.fixture(scope="module")
def raw(corpus):
    path = corpus.with_suffix(".txt")
    path.write_text("".join(" ".join(row[1] for row in rows) + "\n" for rows in rows_in(corpus.read_text())))
    return path


@pytest.fixture(scope="module")
def categories(raw):
    induce(raw, raw.parent / "categories", classes=6, config="fast")
    Teacher(raw.parent / "categories").teach(ANSWERS)
    return raw.parent / "categories"


def test_raw_text_to_trees_outlives_its_categories(raw, corpus, categories, tmp_path):
    copy = shutil.copytree(categories, tmp_path / "categories")
    parse(raw, tmp_path / "run", categories=copy)
    shutil.rmtree(copy)
    parser = load((tmp_path / "run").rename(tmp_path / "moved"))
    output = b"".join(parser.parse_files(raw)).decode()
    assert [" ".join(row[1] for row in rows) for rows in rows_in(output)] == raw.read_text().splitlines()
    assert all(map(is_projective_tree, heads_in(output)))
    assert parser.parse_sentences(map(str.split, raw.read_text().splitlines())) == heads_in(output)
    assert parser.parse_sentences([]) == []
    scores = evaluate(tmp_path / "moved", corpus)
    assert scores["directed"] > scores["next_word_directed"]
    with pytest.raises(UserError, match="finds its own tags"):
        parser.parse(["dog"], ["NOUN"])

    (prose := tmp_path / "prose.txt").write_text("A yak sees the dog. It runs!\n")
    lines = b"".join(parser.parse_files(prose, "brackets", {"text.tokenizer": "unicode"})).decode().splitlines()
    assert [len(line.split()) for line in lines] == [6, 3]


def test_neither_gold_tags_nor_shards_change_the_model(raw, corpus, categories, tmp_path):
    plain = parse(raw, tmp_path / "raw", categories=categories)
    cut = parse(corpus, tmp_path / "cut", categories=categories, settings={"input.shard_bytes": 9000})
    assert cut.version.manifest.files == plain.version.manifest.files


def test_new_categories_give_a_new_version(raw, categories, tmp_path):
    induce(raw, tmp_path / "fewer", classes=4, config="fast")
    runs = categories, categories, tmp_path / "fewer"
    assert [parse(raw, tmp_path / "run", categories=run).version.number for run in runs] == [1, 1, 2]


@pytest.fixture(scope="module")
def induced(raw):
    return parse(raw, raw.parent / "induced", **INDUCING)


def tags_of(parser, file):
    return [row[3] for rows in rows_in(b"".join(parser.parse_files(file)).decode()) for row in rows]


@pytest.mark.parametrize("way", ["lists", "table", "conllu", "jsonl"])
def test_any_text_without_tags_gives_the_same_parser(induced, raw, corpus, tmp_path, way):
    lines = raw.read_text().splitlines()
    (tmp_path / "a.conllu").write_text(with_cells(corpus.read_text(), "_", 3))
    (tmp_path / "a.jsonl").write_text("".join(f'{{"text": "{line}"}}\n' for line in lines))
    text = {"lists": map(str.split, lines), "table": pa.table({"text": lines})}.get(way, tmp_path / f"a.{way}")
    parser = parse(text, **INDUCING)
    assert parser.parse_sentences(map(str.split, lines)) == induced.parse_sentences(map(str.split, lines))


def test_one_command_goes_from_piped_prose_to_trees(distcat, raw, tmp_path):
    prose = " ".join(line.capitalize().replace(" .", ".") for line in raw.read_text().splitlines())
    options = "--out", tmp_path / "run", "--config", "fast", "--classes", 6, "--language", "de"
    output = distcat("parse", "-", *options, input=f"Dr. Fox runs. {prose}").stdout
    assert output.startswith("# sent_id = 1\n# text = Dr. Fox runs.\n1\tDr.\t")
    assert len(heads_in(output)) == 301
    assert all(map(is_projective_tree, heads_in(output)))


def test_answers_show_at_once_and_are_saved(induced, raw, corpus, tmp_path):
    run, right = shutil.copytree(raw.parent / "induced", tmp_path / "run"), tags_of(induced, corpus)
    parser, guessed = load(run), tags_of(induced, raw)
    assert set(guessed) <= set(TAGS)
    assert guessed != right
    assert Teacher(run).ask(1)
    Teacher(run).teach(ANSWERS)
    assert tags_of(parser, raw) == tags_of(load(run), raw) == right
    assert [token.upos for token in Tagger.load(run)(["the", "dog"])] == ["DET", "NOUN"]
    parser.save(tmp_path / "saved")
    assert [parse(raw, run, **INDUCING).version.number for _ in range(2)] == [2, 2]
    assert Tagger.load(run).version.number == 1
    assert evaluate(run, corpus)["directed"] > 80
    parse(corpus, run, config="fast")
    with pytest.raises(UserError, match="needs word categories"):
        Teacher(run)  # whose answers would no longer reach the parser
    shutil.rmtree(run)
    assert tags_of(load(tmp_path / "saved"), raw) == tags_of(parser, raw) == right


def test_a_rerun_reads_only_new_text_and_pruning_reaches_the_categories(raw, tmp_path):
    (folder := tmp_path / "corpus").mkdir()
    run, request = tmp_path / "run", INDUCING | {"settings": INDUCING["settings"] | {"input.shard_bytes": 4000}}
    shutil.copy(raw, folder / "a.txt")
    parse(folder, run, **request)
    shards = {file: file.stat().st_mtime_ns for file in run.rglob("shard-*")}
    (folder / "b.txt").write_text("the owl sees a cat .\n" * 3)
    assert parse(folder, run, **request).version.number == 2
    assert Tagger.load(run).version.manifest.facts["carried_on"]
    assert len(list(run.rglob("shard-*"))) == len(shards) + 2
    assert all(file.stat().st_mtime_ns == time for file, time in shards.items())
    prune(run, 1)
    assert len(list(run.glob("categories/versions/*"))) == 1


def test_files_with_and_without_tags_are_all_read_without(raw, corpus):
    with pytest.warns(DistcatWarning, match=r"toy\.txt has no UPOS tags"):
        assert parse([raw, corpus], **INDUCING).parse(["a", "dog"])


def test_a_group_is_understood_or_refused(induced, raw, corpus, tmp_path):
    run = shutil.copytree(raw.parent / "induced/categories", tmp_path / "run")
    number = Lexicon(run).lookup("the")[0]["category"]
    Lexicon(run).name(number, "articles")
    (text := tmp_path / "a.txt").write_text("the dog\n")
    for name in (str(number), "articles"):
        assert tags_of(parse(raw, categories=run, config="fast", settings={"groups.verb": name}), text)[0] == "VERB"
    Lexicon(run).name(number, "VERB")
    named = parse(raw, categories=run, config="fast", settings={"groups.verb": "VERB"})
    assert (tags_of(named, text)[0], named.grammar.inventory.groups["verb"]) == ("VERB", ["VERB"])
    for name in ("doing", "6"):
        with pytest.raises(UserError, match="neither a universal tag nor a category"):
            parse(raw, categories=run, settings={"groups.verb": name})
    with pytest.raises(UserError, match="that the corpus lacks: Vm"):
        parse(corpus, settings={"groups.verb": "Vm"})


def test_categories_of_release_0_2_get_their_universal_tags_from_the_text(raw, corpus, tmp_path):
    old, run = shutil.copytree(ROOT / "tests/stored/0.2/categories", tmp_path / "old"), tmp_path / "run"
    before = {file: file.read_bytes() for file in old.rglob("*") if file.is_file()}
    parser, numbers = parse(raw, run, categories=old), load(old).tag_sentences(rows := [["the", "dog", "runs", "."]])
    assert {file: file.read_bytes() for file in old.rglob("*") if file.is_file()} == before
    (text := tmp_path / "a.txt").write_text("the dog runs .\n")
    assert [[int(row[4]) for row in own] for own in rows_in(b"".join(parser.parse_files(text)).decode())] == numbers
    assert tags_of(parser, text)[-1] == "PUNCT"
    assert parse(raw, run, categories=old).version.number == 1
    cut = parse(raw, categories=old, settings={"input.shard_bytes": 3000})
    assert cut.version.manifest.files == parser.version.manifest.files
    assert parse(corpus, categories=old, settings={"use_trees": True}).parse(rows[0]) == [2, 3, 0, 3]

    Lexicon(old).name(numbers[0][1], "ADV")
    assert tags_of(named := parse(raw, run, categories=old), text)[1] == "ADV"
    shutil.rmtree(old)
    assert load(run).parse_sentences(rows) == named.parse_sentences(rows)


def test_a_parser_of_release_0_2_over_category_numbers_gives_the_same_heads():
    stored = load(ROOT / "tests/stored/0.2/numbered")
    assert stored(["the", "big", "dog", "saw", "a", "cat", "in", "the", "house", "."]) == [3, 3, 0, 3, 6, 3, 6, 9, 6, 3]
    assert stored(["a", "unseention", ",", "liked", "every", "dog", "!"]) == [6, 6, 6, 6, 6, 0, 6]


@pytest.mark.cluster
def test_ray_gives_the_same_model(raw, tmp_path, ray_address):
    request = INDUCING | {"settings": INDUCING["settings"] | {"input.shard_bytes": 3000}}
    on_ray = parse(raw, tmp_path / "ray", execution=Execution(2, ray=ray_address), **request)
    assert on_ray.version.manifest.files == parse(raw, tmp_path / "local", **request).version.manifest.files


@pytest.mark.cluster
def test_a_spark_dataframe_of_text_gives_the_same_model(induced, raw, connect, tmp_path):
    dataframe = connect.createDataFrame([(line,) for line in raw.read_text().splitlines()], ["text"])
    assert parse(dataframe, tmp_path, **INDUCING).version.manifest.files == induced.version.manifest.files


def test_the_tags_of_a_large_corpus_are_counted_in_a_sample(raw, categories, monkeypatch):
    def counts(text, **settings):
        parser = parse(text, categories=categories, settings={"scorer.max_tokens": 1, "train.rounds": 0, **settings})
        return dict(zip(parser.grammar.inventory.tags, parser.grammar.inventory.counts, strict=True))

    exact = counts(raw)
    monkeypatch.setattr("distcat.parsing.inventory._COUNTED_TOKENS", len(raw.read_text().split()) // 2)
    assert exact != counts(raw, **{"input.shard_bytes": 1000}) == counts(raw) == pytest.approx(exact, rel=0.35)
    monkeypatch.setattr("distcat.parsing.inventory._COUNTED_TOKENS", 1)
    assert counts([["the", "dog"]] * 5000) == {"DET": 5000, "NOUN": 5000}
