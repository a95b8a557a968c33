import runpy
import sys

import pytest

from depthact.core.jit import KernelNotCachedError, forbid_compilation

KERNEL_SOURCE = """
from depthact.core.jit import jit_kernel

@jit_kernel
def double_value(value):
    return 2 * value
"""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "corrupt",
    [lambda content: b"", lambda content: content[:40], lambda content: bytes(len(content))],
    ids=["empty", "truncated", "zeroed"],
)
def test_a_corrupt_cache_file_is_recompiled_and_repaired(tmp_path, monkeypatch, suffix, corrupt):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "kernel", sys.modules[__name__])
    (tmp_path / "kernel.py").write_text(KERNEL_SOURCE)

    def count_cache_hits():
        kernel = runpy.run_path(str(tmp_path / "kernel.py"), run_name="kernel")["double_value"]
        assert kernel(21) == 42
        return sum(kernel.stats.cache_hits.values())

    assert count_cache_hits() == 0
    [cache_file] = tmp_path.rglob(f"*.{suffix}")
    cache_file.write_bytes(corrupt(cache_file.read_bytes()))
    assert [count_cache_hits(), count_cache_hits()] == [0, 1]


def test_forbidden_compilation_raises_only_until_the_kernel_is_cached(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "kernel", sys.modules[__name__])
    (tmp_path / "kernel.py").write_text(KERNEL_SOURCE)
    first, second = (
        runpy.run_path(str(tmp_path / "kernel.py"), run_name="kernel")["double_value"] for _ in "ab"
    )
    with forbid_compilation(), pytest.raises(KernelNotCachedError):
        first(21)
    assert first(21) == 42
    with forbid_compilation():
        assert second(4) == 8
