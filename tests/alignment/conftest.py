import pytest

from distcat import align
from tests.alignment.languages import bitext_lines, sentence_pairs


@pytest.fixture(scope="session")
def pairs():
    return list(sentence_pairs(200))


@pytest.fixture(scope="session")
def bitext(pairs, tmp_path_factory):
    path = tmp_path_factory.mktemp("bitext") / "bitext.txt"
    path.write_text(bitext_lines(pairs), "utf-8")
    return path


@pytest.fixture(scope="session")
def aligner(bitext, tmp_path_factory):
    """Trained with the defaults. Tests must not change its folder."""
    return align(bitext, tmp_path_factory.mktemp("aligner") / "run")
