import hashlib
import pickle

import pytest

import distcat
from distcat.store import snapshots
from distcat.store.snapshots import Snapshot
from tests.toy import CLASSES, toy_sentences


@pytest.mark.parametrize("limit", [0, 5, 100])
def test_a_snapshot_in_memory_or_on_disk(monkeypatch, limit):
    monkeypatch.setattr(snapshots, "_MOST_IN_MEMORY", limit)
    monkeypatch.setattr(snapshots, "_CHUNK", 4)
    first = Snapshot([b"abc", memoryview(b"defg"), b"hi"])
    for snapshot in (first, pickle.loads(pickle.dumps(first))):
        assert (snapshot.read(), snapshot.open().read_at(6, 2)) == (b"abcdefghi", b"cdefgh")
        assert snapshot.checksum == hashlib.sha256(b"abcdefghi").hexdigest()


def test_a_large_model_outlives_its_run_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(snapshots, "_MOST_IN_MEMORY", 0)
    sentences = toy_sentences()
    tagger = distcat.induce(sentences, classes=CLASSES, config="fast")
    tagger.save(tmp_path / "saved.zip")
    copies = pickle.loads(pickle.dumps(tagger)), distcat.load(tmp_path / "saved.zip")
    assert [copy.tag(sentences[0]) for copy in copies] == [tagger.tag(sentences[0])] * 2
