import json
import shutil
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from distcat import Lexicon, Teacher, UserError
from distcat.categories.review.corpus import WIDTH, Corpus, Cursor
from distcat.categories.review.requests import REQUESTS
from distcat.categories.review.server import ReviewServer
from distcat.store.run import Run
from distcat.text.shards import read_shard
from tests import servers
from tests.conftest import ROOT

ANSWER = {"word": "dog", "tag": "NOUN"}


def send(url, name="", body=None, query=None, **headers):
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=60)
    body = body if body is None or isinstance(body, bytes) else json.dumps(body)
    connection.request("POST" if name else "GET", f"/{name}?{address.query if query is None else query}", body, headers)
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return response.status, text, response.headers


def test_only_its_own_page_with_the_token_is_answered(serve, latin_run):
    server, run = serve(latin_run)
    assert server.socket.getsockname()[0] == "127.0.0.1"
    port = server.server_address[1]
    strangers = [{"query": query} for query in ("", "token=", "token=%C3%A9", f"token={server.token[:-1]}")]
    strangers += [{"Host": host} for host in (f"example.test:{port}", "127.0.0.1", f"localhost.example.test:{port}")]
    strangers += [{"Origin": origin} for origin in ("http://example.test", "null", f"http://127.0.0.1:{port + 1}")]
    for stranger in strangers:
        for name in ("", *REQUESTS):
            status, text, headers = send(server.url, name, ANSWER if name else None, **stranger)
            assert status == 403 and server.token not in text and "Access-Control-Allow-Origin" not in headers
    assert Teacher(run).answers() == []
    assert send(server.url, "tag_word", ANSWER, Host=f"localhost:{port}", Origin=f"http://localhost:{port}")[0] == 200


def test_the_page_loads_nothing_and_cannot_be_framed(serve, latin_run):
    status, text, headers = send(serve(latin_run)[0].url)
    assert status == 200 and "default-src 'none'" in text and "frame-ancestors" in headers["Content-Security-Policy"]
    assert not any(part in text for part in ("<img", "\x1b", "http:", "https:", "url("))
    assert text.count("<script") == text.count("</script") == 2


def test_a_mistaken_request_gets_a_message_and_changes_nothing(serve, latin_run):
    server, run = serve(latin_run)
    for name, body, status, part in (
        ("tag_word", b"{", 400, "JSON"),
        ("tag_word", {"word": "dog"}, 400, "tag_word.tag"),
        ("tag_word", {"word": "dog", "tag": "a b"}, 400, "cannot be a tag"),
        ("tag_word", {"word": "dog", "tag": ""}, 400, "tag_word.tag"),
        ("tag_line", {"place": [0, -1], "tag": "X"}, 400, "no such token"),
        ("lines", {"word": "dog", "limit": 5, "start": [-1, 0]}, 400, "lines.start"),
        ("merge", {"category": 0, "into": 99}, 400, "no category"),
        ("split", {"category": 0, "words": []}, 400, "words"),
        ("call", {}, 404, "no such request"),
    ):
        answer = send(server.url, name, body)
        assert answer[0] == status and part in answer[1], answer
    assert send(server.url, "tag_word", b"", **{"Content-Length": str(1 << 30)})[0] == 413
    assert Teacher(run).answers() == []
    (run / "answers").mkdir(exist_ok=True)
    (run / "answers/000001.json").write_text("{}")
    assert "000001.json is damaged" in send(server.url)[1]


def test_a_model_without_universal_tags_can_be_browsed_but_not_asked(serve):
    server, run = serve(ROOT / "tests/stored/0.2/categories")
    word = Lexicon(run).classes()[0]["examples"][0]
    assert send(server.url)[0] == send(server.url, "category", {"category": 0, "limit": 5})[0] == 200
    [line] = json.loads(send(server.url, "lines", {"word": word, "limit": 1})[1])["lines"]
    assert (line["word"], line["tag"]) == (word, None)
    status, text, _ = send(server.url, "questions", {"skip": []})
    assert status == 400 and "induce" in text


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="cannot listen on port"):
        ReviewServer(None, taken.getsockname()[1])


def test_a_killed_server_has_lost_no_answer(latin_run, tmp_path):
    run = shutil.copytree(latin_run, tmp_path / "run")
    command = [sys.executable, "-m", "distcat", "review", run]
    with servers.server(command, stdout=subprocess.PIPE, text=True) as process:
        url = process.stdout.readline().strip()
        replies = [send(url, "tag_word", {"word": word, "tag": "NOUN"}) for word in ("dog", "cat", "bird")]
        process.send_signal(signal.SIGKILL)
    assert [answer["id"] for answer in Teacher(run).answers()] == [json.loads(text)["ids"][0] for _, text, _ in replies]


@pytest.mark.parametrize("near", ["", "DOG", "ized"])
def test_pages_of_lines_hold_each_sighting_once(latin_run, near):
    version = Run(latin_run).version()
    version.manifest.facts["shards"] *= 2
    corpus, cursor, found = Corpus(version), Cursor(), []
    while cursor:
        places, cursor = corpus.find(["dog", "cat"], near, cursor, 37)
        found += map(corpus.sentence, places)
    expected = [
        (words, i)
        for shard in version.facts.shards
        for words in read_shard(version.run.folder / shard)["words"].to_lists()
        for i, word in enumerate(words)
        if word in ("dog", "cat")
        and any(near.lower() in other for other in words[max(i - WIDTH, 0) : i] + words[i + 1 : i + 1 + WIDTH])
    ]
    assert expected and sorted(found) == sorted(expected)
