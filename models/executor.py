"""The one executor for parallel work, on threads, on processes or on a chosen joblib backend."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from contextvars import copy_context
from typing import Any, TypeVar

import joblib
import loky
from threadpoolctl import threadpool_limits

from ..core.progress import CancellationToken, ProgressCallback, check_cancelled

Result = TypeVar("Result")

_MAX_PROCESSES = 8  # each uses about 250 MB
_PENDING_TASKS_PER_WORKER = 8  # keeps workers busy behind one slow task, with bounded memory
_PARENT_POLL_SECONDS = 0.5
# A process works on one task at a time, so BLAS threads would only compete with the others.
_WORKER_ENVIRONMENT = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_open_executors: set["Executor"] = set()


class Executor:
    """A pool of threads or processes. After `close` returns, none of its workers is running.

    Processes take seconds to start, but do not contend for the GIL. They come from loky, because
    the standard library's would run the calling script again unless it has a `__main__` guard.
    """

    def __init__(self, *, use_processes: bool = False) -> None:
        self._use_processes = use_processes
        self._token = CancellationToken()
        self._worker_count = loky.cpu_count()
        self._pool: Any
        if use_processes:
            self._worker_count = min(self._worker_count, _MAX_PROCESSES)
            self._pool = loky.ProcessPoolExecutor(
                self._worker_count,
                initializer=_start_parent_monitor,
                initargs=(os.getpid(),),
                env=_WORKER_ENVIRONMENT,
            )
        else:
            self._pool = ThreadPoolExecutor(self._worker_count, "depthact-worker")
        _open_executors.add(self)

    def map_items(
        self, function: Callable[..., Result], items: Iterable[Any], *arguments: object
    ) -> Iterator[Result]:
        """Yield `function(item, *arguments)` for each of `items`, in order."""
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self._submit_task(function, item, *arguments))
                if len(pending) >= self._worker_count * _PENDING_TASKS_PER_WORKER:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except Exception:
            self._token.raise_if_cancelled()  # another thread has closed the pool
            raise

    def close(self) -> None:
        """Drop the queued tasks, interrupt the running ones, and wait for the workers to exit."""
        self._token.cancel()
        if self._use_processes:
            self._pool.shutdown(kill_workers=True)
        else:
            self._pool.shutdown(cancel_futures=True)
        _open_executors.discard(self)

    def _submit_task(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        if self._use_processes:
            return self._pool.submit(function, *arguments)
        with self._token.activate():
            context = copy_context()  # so that `check_cancelled` sees the caller's tokens too
        return self._pool.submit(context.run, function, *arguments)


def map_parallel(
    function: Callable[..., Result],
    items: Sequence[Any],
    shared_arguments: Iterable[object],
    stage: str,
    progress: ProgressCallback,
    *,
    use_processes: bool = False,
) -> Generator[Result, None, None]:
    """Yield `function(item, *shared_arguments)` for each of `items`, in order.

    A backend chosen with `joblib.parallel_config` runs the tasks if there is one. Otherwise an
    `Executor` does, and is closed when the iteration ends, fails or is abandoned.
    """
    progress(stage, 0, len(items))
    arguments = tuple(shared_arguments)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if _has_joblib_backend():
            tasks = (joblib.delayed(function)(item, *arguments) for item in items)
            results = joblib.Parallel(-1, return_as="generator")(tasks)
        else:
            executor = stack.enter_context(closing(Executor(use_processes=use_processes)))
            results = executor.map_items(function, items, *arguments)
        for completed_count, result in enumerate(results, 1):
            check_cancelled()
            progress(stage, completed_count, len(items))
            yield result


def shutdown_executors() -> None:
    """Close every open executor. A program calls this before it exits."""
    for executor in list(_open_executors):
        executor.close()


def _has_joblib_backend() -> bool:
    """joblib follows the `prefer` hint only if no backend was chosen."""
    threads, _ = joblib.parallel.get_active_backend(prefer="threads")
    processes, _ = joblib.parallel.get_active_backend(prefer="processes")
    return type(threads) is type(processes)


def _start_parent_monitor(parent_pid: int) -> None:
    """Terminate this worker process when its parent is killed and so cannot shut it down."""

    def monitor_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(_PARENT_POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGKILL)

    if os.name == "posix":  # Windows does not reparent an orphan
        threading.Thread(target=monitor_parent, name="parent-monitor", daemon=True).start()
