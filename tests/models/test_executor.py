import multiprocessing
import os
import subprocess
import sys
import threading
import time

import joblib
import pytest

from depthact.core.progress import (
    CancellationToken,
    OperationCancelledError,
    check_cancelled,
    ignore_progress,
)
from depthact.models.executor import map_parallel, shutdown_executors


def list_worker_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("depthact-worker")]


def block_until_cancelled(should_block):
    while should_block:
        check_cancelled()
        time.sleep(0.005)


def test_results_keep_their_order_and_progress_counts_them():
    reports = []
    results = map_parallel(pow, range(100), (2,), "Squaring", lambda *args: reports.append(args))
    assert list(results) == [value * value for value in range(100)]
    assert reports == [("Squaring", count, 100) for count in range(101)]
    assert not list_worker_threads()


def test_cancelling_from_the_progress_callback_stops_running_tasks():
    def cancel_after_first(stage, completed_count, total_count):
        if completed_count:
            raise OperationCancelledError

    with pytest.raises(OperationCancelledError):
        list(map_parallel(block_until_cancelled, [False, *[True] * 50], (), "", cancel_after_first))
    assert not list_worker_threads()


def test_the_callers_token_reaches_the_worker_threads():
    token = CancellationToken()
    token.cancel()
    with token.activate(), pytest.raises(OperationCancelledError):
        list(map_parallel(block_until_cancelled, [True], (), "", ignore_progress))
    check_cancelled()  # the token is no longer active


def test_shutdown_stops_an_abandoned_iteration():
    results = map_parallel(block_until_cancelled, [False, *[True] * 50], (), "", ignore_progress)
    next(results)
    shutdown_executors()
    assert not list_worker_threads()
    with pytest.raises(OperationCancelledError):
        next(results)


def test_a_task_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(map_parallel(divmod, [1], (0,), "", ignore_progress))


def test_no_worker_process_outlives_the_iteration():
    children_before = set(multiprocessing.active_children())
    results = map_parallel(abs, [-1, -2, -3], (), "", ignore_progress, use_processes=True)
    assert list(results) == [1, 2, 3]
    assert set(multiprocessing.active_children()) <= children_before


@pytest.mark.parametrize(("backend", "is_in_process"), [("threading", True), ("loky", False)])
def test_a_chosen_joblib_backend_runs_the_tasks(backend, is_in_process):
    with joblib.parallel_config(backend=backend):
        results = map_parallel(
            lambda _: os.getpid(), [0], (), "", ignore_progress, use_processes=is_in_process
        )
        [pid] = results
    assert (pid == os.getpid()) == (is_in_process or joblib.cpu_count() == 1)


KILL_PARENT_SCRIPT = """
import os, time
from depthact.core.progress import ignore_progress
from depthact.models.executor import map_parallel

for _ in map_parallel(time.sleep, [0, 300, 300], (), "", ignore_progress, use_processes=True):
    os.kill(os.getpid(), 9)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not reparent an orphan")
def test_worker_processes_exit_when_the_parent_is_killed():
    # This call blocks on the output pipes for as long as any worker is alive.
    command = [sys.executable, "-c", KILL_PARENT_SCRIPT]
    assert subprocess.run(command, capture_output=True, timeout=100).returncode == -9
