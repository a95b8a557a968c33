"""The event list."""

from collections.abc import Mapping, Sequence

from PyQt6.QtCore import QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ....core.events import Event
from ...session import Snapshot
from .. import theme
from ..widgets.controls import Alignment, draw_elided_text, escape_tooltip, format_duration
from ..widgets.person_captions import (
    format_label_with_count,
    format_person_name,
    get_display_colour,
)

MAX_ROW_COUNT = 300  # an export has every event
START_COLUMN, PERSON_COLUMN, LABEL_COLUMN, DURATION_COLUMN, CONFIDENCE_COLUMN = range(5)
COLUMN_WIDTHS_PX = {START_COLUMN: 54, PERSON_COLUMN: 36, DURATION_COLUMN: 42, CONFIDENCE_COLUMN: 42}


class EventList(QTreeWidget):
    """Lists the newest event first.

    `event_selected` carries a clicked event's start in seconds, and `event_opened` carries a
    double-clicked event.
    """

    event_selected = pyqtSignal(float)
    event_opened = pyqtSignal(Event)

    def __init__(self) -> None:
        super().__init__()
        self._events: tuple[Event, ...] = ()
        self._person_slots: Mapping[int, int] = {}
        self.setAccessibleName("Events")
        self.setColumnCount(CONFIDENCE_COLUMN + 1)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setMinimumHeight(44)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        if header := self.header():
            header.setStretchLastSection(False)
            header.setSectionResizeMode(LABEL_COLUMN, QHeaderView.ResizeMode.Stretch)
            for column, width_px in COLUMN_WIDTHS_PX.items():
                header.resizeSection(column, width_px)
        self.itemClicked.connect(self._emit_selection)
        self.itemActivated.connect(self._emit_selection)
        self.itemDoubleClicked.connect(
            lambda item: self.event_opened.emit(item.data(LABEL_COLUMN, Qt.ItemDataRole.UserRole))
        )
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def show_snapshot(self, snapshot: Snapshot) -> None:
        state = snapshot.primary_model_state
        events = state.events if state else ()
        if events is self._events and snapshot.person_slots == self._person_slots:
            return
        self._events, self._person_slots = events, snapshot.person_slots
        self.clear()
        if state:
            self.addTopLevelItems(
                _create_item(event, state.labels, get_display_colour(snapshot, event.person_id))
                for event in events[::-1][:MAX_ROW_COUNT]
            )

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not self._events and (viewport := self.viewport()):
            with QPainter(viewport) as painter:
                rect = QRectF(viewport.rect())
                draw_elided_text(
                    painter, rect, "No events yet", theme.FAINT, Alignment.AlignHCenter
                )

    def _emit_selection(self, item: QTreeWidgetItem) -> None:
        self.event_selected.emit(item.data(START_COLUMN, Qt.ItemDataRole.UserRole))


def _create_item(event: Event, labels: Sequence[str], person_colour: str) -> QTreeWidgetItem:
    label_text = format_label_with_count(event.label, event.repetition_count)
    item = QTreeWidgetItem(
        [
            format_duration(event.start),
            f"P{event.person_id}",
            label_text,
            "pose" if event.event_type == "pose" else f"{event.end - event.start:.1f} s",
            f"{event.confidence:.0%}",
        ]
    )
    item.setData(START_COLUMN, Qt.ItemDataRole.UserRole, event.start)
    item.setData(LABEL_COLUMN, Qt.ItemDataRole.UserRole, event)
    item.setToolTip(PERSON_COLUMN, format_person_name(event.person_id))
    item.setToolTip(LABEL_COLUMN, escape_tooltip(f"{label_text}. Double-click to inspect it."))
    item.setForeground(PERSON_COLUMN, QColor(person_colour))
    item.setForeground(LABEL_COLUMN, theme.get_action_colour(event.label, labels))
    for column in (START_COLUMN, DURATION_COLUMN):
        item.setForeground(column, QColor(theme.MUTED))
    for column in (DURATION_COLUMN, CONFIDENCE_COLUMN):
        item.setTextAlignment(column, Alignment.AlignRight | Alignment.AlignVCenter)
    return item
