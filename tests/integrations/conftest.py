import os
import shutil

import pytest

os.environ |= {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


@pytest.fixture
def run(toy_run, tmp_path):
    """A copy that a test may teach or delete."""
    return shutil.copytree(toy_run, tmp_path / "run")
