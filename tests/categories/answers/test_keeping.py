import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import distcat
from distcat import Lexicon, Tagger, Teacher, UserError
from distcat.categories.answers.records import sentence_digests
from distcat.categories.universal.tags import TAGS
from distcat.cli.app import build_app
from distcat.text.sentences import Sentences
from tests.toy import CLASSES, WORDS, toy_conllu, toy_sentences, toy_text

SENTENCE = ["the", "secret", "dog", "saw", "a", "cat"]
ANSWERS = [{"tokens": SENTENCE, "index": 2, "tag": "INTJ"}, ("cat", "SYM")]


def taught(tagger):
    return [token.upos for token in tagger(SENTENCE)][2::3] == ["INTJ", "SYM"]


def stored_tag(run, word):
    return pq.read_table(run / "lexicon.parquet", filters=[("word", "=", word)])["upos"][0].as_py()


def test_answers_outlive_reruns_rollback_pruning_and_the_folder(run, tmp_path):
    loaded, before = Tagger.load(run), stored_tag(run, "cat")
    Teacher(run).teach(ANSWERS)
    assert taught(loaded)
    assert (stored_tag(run, "cat"), len(distcat.versions(run))) == (before, 1)
    assert taught(distcat.induce(toy_sentences(700), run, classes=CLASSES + 1, config="fast", fresh=True))
    assert stored_tag(run, "cat") == "SYM"
    distcat.rollback(run, 1)
    pruned = Tagger.load(run, version=2)
    distcat.prune(run, 1)
    Teacher(run).teach([("bird", "X")])
    assert pruned(["bird"])[0].upos == "X"
    (tagger := Tagger.load(run)).save(tmp_path / "tagger.zip")
    pickled = pickle.dumps(tagger)
    shutil.rmtree(run)
    for copy in (Tagger.load(tmp_path / "tagger.zip"), pickle.loads(pickled)):
        assert taught(copy)
        assert copy("a bird found this big house .") == tagger("a bird found this big house .")


def test_publishing_on_request_and_retracting_after_it(run, toy_run):
    teacher, before = Teacher(run), Lexicon(run).sql("FROM lexicon")
    given = teacher.teach(ANSWERS)
    assert (teacher.publish(), teacher.publish()) == (2, 2)
    assert stored_tag(run, "cat") == "SYM"
    assert distcat.induce(toy_run.with_name("toy.txt"), run, classes=CLASSES).version.number == 2
    teacher.retract(answer["id"] for answer in given)
    assert Lexicon(run).sql("FROM lexicon") == before
    assert teacher.publish() == 3
    assert pq.read_table(run / "lexicon.parquet") == pq.read_table(toy_run / "lexicon.parquet")


def test_every_output_uses_answers_at_once(run, tmp_path):
    (text := tmp_path / "text.txt").write_text(" ".join(SENTENCE) + "\n")
    tagger, lexicon = Tagger.load(run), Lexicon(run)
    distcat.tag_corpus(tagger, text, table := tmp_path / "table")
    Teacher(run).teach([*ANSWERS, ("unheard", "X"), *((word, "PART") for word in WORDS["ADP"])])
    distcat.tag_corpus(tagger, text, table)
    assert pq.read_table(table)["upos"].to_pylist()[0][2::3] == ["INTJ", "SYM"]
    assert b" dog/INTJ " in b"".join(distcat.tag_files(tagger, text, "upos"))
    assert b"\tcat\t_\tSYM\t" in b"".join(distcat.tag_files(tagger, text, "conllu"))
    assert [row["upos"] for row in lexicon.lookup(["cat", "dog", "unheard"])] == ["SYM", "INTJ", "X"]
    assert lexicon.sql("SELECT upos FROM lexicon WHERE word = 'cat'")[0].to_pylist() == ["SYM"]
    assert lexicon.classes()[lexicon.lookup("near")[0]["category"]]["upos"] == "PART"


def test_the_parser_reads_taught_tags(run, tmp_path):
    Teacher(run).teach((word, tag.lower()) for tag, words in WORDS.items() for word in words[:2])
    parser = distcat.parse(toy_sentences(60), tmp_path / "parser", categories=run, config="fast")
    shutil.rmtree(run)
    assert set(parser.grammar.inventory.tags) <= set(TAGS)
    assert distcat.load(tmp_path / "parser")(SENTENCE) == parser(SENTENCE)
    (text := tmp_path / "text.txt").write_text(f"{WORDS['NOUN'][0]}\n")
    assert b"\tnoun\t_\t0\troot" in b"".join(parser.parse_files(text))


def test_an_answer_holds_a_digest_and_not_the_sentence(run):
    [answer, _] = Teacher(run).teach(ANSWERS)
    assert answer["sentence"] == sentence_digests(Sentences.of([SENTENCE]))[0]
    assert sentence_digests(Sentences.of([["A", "b"]])) == ["894891f8b78a9945"]  # stored answers depend on it
    assert len({*sentence_digests(Sentences.of([["\u0130zmir", "\xe9"], ["I\u0307zmir", "e\u0301"]]))}) == 1
    assert "secret" not in (run / "answers/000001.json").read_text()


def test_retracting_restores_what_was_replaced_and_repeats_add_nothing(run):
    teacher = Teacher(run)
    teacher.teach(ANSWERS, by="A")
    assert teacher.teach(ANSWERS, by="A") == []
    teacher.teach([("cat", "X")], by="B")
    assert [(one["id"], one["by"], one["holds"]) for one in teacher.answers()[1:]] == [
        ("1.2", "A", False),
        ("2.1", "B", True),
    ]
    teacher.retract(["2"])
    assert taught(Tagger.load(run))
    with pytest.raises(UserError, match=r"no answer '2\.1'"):
        teacher.retract(["1.1", "2.1"])
    assert len(Teacher(run).answers()) == 2


def test_an_export_restores_who_said_what_and_when_and_only_once(run, toy_run, tmp_path):
    teacher, other = Teacher(run), Teacher(shutil.copytree(toy_run, tmp_path / "other"))
    teacher.teach([*ANSWERS, ("bird", "older")], by="A")
    teacher.use_tags(["N", "V"], by="B")
    teacher.move("dog", 1, by="B")
    teacher.move("dog", 2)
    teacher.name(1, "one", by="C")
    exported = list(map(json.loads, teacher.export()))
    assert teacher.teach(exported) == []
    exported[0]["time"] = "2020-01-01T00:00:00+00:00"
    other.teach(exported)
    assert other.teach(exported) == []
    assert list(map(json.loads, Teacher(tmp_path / "other").export())) == exported


def test_people_at_once_lose_nothing(run):
    def teach(person):
        teacher = Teacher(run)
        return [teacher.teach([(word, "NOUN")], by=str(person))[0]["id"] for word in WORDS["NOUN"][person:20:4]]

    with ThreadPoolExecutor(4) as pool:
        ids = [id for own in pool.map(teach, range(4)) for id in own]
    assert sorted(ids) == sorted(answer["id"] for answer in Teacher(run).answers() if answer["holds"])
    assert len(set(ids)) == 20


def test_the_commands(run, toy_run, tmp_path):
    def command(*arguments):
        done = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0
        return done.stdout

    questions = json.loads(command("ask", run, "-n", 3, "--json"))
    assert all(" ".join(one["tokens"]) in toy_text().splitlines() and one["guess"] for one in questions)
    assert f"[{questions[0]['tokens'][questions[0]['index']]}]" in command("ask", run)
    lines = [json.dumps(one | {"tag": tag}) + "\r\n" for one, tag in zip(questions, ("X", None, "SYM"), strict=True)]
    (file := tmp_path / "answers").write_text("".join(lines), "utf-8-sig")
    command("teach", run, file, "--by", "A")
    command("name", run, 1, "one")
    command("retract", run, "1.1")
    assert [line.split()[0] for line in command("answers", run).splitlines()] == ["id", "1.2", "2.1"]
    file.write_text(command("answers", run, "--export"))
    command("teach", other := shutil.copytree(toy_run, tmp_path / "other"), file)
    assert Teacher(other).tag(toy_sentences(20)) == Teacher(run).tag(toy_sentences(20))
    assert Tagger.load(other).names == {1: "one"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "is empty"),
        ("dog\tNOUN\ncat NOUN\n", "line 2: expected word, tab, tag"),
        ("dog\tNOUN\ncat\tA/B\n", "line 2: 'A/B' cannot be a tag"),
        ('{"word": "dog", "tag": "NOUN"}\n{"word"\n', "line 2: it is not valid JSON"),
        ('{"tokens": ["a"], "index": 1, "tag": "X"}', "line 1: .* from 0 to 0"),
        ('{"tokens": "a b", "index": 0, "tag": "X"}', "line 1: a sentence must be a list"),
        ('[{"tokens": ["a"], "index": 0, "guess": "X"}]', 'answer 1: an answer needs a "tag"'),
        ('{"kind": "move", "word": "dog"}', "needs 'category'"),
        ("1\tdog" + "\t_" * 8 + "\n", "has no UPOS tags"),
        (toy_conllu(1) + "1\tdog\t_\tNOUN\n", "10 tab-separated columns"),
    ],
)
def test_a_bad_file_is_named_and_stores_nothing(run, tmp_path, content, message):
    (tmp_path / "bad").write_text(content)
    with pytest.raises(UserError, match=message):
        Teacher(run).teach(tmp_path / "bad")
    assert not (run / "answers").exists()


def test_a_private_treebank_stays_private(run, tmp_path):
    (file := tmp_path / "gold.conllu").write_text(toy_conllu(2))
    file.chmod(0o600)
    Teacher(run).teach(file)
    Tagger.load(run).save(tmp_path / "tagger.zip")
    assert not any(path.stat().st_mode & 0o077 for path in (run / "answers", tmp_path / "tagger.zip"))


def test_a_private_export_of_a_treebank_stays_private(run, tmp_path):
    other = shutil.copytree(run, tmp_path / "other")
    (file := tmp_path / "gold.conllu").write_text(toy_conllu(2))
    Teacher(run).teach(file)
    (export := tmp_path / "answers.jsonl").write_bytes(b"".join(Teacher(run).export()))
    export.chmod(0o600)
    Teacher(other).teach(export)
    assert not (other / "answers").stat().st_mode & 0o077


def test_damaged_answers_are_never_passed_over(run):
    Teacher(run).teach(ANSWERS)
    (run / "answers/000001.json").write_text("{}")
    with pytest.raises(UserError, match=r"000001\.json is damaged"):
        Tagger.load(run)
