"""glibc allocator settings that keep a long session's memory use flat. No-ops elsewhere."""

import ctypes
import platform

_M_ARENA_MAX = -8  # the mallopt parameter that limits the number of arenas
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_malloc_arenas() -> None:
    """Use one arena. Frames pass between threads, so per-thread arenas retain about 100 MB more."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def trim_heap() -> None:
    """Return a replaced model's free pages to the system, since the next seldom reuses them."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
