"""Detecting newly attached cameras, and showing camera diagnostics."""

from collections.abc import Sequence

from PyQt6 import sip
from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from PyQt6.QtWidgets import QWidget

from ....devices.cameras import DEVICE_TYPES, list_attached_cameras
from ....devices.diagnostics import DiagnosticResult, diagnose_cameras
from ...session import Snapshot, SourceRequest
from ..session_bridge import SessionBridge
from ..widgets.controls import (
    ModelessDialog,
    create_column,
    create_label,
    create_row,
    create_scroll_area,
)

POLL_INTERVAL_MS = 3000


class CameraMonitor(QObject):
    """Emits `camera_attached` for a camera that was absent at the previous poll."""

    camera_attached = pyqtSignal(SourceRequest)

    def __init__(self, bridge: SessionBridge, parent: QObject) -> None:
        super().__init__(parent)
        self._bridge = bridge
        self._attached_specs: set[str] | None = None
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.poll)

    def poll(self) -> None:
        """List the attached cameras now, and again every POLL_INTERVAL_MS."""
        self._bridge.run_in_background(list_attached_cameras, self._detect_new_camera)

    def _detect_new_camera(self, specs: list[str]) -> None:
        previous, self._attached_specs = self._attached_specs, set(specs)
        new_specs = [spec for spec in specs if previous is not None and spec not in previous]
        if new_specs:
            self.camera_attached.emit(SourceRequest(new_specs[0]))
        self._timer.start(POLL_INTERVAL_MS)


class CameraDiagnosticsDialog(ModelessDialog):
    """Lists diagnostics for `specs`, or for every device type if it is empty, failures first."""

    def __init__(self, parent: QWidget | None, bridge: SessionBridge, specs: Sequence[str]) -> None:
        super().__init__(parent, "Camera check")
        self._status_label = create_label("Checking drivers, devices and permissions…", "muted")
        self._results_layout = create_column(self._status_label, spacing=12)
        self.set_content((create_scroll_area(create_column(self._results_layout, None)), 1))
        self.resize(680, 360)
        snapshot = bridge.snapshot

        def run_diagnostics() -> list[DiagnosticResult]:
            return [
                result
                for spec in specs or DEVICE_TYPES
                for result in _diagnose_camera(spec, snapshot)
            ]

        bridge.run_in_background(run_diagnostics, self._show_results)

    def _show_results(self, results: list[DiagnosticResult]) -> None:
        if sip.isdeleted(self):
            return
        self._status_label.hide()
        for result in sorted(results, key=lambda result: result.ok):
            symbol = create_label("✓", "good") if result.ok else create_label("✗", "warning")
            message = create_label(f"{result.topic}: {result.message}", wrap=True)
            details = create_column(message, spacing=3)
            if result.remedy:
                details.addWidget(create_label(result.remedy, "muted", wrap=True))
            self._results_layout.addLayout(create_row(create_column(symbol, None), (details, 1)))


def _diagnose_camera(spec: str, snapshot: Snapshot) -> list[DiagnosticResult]:
    """Do not reopen the camera that is streaming to this window: it would be reported as busy."""
    if snapshot.request and snapshot.request.spec == spec and snapshot.fps:
        message = "It is delivering frames to this window."
        return [DiagnosticResult(DEVICE_TYPES[spec].name, True, message)]
    return diagnose_cameras(spec)
