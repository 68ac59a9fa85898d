"""Local workers share the caller's settings, and its fate."""

import os
import subprocess
import sys

import pytest
import sklearn

from cohortsplit.parallel import map_on_started, run_tasks, workers_started

BUSY = """
import os, time
from cohortsplit.parallel import run_tasks

def work(shared, task):
    os.write(1, b"started\\n")
    time.sleep(60)

run_tasks(work, None, range(2), label="", n_jobs=2)
"""


def read_setting(name, _):
    return sklearn.get_config()[name]


@pytest.mark.parametrize("threads", [False, True])
def test_scikit_learns_settings_reach_the_workers_and_do_not_stay(threads):
    def seen():
        return set(run_tasks(read_setting, "transform_output", range(4), label="", n_jobs=2, threads=threads))

    with sklearn.config_context(transform_output="pandas"):
        assert seen() == {"pandas"}
    assert seen() == {"default"}


@pytest.mark.extended
@pytest.mark.skipif(os.name != "posix", reason="workers watch their parent on POSIX only")
def test_workers_end_when_the_command_is_killed():
    with subprocess.Popen(
        [sys.executable, "-c", BUSY], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as command:
        assert [command.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
        command.kill()
        # The pipe closes only when every process that inherited it has ended.
        assert command.communicate(timeout=20)[0] == b""


def test_small_jobs_go_only_to_workers_that_already_run():
    def places():
        return map_on_started(lambda task: (task, os.getpid() == parent), range(3))

    parent = os.getpid()
    with workers_started(2, "json"):
        assert places() == [(0, False), (1, False), (2, False)]
        assert map_on_started(abs, range(0, -9, -1), threads=True) == list(range(9))
    assert places() == [(0, True), (1, True), (2, True)]
