"""distcat with one real fault at a chosen moment: python faulty_driver.py FAULT DETAIL ARGUMENT..."""

import os
import re
import signal
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import obstore

from distcat.categories.hmm import model
from distcat.categories.hmm.expectation import HmmExpectation
from distcat.categories.steps import counting
from distcat.cli.main import main

real_merge = counting._merge


def is_first_time(flag):
    try:
        Path(flag).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def signal_before_writing(number, pattern):
    real_put = obstore.put

    def put_or_die(store, key, *arguments, **options):
        if re.search(pattern, key):
            os.kill(os.getpid(), number)
        return real_put(store, key, *arguments, **options)

    obstore.put = put_or_die


def merge_killing_its_executor(flag, *arguments):
    """The executor dies with shuffle output on it, and with this task's files written."""
    result = real_merge(*arguments)
    if is_first_time(flag):
        executor = subprocess.check_output(["ps", "-o", "ppid=", "-p", str(os.getppid())])  # above PySpark's daemon
        os.kill(int(executor), signal.SIGKILL)
        os._exit(1)
    return result


@dataclass(frozen=True)
class DyingExpectation(HmmExpectation):
    """Its actor dies in the middle of a round, with counts already added."""

    flag: str = ""

    def expect(self, *arguments):
        likelihood = super().expect(*arguments)
        if is_first_time(self.flag):
            os.kill(os.getpid(), signal.SIGKILL)
        return likelihood


def lose_node_in_second_round():
    """Start a cluster of two nodes with a CPU each, and return its address."""
    from ray.cluster_utils import Cluster

    from distcat.engines.ray.actors import ActorPool

    node = {"num_cpus": 1, "object_store_memory": 200_000_000}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    doomed, real_round, rounds = cluster.add_node(**node), ActorPool._round, []

    def round_or_loss(pool, *arguments):
        rounds.append(len(pool.actors))
        if rounds.count(2) == 2 and cluster.worker_nodes:
            cluster.remove_node(doomed, allow_graceful=False)
        return real_round(pool, *arguments)

    ActorPool._round = round_or_loss
    return cluster.address


if __name__ == "__main__":
    from tests.engines import faulty_driver as importable

    fault, detail, *arguments = sys.argv[1:]
    if fault.startswith("SIG"):
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
        signal_before_writing(signal.Signals[fault], detail)
    elif fault == "executor":
        counting._merge = partial(importable.merge_killing_its_executor, detail)
    elif fault == "actor":
        model.HmmExpectation = partial(importable.DyingExpectation, flag=detail)
    else:
        arguments += ["--ray", lose_node_in_second_round()]
    main(arguments)
