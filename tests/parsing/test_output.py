import json

import pytest
from udtools import Validator

from distcat import UserError, parse
from distcat.parsing.brackets import bracketed
from tests.parsing.test_parser import ANNOTATED, parsed, sentence_of
from tests.parsing.trees import analysed, rows_in

PROSE = """\
"The dog sees a cat," Dr. Fox said.  It runs\t(fast)!

Cafe\u0301 #1 costs 3.50\u00a0€… _ isn't\u2028much.
# not a comment
שלום עולם. 你好。!!!
"""
BARE = """\
# newdoc
1-2\tdel\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No
1\tde\t_\t_\t_\t_\t_\t_\t_\t_
2\tel\t_\t_\t_\t_\t_\t_\t_\t_
3\t,\t_\t_\t_\t_\t_\t_\t_\t_
4\tNew York\t_\tPROPN\t_\t_\t_\t_\t_\tGloss=city|SpaceAfter=No
5\t.\t_\t_\t_\t_\t_\t_\t_\t_

# sent_id = own
1\tdog\t_\t_\t_\t_\t_\t_\t_\t_

# text = a cat
1\ta\t_\t_\t_\t_\t_\t_\t_\t_
2\tcat\t_\t_\t_\t_\t_\t_\t_\t_
"""


def faults(blocks, folder):
    (path := folder / "output.conllu").write_bytes(b"".join(blocks))
    state = Validator(lang="ud", level=2, output=None).validate_files([str(path)])
    return list(map(str, state.error_tracker))


@pytest.fixture(scope="module")
def untagged(toy_run):
    return parse(toy_run.parent / "toy.txt", categories=toy_run, config="fast")


def test_the_validator_finds_faults(tmp_path):
    assert faults([BARE.encode()], tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("prose.txt", PROSE),
        ("rows.jsonl", json.dumps({"text": PROSE})),
        ("tokens.jsonl", json.dumps({"tokens": [" a", "b  c", "\t", "d\ne", "e\u0301", "#"]}) + '\n{"tokens": []}'),
        ("bare.conllu", BARE),
    ],
)
def test_any_input_gives_valid_conllu(untagged, tmp_path, name, content):
    (file := tmp_path / name).write_text(content, "utf-8")
    assert faults(untagged.parse_files(file, settings={"text.tokenizer": "unicode"}), tmp_path) == []


def test_missing_comments_are_added_and_given_ones_kept(untagged, tmp_path):
    output = parsed(untagged, BARE, tmp_path)
    assert [line[2:] for line in output.splitlines() if line.startswith("#")] == [
        *("newdoc", "sent_id = 1", "text = del, New York."),
        *("sent_id = own", "text = dog"),
        *("text = a cat", "sent_id = 3"),
    ]
    assert rows_in(output)[0][3][3] == "PROPN"


def test_an_enhanced_graph_stays_valid(parser, tmp_path):
    text = ANNOTATED.replace("# cats", "cats").replace("do.", "do").replace("\t\t", "\t_\t")
    assert faults([parsed(parser, text, tmp_path).encode()], tmp_path) == []


def test_real_treebanks_stay_valid(parser, untagged, data_folder, tmp_path):
    for path in (data_folder / "formats").glob("*.conllu"):
        for own in (parser, untagged):
            assert faults(own.parse_files(path), tmp_path) == []


def test_other_tags_go_in_xpos(corpus, toy_run, tmp_path):
    fine = parse(corpus, config="fast", settings={"column": "xpos"})
    (file := tmp_path / "a.jsonl").write_text(json.dumps({"tokens": ["a", "dog", "!"], "xpos": ["DT", "NN", "."]}))
    assert faults(output := list(fine.parse_files(file)), tmp_path) == []
    assert [row[3:5] for row in rows_in(output[0].decode())[0]] == [["DET", "DT"], ["NOUN", "NN"], ["PUNCT", "."]]


def test_phrases_get_labels_on_request(parser):
    tagged, trees = analysed(
        "it/PRON/2/nsubj says/VERB/0/root that/SCONJ/7/mark very/ADV/5/advmod old/ADJ/6/amod dogs/NOUN/7/nsubj:pass "
        "sleep/VERB/2/ccomp in/ADP/9/case (a)/NOUN/7/obl"
    )
    assert bracketed(tagged, trees, False).to_pylist() == ["(it says (that ((very old) dogs) sleep (in -LRB-a-RRB-)))"]
    assert bracketed(tagged, trees, True).to_pylist() == [
        "(S (PRON it) (VERB says) (SBAR (SCONJ that) (NP (ADJP (ADV very) (ADJ old)) (NOUN dogs)) (VERB sleep) "
        "(PP (ADP in) (NOUN -LRB-a-RRB-))))"
    ]
    with pytest.raises(UserError, match="names the phrases"):
        parser.parse_files(labels=True)


def test_chunks_are_a_token_on_each_line(parser, tmp_path):
    text = sentence_of(["DET", "ADJ", "NOUN", "VERB", "NOUN", "PUNCT"]) + sentence_of(["VERB"])
    rows = "DET\tB-NP", "ADJ\tI-NP", "NOUN\tI-NP", "VERB\tO", "NOUN\tB-NP", "PUNCT\tO\n", "VERB\tO\n"
    assert parsed(parser, text, tmp_path, "chunks") == "".join(f"w\t{row}\n" for row in rows)


def test_python_gets_what_is_printed(untagged, parser, tmp_path):
    text = "the dog saw a cat .\n\nevery bird ran .\n"
    (file := tmp_path / "a.txt").write_text(text)
    rows = rows_in(b"".join(untagged.parse_files(file)).decode())
    words = untagged.analyse(text)
    assert [[word[:4] for word in own] for own in words] == [
        [(r[1], r[3], int(r[6]), r[7]) for r in own] for own in rows
    ]
    assert [word.chunk for own in words for word in own] == b"".join(
        untagged.parse_files(file, "chunks")
    ).decode().split()[2::3]
    assert untagged.analyse("") == []
    first = [word.text for word in words[0]]
    mixed = list(untagged.pipe([text, " ", text, first, "a. b"]))
    assert mixed[:4] == [untagged(text), [], words, [word.head for word in words[0]]]
    assert [word.text for word in untagged("a,b", tokenizer=lambda line: line.split(","))[0]] == ["a", "b"]
    with pytest.raises(UserError, match="needs a tag"):
        parser.analyse(text)
