"""The manual's two commands on separate hosts, while workers crash and are cut off."""

import re
import threading

import pytest

from tests.categories.test_many_classes import SETTINGS, write_text
from tests.engines.network import obstacle
from tests.engines.testbed import WORKERS, in_a_shuffle, in_a_sweep, in_an_e_step, missing_programs, open_testbed
from tests.servers import require

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def testbed(tmp_path_factory):
    require(not (missing := missing_programs()), f"{missing} on the PATH")
    if lacking := obstacle():
        pytest.skip(f"needs {lacking}")
    write_text((corpus := tmp_path_factory.mktemp("corpus")) / "a.txt", 0, 8000)
    settings = SETTINGS | {"input.shard_bytes": 60_000, "train.rounds": 3, "train.tolerance": 0}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    with open_testbed(corpus, [*options, "--worker-memory=0"], tmp_path_factory.mktemp("logs")) as opened:
        yield opened


def test_hosts_have_the_wheel_and_no_folder_in_common(testbed):
    assert testbed.run("worker1", "python -c 'import distcat; print(distcat.__file__)'").startswith("/opt/site/")
    testbed.run("worker1", "for folder in / /tmp /dev/shm ~ /opt; do touch $folder/mine; done")
    testbed.run("worker2", "for folder in / /tmp /dev/shm ~ /opt; do test ! -e $folder/mine; done")
    writable = testbed.run("worker1", "findmnt --raw --noheadings --options rw --output TARGET").split()
    assert {place for place in writable if not place.startswith("/dev/")} == {"/", "/proc", "/etc/hosts"}


def test_the_model_outlasts_lost_workers(testbed):
    readers, has_grown = set(), threading.Event()

    def read_slowly(name, request):
        """Spark starts without executors, and only tasks that wait can get it all three."""
        if name in WORKERS and re.match(r"PUT .*/work/shards/", request):
            readers.add(name)
            has_grown.set() if len(readers) == len(WORKERS) else has_grown.wait(10)

    with testbed.running("spark"):
        first = testbed.submit([in_a_shuffle("counts"), in_a_shuffle("contexts", cut_seconds=8)], watch=read_slowly)
    assert has_grown.is_set()
    assert "Lost task" in first
    assert "gave up a shuffle" not in first
    assert "Stopped after vectors" in first

    with testbed.running("ray"):
        second = testbed.submit([in_a_shuffle("neighbours"), in_a_sweep(), in_an_e_step(), in_an_e_step(cut_seconds=8)])
    assert "Counting" not in second
    assert "Lost part of a shuffle" in second
    assert "Lost 1 Ray actor" in second
    assert testbed.model() == testbed.local_model
