"""Signals that request an orderly exit, for the commands and the window."""

import signal
import sys


def get_termination_signals() -> list[signal.Signals]:
    """Return SIGINT and SIGTERM, and also SIGHUP unless it is ignored, as under `nohup`."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signals.append(signal.SIGHUP)
    return signals
