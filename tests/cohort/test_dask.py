"""Against a real scheduler and two workers, all on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

import grisea
from grisea.cohort.review import list_scans
from grisea.cohort.workers import killed_its_worker, workers

pytest.importorskip("distributed")
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address and its process."""
    file = tmp_path / "scheduler.json"
    environment = os.environ | {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *LOCAL, "--scheduler-file", file]
            process = subprocess.Popen(command, env=environment, cwd=tmp_path)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path)
        yield json.loads(file.read_text())["address"], scheduler


def test_a_cluster_gives_the_same_files_and_its_failures_are_named(cluster, finished, tmp_path):
    address, scheduler = cluster
    grisea.run_participants(finished / "raw", tmp_path / "out", sessions="post", scheduler=address)
    (ours,), local = list_scans(tmp_path / "out"), list_scans(finished / "out")[0]
    assert ours.provenance["outputs"] == local.provenance["outputs"]
    with pytest.raises(grisea.InputError, match="was lost"), workers(scheduler=address) as pool:
        assert killed_its_worker(pool.submit(os._exit, 9).exception())
        assert list(pool.map(abs, [-2, -1])) == [2, 1]
        waiting = pool.submit(time.sleep, 600)
        scheduler.kill()
        waiting.result(100)
