"""A stored segmenter as the tokeniser of `induce`."""

import pickle
import shutil

import pyarrow.parquet as pq
import pytest

import distcat
from distcat import UserError
from tests.applying import command
from tests.segmentation.language import phone_text, spaced_lines, spaced_text

TEXT = spaced_text().replace(" ", "")
NEW = [line.replace(" ", "") for line in spaced_lines(20, seed=3)]
QUICK = {"classes": 4, "config": "fast"}


@pytest.fixture(scope="module")
def folder(segmenter, tmp_path_factory):
    """With a tagger's run, whose segmenter is gone."""
    folder = tmp_path_factory.mktemp("tokenizer")
    (folder / "text.txt").write_text(TEXT, "utf-8")
    (folder / "new.txt").write_text("\n".join(NEW), "utf-8")
    segmenter.save(folder / "words.zip")
    distcat.induce(folder / "text.txt", folder / "run", tokenizer=folder / "words.zip", **QUICK)
    (folder / "words.zip").unlink()
    return folder


def words_of(tokens):
    return [token.text for token in tokens]


def forms_in(conllu):
    return [
        [row.split("\t")[1] for row in own.split("\n") if row[:1].isdigit()] for own in conllu.strip().split("\n\n")
    ]


def test_the_lexicon_has_the_segmenters_words(folder, segmenter):
    ours, theirs = pq.read_table(folder / "run/lexicon.parquet"), segmenter.lexicon()
    assert ours.select(["word", "count"]).to_pylist() == theirs.select(["word", "count"]).to_pylist()


def test_every_copy_of_the_tagger_finds_the_same_words(folder, segmenter, tmp_path):
    (tagger := distcat.load(folder / "run")).save(tmp_path / "tagger.zip")
    for copy in (tagger, distcat.load(tmp_path / "tagger.zip"), pickle.loads(pickle.dumps(tagger))):
        assert list(map(words_of, copy.pipe(NEW))) == segmenter.segment(NEW)


def test_no_token_spans_a_space_and_offsets_are_right(folder):
    text = f"{NEW[0][:3]} {NEW[0][3:]}\n\n  {NEW[1]}我"
    tokens = distcat.load(folder / "run")(text)
    assert [text[token.start : token.end] for token in tokens] == words_of(tokens)
    assert "".join(words_of(tokens)) == "".join(text.split())


def test_tag_prints_and_writes_those_words(folder, segmenter, capfd, tmp_path):
    expected = segmenter.segment(NEW)
    conllu = command(capfd, "tag", folder / "run", folder / "new.txt", "--format", "conllu")
    assert forms_in(conllu) == expected
    assert conllu.count("SpaceAfter=No") == sum(len(words) - 1 for words in expected)
    command(capfd, "tag", folder / "run", folder / "new.txt", "--out", tmp_path / "table", "--workers", 2)
    assert pq.read_table(tmp_path / "table")["tokens"].to_pylist() == expected


@pytest.mark.filterwarnings("ignore::distcat.DistcatWarning")
def test_a_named_tokeniser_replaces_the_models(folder, segmenter, toy_run, capfd):
    tagging = folder / "new.txt", "--format", "conllu", "--tokenizer"
    assert forms_in(command(capfd, "tag", folder / "run", *tagging, "whitespace")) == [[line] for line in NEW]
    assert forms_in(command(capfd, "tag", toy_run, *tagging, segmenter.version.run.folder)) == segmenter.segment(NEW)


def test_unspaced_text_goes_all_the_way_to_trees(folder, segmenter, capfd, tmp_path):
    own = "--tokenizer", segmenter.version.run.folder
    for run, source in (("a", ["--categories", folder / "run"]), ("b", [*own, "--classes", 4])):
        command(capfd, "parse", folder / "text.txt", "--out", tmp_path / run, "--config", "fast", "--quiet", *source)
        conllu = command(capfd, "parse", folder / "new.txt", "--model", tmp_path / run)
        assert forms_in(conllu) == segmenter.segment(NEW)
        assert conllu.count("\troot\t") == len(NEW)


def test_a_rerun_keeps_the_segmenter_until_another_is_named(folder, segmenter, learn, tmp_path):
    run = shutil.copytree(folder / "run", tmp_path / "run")

    def rerun(*more, **options):
        return distcat.induce([folder / "text.txt", *more], run, **QUICK, **options)

    assert rerun().version.number == rerun(tokenizer=segmenter).version.number == 1
    assert words_of(rerun(folder / "new.txt")(NEW[0])) == segmenter(NEW[0])
    other = learn(TEXT, {"words.longest": 2})
    changed = rerun(folder / "new.txt", tokenizer=other)
    assert changed.version.number == 3
    assert list(map(words_of, changed.pipe(NEW))) == other.segment(NEW) != segmenter.segment(NEW)
    distcat.rollback(run, 2)
    assert rerun(folder / "new.txt", tokenizer=other).version.number == 4
    assert words_of(rerun(tokenizer="whitespace", force=True)(NEW[0])) == NEW[:1]


def test_a_segmenter_of_phones_joins_them(learn, tmp_path):
    (tmp_path / "phones.txt").write_text(text := phone_text(""), "utf-8")
    phones = learn(phone_text())
    tagger, line = distcat.induce(tmp_path / "phones.txt", tokenizer=phones, **QUICK), text.split("\n")[0]
    assert words_of(tagger(line)) == phones(line)


def test_what_is_no_segmenter_is_refused(folder, toy_run):
    for wrong, message in (
        ("unicod", "or a stored segmenter, and 'unicod' is none"),
        (toy_run, "holds word categories"),
    ):
        with pytest.raises(UserError, match=message):
            distcat.induce(folder / "text.txt", tokenizer=wrong)
