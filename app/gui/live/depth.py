"""The depth image and its overlays."""

import time

from PyQt6.QtCore import QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QMouseEvent, QPaintEvent

from ....core.tracking.zone import Zone
from ...session import Snapshot
from ..widgets.controls import Alignment, create_column, create_label, create_row, set_text_or_hide
from ..widgets.depth_rendering import render_depth
from ..widgets.image_view import fit_rect
from ..widgets.person_captions import CaptionedImageView, create_person_captions


class DepthView(CaptionedImageView):
    """Shows the background in grey, and each person in their colour with a caption.

    `pixel_clicked` carries a column and a row of the frame. `frame_painted` carries the seconds
    from a frame's arrival until it was painted.
    """

    pixel_clicked = pyqtSignal(int, int)
    frame_painted = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__("Depth")
        self._simulated_label = create_label("SIMULATED", "badge")
        self._recording_label = create_label("", "alarm")
        self._status_label = create_label("", "advice")
        self._advice_label = create_label("", "advice")
        for label in (self._status_label, self._advice_label):
            label.setWordWrap(True)
            label.setAlignment(Alignment.AlignCenter)
        self.setLayout(
            create_column(
                create_row(self._simulated_label, None, self._recording_label),
                None,
                create_row(None, (self._status_label, 8), None),
                None,
                create_row(None, (self._advice_label, 8), None),
                margin=10,
            )
        )
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._snapshot = Snapshot()
        self._zone: Zone | None = None
        self._arrival_time: float | None = None

    def show_snapshot(
        self, snapshot: Snapshot, zone: Zone | None, *, show_advice: bool = True
    ) -> None:
        is_new_frame = snapshot.frame is not self._snapshot.frame
        if is_new_frame:
            self._arrival_time = snapshot.arrival_time
        if is_new_frame or snapshot.masks is not self._snapshot.masks or zone is not self._zone:
            self.show_pixels(render_depth(snapshot, zone))
        self._snapshot, self._zone = snapshot, zone
        self.show_captions(create_person_captions(snapshot))
        self._simulated_label.setVisible(snapshot.source is not None and snapshot.source.simulated)
        recording_text = None
        if status := snapshot.recording:
            recording_text = f"● REC {status.duration_text}"
            if status.dropped_count:
                recording_text += f"  ·  {status.dropped_count} dropped"
        set_text_or_hide(self._recording_label, recording_text)
        set_text_or_hide(self._status_label, snapshot.status_message)
        advice = snapshot.analysis.advice if snapshot.analysis and show_advice else None
        set_text_or_hide(self._advice_label, None if snapshot.status_message else advice)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if self._arrival_time is not None:
            self.frame_painted.emit(time.monotonic() - self._arrival_time)
            self._arrival_time = None

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is None or self.pixels is None or event.button() != Qt.MouseButton.LeftButton:
            return
        image_rect = fit_rect(self.pixels.shape, QRectF(self.rect()))
        if image_rect.contains(event.position()):
            height, width = self.pixels.shape
            point = (event.position() - image_rect.topLeft()) * (width / image_rect.width())
            column, row = min(int(point.x()), width - 1), min(int(point.y()), height - 1)
            self.pixel_clicked.emit(width - 1 - column if self.mirrored else column, row)
