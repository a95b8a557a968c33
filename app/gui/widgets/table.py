"""A read-only table of plain text, whose rows each carry a value."""

from collections.abc import Sequence
from typing import Any

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from .controls import escape_tooltip


class Table(QTreeWidget):
    """The first column stretches. A click or Enter chooses a row, and a double click opens it."""

    row_chosen = pyqtSignal(object)
    row_opened = pyqtSignal(object)

    def __init__(self, name: str, headings: Sequence[str]) -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setAccessibleName(name)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(60)
        self.set_headings(headings)
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.row_chosen.emit(self._get_value(item)))
        self.itemDoubleClicked.connect(lambda item: self.row_opened.emit(self._get_value(item)))

    @property
    def current_value(self) -> Any:
        item = self.currentItem()
        return None if item is None else self._get_value(item)

    def set_headings(self, headings: Sequence[str]) -> None:
        self.setColumnCount(len(headings))
        self.setHeaderLabels(headings)
        if header := self.header():
            header.setStretchLastSection(False)
            header.setMinimumSectionSize(24)
            header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def clear_rows(self) -> None:
        self.clear()
        self._values = []

    def add_row(self, texts: Sequence[str], value: object = None) -> QTreeWidgetItem:
        item = QTreeWidgetItem(list(texts))
        item.setData(0, Qt.ItemDataRole.UserRole, len(self._values))
        item.setToolTip(0, escape_tooltip(texts[0]))
        self._values.append(value)
        self.addTopLevelItem(item)
        return item

    def _get_value(self, item: QTreeWidgetItem) -> Any:
        return self._values[item.data(0, Qt.ItemDataRole.UserRole)]
