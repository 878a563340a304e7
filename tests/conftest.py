import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

pytest_plugins = ["tests.servers"]

ROOT = Path(__file__).parent.parent


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `-n`, the tests that share servers, a browser or a module's fixtures stay in one process."""
    for item in items:
        shared = (mark.name for mark in item.iter_markers() if mark.name in ("cluster", "browser"))
        group = str(item.path.relative_to(ROOT))
        item.add_marker(pytest.mark.xdist_group(group if item.path.stem == "test_hosts" else next(shared, group)))


@pytest.fixture(scope="session")
def data_folder():
    """The gold corpora, which are not part of the repository."""
    folder = Path(os.environ.get("DISTCAT_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the gold corpora; set DISTCAT_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def distcat():
    """Run the command in a process of its own, and check its exit status."""

    def run(*arguments, status=0, input=None, **options):
        command = [sys.executable, "-m", "distcat", *map(str, arguments)]
        done = subprocess.run(command, input=input, capture_output=True, encoding="utf-8", check=False, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def toy_run(tmp_path_factory):
    """A run folder induced from the toy language. Tests must not change it."""
    from distcat import induce
    from tests.toy import CLASSES, toy_text

    folder = tmp_path_factory.mktemp("toy")
    (folder / "toy.txt").write_text(toy_text())
    induce(folder / "toy.txt", folder / "run", classes=CLASSES)
    return folder / "run"


@pytest.fixture(scope="session")
def small_runs(tmp_path_factory):
    """A run folder of each kind, learnt from a few toy sentences. Tests must not change them."""
    from tests.learners import LEARNERS

    folder = tmp_path_factory.mktemp("small")
    for kind, learn in LEARNERS.items():
        learn(learn.write(folder / "text", kind), folder / kind)
    return {kind: folder / kind for kind in LEARNERS}


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def tab(request):
    """One of each browser serves all the tests, since they are slow to start."""
    from tests.browsers import Tab

    tab = Tab(request.param)
    yield tab
    tab.driver.quit()
