import threading

import pytest

from distcat.engines.local import LocalEngine


def test_a_chore_runs_beside_the_block_or_with_one_worker_before_it():
    entered, seen = threading.Event(), []
    with LocalEngine(2).meanwhile(lambda: seen.append(entered.wait(30))):
        entered.set()
    with LocalEngine(1).meanwhile(lambda: seen.append("first")):
        assert seen == [True, "first"]


def test_a_failed_chore_fails_the_block():
    with pytest.raises(ZeroDivisionError), LocalEngine(2).meanwhile(lambda: 1 / 0):
        pass
