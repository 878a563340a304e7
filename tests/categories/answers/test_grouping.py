from collections import Counter

import pyarrow.parquet as pq

import distcat
from distcat import Lexicon, Tagger, Teacher
from tests.toy import CLASSES, WORDS, toy_sentences


def category(run, word):
    """On which the tagger and the queries must agree."""
    lexicon = Lexicon(run)
    [own] = {
        Tagger.load(run).tag([word])[0],
        lexicon.lookup(word)[0]["category"],
        lexicon.examples(word)[0]["category"],
    }
    return own


def test_moves_merges_and_splits_show_everywhere_and_can_be_undone(run):
    teacher, lexicon = Teacher(run), Lexicon(run)
    before, (article, adjective, noun, place) = lexicon.classes(), (category(run, w) for w in ("a", "big", "dog", "in"))
    edits = (
        teacher.move("this", adjective)
        + teacher.merge(place, article)
        + teacher.split(noun, ["dog", "cat"], spread=False)
    )
    edits += teacher.name(CLASSES, "pets")
    assert [category(run, word) for word in ("this", "near", "cat", "bird")] == [adjective, article, CLASSES, noun]
    rows, tokens = lexicon.sql("FROM lexicon").to_pylist(), Counter()
    for row in rows:
        tokens[row["category"]] += row["count"]
        assert row["memberships"][0] == {"category": row["category"], "probability": row["probability"]}
    assert [row["tokens"] for row in lexicon.classes()] == [tokens[own] for own in range(CLASSES + 1)]
    assert {row["word"] for row in lexicon.describe("pets")["frequent"]} == {"dog", "cat"}
    assert {line["word"] for line in lexicon.examples(category="pets")} == {"dog", "cat"}
    assert f"\ncat\t{CLASSES + 2}\n".encode() in b"".join(lexicon.export_lines("mkcls"))
    assert list(lexicon.export_lines("tsv", cut=3))
    assert distcat.report(run)
    assert distcat.parse(toy_sentences(40), categories=run, config="fast").reader().tagger.classes == CLASSES + 1
    teacher.publish()
    stored = pq.read_table(run / "lexicon.parquet")
    assert stored["taught_category"].to_pylist() == [row["category"] for row in rows]
    teacher.retract(answer["id"] for answer in edits)
    assert Lexicon(run).classes() == before


def test_words_that_were_merged_back_can_be_split_off_again(run):
    teacher, noun = Teacher(run), category(run, "dog")
    teacher.split(noun, ["dog"])
    teacher.move("cat", CLASSES)
    teacher.merge(CLASSES, noun)
    teacher.split(noun, ["dog"])
    assert [own for own, _, _ in teacher.tag([["dog", "cat"]])[0]] == [CLASSES, noun]


def test_a_split_takes_the_words_that_are_like_those_given(run):
    (teacher := Teacher(run)).merge(category(run, "saw"), noun := category(run, "dog"))
    words = set(teacher.split(noun, WORDS["VERB"][4::11])[0]["words"])
    assert words <= {*WORDS["VERB"], *WORDS["ADP"]}  # both stand between a noun and a determiner
    assert len(words) > 20


def test_regrouping_follows_the_words_into_another_model(run):
    (teacher := Teacher(run)).merge(category(run, "in"), category(run, "the"))
    teacher.move("bird", category(run, "."))
    distcat.induce(toy_sentences(700, seed=1), run, classes=CLASSES, config="fast", fresh=True)
    assert category(run, "under") == category(run, "a") != category(run, "bird") == category(run, ".")
