from itertools import count

import pytest

from distcat import segment
from tests.segmentation.language import spaced_text


@pytest.fixture(scope="session")
def spaced_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("segmentation") / "spaced.txt"
    file.write_text(spaced_text(), "utf-8")
    return file


@pytest.fixture(scope="session")
def segmenter(spaced_file):
    return segment(spaced_file, spaced_file.parent / "run")


@pytest.fixture
def learn(tmp_path):
    """Learn from text or bytes, in a new run folder each time."""
    numbers = count()

    def run(content, settings=None, name="text.txt", **options):
        (folder := tmp_path / str(next(numbers))).mkdir()
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return segment(folder / name, folder / "run", settings=settings, **options)

    return run
