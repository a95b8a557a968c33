"""Keep-alive notifications for systemd, which restarts a service that stops sending them."""

import math
import os
import socket
import time
from contextlib import suppress

NOTIFY_INTERVAL_SECONDS = 1.0


class Watchdog:
    """Does nothing unless the process is a systemd service with `WatchdogSec`; see sd_notify(3)."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "") if "WATCHDOG_USEC" in os.environ else ""
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._next_time = -math.inf

    def report_progress(self) -> None:
        """Call this regularly from the thread whose progress shows that the program works."""
        if not self._address or (now := time.monotonic()) < self._next_time:
            return
        self._next_time = now + NOTIFY_INTERVAL_SECONDS
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify_socket:
            notify_socket.setblocking(False)
            notify_socket.sendto(b"WATCHDOG=1", self._address)
