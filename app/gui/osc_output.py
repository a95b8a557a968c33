"""Sending the session's analyses by OSC."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal

from ...core.analysis import Analysis
from ...core.errors import DepthactError
from ..outputs.osc.addresses import ADDRESS_PREFIX
from ..outputs.osc.sender import OscSender
from ..session import Notice, SourceRequest
from .preferences import Preferences
from .session_bridge import SessionBridge

if TYPE_CHECKING:
    from ...core.tracking.result import TrackingResult


class OscOutput(QObject):
    """Sends nothing until `start`. `notice_posted` carries the result of each start or test.

    The analyses of a fallback simulator are never sent, because a receiver would take them for
    real people.
    """

    address_changed = pyqtSignal()
    notice_posted = pyqtSignal(Notice)

    def __init__(self, bridge: SessionBridge, preferences: Preferences, parent: QObject) -> None:
        super().__init__(parent)
        self.requested_address: str | None = None
        self._bridge, self._preferences = bridge, preferences
        self._sender: OscSender | None = None
        self._error_message: str | None = None
        bridge.session.signals.analysis_ready.connect(self._send_analysis)
        bridge.snapshot_changed.connect(self._report_send_error)

    def start(self, address: str, *, retry_lookup: bool = False) -> None:
        """Commas separate the receivers in `address`. See `OscSender` for `retry_lookup`."""
        self._set_address(address)

        def finish_starting(result: OscSender | Notice) -> None:
            if address != self.requested_address or self._sender:
                if isinstance(result, OscSender):
                    result.close()
            elif isinstance(result, OscSender):
                self._sender, self._preferences.osc_address = result, address
                self.notice_posted.emit(Notice(f"Sending to {address}", "news"))
            else:
                self.stop()
                self.notice_posted.emit(result)

        self._bridge.run_in_background(
            lambda: _create_sender(address, retry_lookup=retry_lookup), finish_starting
        )

    def stop(self) -> None:
        self._set_address(None)

    def send_test_message(self, address: str) -> None:
        """Send the test message to `address`, whether or not sending is enabled."""

        def send_with_new_sender() -> Notice:
            if isinstance(sender := _create_sender(address), Notice):
                return sender
            with sender:
                return _send_test_message(sender)

        # A second sender would report "nobody present" to the same receiver when it closes.
        if self._sender and address == self.requested_address:
            self.notice_posted.emit(_send_test_message(self._sender))
        else:
            self._bridge.run_in_background(send_with_new_sender, self.notice_posted.emit)

    def _send_analysis(
        self,
        request: SourceRequest,
        labels: tuple[str, ...],
        analysis: Analysis,
        tracking: "TrackingResult | None",
    ) -> None:
        """Runs on the analysis thread."""
        if (sender := self._sender) and not request.is_fallback:
            sender.send(labels, analysis, tracking)

    def _set_address(self, address: str | None) -> None:
        sender, self._sender, self.requested_address = self._sender, None, address
        if sender:
            sender.close()
        self.address_changed.emit()

    def _report_send_error(self) -> None:
        error_message = self._sender.error_message if self._sender else None
        if error_message and error_message != self._error_message:
            self.notice_posted.emit(Notice(error_message))
        self._error_message = error_message


def _create_sender(address: str, *, retry_lookup: bool = False) -> OscSender | Notice:
    """This resolves the host name, which can block."""
    try:
        return OscSender(address, retry_lookup=retry_lookup)
    except DepthactError as error:
        return Notice.from_error(error)


def _send_test_message(sender: OscSender) -> Notice:
    sender.send_test()
    if sender.error_message:
        return Notice(sender.error_message)
    return Notice(f"Sent {ADDRESS_PREFIX}/test to {', '.join(sender.addresses)}", "news")
