"""Every learner takes every kind of input, and every model is a value."""

import io
import pickle
import shutil
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

import distcat
from distcat import UserError
from tests.conftest import ROOT
from tests.learners import LEARNERS
from tests.toy import tagged_sentences, toy_sentences

TOKENS, TAGGED = toy_sentences(40, "a"), tagged_sentences(40, "a")
UPPER = [[word.upper() for word in words] for words in TOKENS]
ITEMS = {
    "categories": TOKENS,
    "alignment": list(zip(TOKENS, UPPER, strict=True)),
    "segmentation": ["".join(words) for words in TOKENS],
    "dependency": TAGGED,
}
COLUMNS = {
    "categories": {"text": [" ".join(words) for words in TOKENS]},
    "alignment": {"source": TOKENS, "target": [" ".join(words) for words in UPPER]},
    "segmentation": {"text": ITEMS["segmentation"]},
    "dependency": {"tokens": TOKENS, "upos": [[tag for _, tag in pairs] for pairs in TAGGED]},
}


@pytest.fixture(scope="module", params=LEARNERS)
def learnt(request, tmp_path_factory):
    """A kind, a folder with its text and its run, and the model's answers."""
    kind, folder = request.param, tmp_path_factory.mktemp("learnt")
    model = LEARNERS[kind](LEARNERS[kind].write(folder, "a"), folder / "run")
    return kind, folder, [model(item) for item in ITEMS[kind]]


@pytest.mark.parametrize("way", ["iterable", "arrow", "pandas", "paths"])
def test_every_kind_of_input_gives_the_same_model_without_a_folder(learnt, way, tmp_path, monkeypatch):
    kind, folder, expected = learnt
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    columns = COLUMNS[kind] | {"number": list(range(40))}
    given = {"iterable": iter(ITEMS[kind]), "arrow": pa.table(columns), "pandas": pd.DataFrame(columns)}
    model = LEARNERS[kind](given.get(way, list(map(str, folder.glob("a.*")))), None)
    assert list(model.pipe(iter(ITEMS[kind]), batch_size=7)) == expected
    assert not list(tmp_path.iterdir())


@pytest.mark.cluster
def test_a_spark_dataframe_gives_the_same_model(learnt, connect, tmp_path):
    kind, _, expected = learnt
    dataframe = connect.createDataFrame(list(zip(*COLUMNS[kind].values(), strict=True)), list(COLUMNS[kind]))
    assert list(LEARNERS[kind](dataframe, tmp_path).pipe(ITEMS[kind])) == expected


def test_a_model_outlives_its_run_folder(learnt, tmp_path):
    kind, folder, expected = learnt
    model = distcat.load(run := shutil.copytree(folder / "run", tmp_path / "run"))
    pickled = pickle.dumps(model)
    shutil.rmtree(run)
    model.save(tmp_path / "first")
    type(model).load(tmp_path / "first").save(saved := tmp_path / "second")
    for copy in (model, pickle.loads(pickled), distcat.load(saved)):
        assert list(copy.pipe(ITEMS[kind])) == expected
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(saved).namelist()} == {"json", "parquet"}


def test_the_commands_open_a_saved_model(learnt, tmp_path, distcat):
    from distcat import load

    kind, folder, _ = learnt
    load(folder / "run").save(saved := tmp_path / "saved")
    (text,), command = folder.glob("a.*"), LEARNERS[kind].function

    def printed(model):
        return distcat(*["tag", model, text] if command == "induce" else [command, text, "--model", model]).stdout

    assert printed(saved) == printed(folder / "run") != ""


def test_a_stream_is_read_a_batch_at_a_time(learnt):
    kind, folder, expected = learnt
    stream = iter(ITEMS[kind])
    assert next(distcat.load(folder / "run").pipe(stream, batch_size=3)) == expected[0]
    assert len(list(stream)) == 37


@pytest.mark.parametrize("item", [3, [3], b"bytes", [["a"], 3], {"a": 1}, "\ud800", [""]])
def test_a_mistaken_item_is_a_user_error(learnt, item):
    model = distcat.load(learnt[1] / "run")
    for call in (lambda: model(item), lambda: list(model.pipe([item]))):
        with pytest.raises(UserError):
            call()


def test_a_stream_is_not_one_string(learnt):
    with pytest.raises(UserError, match="takes a list or another iterable, not one string"):
        distcat.load(learnt[1] / "run").pipe("the dog")


def test_a_byte_order_mark_is_no_word_or_morph(small_runs):
    morphology = distcat.load(ROOT / "tests/stored/morphs.zip")
    for call in (distcat.load(small_runs["segmentation"]), morphology, morphology.analyse):
        assert call("\ufeffthedog \ufeffsaw") == call("thedog saw")


def test_an_aligner_takes_raw_text(small_runs):
    aligner, tokens = distcat.load(small_runs["alignment"]), (["the", "dog", "."], ["THE", "DOG", "."])
    pairs = ["the dog . ||| THE DOG .", tokens, ("\ufeffthe  dog .", "THE\tDOG .\n")]
    assert list(aligner.pipe(pairs)) == [aligner(pairs[0])] * 3 == [[(0, 0), (1, 1), (2, 2)]] * 3
    assert len(set(aligner.score(pairs))) == 1
    splitting = LEARNERS["alignment"](ITEMS["alignment"], None, {"text.tokenizer": "unicode"})
    assert splitting("the dog. ||| THE DOG.") == splitting(tokens) != splitting((["the", "dog."], ["THE", "DOG."]))
    for mistake in ("the dog", "a ||| b ||| c", ["the", "dog"], ("the dog", ["THE"])):
        with pytest.raises(UserError, match=r"pair 2: expected .* between its sides"):
            aligner.align([tokens, mistake])


def test_a_damaged_or_foreign_file_is_refused_and_never_replaced(toy_run, tmp_path):
    (tagger := distcat.load(toy_run)).save(saved := tmp_path / "saved")
    whole = saved.read_bytes()
    for content in (whole[:-99], whole[:3000] + b"????" + whole[3004:]):
        saved.write_bytes(content)
        with pytest.raises(UserError, match="is damaged"):
            distcat.load(saved)
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "text")
    for content in (b"the corpus", other.getvalue()):
        saved.write_bytes(content)
        for call in (distcat.load, tagger.save):
            with pytest.raises(UserError, match="saved model"):
                call(saved)
        assert saved.read_bytes() == content
    with pytest.raises(UserError, match="this needs an alignment model"):
        distcat.Aligner.load(toy_run)


def test_names_follow_the_run_folder_and_travel_with_the_model(toy_run, tmp_path):
    tagger = distcat.load(run := shutil.copytree(toy_run, tmp_path / "run"))
    distcat.Lexicon(run).name(2, "second")
    tagger.save(tmp_path / "saved")
    shutil.rmtree(run)
    assert tagger.names == distcat.load(tmp_path / "saved").names == {2: "second"}


def test_a_series_is_read_by_position_and_a_whole_table_is_refused():
    tagger, words = distcat.Tagger.load(ROOT / "tests/stored/categories"), ["the", "dog", "."]
    for index in ([2, 1, 0], [7, 8, 9]):
        assert tagger(pd.Series(words, index)) == tagger(words)
    assert list(tagger.pipe(pa.chunked_array([words]))) == list(tagger.pipe(words))
    segmenter = distcat.Segmenter.load(ROOT / "tests/stored/segmentation")
    for table in (pd.DataFrame({"text": words}), pa.table({"text": words})):
        for apply in (tagger.pipe, tagger.tag_sentences, segmenter.segment):
            with pytest.raises(UserError, match=r"one column|takes Iterable"):
                list(apply(table))


def test_lines_are_not_taken_for_paths():
    segmenter = distcat.segment(["1/2杯水", "我喜欢你"] * 20)
    assert "".join(segmenter("我喜欢你")) == "我喜欢你"
    with pytest.raises(UserError, match="not at hand"):
        segmenter.segment_files()
    with pytest.raises(UserError, match="split each sentence"):
        distcat.induce(["the dog saw a cat ."])


def test_an_arrow_array_is_a_corpus():
    taggers = (distcat.induce(corpus, classes=4, config="fast") for corpus in (TOKENS, pa.array(TOKENS)))
    assert next(taggers).tag_sentences(TOKENS) == next(taggers).tag_sentences(TOKENS)


@pytest.mark.parametrize(
    "call",
    [
        lambda run: distcat.plan_induction(TOKENS, run),
        lambda run: list(distcat.tag_files(distcat.load(run), [["a"]])),
        lambda run: list(distcat.tag_files(distcat.load(run), __file__, workers=-1)),
        lambda run: distcat.Tagger.load(run, templates=[1]),
        lambda run: distcat.evaluate(distcat.load(run), __file__, version=9),
        lambda run: distcat.versions(__file__),
        lambda run: distcat.prune(__file__),
    ],
)
def test_a_mistaken_call_is_a_user_error(call):
    with pytest.raises(UserError):
        call(ROOT / "tests/stored/categories")
