import pytest

import distcat
from tests.engines.corpus import SETTINGS, lexicon, write_corpus


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def local_run(corpus, tmp_path_factory):
    run = tmp_path_factory.mktemp("local")
    distcat.induce(corpus, run, settings=SETTINGS, execution=distcat.Execution(workers=1))
    return run


@pytest.fixture(scope="session")
def expected(local_run):
    """The lexicon from one local thread, which every other way of running must match exactly."""
    return lexicon(local_run)
