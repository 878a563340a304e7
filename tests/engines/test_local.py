import os
import subprocess
import sys
import threading
import time

import pytest

from distcat.engines.local import LocalEngine
from distcat.store.traffic import overlapped


def test_a_chore_runs_beside_the_block_or_with_one_worker_before_it():
    entered, seen = threading.Event(), []
    with LocalEngine(2).meanwhile(lambda: seen.append(entered.wait(30))):
        entered.set()
    with LocalEngine(1).meanwhile(lambda: seen.append("first")):
        assert seen == [True, "first"]


def test_a_failed_chore_fails_the_block():
    with pytest.raises(ZeroDivisionError), LocalEngine(2).meanwhile(lambda: 1 / 0):
        pass


@pytest.mark.parametrize("run", [LocalEngine(2).map, lambda task, items: overlapped(task, items, 2)])
@pytest.mark.parametrize("fault", [ValueError, KeyboardInterrupt])
def test_an_error_waits_for_the_other_threads_and_an_interrupt_does_not(run, fault):
    begun, released, finished = threading.Event(), threading.Event(), []

    def task(number):
        if not number:
            begun.wait(30)
            raise fault
        begun.set()
        time.sleep(0.1) if fault is ValueError else released.wait(30)
        finished.append(number)

    with pytest.raises(fault):
        list(run(task, range(2)))
    assert finished == ([1] if fault is ValueError else [])
    released.set()


LATE_WRITER = """
import threading
from distcat.store.location import Location

def write(path):
    threading.main_thread().join()
    Location.of(path / "shard").write_json("private text")

with Location.scratch() as scratch:
    threading.Thread(target=write, args=[scratch]).start()
    raise SystemExit(130)
"""


def test_what_a_thread_writes_to_scratch_after_an_interrupt_is_removed(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", LATE_WRITER], env=environment, capture_output=True, check=False)
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (130, b"", [])
