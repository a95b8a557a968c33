"""A progress bar with a Cancel button for one background job."""

from collections.abc import Callable
from typing import Any, TypeVar

from PyQt6.QtCore import QTimer, pyqtSignal
from PyQt6.QtWidgets import QProgressBar, QWidget

from .....core.progress import ProgressCallback
from ....library.jobs import Job
from ....session import Notice
from ...session_bridge import SessionBridge
from ...widgets.controls import Button, create_row

Result = TypeVar("Result")

_STEP_COUNT = 1000
_REFRESH_INTERVAL_MS = 100


class JobBar(QWidget):
    """Visible while its job runs. Starting another job cancels and replaces the current one."""

    running_changed = pyqtSignal()

    def __init__(self, bridge: SessionBridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._job: Job[Any] | None = None
        self._progress_bar = QProgressBar()
        self._progress_bar.setRange(0, _STEP_COUNT)
        self._progress_bar.setFixedHeight(24)
        self._progress_bar.setStyleSheet("QProgressBar::chunk { background: palette(highlight); }")
        self.setLayout(create_row((self._progress_bar, 1), Button("Cancel", self.cancel)))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_progress)
        self.hide()

    @property
    def is_running(self) -> bool:
        return self._job is not None

    def start(
        self,
        function: Callable[[ProgressCallback], Result],
        on_result: Callable[[Result], object],
        handle_error: Callable[[Exception], bool] = lambda error: False,
    ) -> None:
        """Run `function` on a worker thread, and the callbacks on the GUI thread.

        An error is posted as a notice unless `handle_error` returns True for it.
        """

        def finish_job(_: None) -> None:
            if job is not self._job:
                return
            self._job = None
            self._timer.stop()
            self.hide()
            if job.error and not handle_error(job.error):
                self._bridge.notice_posted.emit(Notice.from_error(job.error))
            elif job.result is not None:
                on_result(job.result)
            self.running_changed.emit()

        self.cancel()
        job = self._job = Job(function)
        self._bridge.run_in_background(job.run, finish_job)
        self._timer.start(_REFRESH_INTERVAL_MS)
        self._show_progress()
        self.show()
        self.running_changed.emit()

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _show_progress(self) -> None:
        if job := self._job:
            stage = "Stopping" if job.cancelled else job.stage or "Starting"
            self._progress_bar.setFormat(f"{stage}…")
            self._progress_bar.setValue(round(_STEP_COUNT * job.fraction_done))
