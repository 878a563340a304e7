"""What must hold on every store: SeaweedFS for S3, Azurite for Azure, and a stand-in for GCS."""

import os
import random
from concurrent.futures import ThreadPoolExecutor

import obstore
import pytest

import distcat
from distcat.categories.answers.log import Log
from distcat.categories.answers.records import Record
from distcat.store.backends import connect
from distcat.store.location import Location
from distcat.store.run import Run
from distcat.store.tables import read_table
from tests.engines.corpus import SENTENCES, SETTINGS, write_corpus
from tests.servers import s3_files

pytestmark = pytest.mark.cluster


@pytest.fixture
def mark(folder, request, s3_port):
    """Mark a folder as the store's console does."""

    def mark(marked):
        key = marked.url.split("/", 3)[3]
        if marked.url.startswith("s3"):
            s3_files(s3_port[0]).create_dir(f"distcat/{key}")
        elif marked.url.startswith("gs"):
            request.getfixturevalue("google").store(key + "/", b"")
        else:
            obstore.put(connect("az://distcat"), key, b"", attributes={"hdi_isfolder": "true"})

    return mark


def names(folder):
    return [entry.location.relative_to(folder) for entry in folder.files()]


def test_a_run_from_first_to_last(folder, mark):
    corpus, run, out = folder / "corpus", folder / "run", folder / "tagged"
    for marked in (corpus, corpus / "day=0", corpus / "day=9", run, out):
        mark(marked)
    write_corpus(corpus)

    def copied():
        assert (run / "lexicon.parquet").read() == Run(run).newest().file("lexicon.parquet").read()
        return (run / "lexicon.parquet").checksum()

    distcat.induce(corpus.url, run.url, settings=SETTINGS)
    first = copied()
    distcat.induce(corpus.url, run.url, settings=SETTINGS)
    assert Run(run).numbers() == [1]
    (corpus / "day=3/part.parquet").write((corpus / "day=2/part.parquet").read())
    distcat.induce(corpus.url, run.url, settings=SETTINGS)
    assert copied() != first
    assert distcat.rollback(run.url, 1) == 3
    assert copied() == first
    assert distcat.prune(run.url, 1).versions == [1, 2]
    assert len(names(run / "versions")) == len(Run(run).newest().manifest.files)

    distcat.tag_corpus(distcat.load(run.url), [corpus.url], out.url)
    parts = [name for name in names(out) if name.startswith("day=")]
    assert sum(len(read_table(out / name)) for name in parts) == len(SENTENCES) + 500
    assert "_SUCCESS" in names(out)


def test_a_listing_and_a_look_give_the_same_stamp(folder):
    (file := folder / "a.txt").write(b"old")
    assert folder.files()[0].stamp == (old := file.stat().stamp)
    file.write(b"new")
    assert folder.files()[0].stamp == file.stat().stamp != old


def test_markers_are_not_files(folder, mark):
    for name in ("", "/full", "/hollow", "/new"):
        mark(Location(folder.url + name))
    for name in ("full_$folder$", "old_$folder$", "empty.txt"):
        (folder / name).write(b"")
    (folder / "full/a.txt").write(b"a")
    assert names(folder) == ["empty.txt", "full/a.txt"]
    assert {child.name for child in folder.children()} - {"hollow", "new"} == {"empty.txt", "full"}
    assert (folder / "new").children() == []
    looks = {name: bool((folder / name).stat()) for name in ("full", "hollow", "old_$folder$", "empty.txt")}
    assert looks == {"full": False, "hollow": False, "old_$folder$": False, "empty.txt": True}


def test_deleting_a_folder_takes_its_markers_and_no_neighbour(folder, mark):
    for name in ("a", "a/b", "a/hollow"):
        mark(folder / name)
    for name, content in {"a_$folder$": b"", "a/b_$folder$": b"", "a/b/c.txt": b"c", "a.txt": b"a"}.items():
        (folder / name).write(content)
    (folder / "a").delete_folder()
    bucket, _, key = folder.url.rpartition("/")
    left = {found["path"].removeprefix(key + "/") for found in obstore.list(connect(bucket), key).collect()}
    beyond_obstore = set() if bucket.startswith("az") else {"a", "a/b", "a/hollow", key}  # keys that end in /
    assert left - beyond_obstore == {"a.txt"}
    (folder / "absent").delete_folder()
    assert names(folder) == ["a.txt"]


def test_one_of_many_creates_a_file(folder):
    with ThreadPoolExecutor(6) as pool:
        won = list(pool.map((folder / "one.json").create_json, range(6)))
    assert won == [number == (folder / "one.json").read_json() for number in range(6)]


@pytest.mark.parametrize("size", [100, 6 << 20])
@pytest.mark.parametrize("exists", [False, True])
def test_a_copy_that_is_overtaken_gives_way(folder, size, exists):
    old, new, copy = folder / "old", folder / "new", folder / "copy"
    for seed, file in enumerate((old, new)):
        file.write(random.Random(seed).randbytes(size))
    if exists:
        copy.write(b"oldest")
    later = []

    def choose():
        if not later:
            later.append(True)
            copy.replace_with(lambda: new)
            return old
        assert copy.checksum() == new.checksum()  # it was not older even for a moment
        return None

    copy.replace_with(choose)
    assert copy.checksum() == new.checksum()


def test_a_missing_bucket(folder):
    with pytest.raises(distcat.UserError, match="bucket does not exist"):
        Location.of(folder.url.replace("distcat", "absent")).children()


def test_a_wrong_key_for_azure(azurite, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", os.environ["AZURE_STORAGE_ACCOUNT_KEY"].swapcase())
    with pytest.raises(distcat.UserError, match="access denied"):
        Location.of("az://distcat/run").stat()


def test_answers_given_at_once_are_all_kept(folder):
    def give(person):
        log = Log(folder)
        for _ in range(2):
            log.append([Record("word", "NOUN", "dog")], [], 1, str(person % 2))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(give, range(4)))
    assert [record.edit for record in Log(folder).records()] == list(range(1, 9))
