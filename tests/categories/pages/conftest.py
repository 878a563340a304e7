import shutil
from contextlib import ExitStack
from threading import Thread

import pytest

from distcat import induce
from distcat.categories.review.requests import Review
from distcat.categories.review.server import ReviewServer
from tests.categories.lexicon.awkward import AWKWARD
from tests.toy import CLASSES, HEBREW, toy_sentences


@pytest.fixture(scope="session")
def latin_run(tmp_path_factory):
    """Tests must not change it."""
    run = tmp_path_factory.mktemp("latin") / "run"
    odd = [["the", word, "saw", "a", "dog", "."] for word in [*AWKWARD, "vaches", "l'eau", "d’or"]]
    induce(toy_sentences(250) + odd * 3, run, classes=CLASSES)
    return run


@pytest.fixture(scope="session")
def hebrew_run(tmp_path_factory):
    """Many classes, after a version with few. Many sentences start with a Latin name. Tests must not change it."""
    run = tmp_path_factory.mktemp("hebrew") / "run"
    sentences = [["IBM", *(word.translate(HEBREW) for word in words)] for words in toy_sentences(900)]
    induce(sentences, run, classes=CLASSES, config="fast")
    induce(sentences, run, classes=110, config="fast")
    return run


@pytest.fixture
def serve(tmp_path):
    """Starts a server on a copy of a run, and returns both."""
    with ExitStack() as stack:

        def start(original):
            run = shutil.copytree(original, tmp_path / "run")
            server = stack.enter_context(ReviewServer(Review(run)))
            Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return server, run

        yield start
