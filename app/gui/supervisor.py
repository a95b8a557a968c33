"""Unattended operation of the window: the event log, camera retries and the watchdog."""

from PyQt6.QtCore import QObject, QTimer

from ...core.analysis import Analysis
from ..installation.config import Config
from ..installation.event_log import EventLog, open_event_log
from ..installation.watchdog import Watchdog
from ..session import Notice, Snapshot, SourceRequest
from .main_window import MainWindow

CAMERA_RETRY_INTERVAL_MS = 3000


class Supervisor(QObject):
    """Reports progress to the watchdog only while the GUI and analysis threads and a model work."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._log: EventLog | None = None
        self._log_settings: tuple[object, ...] = ()
        self._log_error: str | None = None
        self._open_error: str | None = None
        self._watchdog = Watchdog()
        self._retry_timer = QTimer(self)
        self._retry_timer.timeout.connect(self._retry_camera)
        window.bridge.session.signals.analysis_ready.connect(self._log_analysis)
        window.bridge.snapshot_changed.connect(self._check_snapshot)
        window.bridge.notice_posted.connect(self._store_open_error)
        window.closing.connect(self._stop)

    def apply_config(self, config: Config) -> None:
        """Raise `DepthactError`, and change nothing, if the log cannot be opened."""
        log_settings = config.log, config.log_megabytes, config.log_backups
        if log_settings != self._log_settings:
            log = open_event_log(config) if config.log else None
            self._stop()
            self._log, self._log_settings = log, log_settings
        self._retry_timer.stop()
        if config.wait_for_camera:
            self._retry_timer.start(CAMERA_RETRY_INTERVAL_MS)

    def _stop(self) -> None:
        self._retry_timer.stop()
        log, self._log = self._log, None
        if log:
            log.close()

    def _log_analysis(self, request: SourceRequest, _: tuple[str, ...], analysis: Analysis) -> None:
        """Runs on the analysis thread. A fallback simulator's figure is not a visitor."""
        if (log := self._log) and not request.is_fallback:
            log.add_analysis(analysis)

    def _store_open_error(self, notice: Notice) -> None:
        if notice.failed_request:
            self._open_error = notice.text

    def _check_snapshot(self, snapshot: Snapshot) -> None:
        state = snapshot.primary_model_state
        if state and not state.error_message:
            self._watchdog.report_progress()
        if snapshot.source and not snapshot.ended:
            self._open_error = None
        if self._log is None:
            return
        model_error = state.error_message if state else snapshot.model_error
        self._log.set_fault(snapshot.source_error or self._open_error or model_error)
        if (error_message := self._log.error_message) and error_message != self._log_error:
            self._window.bridge.notice_posted.emit(Notice(error_message))
        self._log_error = error_message

    def _retry_camera(self) -> None:
        """Presentation mode retries every kind of source itself."""
        snapshot, request = self._window.bridge.snapshot, self._window.source_picker.last_request
        is_missing = not snapshot.pending_request and (snapshot.source is None or snapshot.ended)
        is_presenting = self._window.presentation_view.isVisible()
        if request and request.is_camera and is_missing and not is_presenting:
            self._window.source_picker.reopen()
