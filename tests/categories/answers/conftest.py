import shutil

import pytest


@pytest.fixture
def run(toy_run, tmp_path):
    """A copy to teach."""
    return shutil.copytree(toy_run, tmp_path / "run")
