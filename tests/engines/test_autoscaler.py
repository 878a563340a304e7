"""Ray's own autoscaler, with its provider that starts nodes as processes. test_hosts.py covers Spark's allocation."""

import json
import os
import time

import numpy as np
import pytest

from distcat import Execution
from distcat.engines.execution import open_engines
from distcat.store.location import Location
from tests.servers import free_ports, ray_head, wait_until

NODE = {"resources": {"CPU": 1, "object_store_memory": 100_000_000}, "node_config": {}, "min_workers": 0}
HEAD_ID = "f" * 51 + "00000"  # as that provider names it


class OneForEachShard:
    def prepare(self, shard):
        return [()]

    def expect(self, batch, probabilities, hard, counts):
        counts["table"] += 1
        return 0


@pytest.fixture
def address(ray_home, tmp_path, monkeypatch):
    """A head without CPUs, which may add four nodes with one each."""
    (port,) = free_ports(1)
    provider = {"type": "fake_multinode", "gcs_address": f"127.0.0.1:{port}", "head_node_id": HEAD_ID}
    switches = ["launch_multiple", "use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"]
    config = {
        "cluster_name": "tests",
        "max_workers": 4,
        "provider": provider | dict.fromkeys(switches, True),
        "available_node_types": {
            "ray.head.default": NODE | {"resources": {"CPU": 0}, "max_workers": 0},
            "worker": NODE | {"max_workers": 4},
        },
        "head_node_type": "ray.head.default",
        "upscaling_speed": 1,
        "idle_timeout_minutes": 10,
        "auth": {},
        "docker": {},
        "file_mounts": {},
    }
    lists = ["initialization_commands", "setup_commands", "head_setup_commands", "worker_setup_commands"]
    lists += ["head_start_ray_commands", "worker_start_ray_commands", "cluster_synced_files"]
    (file := tmp_path / "cluster.yaml").write_text(json.dumps(config | {key: [] for key in lists}))
    # Ray notes its newest cluster in this folder, and would send the shared cluster's jobs to this one.
    monkeypatch.setenv("RAY_TMPDIR", str(ray_home / "own"))
    environment = os.environ | {"RAY_FAKE_CLUSTER": "1", "AUTOSCALER_UPDATE_INTERVAL_S": "1"}
    environment |= dict.fromkeys(["RAY_CLOUD_INSTANCE_ID", "RAY_OVERRIDE_NODE_ID_FOR_TESTING"], HEAD_ID)
    with ray_head(port, "--num-cpus=0", "--include-dashboard=false", f"--autoscaling-config={file}", env=environment):
        yield f"127.0.0.1:{port}"


@pytest.mark.cluster
def test_tasks_and_slow_rounds_make_the_cluster_grow(address, corpus, tmp_path, monkeypatch):
    import ray

    def meet(number):
        """It ends only once both items are running."""
        (tmp_path / f"running-{number}").touch()
        deadline = time.monotonic() + 120
        while len(list(tmp_path.glob("running-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.1)
        return ray.get_runtime_context().get_node_id()

    def actors_after_a_round():
        assert pool.expect({"table": np.zeros(1)}, False).counts["table"] == [5]
        return len(pool.actors)

    with open_engines(Execution(ray=address), Location.of(corpus)) as engines:
        assert len(set(engines.tables.map(meet, range(2)))) == 2
        with engines.compute.engine.pool(OneForEachShard(), [Location.of(corpus)] * 5) as pool:
            before = actors_after_a_round()
            monkeypatch.setattr("distcat.engines.ray.actors._SLOW_ROUND_SECONDS", 0)
            wait_until(lambda: actors_after_a_round() > before)
