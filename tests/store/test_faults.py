"""S3 behind a proxy that stalls, refuses and redirects as AWS can."""

import random
import time
import uuid

import pytest

import distcat
from distcat.errors import StorageError
from distcat.store import backends
from distcat.store.location import Location
from tests.engines.corpus import SETTINGS, lexicon, write_corpus
from tests.servers import make_bucket
from tests.store.loopback import refusal

pytestmark = pytest.mark.cluster

LARGE = random.Random(0).randbytes(11 << 20)


@pytest.fixture
def folder(bucket, proxy):
    (Location.of(bucket) / "a").write(b"a")
    return Location.of(bucket)


def is_put(request):
    return request.method == "PUT"


# What is done, the method of the request to spoil, and the folder's files afterwards.
CALLS = {
    "read": (lambda folder: (folder / "b").write((folder / "a").read()), "GET", {"a": b"a", "b": b"a"}),
    "range": (lambda folder: (folder / "b").write((folder / "a").open().read()), "GET", {"a": b"a", "b": b"a"}),
    "stat": (lambda folder: (folder / "a").stat().location.delete(), "HEAD", {}),
    "list": (Location.delete_folder, "GET", {}),
    "delete": (Location.delete_folder, "POST", {}),
    "move": (lambda folder: (folder / "a").move_to(folder / "b"), "PUT", {"b": b"a"}),
    "create": (lambda folder: (folder / "b").create_json(1) and (folder / "a").delete(), "PUT", {"b": b"1"}),
    "replace": (lambda folder: (folder / "b").replace_with(lambda: folder / "a"), "PUT", {"a": b"a", "b": b"a"}),
}


@pytest.mark.parametrize(
    ("call", "fault"),
    [(call, fault) for call in CALLS for fault in ("stall", "503")]
    + [(call, fault) for call in ("create", "replace", "move") for fault in ("lost answer", "409")],
)
def test_a_passing_fault_is_outlasted(folder, proxy, monkeypatch, call, fault):
    def spoil(request):
        if fault.isdecimal():
            return refusal(int(fault), "SlowDown" if fault == "503" else "ConditionalRequestConflict")
        if fault == "lost answer":
            proxy.forward(request)
        time.sleep(3)
        return refusal(500, "TooLate")

    monkeypatch.setenv("DISTCAT_STORE_PATIENCE", "10" if fault.isdecimal() else "0.7")
    act, method, expected = CALLS[call]
    spoiled = proxy.spoil(lambda request: request.method == method, spoil)
    act(folder)
    assert spoiled
    assert {entry.location.name: entry.location.read() for entry in folder.files()} == expected


@pytest.mark.parametrize(("status", "code"), [(409, "ConditionalRequestConflict"), (503, "SlowDown")])
def test_a_lasting_fault_is_named(folder, proxy, monkeypatch, status, code):
    monkeypatch.setenv("DISTCAT_STORE_PATIENCE", "1")
    proxy.spoil(is_put, lambda request: refusal(status, code), times=1000)
    with pytest.raises(distcat.DistcatError, match=f"the store answered ({status}|{code})"):
        (folder / "b").create_json(1)


def test_a_large_copy_goes_in_parts_however_slowly(folder, proxy, monkeypatch):
    (folder / "large").write(LARGE)
    monkeypatch.setenv("DISTCAT_STORE_PATIENCE", "1")
    proxy.seen.clear()
    proxy.spoil(is_put, lambda request: time.sleep(1.5), times=1000)
    (folder / "a").replace_with(lambda: folder / "large")
    assert max(len(request.body) for request in proxy.seen) <= 5 << 20
    assert all("Range" in request.headers for request in proxy.seen if request.method == "GET")
    assert (folder / "a").read() == LARGE


def test_a_large_copy_that_lands_on_a_newer_one_is_put_right(folder, proxy):
    (folder / "old").write(LARGE)
    (folder / "new").write(b"new")
    overtaken = proxy.spoil(
        lambda request: request.method == "POST" and "uploadId" in request.query,
        lambda request: (folder / "a").write(b"new"),
    )
    (folder / "a").replace_with(lambda: folder / ("new" if overtaken else "old"))
    assert (folder / "a").read() == b"new"


def test_a_store_that_fails_every_condition_is_not_asked_for_ever(folder, proxy):
    proxy.spoil(is_put, lambda request: refusal(412, "PreconditionFailed"), times=1000)
    with pytest.raises(StorageError, match="refuses every conditional write"):
        (folder / "a").replace_with(lambda: folder / "a")


def limit_rights(proxy, *folders):
    """As under a policy on `folder/*`, with listing limited to that prefix: a missing key gets 403 too."""
    prefixes = tuple(folder.url.split("/", 3)[3] + "/" for folder in folders)

    def fault(request):
        if "delete" not in request.query and not (request.key or request.query.get("prefix", "")).startswith(prefixes):
            return refusal(403, "AccessDenied")
        answer = proxy.forward(request)
        return refusal(403, "AccessDenied") if answer[0] == 404 else answer

    proxy.fault = fault


def test_rights_that_end_at_a_prefix(folder, proxy):
    corpus, run, out = Location(write_corpus(folder / "corpus")), folder / "run", folder / "out"
    limit_rights(proxy, corpus, run, out)
    tagger = distcat.induce(corpus.url, run.url, settings=SETTINGS)
    assert "the" in lexicon(run)["word"].to_pylist()
    distcat.tag_corpus(tagger, [f"{corpus}/day=0/*.parquet"], out.url)
    assert (out / "_SUCCESS").stat()
    with pytest.raises(FileNotFoundError):
        (run / "absent").read()
    for beyond in ((folder / "a").stat, (folder / "a").read, folder.children):
        with pytest.raises(distcat.UserError, match="access denied"):
            beyond()


def test_a_file_that_is_listed_but_forbidden_is_not_taken_for_missing(folder, proxy):
    proxy.fault = lambda request: request.key and refusal(403, "AccessDenied")
    assert (folder / "absent").stat() is None
    with pytest.raises(distcat.UserError, match="access denied"):
        (folder / "a").stat()


@pytest.mark.parametrize("status", [301, 400])
def test_buckets_in_two_regions(proxy, s3_port, monkeypatch, status):
    monkeypatch.delenv("AWS_REGION")
    regions = {f"b{uuid.uuid4().hex}": region for region in ("eu-west-1", "ap-south-1", "sa-east-1")}
    for name in regions:
        make_bucket(s3_port[0], name)

    def fault(request):
        if f"/{regions[request.bucket]}/s3/" in request.headers.get("Authorization", ""):
            return None
        return refusal(status, "WrongRegion", **{"x-amz-bucket-region": regions[request.bucket]})

    proxy.fault = fault
    first, second, third = (Location.of(f"s3://{name}/a") for name in regions)
    assert first.stat() is None
    first.write(b"a")
    second.write(first.read())
    assert second.read() == b"a"
    assert backends.storage_options(third.url) == {"AWS_REGION": "sa-east-1", "allow_http": "true"}


def test_options_for_another_client(s3_port, tmp_path, monkeypatch):
    assert backends.storage_options(str(tmp_path)) == {}
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(distcat.UserError, match="no credentials for s3://distcat"):
        backends.storage_options("s3://distcat/table")
