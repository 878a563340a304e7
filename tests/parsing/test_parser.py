import json
import random
import shutil
from pathlib import Path

import pytest

from distcat import UserError, evaluate, load
from distcat.parsing.model.grammar import LONGEST_SENTENCE
from tests.parsing.trees import WORDS, heads_in, is_projective_tree, rows_in, treebank, with_cells

ANNOTATED = """\
# sent_id = 1
# text = Dogs don't bark, cats do.
1\tDogs\tdog\tNOUN\tNNS\tNumber=Plur\t4\tnsubj\t4:nsubj\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\t\t_\t4\taux\t4:aux\t_
3\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t4:advmod\t_
4\tbark\tbark\tVERB\tVB\t_\t0\troot\t0:root\tSpaceAfter=No
5\t,\t,\tPUNCT\t,\t_\t7\tpunct\t7.1:punct\t_
6\t# cats\tcat\t\tNNS\t_\t7\tnsubj\t7.1:nsubj\t_
7\tdo\tdo\tAUX\tVBP\t_\t4\tconj\t7.1:aux\t_
7.1\tbark\tbark\tVERB\tVB\t_\t_\t_\t4:conj\tCopyOf=4

"""


def parsed(parser, text, folder, format="conllu", **settings):
    (path := folder / "input.conllu").write_bytes(text.encode())
    return b"".join(parser.parse_files(path, format, settings)).decode()


def sentence_of(tags):
    return "".join(f"{n}\tw\t_\t{tag}\t_\t_\t_\t_\t_\t_\n" for n, tag in enumerate(tags, 1)) + "\n"


def test_python_api(parser):
    words, tags = ["the", "dog", "sees", "cats", "."], ["DET", "NOUN", "VERB", "NOUN", "PUNCT"]
    assert parser.parse(words, tags) == [2, 3, 0, 3, 3]
    assert parser.parse(words, ["DET", "PROPN", *tags[2:]]) == [2, 3, 0, 3, 3]  # an unseen tag of a known group
    assert parser.parse_sentences([[], ["!", "?"]], [[], ["PUNCT", "PUNCT"]]) == [[], [0, 1]]
    assert parser.parse_sentences([], []) == []
    for wrong, message in ((None, "needs a tag"), (tags[1:], "as many tags"), (["", *tags[1:]], "empty")):
        with pytest.raises(UserError, match=message):
            parser.parse(words, wrong)


@pytest.mark.parametrize("decode", ["posterior", "viterbi"])
def test_any_tags_give_one_projective_tree(parser, tmp_path, decode):
    chance = random.Random(0)
    lengths = [*chance.choices(range(1, 30), k=100), 190, 260]
    text = "".join(sentence_of(chance.choices([*WORDS, "new", "_"], k=length)) for length in lengths)
    trees = heads_in(parsed(parser, text, tmp_path, decode=decode))
    assert list(map(len, trees)) == lengths
    assert all(map(is_projective_tree, trees))


def test_only_the_tree_columns_change(parser, tmp_path):
    output = parsed(parser, ANNOTATED, tmp_path)
    assert with_cells(output, "", 6, 7) == with_cells(ANNOTATED.replace("cat\t\t", "cat\tX\t"), "", 6, 7)
    assert [row[7] for row in rows_in(output)[0]][:5] == ["nsubj", "aux", "advmod", "root", "punct"]
    assert parsed(parser, "\ufeff" + ANNOTATED.strip().replace("\n", "\r\n"), tmp_path) == output
    assert parsed(parser, "", tmp_path) == parsed(parser, "# nothing\n", tmp_path, "brackets") == ""


def test_real_treebanks_keep_their_lines(parser, data_folder, tmp_path):
    for path in (data_folder / "formats").glob("*.conllu"):
        output = parsed(parser, text := path.read_text("utf-8"), tmp_path)
        assert with_cells(output, "", 6, 7) == with_cells(text, "", 6, 7)
        assert all(map(is_projective_tree, heads_in(output)))


def test_a_sentence_over_the_limit(parser, tmp_path):
    text = sentence_of(["NOUN", "VERB"]) + sentence_of(["NOUN"] * (LONGEST_SENTENCE + 1)) + sentence_of(["VERB"])
    with pytest.raises(UserError, match=r"input\.conllu, line 4: .* limit of 1,000 tokens"):
        parsed(parser, text, tmp_path)
    first, long, last = rows_in(parsed(parser, text, tmp_path, input={"skip_bad_rows": True}))
    assert [row[6] for row in first + last] == ["2", "0", "0"]
    assert [row[6:8] for row in long] == [["_", "_"]] * (LONGEST_SENTENCE + 1)
    with pytest.raises(UserError, match="limit"):
        parser.parse(*[["NOUN"] * (LONGEST_SENTENCE + 1)] * 2)


def test_missing_or_foreign_tags(parser, tmp_path, caplog):
    with pytest.raises(UserError, match="has no UPOS tags"):
        parsed(parser, with_cells(treebank(3), "_", 3), tmp_path)
    with caplog.at_level("INFO", "distcat"):
        parsed(parser, sentence_of(["Nc", "Vm"]), tmp_path)
    assert "same tag set" in caplog.text


def test_scores_worked_out_by_hand(parser, tmp_path):
    # The parser says 2 3 0 3 for the words. In the gold, "cats" hangs from the comma and "dog" from "the".
    rows = [("the", "DET", 3), ("dog", "NOUN", 1), ("sees", "VERB", 0), (",", "PUNCT", 3), ("cats", "NOUN", 4)]
    text = "".join(f"{n}\t{word}\t_\t{tag}\t_\t_\t{head}\t_\t_\t_\n" for n, (word, tag, head) in enumerate(rows, 1))
    (gold := tmp_path / "gold.conllu").write_text(text + "\n" + with_cells(sentence_of(["NOUN"] * 5), "0", 6))
    run = parser.version.run.folder
    assert evaluate(run, gold, max_words=4) == {
        "uas": pytest.approx(200 / 9),
        "las": None,
        "next_word_uas": pytest.approx(100 / 9),
        "previous_word_uas": pytest.approx(300 / 9),
        "scored_sentences": 2,
        "scored_words": 9,
        "directed": 50,
        "undirected": 75,
        "next_word_directed": 0,
        "next_word_undirected": 50,
        "previous_word_directed": 50,
        "previous_word_undirected": 50,
        "sentences": 1,
        "words": 4,
    }
    assert evaluate(run, gold, max_words=3)["directed"] is None
    gold.write_text(with_cells(sentence_of(["NOUN"] * 101), "0", 6))
    with pytest.raises(UserError, match="no sentence of at most 100 words"):
        evaluate(run, gold)
    gold.write_text(text.replace("\t4\t", "\t6\t"))
    with pytest.raises(UserError, match="line 5: a gold HEAD"):
        evaluate(run, gold)


def test_labelled_scores_leave_out_subtypes_and_punctuation(parser, tmp_path):
    rows = rows_in(parsed(parser, sentence_of(["DET", "NOUN", "VERB", "NOUN", "PUNCT"]), tmp_path))[0]
    rows[0][7] += ":own"
    rows[1][7], rows[3][6], rows[4][6] = "vocative", "2", "1"
    (gold := tmp_path / "gold.conllu").write_text("\n".join(map("\t".join, rows)))
    scores = evaluate(parser, gold)
    assert (scores["uas"], scores["las"], scores["scored_words"]) == (75, 50, 4)


def test_a_damaged_model_is_refused(parser, tmp_path):
    shutil.copytree(str(parser.version.run.folder), tmp_path / "run")
    next(tmp_path.glob("run/versions/*/grammar.parquet")).write_bytes(b"")
    with pytest.raises(UserError, match=r"grammar\.parquet is damaged"):
        load(tmp_path / "run")


def test_a_model_from_the_first_release_opens():
    stored = load(Path(__file__).parents[1] / "stored" / "dependency")
    assert stored.parse(["a", "bird", "sees", "boats", "."], ["DET", "NOUN", "VERB", "NOUN", "PUNCT"]) == [
        2,
        3,
        0,
        3,
        3,
    ]


def test_a_skipped_sentence_leaves_valid_conllu(parser, tmp_path):
    good = sentence_of(["DET", "NOUN", "VERB"])
    (file := tmp_path / "some.conllu").write_text(f"\n{good}\n1\tbad\n\n{good}")
    printed = b"".join(parser.parse_files(file, settings={"input.skip_bad_rows": True})).decode()
    assert printed == parsed(parser, good * 2, tmp_path).replace("sent_id = 2", "sent_id = 3")
    file.write_text("1\tbad\n")
    assert not b"".join(parser.parse_files(file, settings={"input.skip_bad_rows": True}))


def test_the_command(distcat, parser, corpus, tmp_path):
    text, run = corpus.read_text(), tmp_path / "run"
    assert distcat("parse", "-", "--out", run, input=text).stdout == parsed(parser, text, tmp_path)
    brackets = distcat("parse", "-", "--model", run, "--format", "brackets", input=sentence_of(["DET", "NOUN", "VERB"]))
    assert brackets.stdout == "((w w) w)\n"
    assert json.loads(distcat("evaluate", run, corpus, "--json").stdout)["directed"] > 80


def test_mistakes_in_the_command(distcat, corpus, tmp_path):
    (raw := tmp_path / "raw.txt").write_text("no tags here\n")
    for arguments, message in (
        ((corpus,), "either --out"),
        ((corpus, "--model", tmp_path, "--trainer", "em"), "train.trainer is for learning"),
        ((corpus, "--out", tmp_path / "run", "--version", 1), "goes with --model"),
        ((corpus, "--out", tmp_path / "run", "--format", "xml"), "conllu, tree, brackets"),
        ((raw, "--out", tmp_path / "run", "--column", "upos"), "this needs tags"),
    ):
        assert message in distcat("parse", *arguments, status=2).stderr
    assert not (tmp_path / "run").exists()
