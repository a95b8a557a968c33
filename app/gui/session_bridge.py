"""Delivering a session's signals and background results on the GUI thread."""

from collections.abc import Callable
from typing import TypeVar

from PyQt6.QtCore import QObject, Qt, QThreadPool, pyqtSignal
from superqt.utils import FunctionWorker

from ...core.progress import CancellationToken, OperationCancelledError
from ..session import Notice, Session, Snapshot

Result = TypeVar("Result")

MAX_WORKER_THREADS = 32  # training and exports run for minutes, and must not delay short jobs


class SessionBridge(QObject):
    """Re-emits the signals of `session` as Qt signals.

    `snapshot_changed` carries the newest snapshot, and skips those that arrived while the GUI was
    busy. Widgets may emit `notice_posted` themselves. `cancellation` is cancelled by `close`.
    """

    snapshot_changed = pyqtSignal(Snapshot)
    notice_posted = pyqtSignal(Notice)
    _call_requested = pyqtSignal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.snapshot = session.snapshot
        self.cancellation = CancellationToken()
        self._is_delivery_pending = False
        self._call_requested.connect(self._run_callback, Qt.ConnectionType.QueuedConnection)
        session.signals.snapshot_changed.connect(self._schedule_delivery)
        session.signals.notice_posted.connect(self._forward_notice)
        _get_thread_pool().setMaxThreadCount(MAX_WORKER_THREADS)

    @property
    def closed(self) -> bool:
        return self.cancellation.is_cancelled

    def call_on_gui_thread(self, callback: Callable[[], object]) -> None:
        """Queue `callback` on the GUI thread. Any thread may call this."""
        if not self.closed:
            self._call_requested.emit(callback)

    def run_in_background(
        self, function: Callable[[], Result], on_result: Callable[[Result], object]
    ) -> None:
        """Run `function` in a worker, and then `on_result` on the GUI thread.

        An exception is posted as a notice, except `OperationCancelledError`, which is ignored.
        """
        worker = FunctionWorker(function)
        direct = Qt.ConnectionType.DirectConnection  # the slots queue their own calls
        worker.signals.returned.connect(
            lambda result: self.call_on_gui_thread(lambda: on_result(result)), direct
        )
        worker.signals.errored.connect(self._forward_error, direct)
        # `worker.start` defers this to a timer, which would lose a job submitted while closing.
        _get_thread_pool().start(worker)

    def wait_for_workers(self, timeout_seconds: float | None = None) -> bool:
        """Block until every worker has ended, and return whether they did in time."""
        timeout_ms = -1 if timeout_seconds is None else round(1000 * timeout_seconds)
        return _get_thread_pool().waitForDone(timeout_ms)

    def close(self) -> None:
        """Stop delivering signals and results."""
        self.cancellation.cancel()

    def _run_callback(self, callback: Callable[[], object]) -> None:
        if not self.closed:
            callback()

    def _forward_error(self, error: Exception) -> None:
        if not isinstance(error, OperationCancelledError):
            self._forward_notice(Notice.from_error(error))

    def _forward_notice(self, notice: Notice) -> None:
        self.call_on_gui_thread(lambda: self.notice_posted.emit(notice))

    def _schedule_delivery(self, _: Snapshot) -> None:
        if not self._is_delivery_pending:
            self._is_delivery_pending = True
            self.call_on_gui_thread(self._deliver_snapshot)

    def _deliver_snapshot(self) -> None:
        self._is_delivery_pending = False
        self.snapshot = self.session.snapshot
        self.snapshot_changed.emit(self.snapshot)


def _get_thread_pool() -> QThreadPool:
    pool = QThreadPool.globalInstance()
    assert pool is not None
    return pool
