"""The thread that sends OSC messages."""

import math
import threading
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self

from pythonosc.osc_message_builder import build_msg

from ....core.analysis import Analysis
from .addresses import ADDRESS_PREFIX, Labels, parse_receivers
from .messages import Message, MessageEncoder
from .receivers import ReceiverGroup

if TYPE_CHECKING:
    from ....core.tracking.result import TrackingResult

HEARTBEAT_SECONDS = 1.0
ANALYSIS_TIMEOUT_SECONDS = 1.0  # without a new analysis for this long, `present` becomes 0
_MIN_SEND_INTERVAL_SECONDS = 1 / 60  # a file at full speed would overflow the receiver's buffer


class OscSender:
    """Sends every transition, the latest state and a heartbeat, from its own thread.

    The constructor resolves the host names, which may block or raise `DepthactError`; see
    `ReceiverGroup` for `retry_lookup`. No other method raises.
    """

    def __init__(self, addresses: str | Iterable[str], *, retry_lookup: bool = False) -> None:
        self.addresses = parse_receivers(addresses)
        self._receivers = ReceiverGroup(self.addresses, retry_lookup=retry_lookup)
        self._lock = threading.Lock()  # guards the following five attributes
        self._encoder = MessageEncoder()
        self._transitions: list[Message] = []
        self._announced_labels: Labels = ()
        self._has_new_state = False
        self._arrival_time = -math.inf
        self._wakeup, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run_send_loop, name="osc", daemon=True)
        self._thread.start()

    @property
    def error_message(self) -> str | None:
        """The reason why a receiver is not being sent messages, or None."""
        return self._receivers.error_message

    def send(
        self, labels: Sequence[str], analysis: Analysis, tracking: "TrackingResult | None" = None
    ) -> None:
        """Queue `analysis`, whose confidences have the order of `labels`. This is thread-safe."""
        with self._lock:
            transitions = self._encoder.update(tuple(labels), analysis, tracking)
            if self._encoder.labels != self._announced_labels:
                self._announced_labels = self._encoder.labels
                self._transitions.append(("labels", self._announced_labels))
            self._transitions += transitions
            self._has_new_state, self._arrival_time = True, time.monotonic()
        self._wakeup.set()

    def send_test(self) -> None:
        self._send_message(("test", ("hello from depthact", 1.0)))

    def close(self) -> None:
        """Send the queued messages and a final idle state, then close the sockets."""
        self._closed.set()
        self._wakeup.set()
        self._thread.join()
        self._receivers.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run_send_loop(self) -> None:
        heartbeat_count, next_heartbeat_time, is_closing = 0, time.monotonic(), False
        while not is_closing:
            self._wakeup.wait(next_heartbeat_time - time.monotonic())
            self._wakeup.clear()
            is_closing, now = self._closed.is_set(), time.monotonic()
            is_heartbeat_due = now >= next_heartbeat_time
            with self._lock:
                encoder, messages, self._transitions = self._encoder, self._transitions, []
                is_receiving = now - self._arrival_time < ANALYSIS_TIMEOUT_SECONDS
                if self._has_new_state or (is_heartbeat_due and is_receiving):
                    messages += encoder.encode_state(include_empty_slots=is_heartbeat_due)
                    self._has_new_state = False
                if is_closing or (is_heartbeat_due and not is_receiving):
                    messages += encoder.reset()
                    messages += encoder.encode_state(include_empty_slots=True)
                if is_heartbeat_due and encoder.labels:
                    messages.append(("labels", encoder.labels))
            if is_heartbeat_due:
                messages.append(("heartbeat", (heartbeat_count, int(is_receiving))))
                heartbeat_count, next_heartbeat_time = heartbeat_count + 1, now + HEARTBEAT_SECONDS
            for message in messages:
                self._send_message(message)
            self._closed.wait(_MIN_SEND_INTERVAL_SECONDS)

    def _send_message(self, message: Message) -> None:
        address, values = message
        self._receivers.send_packet(build_msg(f"{ADDRESS_PREFIX}/{address}", list(values)).dgram)
