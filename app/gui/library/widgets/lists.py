"""A single-selection list of names, each with a right-aligned note."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QObject, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ... import theme
from ...widgets.controls import Alignment, draw_elided_text, escape_tooltip


class ListItem(NamedTuple):
    """`value` identifies the item. `key` is a keyboard shortcut, drawn before `text`."""

    value: object
    text: str
    note: str = ""
    colour: QColor | str = theme.TEXT
    key: str = ""


class _ItemModel(QAbstractListModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.items: Sequence[ListItem] = ()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.items)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        text = self.items[index.row()].text
        roles = Qt.ItemDataRole
        return (
            escape_tooltip(text)
            if role == roles.ToolTipRole
            else text
            if role == roles.DisplayRole
            else None
        )


class _ItemDelegate(QStyledItemDelegate):
    def __init__(self, model: _ItemModel) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return QSize(80, 24)

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        item, rect = self._model.items[index.row()], QRectF(option.rect)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, QColor(theme.LINE))
        rect.adjust(6, 0, -6, 0)
        if item.key:
            key_rect = QRectF(rect.x(), rect.y() + 3, 18, 18)
            painter.fillRect(key_rect, QColor(theme.BLACK))
            draw_elided_text(painter, key_rect, item.key, theme.TEXT, Alignment.AlignHCenter)
            rect.adjust(26, 0, 0, 0)
        note_width_px = min(
            painter.fontMetrics().horizontalAdvance(item.note) + 1, rect.width() / 2
        )
        draw_elided_text(
            painter, rect.adjusted(rect.width() - note_width_px, 0, 0, 0), item.note, theme.MUTED
        )
        draw_elided_text(
            painter, rect.adjusted(0, 0, -note_width_px - 8, 0), item.text, item.colour
        )


class ItemList(QListView):
    """`item_selected` carries the `value` of an item that the user clicks or activates."""

    item_selected = pyqtSignal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.selected_value: object = None
        self._model = _ItemModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_ItemDelegate(self._model))
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._select_index)
        self.activated.connect(self._select_index)

    @property
    def items(self) -> Sequence[ListItem]:
        return self._model.items

    def show_items(self, items: Sequence[ListItem]) -> None:
        """Show `items`. If `selected_value` is not among them, the first one is selected."""
        values = [item.value for item in items]
        if values != [item.value for item in self.items]:
            self._model.beginResetModel()
            self._model.items = items
            self._model.endResetModel()
        self._model.items = items
        if self.selected_value not in values:
            self.selected_value = values[0] if values else None
        if values:
            self.setCurrentIndex(self._model.index(values.index(self.selected_value)))
        if viewport := self.viewport():
            viewport.update()

    def _select_index(self, index: QModelIndex) -> None:
        self.selected_value = self.items[index.row()].value
        self.item_selected.emit(self.selected_value)
