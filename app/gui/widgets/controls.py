"""Basic widgets and layout helpers. They all display users' text as plain text."""

import html
from collections.abc import Callable

from PyQt6.QtCore import QObject, QRectF, QSize, Qt
from PyQt6.QtGui import (
    QAction,
    QColor,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PyQt6.QtWidgets import (
    QBoxLayout,
    QDialog,
    QDialogButtonBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from .. import theme

# A widget or layout, optionally paired with its stretch factor. None is an expanding spacer.
LayoutItem = QWidget | QLayout | None | tuple[QWidget | QLayout, int]
Alignment = Qt.AlignmentFlag


def create_label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """Create a plain-text label. `role` selects a style sheet rule; wrapped text is selectable."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setProperty("role", role)
    label.setWordWrap(wrap)
    if wrap:
        label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        label.setMinimumWidth(1)  # Otherwise a long path or name would widen the layout.
    return label


class ElidedLabel(QLabel):
    """A single-line label that accepts any width and elides the text that does not fit."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            colour = self.palette().color(self.foregroundRole())
            draw_elided_text(painter, QRectF(self.rect()), self.text(), colour, self.alignment())


def set_text_or_hide(label: QLabel, text: str | None) -> None:
    """Show `text` in `label`, or hide `label` if `text` is empty or None."""
    label.setText(text or "")
    label.setVisible(bool(text))


def set_role(widget: QWidget, role: str) -> None:
    """Change the style sheet role of `widget` and restyle it."""
    if widget.property("role") != role and (style := widget.style()):
        widget.setProperty("role", role)
        style.polish(widget)


def escape_mnemonics(text: str) -> str:
    """Escape `text` for a button or menu, where a single & marks a mnemonic."""
    return text.replace("&", "&&")


def escape_tooltip(text: str) -> str:
    """Escape `text` for a tooltip, which Qt would otherwise parse as rich text."""
    return f"<qt>{html.escape(text)}</qt>"


def format_duration(seconds: float) -> str:
    """Format `seconds` as M:SS.f."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def create_action(
    parent: QObject,
    text: str,
    slot: Callable[..., object],
    *shortcuts: str,
    icon: str | None = None,
    checked: bool | None = None,
) -> QAction:
    """Create an action. If `checked` is given, it is checkable and `slot` receives its state.

    Auto-repeat is off, so a held key or a double click triggers the action once.
    """
    action = QAction(text, parent)
    action.setAutoRepeat(False)
    action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
    if shortcuts:
        action.setToolTip(f"{action.toolTip()} ({shortcuts[0]})")
    if icon:
        action.setIcon(theme.load_icon(icon))
        action.setIconVisibleInMenu(False)
    if checked is None:
        action.triggered.connect(lambda: slot())
    else:
        action.setCheckable(True)
        action.setChecked(checked)
        action.triggered.connect(slot)
    return action


def create_menu(parent: QWidget, title: str, *entries: QAction | QMenu | None) -> QMenu:
    """Create a menu. An entry of None is a separator."""
    menu = QMenu(title, parent)
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        else:
            menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
    return menu


class _ToolButton(QToolButton):
    """Ignores the second click of a double click unless its action auto-repeats."""

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        if (action := self.defaultAction()) and action.autoRepeat():
            super().mouseDoubleClickEvent(event)


def create_tool_button(action: QAction, *, text: bool = False) -> QToolButton:
    """Create a button for `action`. With `text`, its text is shown beside its icon."""
    button = _ToolButton()
    button.setDefaultAction(action)
    button.setIconSize(QSize(18, 18))
    if text:
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


class Button(QPushButton):
    """A push button that calls `slot` with no arguments."""

    def __init__(self, text: str, slot: Callable[[], object]) -> None:
        super().__init__(text)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(False)
        self.clicked.connect(lambda: slot())

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        """Ignore the second click, which would stop the operation that the first one started."""


def create_row(*items: LayoutItem, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _populate_layout(QHBoxLayout(), items, spacing, margin)


def create_column(*items: LayoutItem, spacing: int = 8, margin: int = 0) -> QBoxLayout:
    return _populate_layout(QVBoxLayout(), items, spacing, margin)


def _populate_layout(
    layout: QBoxLayout, items: tuple[LayoutItem, ...], spacing: int, margin: int
) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        content, stretch_factor = item if isinstance(item, tuple) else (item, 0)
        if content is None:
            layout.addStretch(1)
        elif isinstance(content, QLayout):
            layout.addLayout(content, stretch_factor)
        else:
            layout.addWidget(content, stretch_factor)
    return layout


def create_panel(
    title: str | None, *items: LayoutItem, tools: tuple[LayoutItem, ...] = ()
) -> QFrame:
    """Create a framed column of `items`. `tools` are shown to the right of `title`."""
    panel = QFrame()
    panel.setProperty("role", "panel")
    if title:
        heading = create_row(create_label(title.upper(), "heading"), None, *tools, spacing=2)
        items = (heading, *items)
    panel.setLayout(create_column(*items, spacing=6, margin=10))
    return panel


def create_scroll_area(content: QWidget | QLayout) -> QScrollArea:
    """Wrap `content` in an area that scrolls vertically."""
    if isinstance(content, QLayout):
        layout, content = content, QWidget()
        content.setLayout(layout)
    scroll_area = QScrollArea()
    scroll_area.setWidgetResizable(True)
    scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll_area.setWidget(content)
    return scroll_area


def draw_elided_text(
    painter: QPainter,
    rect: QRectF,
    text: str,
    colour: str | QColor,
    alignment: Alignment = Alignment.AlignLeft,
) -> None:
    """Draw one line of `text`, centred vertically in `rect` and elided to its width."""
    elide_mode = Qt.TextElideMode.ElideMiddle  # similar labels often differ only at the end
    text = painter.fontMetrics().elidedText(text, elide_mode, int(rect.width()) + 1)
    painter.setPen(QColor(colour))
    painter.drawText(rect, alignment | Alignment.AlignVCenter | Qt.TextFlag.TextSingleLine, text)


def fit_font(painter: QPainter, text: str, width: float, max_size_px: float) -> None:
    """Set the largest bold font in which `text` fits `width`, down to `max_size_px` / 3."""
    painter.setFont(theme.create_font(max_size_px, bold=True))
    scale = width / max(1, painter.fontMetrics().horizontalAdvance(text))
    if scale < 1:
        painter.setFont(theme.create_font(int(max_size_px * max(scale * 0.97, 1 / 3)), bold=True))


class ModelessDialog(QDialog):
    """A dialog that does not block the event loop, and is deleted when it closes."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        *,
        accept_text: str = "",
        reject_text: str = "Close",
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox()
        roles = QDialogButtonBox.ButtonRole
        if accept_text:
            self.buttons.addButton(accept_text, roles.AcceptRole)
        self.buttons.addButton(reject_text, roles.RejectRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def set_content(self, *items: LayoutItem, width: int = 440) -> None:
        """Lay out `items` between the title and the buttons."""
        heading = create_label(self.windowTitle(), "title", wrap=True)
        self.setLayout(create_column(heading, *items, self.buttons, spacing=12, margin=18))
        self.setMinimumWidth(width)


class MenuButton(QPushButton):
    """Shows the current selection. `populate_menu` rebuilds its menu each time that it opens."""

    def __init__(self, name: str, populate_menu: Callable[[QMenu], None], width: int) -> None:
        super().__init__()
        self.dropdown = QMenu(self)
        self.dropdown.setToolTipsVisible(True)
        self.dropdown.aboutToShow.connect(self._rebuild_menu)
        self._populate_menu = populate_menu
        self.current_text = ""
        self.setMenu(self.dropdown)
        self.setProperty("role", "picker")
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumWidth(width // 2)
        self.setMaximumWidth(width)

    def set_current_text(self, text: str) -> None:
        if text != self.current_text:
            self.current_text = text
            self.setToolTip(escape_tooltip(text))
            self._elide_text()

    def sizeHint(self) -> QSize:
        return QSize(self.maximumWidth(), super().sizeHint().height())

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._elide_text()

    def _elide_text(self) -> None:
        elide_mode = Qt.TextElideMode.ElideMiddle
        text = self.fontMetrics().elidedText(self.current_text, elide_mode, self.width() - 38)
        # The spaces replace the padding, which Qt ignores on a button with a menu.
        self.setText(f"  {escape_mnemonics(text)}")

    def _rebuild_menu(self) -> None:
        self.dropdown.clear()
        self._populate_menu(self.dropdown)
