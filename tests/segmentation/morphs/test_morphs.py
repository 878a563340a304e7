import gzip
import json
import pickle
import re
import unicodedata
from collections import Counter
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import distcat
from distcat import Execution, UserError, evaluate, segment
from distcat.segmentation.morphs import training
from distcat.segmentation.morphs.model import grams
from distcat.segmentation.morphs.score import compare
from tests.applying import command
from tests.conftest import ROOT
from tests.segmentation.language import model_of
from tests.segmentation.morphs.language import CASES, NUMBERS, PREFIXES, SPLIT, UNSEEN, WORDS, lines_of, printed

LONG = next(morphs for morphs in SPLIT if len(morphs) == 4)
WORD, MARKED = "".join(LONG), "+".join(LONG)


def f1_of(model, gold):
    return compare(model.segment(map("".join, gold)), gold)["boundary_f1"]


def test_seen_and_unseen_words_are_split(morphology):
    assert f1_of(morphology, SPLIT) > 90
    assert f1_of(morphology, UNSEEN) > 90
    assert morphology.analyse(f"{WORD},") == [
        *zip(LONG, ["prefix", "stem", "suffix", "suffix"], strict=True),
        (",", None),
    ]


@pytest.mark.parametrize("mark", "'’\xad")
def test_an_apostrophe_is_no_morph(mark):
    words = [mark.join(morphs) for morphs in SPLIT[::3] + UNSEEN]
    found = segment(WORDS + words[:150], morphs=True).segment(words)
    assert list(map("".join, found)) == words
    assert sum(len(morphs) > 1 for morphs in found) > 100
    assert mark not in chain(*found)


def test_the_lexicon_has_each_morph_with_its_kind_and_examples(morphology, morph_run):
    rows = pq.read_table(morph_run / "lexicon.parquet").to_pylist()
    analyses = list(map(morphology.analyse, WORDS))
    assert {(row["morph"], row["kind"]): row["count"] for row in rows} == Counter(chain(*analyses))
    for kind, affixes in (("prefix", PREFIXES), ("suffix", NUMBERS + CASES)):
        assert {row["morph"] for row in rows if row["kind"] == kind and row["words"] > 40} == {*affixes}
    for row in rows:
        assert len(row["examples"]) == min(row["words"], 5)
        assert all(row["morph"] in example.split("+") for example in row["examples"])
    assert all(re.fullmatch("(prefix)*stem(.*stem)?(suffix)*", "".join(kind for _, kind in own)) for own in analyses)


def test_the_command_prints_each_line_with_marks(morphology, write, tmp_path, capfd):
    file = write(lines_of(WORDS))
    expected = lines_of("+".join(morphs) for morphs in morphology.segment(WORDS))
    assert command(capfd, "segment", file, "--morphs", "--out", tmp_path / "run") == expected
    assert command(capfd, "segment", file, "--model", tmp_path / "run") == expected
    command(capfd, "segment", file, "--model", tmp_path / "run", "--out", tmp_path / "table")
    row = pq.read_table(tmp_path / "table").to_pylist()[WORDS.index(WORD)]
    assert (row["tokens"], row["kinds"][0], row["ends"][-1]) == (LONG, "prefix", len(WORD))


def test_all_but_the_marks_comes_back_as_written(morphology, write):
    shape = "  {0}, «{1}»\t3.50 C++ {2}-{0}2 {0}{3}{0}  \n\n{4}\n"
    spellings = [[own, own.upper(), unicodedata.normalize("NFD", own)] for own in (WORD, MARKED)]
    text, expected = shape.format(*spellings[0], "+", "x" * 200), shape.format(*spellings[1], "\\+", "x" * 200)
    assert printed(morphology, write(text)) == expected


@given(st.text("ab\u0301é'+\\ -1\n我", max_size=30))
def test_the_text_can_be_restored(morphology, tmp_path_factory, text):
    (file := tmp_path_factory.mktemp("any") / "text.txt").write_text(f"{text}\n", "utf-8")
    letter = "[ab\u0301é'我]"
    unmarked = re.sub(rf"(?<={letter})\+(?={letter})", "", printed(morphology, file))
    assert re.sub(rf"(?<={letter})\\(?=\\*\+{letter})", "", unmarked) == f"{text}\n"
    assert "".join(morphology(text)) == "".join(text.split())


@pytest.mark.parametrize(
    ("name", "header", "shape"),
    [("a.txt", "", "{1:7} {0}"), ("a.txt", "", "{} {}"), ("a.tsv", "", "{}\t{}"), ("a.csv", "word,count\n", "{},{}")],
)
def test_a_list_with_counts_is_the_same_as_running_text(write, name, header, shape):
    counts = {word: 1 + len(word) % 4 for word in WORDS[:150]}
    listed = segment(write(text := header + lines_of(shape.format(*row) for row in counts.items()), name), morphs=True)
    running = segment([f"{word.title()}, " * count for word, count in counts.items()], morphs=True)
    assert model_of(listed) == model_of(running) == model_of(segment(counts, morphs=True))
    assert printed(listed).replace("+", "") == text


def test_a_line_without_a_count_counts_once(write):
    text = "count\tword\n" + lines_of(f"7 {word}" for word in WORDS[:30]) + "xx xx\n"
    rows = segment(write(text), morphs=True, examples=["xx"]).lexicon().to_pylist()
    assert {row["morph"]: row["count"] for row in rows if row["count"] % 7} == {"xx": 2}


def test_files_as_people_save_them_give_the_same_model(morphology, write):
    saved = "\ufeff" + unicodedata.normalize("NFD", lines_of(reversed(WORDS))).replace("\n", "\r\n")
    for file in (write(gzip.compress(saved.encode()), "a.txt.gz"), write(lines_of(WORDS), "a.csv")):
        assert model_of(segment(file, morphs=True)) == model_of(morphology)


def test_shards_and_workers_change_nothing(morphology, write, monkeypatch):
    monkeypatch.setattr(training, "_SHARD_WORDS", 70)
    options = {"settings": {"input.shard_bytes": 1000}, "execution": Execution(workers=2)}
    assert model_of(segment(write(lines_of(WORDS)), morphs=True, **options)) == model_of(morphology)
    monkeypatch.setattr(grams, "_WORDS_AT_ONCE", 30)
    assert segment(WORDS, morphs=True).segment(WORDS) == morphology.segment(WORDS)


@pytest.mark.parametrize("words", [["a"], ["ab", "b"], ["我们", "他们"], ["ab" * 30, "b" * 61]])
def test_a_few_words_give_a_model(words):
    assert ["".join(own) for own in segment(words, morphs=True).segment([*words, "new" * 20])] == [*words, "new" * 20]


def test_words_past_the_cap_are_split_as_unseen_ones_are():
    model = segment(WORDS, morphs=True, settings={"morphs.words": 400})
    assert model.version.facts.words == 400
    assert f1_of(model, sorted(SPLIT, key="".join)[400:]) > 70


def test_more_characters_can_be_letters():
    model = segment(["ma55la21"], morphs=True, examples=["ma55+la21"], settings={"symbols.letters": "125"})
    assert model("ma55la21 3") == ["ma55", "la21", "3"]


def test_examples_are_honoured_and_teach(morphology, write):
    def by_another_standard(words):
        return [[piece for morph in morphs for piece in {"yin": ["y", "in"]}.get(morph, [morph])] for morphs in words]

    shown = [*by_another_standard(SPLIT[:40]), ["q", "q", "qq"]]
    taught = segment(WORDS, morphs=True, examples=write(lines_of(map("+".join, shown))))
    assert taught.segment(map("".join, shown)) == shown
    assert taught("QQQQ") == ["Q", "Q", "QQ"]
    for words in map(by_another_standard, (SPLIT[40:], UNSEEN)):
        assert f1_of(taught, words) > f1_of(morphology, words) + 3
    tabbed = write("word\tmorphs\n" + lines_of(f"{''.join(own)}\t{' '.join(own)}" for own in shown), "a.tsv")
    commas = write(lines_of(f"{''.join(own)},{' '.join(own)}" for own in shown), "a.csv")
    for examples in (tabbed, commas, shown, {"".join(own): own for own in shown}):
        assert model_of(segment(WORDS, morphs=True, examples=examples)) == model_of(taught)


def test_a_rerun_learns_only_if_the_words_or_the_examples_changed(write, tmp_path):
    file, examples = write(lines_of(WORDS[:50])), write("ab+c\n", "examples.txt")
    for content, number in (("ab+c\n", 1), ("\nAB+C\n", 1), ("a+bc\n", 2)):
        examples.write_text(content)
        assert segment(file, tmp_path / "run", morphs=True, examples=examples).version.number == number


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a+b\nabc\ta b\n", "line 2: the morphs 'a b' do not spell 'abc'"),
        ("a+bc\nab+c\n", r"line 2: abc is split both as a\+bc and as ab\+c"),
        ("aq+\u0301b\n", "line 1: .* parts a letter from its marks"),
        ("a+" * 70, "line 1: a word is longer than the limit"),
        ("walk-ed\nthing\n", "marks no boundary"),
        ("\n12\n", "has no words"),
    ],
)
def test_bad_examples_are_refused(write, content, message):
    with pytest.raises(UserError, match=message):
        segment(WORDS, morphs=True, examples=write(content))


def test_what_belongs_to_the_other_kind_of_model_is_refused(morph_run, segmenter, write, capfd, tmp_path):
    new, words = ["--out", tmp_path / "run"], segmenter.version.run.folder
    for options, message in [
        ([*new, "--morphs", "--symbols", "phones"], "takes none of"),
        ([*new, "--examples", write("a+b", "b.txt")], "are words split into morphs"),
        (["--model", morph_run, "--examples", "b.txt"], "is for learning"),
        (["--model", words, "--morphs"], "holds a segmentation model; this needs a morphology model"),
        (["--out", morph_run], "holds a morphology model"),
    ]:
        with pytest.raises(UserError, match=message):
            command(capfd, "segment", write("abc\n"), *options)


def test_evaluate_scores_the_boundaries(morphology, write):
    gold = [LONG, [LONG[0] + LONG[1], LONG[2][0], LONG[2][1:] + LONG[3]]]
    expected = {"boundary_precision": 400 / 6, "boundary_recall": 80, "boundary_f1": 800 / 11, "word_accuracy": 50}
    for name, line in (("a.tsv", lambda own: f"{WORD}\t{' '.join(own)}"), ("a.txt", "+".join), ("b.txt", " ".join)):
        assert evaluate(morphology, write(lines_of(map(line, gold)), name)) == pytest.approx(expected)
    with pytest.raises(UserError, match="marks no boundary"):
        evaluate(morphology, write(lines_of(WORDS)))


def test_a_saved_or_pickled_model_splits_alike(morphology, tmp_path):
    morphology.save(tmp_path / "saved.zip")
    words = list(map("".join, SPLIT + UNSEEN))
    for copy in (distcat.load(tmp_path / "saved.zip"), pickle.loads(pickle.dumps(morphology))):
        assert list(copy.pipe(words, batch_size=200)) == morphology.segment(words)


def test_a_model_of_release_0_3_splits_seen_and_unseen_words_as_it_did():
    stored = distcat.load(ROOT / "tests/stored/morphs.zip")
    expected = (ROOT / "tests/stored/morphs.txt").read_text("utf-8").split()
    assert ["+".join(stored(word.replace("+", ""))) for word in expected] == expected


def test_each_value_of_a_column_gets_its_model(morphology, tmp_path, capfd):
    table = pa.table({"text": WORDS + [word[::-1] for word in WORDS], "lang": ["a"] * len(WORDS) + ["b"] * len(WORDS)})
    pq.write_table(table, file := tmp_path / "words.parquet")
    assert model_of(segment(file, tmp_path / "run", morphs=True, by="lang")["a"]) == model_of(morphology)
    command(capfd, "segment", file, "--model", tmp_path / "run", "--out", tmp_path / "table")
    assert LONG in pq.read_table(tmp_path / "table")["tokens"].to_pylist()


def test_morphs_can_be_the_tokens_of_induce(morph_run, write):
    file = write(lines_of(" ".join(WORDS[start : start + 5]) for start in range(0, 500, 5)))
    tagger = distcat.induce(file, tokenizer=morph_run, classes=4, config="fast")
    assert [token.text for token in tagger(f"{WORD}!")] == [*LONG, "!"]


def test_the_lexicon_commands(morph_run, write, capfd):
    word, morph = json.loads(command(capfd, "lookup", morph_run, WORD.upper(), "lar", "--json"))
    assert [row["morph"] for row in word["morphs"]] == LONG
    assert "suffix" in [row["kind"] for row in morph["as_morph"]]
    assert re.search(rf"{re.escape(MARKED)} +{LONG[0]} +prefix", command(capfd, "lookup", morph_run, WORD))
    header, first, *_ = command(capfd, "export", morph_run).split("\n")
    assert header == "morph\tkind\tcount\twords\texamples"
    assert first.split("\t")[0] in PREFIXES + NUMBERS + CASES
    assert "lar" in command(capfd, "sql", morph_run, "select morph from lexicon where kind = 'suffix'").split()
    page = command(capfd, "report", morph_run, "--out", "-", "--gold", write(MARKED))
    assert re.search("boundary F1</dt><dd>100.0%", page)
    assert '["lar",' in page


def test_those_of_a_segmenter_of_words(segmenter, capfd):
    run, top = segmenter.version.run.folder, segmenter.lexicon().sort_by([("count", "descending")]).to_pylist()[0]
    cells = command(capfd, "export", run).split("\n")[1].split("\t")
    assert (cells[0], int(cells[1]), cells[3].split()) == (top["word"], top["count"], top["symbols"])
    assert f'["{top["word"]}",{top["count"]}]' in command(capfd, "report", run, "--out", "-")


def test_real_words_are_split_as_well_as_the_manual_says(data_folder):
    scores = []
    for language in ("ady", "en", "fi", "tr"):
        with gzip.open(gold := data_folder / f"morph/{language}.tsv.gz", "rt", encoding="utf-8") as lines:
            scores.append(evaluate(segment([line.split()[0] for line in lines], morphs=True), gold)["boundary_f1"])
    assert sum(scores) / len(scores) > 69


@pytest.mark.cluster
def test_spark_and_ray_give_the_same_model_and_tokens(morphology, spark, ray_address, write, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_SHARD_WORDS", 200)
    file, cluster = write(lines_of(WORDS)), Execution(spark=spark, ray=ray_address)
    there = segment(file, tmp_path / "run", morphs=True, settings={"input.shard_bytes": 2000}, execution=cluster)
    assert model_of(there) == model_of(morphology)
    tagger = distcat.induce(file, tmp_path / "tagger", tokenizer=there, classes=4, config="fast", execution=cluster)
    distcat.tag_corpus(tagger, file, tmp_path / "table", execution=Execution(ray=ray_address))
    assert pq.read_table(tmp_path / "table")["tokens"].to_pylist() == morphology.segment(WORDS)


@pytest.mark.browser
def test_the_report_finds_morphs(morph_run, tab, tmp_path):
    tab.open(Path(distcat.report(morph_run, tmp_path / "report.html")).as_uri())
    assert {*tab.each("#rows-0 td:first-child")[:2]} == {*PREFIXES}
    tab.find("#search").send_keys("LAR")
    tab.until(lambda: tab.each("#rows-2 td:first-child")[0] == "lar")
    assert all("lar" in morph for morph in tab.each("td:first-child"))
