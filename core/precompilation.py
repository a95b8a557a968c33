"""Compiles the tracker's kernels on another core, the first time that depthact starts."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .jit import KernelNotCachedError, forbid_compilation
from .progress import check_cancelled
from .tracking import warmup

_POLL_SECONDS = 0.1
_PROGRAM = (
    f"import gc; gc.disable(); from {warmup.__name__} import compile_tracker_kernels as run; run()"
)


@contextmanager
def compile_tracker_concurrently() -> Iterator[None]:
    """Load the tracker's kernels. If they are not cached, compile them while the block runs.

    numba compiles on one thread per process, so a child process fills the disk cache. If the child
    fails, each kernel is still compiled when it is first called.
    """
    if (os.cpu_count() or 1) == 1 or _load_cached_kernels():
        yield
        return
    with subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as child:
        try:
            yield
            while child.poll() is None:
                check_cancelled()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_POLL_SECONDS)
        finally:
            child.kill()


def _load_cached_kernels() -> bool:
    try:
        with forbid_compilation():
            warmup.compile_tracker_kernels()
    except KernelNotCachedError:
        return False
    return True
