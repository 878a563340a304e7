import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import distcat
from tests.toy import CLASSES, toy_sentences, toy_text

spacy = pytest.importorskip("spacy")

TEXT = "the duck saw a wugtion .  a dog\nliked the cat ."
FRESH = """
import json, sys, spacy
spacy.blank("xx")
assert "pyarrow" not in sys.modules
(added := spacy.blank("xx")).add_pipe("distcat", config={"model": sys.argv[2]})
docs = spacy.load(sys.argv[1])(sys.argv[3]), *added.pipe([sys.argv[3]] * 3, n_process=2, batch_size=1)
print(json.dumps([[[t.tag_, t.pos_, t.cluster, t.vector.tolist()] for t in doc] for doc in docs]))
"""


def pipeline(model=None, **config):
    nlp = spacy.blank("xx")
    nlp.add_pipe("distcat", config={"model": model and str(model), **config})
    return nlp


def results(doc):
    return [[token.tag_, token.pos_, token.cluster, token.vector.tolist()] for token in doc]


def test_tokens_get_the_taggers_tags_and_the_lexicons_clusters_and_vectors(run):
    (lexicon := distcat.Lexicon(run)).name(noun := lexicon.lookup("dog")[0]["category"], "thing")
    doc, tagger = pipeline(run)(TEXT), distcat.load(run)
    expected = [token for tokens in tagger.pipe(s.split() for s in TEXT.split("  ")) for token in tokens]
    assert [(token.tag_, token.pos_) for token in doc if not token.is_space] == [
        ("thing" if token.category == noun else str(token.category), token.upos) for token in expected
    ]
    assert [token.pos_ for token in doc if token.is_space] == ["SPACE"] * 2
    assert not doc.has_annotation("SENT_START")
    stored = pq.read_table(tagger.version.file("vectors.parquet").url).to_pydict()
    dog, unseen = doc[8], doc[4]
    assert (dog.cluster, dog.vector.tolist()) == (noun + 1, stored["vector"][stored["word"].index("dog")])
    assert (unseen.cluster, unseen.has_vector) == (0, False)


def test_a_batch_gives_what_each_text_gives(toy_run):
    nlp, texts = pipeline(toy_run), ["", " ", TEXT, *toy_text(5).splitlines()]
    assert list(map(results, nlp.pipe(texts, batch_size=3))) == [results(nlp(text)) for text in texts]


def test_a_fresh_process_adds_it_and_loads_it_without_the_run(run, toy_run, tmp_path):
    (nlp := pipeline(run)).to_disk(tmp_path / "saved")
    shutil.rmtree(run)
    printed = subprocess.check_output([sys.executable, "-c", FRESH, tmp_path / "saved", toy_run, TEXT])
    assert json.loads(printed) == [results(nlp(TEXT))] * 4


def test_bytes_and_pickles_need_no_run(run):
    nlp = pipeline(run)
    shutil.rmtree(run)
    copies = type(nlp).from_config(nlp.config).from_bytes(nlp.to_bytes()), pickle.loads(pickle.dumps(nlp))
    assert [results(copy(TEXT)) for copy in copies] == [results(nlp(TEXT))] * 2


def test_a_saved_pipeline_never_opens_the_run_until_it_is_added_again(run, tmp_path):
    (nlp := pipeline(run)).to_disk(saved := tmp_path / "saved")
    distcat.Lexicon(run).name(nlp("dog")[0].cluster - 1, "thing")
    with pytest.MonkeyPatch.context() as patch:
        opened, load = [], distcat.Tagger.load
        patch.setattr(distcat.Tagger, "load", lambda path, *more: opened.append(path) or load(path, *more))
        (loaded := spacy.load(saved)).to_disk(saved)
    assert (opened, results(loaded(TEXT))) == ([saved / "distcat/model.zip"], results(nlp(TEXT)))
    for own in (nlp, loaded):
        own.remove_pipe("distcat")
        own.vocab.lookups.remove_table("lexeme_cluster")
        own.add_pipe("distcat", config={"model": str(run)})
        assert own.vocab["dog"].cluster and own(TEXT)[8].tag_ == "thing"


def test_a_pipelines_own_vectors_stay(toy_run):
    (nlp := spacy.blank("xx")).vocab.set_vector("dog", np.ones(3, np.float32))
    nlp.add_pipe("distcat", config={"model": str(toy_run)})
    assert nlp("dog")[0].vector.tolist() == [1, 1, 1]
    assert not pipeline(toy_run, vectors=False).vocab.vectors.size


def test_a_model_in_memory_that_folds_case():
    tagger = distcat.induce(toy_sentences(60), classes=CLASSES, config="fast", settings={"text.fold_case": True})
    with pytest.warns(distcat.DistcatWarning, match="no word vectors"):
        (nlp := pipeline()).get_pipe("distcat").tagger = tagger
    assert nlp("The")[0].cluster == nlp("the")[0].cluster > 0


def test_a_missing_model_is_named(tmp_path):
    for model, message in (None, "has no tagger"), (tmp_path / "nowhere", "nowhere"):
        with pytest.raises(distcat.UserError, match=message):
            pipeline(model)(TEXT)
