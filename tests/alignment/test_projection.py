import json
import shutil

import numpy as np
import pytest

from distcat import Lexicon, Teacher, UserError, align, induce, load, project
from distcat.categories.answers import cli as teaching
from tests.toy import CLASSES, HEBREW, tagged_sentences, toy_conllu, toy_sentences

PAIRS = 150
SAW = "saw".translate(HEBREW)


def translated(sentence):
    """The other language has another script, and puts its words the other way round."""
    return [(word.translate(HEBREW), tag) for word, tag in sentence[-2::-1]] + sentence[-1:]


GOLD = list(map(translated, tagged_sentences(PAIRS)))
SENTENCES = [[word for word, _ in sentence] for sentence in GOLD]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("projection")
    (folder / "en.conllu").write_text(toy_conllu(PAIRS), "utf-8")
    (folder / "xx.txt").write_text("".join(" ".join(words) + "\n" for words in SENTENCES), "utf-8")
    induce(folder / "xx.txt", folder / "run", classes=CLASSES, config="fast")
    align(folder / "en.conllu", folder / "aligner", target=folder / "xx.txt")
    return folder


@pytest.fixture
def run(files, tmp_path):
    return shutil.copytree(files / "run", tmp_path / "run")


def tokens_of(model):
    return [token for sentence in load(model).pipe(SENTENCES) for token in sentence]


def accuracy(model):
    gold = [tag for sentence in GOLD for _, tag in sentence]
    return np.mean([token.upos == tag for token, tag in zip(tokens_of(model), gold, strict=True)])


def test_projected_tags_help_and_last_until_they_are_retracted(files, run, tmp_path):
    before = tokens_of(run)
    assert accuracy(run) < 0.8
    stored = project(run, files / "en.conllu", files / "xx.txt")
    assert accuracy(run) > 0.9
    assert max(token.upos_probability for token in tokens_of(run)) < 1
    assert project(run, tags=files / "en.conllu", aligner=files / "aligner") is None
    load(run).save(tmp_path / "saved")
    assert tokens_of(tmp_path / "saved") == tokens_of(run)
    copy = shutil.copytree(run, tmp_path / "copy")
    induce(SENTENCES + SENTENCES[:9], copy, classes=CLASSES, config="fast", fresh=True)
    assert accuracy(copy) > 0.9 and Lexicon(copy).lookup(SAW)[0]["upos"] == "VERB"
    Teacher(run).retract([stored["id"]])
    assert tokens_of(run) == before


def test_a_projection_is_weaker_than_an_answer_and_is_never_taken_for_one(files, run, tmp_path, capsys):
    project(run, tags=files / "en.conllu", aligner=files / "aligner", by="ana")
    teacher = Teacher(run)
    assert (teacher.progress()["answers"], teacher.progress()["covered"]) == (0, 0)
    [listed] = teacher.answers()
    assert (listed["kind"], listed["tag"], listed["by"], listed["holds"]) == ("projection", "en.conllu", "ana", True)
    teaching.answers(str(run))
    assert "tags from en.conllu" in capsys.readouterr().out
    assert "projected" in load(run).overlay.caveat

    (tmp_path / "export").write_bytes(exported := b"".join(teacher.export()))
    other = shutil.copytree(files / "run", tmp_path / "other")
    assert [answer["kind"] for answer in Teacher(other).teach(tmp_path / "export")] == ["projection"]
    assert tokens_of(other) == tokens_of(run) and Teacher(other).teach(tmp_path / "export") == []
    with pytest.raises(UserError, match="a positive count for each"):
        teacher.teach([json.loads(exported) | {"counts": [1]}])

    tokens = next(words for words in SENTENCES if SAW in words)
    teacher.teach([{"tokens": tokens, "index": tokens.index(SAW), "tag": "AUX"}])
    assert Lexicon(run).lookup(SAW)[0]["upos"] == "AUX"  # one answer, against dozens of projected tags


def test_tags_come_from_a_run_and_cross_either_way(files, run, toy_run, tmp_path):
    source = shutil.copytree(toy_run, tmp_path / "source")
    Teacher(source).teach(files / "en.conllu")
    lines = (
        f"{' '.join(own)} ||| {' '.join(other)}\n" for own, other in zip(SENTENCES, toy_sentences(PAIRS), strict=True)
    )
    (bitext := tmp_path / "xx-en").write_text("\n" + "".join(lines), "utf-8")
    aligner = align(bitext, config="fast")
    with pytest.raises(UserError, match="give the side in its language"):
        project(run, bitext, tags=source, aligner=aligner)
    project(run, bitext, tags=source, aligner=aligner, onto="source")
    assert accuracy(run) > 0.9
    (tmp_path / "some.conllu").write_text(toy_conllu(40), "utf-8")
    with pytest.warns(UserWarning, match="pairs were left out"):
        project(run, bitext, tags=tmp_path / "some.conllu", aligner=aligner, onto="source")
    assert [answer["holds"] for answer in Teacher(run).answers()] == [False, True]


def test_a_bitext_without_the_runs_language_gets_a_warning(files, run, tmp_path):
    (other := tmp_path / "yy.txt").write_text("".join(" ".join(one).upper() + "\n" for one in toy_sentences(PAIRS)))
    with pytest.warns(UserWarning, match="may differ from the corpus in language"):
        project(run, files / "en.conllu", other)


@pytest.mark.parametrize(
    ("treebank", "message"),
    [
        (toy_conllu(3).replace("\tNOUN\t", "\tNN\t"), r"tags.conllu, line \d: 'NN' is not a universal tag"),
        ("1\tunheard\t_\tNOUN\t_\t_\t_\t_\t_\t_\n", "no tag crossed a link"),
        (None, "give the source side's tags"),
    ],
)
def test_mistakes_store_nothing(files, run, tmp_path, treebank, message):
    (tags := tmp_path / "tags.conllu").write_text(treebank or "", "utf-8")
    with pytest.raises(UserError, match=message):
        project(run, tags=treebank and tags, aligner=files / "aligner")
    assert Teacher(run).answers() == []


def test_tags_may_be_piped_unless_they_are_also_the_bitext(files, run, distcat):
    treebank = toy_conllu(PAIRS)
    assert "must be a file" in distcat("project", run, "-", files / "xx.txt", input=treebank, status=2).stderr
    distcat("project", run, "--tags", "-", "--aligner", files / "aligner", input=treebank)
    assert accuracy(run) > 0.9
