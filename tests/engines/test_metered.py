import time

import numpy as np

from distcat.engines.local import LocalEngine
from distcat.engines.metered import Meter, Metered


def test_the_e_steps_of_other_processes_count_as_time_in_tasks(monkeypatch):
    clock = [0]

    class Expectation:
        def prepare(self, shard):
            clock[0] += 100 * 10**6
            return [(shard,), (shard,)]

        def expect(self, batch, probabilities, hard, counts):
            clock[0] += 10**6
            counts["table"] += batch[0]
            return 0

    monkeypatch.setattr(time, "thread_time_ns", lambda: clock[0])
    with Metered(LocalEngine(1), meter := Meter(), is_remote=True).pool(Expectation(), [1, 2, 4]) as pool:
        for _ in range(2):
            assert pool.expect({"table": np.zeros(1)}, False).counts == {"table": 14}
    assert meter.read()["task_cpu_ms"] == 3 * 100 + 2 * 6
