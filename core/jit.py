"""The compilation options and the disk cache of every numba kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Reassociation lets loops vectorise. Infinities and NaN keep their meaning.
_FASTMATH_FLAGS = {"reassoc", "contract", "arcp", "nsz"}


_is_compilation_forbidden = ContextVar("is_compilation_forbidden", default=False)


class KernelNotCachedError(Exception):
    """A kernel was called within `forbid_compilation`, and the disk cache does not have it."""


@contextmanager
def forbid_compilation() -> Iterator[None]:
    """Raise `KernelNotCachedError` in this thread instead of compiling a cacheable kernel."""
    token = _is_compilation_forbidden.set(True)
    try:
        yield
    finally:
        _is_compilation_forbidden.reset(token)


class _RecoveringCache(FunctionCache):
    """Treats a corrupt cache file as a miss. numba's own cache raises on every later start."""

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        result = self._load_or_reset(signature, target_context)
        if result is None and _is_compilation_forbidden.get():
            raise KernelNotCachedError(self._name)
        return result

    def _load_or_reset(self, signature: Any, target_context: Any) -> Any:
        try:
            # The base class first imports and registers all that a compilation needs, which takes
            # 0.3 s. Compiled code needs only numba's runtime.
            rtsys.initialize(target_context)
            return self._load_overload(signature, target_context)
        except Exception:  # unpickling a truncated or zeroed file can raise any type
            with suppress(OSError):
                self.flush()  # writes an empty index
            return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        # The kernel is already compiled, so a full disk or an unreadable index must not stop it.
        with suppress(Exception):
            super().save_overload(signature, compile_result)


def jit_kernel(function: Function) -> Function:
    """Compile `function` on first use, cache it on disk, and release the GIL while it runs."""
    options: dict[str, Any] = {"fastmath": _FASTMATH_FLAGS, "error_model": "numpy"}
    options["no_cfunc_wrapper"] = True  # only C callbacks need it, and it takes time to compile
    dispatcher: Any = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # no cache directory is writable, so every run compiles
        dispatcher._cache = _RecoveringCache(function)  # numba has no public way to set the class
    return cast(Function, dispatcher)
