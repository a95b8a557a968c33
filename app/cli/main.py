"""The entry point, which maps signals and exceptions to messages and exit statuses."""

import gc
import io
import os
import signal
import sys
import warnings

from ...core.errors import DepthactError
from .console import EXIT_BAD_INPUT, EXIT_FAILURE, EXIT_SIGNAL_BASE, discard_output, print_error

# At Python's default of 700 objects, collections take a tenth of importing and compiling.
_GC_THRESHOLD = 10_000


def main(arguments: list[str] | None = None) -> None:
    """Run the program. With `arguments`, run that command without installing global handlers."""
    configure_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments is None:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(EXIT_SIGNAL_BASE + number))
        if not sys.flags.dev_mode:
            warnings.showwarning = lambda message, *_, **__: print_error(f"warning: {message}")
    status = _run_command(arguments)
    try:
        print(end="", flush=True)
    except OSError:  # `_run_command` has reported it, and Python would do so again at exit
        discard_output(sys.stdout)
    sys.exit(status)


def configure_process() -> None:
    """Apply the settings that must precede the import of NumPy and numba."""
    # The workload is many small matrix products, which BLAS threads only slow down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_GC_THRESHOLD)


def _run_command(arguments: list[str] | None) -> int:
    try:
        from .commands import app  # imported here, so that a Ctrl-C during the import is handled

        try:
            app(arguments, prog_name="depthact")
        except SystemExit as exit_request:
            print(end="", flush=True)
            return int(exit_request.code or 0)
    except KeyboardInterrupt:
        return EXIT_SIGNAL_BASE + signal.SIGINT
    except BrokenPipeError:
        return EXIT_FAILURE
    except DepthactError as error:
        print_error(error)
        return EXIT_BAD_INPUT
    except OSError as error:
        cause = f"{error.filename or 'Reading or writing failed'}: {error.strerror or error}"
        print_error(f"{cause}. Check the path, its permissions and the free disk space.")
        return EXIT_BAD_INPUT
    except MemoryError:
        print_error("There is not enough memory. Close other programs, or use fewer clips.")
        return EXIT_FAILURE
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        print_error(
            f"Unexpected error ({type(error).__name__}: {error}). Run the command again with "
            "PYTHONDEVMODE=1 to get a traceback for a bug report."
        )
        return EXIT_FAILURE
    return 0
