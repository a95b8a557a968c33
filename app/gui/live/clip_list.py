"""The searchable list of the clips in a directory."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QHeaderView, QLineEdit, QWidget

from ....devices.options import SourceOptions
from ....devices.source import Source
from ...session import Snapshot
from ...session.clip_list import ClipEntry, classify_entry, list_clip_entries
from .. import theme
from ..session_bridge import SessionBridge
from ..widgets.controls import create_column, create_label, escape_tooltip
from ..widgets.table import Table

if TYPE_CHECKING:
    from ....models.model import Model

SUBJECT_COLUMN, PREDICTION_COLUMN, OUTCOME_COLUMN = 1, 2, 3


class ClipList(QWidget):
    """Classifies one clip at a time while it is visible. `clip_opened` carries an `Example`."""

    clip_opened = pyqtSignal(object)

    def __init__(self, bridge: SessionBridge) -> None:
        super().__init__()
        self.entries: list[ClipEntry] = []
        self._bridge, self._options = bridge, SourceOptions()
        self._source: Source | None = None
        self._model: Model | None = None
        self._clip_path: Path | None = None
        self._is_classifying = False
        self.search_field = QLineEdit()
        self.search_field.setPlaceholderText("Search for a label, a subject, right or wrong")
        self.search_field.setAccessibleName("Search the clips")
        self.search_field.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.summary_label = create_label("", "faint")
        self.table = Table("Clips", ["Label", "Subject", "Prediction", ""])
        if header := self.table.header():
            header.setSectionResizeMode(PREDICTION_COLUMN, QHeaderView.ResizeMode.Stretch)
            for column, width_px in ((SUBJECT_COLUMN, 54), (OUTCOME_COLUMN, 44)):
                header.setSectionResizeMode(column, QHeaderView.ResizeMode.Fixed)
                header.resizeSection(column, width_px)
        self.setLayout(create_column(self.search_field, (self.table, 1), spacing=4))
        self.search_field.textChanged.connect(self._show_all_entries)
        self.table.row_chosen.connect(self._play_clip)
        self.table.row_opened.connect(
            lambda index: self.clip_opened.emit(self.entries[index].to_example(self._options))
        )

    def show_snapshot(self, snapshot: Snapshot) -> None:
        state = snapshot.primary_model_state
        source = snapshot.source if snapshot.in_playlist else None
        model = state.model if state else None
        if source is not self._source or model is not self._model:
            self._source, self._model, self._clip_path = source, model, None
            self._options = snapshot.request.options if snapshot.request else SourceOptions()
            self.entries = list_clip_entries(source) if source else []
            self.table.clear_rows()
            for index, entry in enumerate(self.entries):
                item = self.table.add_row([entry.label or entry.path.name, entry.subject], index)
                item.setToolTip(
                    0, escape_tooltip(f"{entry.path.name}. Double-click to inspect it.")
                )
            self._show_all_entries()
        if snapshot.clip_path != self._clip_path:
            self._clip_path = snapshot.clip_path
            for index, entry in enumerate(self.entries):
                if entry.path == self._clip_path:
                    self.table.setCurrentItem(self.table.topLevelItem(index))
        self._classify_next_entry()

    def _classify_next_entry(self) -> None:
        entries, model = self.entries, self._model
        if self._is_classifying or model is None or not self.isVisible():
            return

        def store_entry(index: int, entry: ClipEntry) -> None:
            self._is_classifying, entries[index] = False, entry
            if entries is self.entries:
                self._show_entry(index)
                self._show_summary()
            self._classify_next_entry()

        pending = [index for index, entry in enumerate(entries) if entry.prediction is None]
        query = self.search_field.text()
        matches = (index for index in pending if entries[index].matches_query(query))
        if pending:
            self._is_classifying, index = True, next(matches, pending[0])
            self._bridge.run_in_background(
                partial(classify_entry, entries[index], model, self._options),
                partial(store_entry, index),
            )

    def _show_all_entries(self) -> None:
        for index in range(len(self.entries)):
            self._show_entry(index)
        self._show_summary()

    def _show_entry(self, index: int) -> None:
        entry = self.entries[index]
        if item := self.table.topLevelItem(index):
            prediction = "…" if entry.prediction is None else entry.prediction or "unreadable"
            item.setText(PREDICTION_COLUMN, prediction)
            item.setToolTip(PREDICTION_COLUMN, escape_tooltip(prediction))
            item.setText(OUTCOME_COLUMN, entry.outcome)
            item.setForeground(
                OUTCOME_COLUMN, QColor(theme.ACCENT if entry.is_correct else theme.RED)
            )
            item.setHidden(not entry.matches_query(self.search_field.text()))

    def _show_summary(self) -> None:
        outcomes = [entry.is_correct for entry in self.entries if entry.is_correct is not None]
        text = f"{len(self.entries):,} clips"
        self.summary_label.setText(
            f"{text}, {sum(outcomes):,} of {len(outcomes):,} right" if outcomes else text
        )

    def _play_clip(self, index: int) -> None:
        self.search_field.clearFocus()
        self._bridge.session.playback.seek(self.entries[index].start_index)
        self._bridge.session.playback.play()
