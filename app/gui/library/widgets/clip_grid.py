"""A grid of clips. Thumbnails are computed only for the tiles that are visible."""

from collections.abc import Mapping, Sequence
from typing import Any

from PyQt6.QtCore import QAbstractListModel, QModelIndex, QObject, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QPainter, QPaintEvent
from PyQt6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from ....library.schema import ClipRef, format_label
from ....outputs.colours import colourise_map
from ... import theme
from ...widgets.controls import Alignment, draw_elided_text, escape_tooltip, format_duration
from ...widgets.image_view import draw_pixels
from ..context import LibraryContext
from .thumbnails import ThumbnailCache

TILE_SIZE = QSize(124, 152)


class _ClipModel(QAbstractListModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.clips: Sequence[ClipRef] = ()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.clips)

    def data(self, index: QModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        clip = self.clips[index.row()]
        title = _format_title(clip)
        if role == Qt.ItemDataRole.ToolTipRole:
            position = (
                f", at {format_duration(clip.annotation.start_ms / 1000)}"
                if clip.annotation
                else ""
            )
            return escape_tooltip(f"{title}: {clip.file}{position}. Double-click to play it.")
        return title if role == Qt.ItemDataRole.DisplayRole else None


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, grid: "ClipGrid") -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return TILE_SIZE

    def paint(
        self, painter: QPainter | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        assert painter is not None
        grid = self._grid
        clip, rect = grid.clips[index.row()], QRectF(option.rect).adjusted(3, 3, -3, -3)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(theme.ACCENT if is_selected else theme.RAISED))
        painter.setBrush(QColor(theme.LINE if is_selected else theme.RAISED))
        painter.drawRoundedRect(rect, 6, 6)
        image_rect = QRectF(rect.x() + 7, rect.y() + 6, rect.width() - 14, rect.width() - 14)
        if isinstance(thumbnail := grid.thumbnails.get_thumbnail(clip), str):
            draw_elided_text(painter, image_rect, thumbnail, theme.FAINT, Alignment.AlignHCenter)
        else:
            draw_pixels(painter, colourise_map(thumbnail), image_rect)
        text_rect = QRectF(image_rect.x(), image_rect.bottom() + 3, image_rect.width(), 16)
        painter.setFont(theme.create_font(theme.TEXT_PX, bold=True))
        colour = grid.context.get_label_colour(clip.label if clip.is_accepted else "")
        draw_elided_text(painter, text_rect, _format_title(clip), colour)
        painter.setFont(theme.create_font(11))
        caption = grid.captions.get(clip) or _format_caption(clip)
        draw_elided_text(painter, text_rect.translated(0, 15), caption, theme.MUTED)
        painter.restore()


class ClipGrid(QListView):
    """Activating a tile opens its clip in the Label workspace.

    `captions` overrides the second line of text of some tiles.
    """

    selection_changed = pyqtSignal()

    def __init__(
        self, context: LibraryContext, thumbnails: ThumbnailCache, *, single_row: bool = False
    ) -> None:
        super().__init__()
        self.context, self.thumbnails = context, thumbnails
        self.captions: Mapping[ClipRef, str] = {}
        self._placeholder = ""
        self._model = _ClipModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_TileDelegate(self))
        self.setAccessibleName("Clips")
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(not single_row)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setUniformItemSizes(True)
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        if single_row:
            self.setFixedHeight(TILE_SIZE.height() + 10)
        if selection_model := self.selectionModel():
            selection_model.selectionChanged.connect(self.selection_changed)
        if viewport := self.viewport():
            thumbnails.loaded.connect(viewport.update)
        self.activated.connect(lambda index: context.label_requested.emit(self.clips[index.row()]))

    @property
    def clips(self) -> Sequence[ClipRef]:
        return self._model.clips

    @property
    def selected_clips(self) -> list[ClipRef]:
        return [self.clips[row] for row in sorted(index.row() for index in self.selectedIndexes())]

    def show_clips(self, clips: Sequence[ClipRef], placeholder: str = "") -> None:
        """Show `clips`, or `placeholder` if there are none. Equal clips keep the selection."""
        self._placeholder = placeholder
        if clips == self.clips:
            self._model.clips = clips
        else:
            self._model.beginResetModel()
            self._model.clips = clips
            self._model.endResetModel()
        self.selection_changed.emit()
        if viewport := self.viewport():
            viewport.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        super().paintEvent(event)
        if not self.clips and (viewport := self.viewport()):
            rect, alignment = QRectF(viewport.rect()), Alignment.AlignHCenter
            with QPainter(viewport) as painter:
                draw_elided_text(painter, rect, self._placeholder, theme.MUTED, alignment)


def _format_title(clip: ClipRef) -> str:
    if clip.annotation is None:
        return "not labelled"
    return format_label(clip.label) + "?" * clip.annotation.suggested


def _format_caption(clip: ClipRef) -> str:
    duration = (
        f"{(clip.annotation.end_ms - clip.annotation.start_ms) / 1000:.1f} s"
        if clip.annotation
        else ""
    )
    return " · ".join(filter(None, (duration, clip.subject))) or clip.file
