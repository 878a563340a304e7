import pytest

from distcat import segment
from tests.segmentation.morphs.language import WORDS, lines_of


@pytest.fixture(scope="session")
def morph_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("morphs")
    (folder / "words.txt").write_text(lines_of(WORDS), "utf-8")
    segment(folder / "words.txt", folder / "run", morphs=True)
    return folder / "run"


@pytest.fixture(scope="session")
def morphology(morph_run):
    from distcat import load

    return load(morph_run)


@pytest.fixture
def write(tmp_path):
    def written(content, name="text.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return written
