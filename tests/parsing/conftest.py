import pytest

from distcat import Execution, parse
from tests.parsing.trees import treebank


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "toy.conllu"
    path.write_text(treebank(300))
    return path


@pytest.fixture(scope="module")
def parser(corpus):
    return parse(corpus, corpus.parent / "run", execution=Execution(1))
