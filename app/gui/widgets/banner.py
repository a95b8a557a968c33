"""A banner for non-modal notifications."""

from collections.abc import Callable

from PyQt6.QtCore import QEvent, QObject, QTimer
from PyQt6.QtWidgets import QFrame, QWidget

from ...session import Notice
from .controls import (
    Button,
    create_action,
    create_label,
    create_row,
    create_tool_button,
    escape_mnemonics,
    escape_tooltip,
    set_role,
)

INFO_TIMEOUT_MS = 8000
_MARGIN_PX = 10
_MAX_HEIGHT_PX = 90  # Six lines. The tooltip shows the full text.

BannerAction = tuple[str, Callable[[], object]]


class Banner(QFrame):
    """Shows the latest notice. Only an informational notice without a button times out.

    It floats over the bottom edge of `parent`, so that showing it moves no other widget.
    """

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        parent.installEventFilter(self)
        self.notice: Notice | None = None
        self.text_label = create_label(wrap=True)
        self.text_label.setMaximumHeight(_MAX_HEIGHT_PX)
        self.action_button = Button("", self._run_action)
        self._action_callback: Callable[[], object] | None = None
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self.dismiss)
        close_button = create_tool_button(
            create_action(self, "Dismiss", self.dismiss, icon="close")
        )
        layout = create_row((self.text_label, 1), self.action_button, close_button)
        layout.setContentsMargins(12, 3, 6, 3)
        self.setLayout(layout)
        self.hide()

    def show_notice(self, notice: Notice, action: BannerAction | None = None) -> None:
        """Show `notice`. `action` is the text and the callback of an optional button."""
        self.notice = notice
        self.text_label.setText(notice.text)
        self.text_label.setToolTip(escape_tooltip(notice.text))
        set_role(self, notice.kind)
        self.action_button.setVisible(action is not None)
        self._timer.stop()
        if action:
            self.action_button.setText(escape_mnemonics(action[0]))
            self._action_callback = action[1]
        elif notice.kind == "news":
            self._timer.start(INFO_TIMEOUT_MS)
        self.show()
        self._update_geometry()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event and event.type() == QEvent.Type.Resize:
            self._update_geometry()
        return False

    def retract_notice(self, notice: Notice | None) -> None:
        """Hide `notice` if it is still the one being shown."""
        if notice is self.notice:
            self.dismiss()

    def dismiss(self) -> None:
        self.notice = None
        self.hide()

    def _update_geometry(self) -> None:
        if parent := self.parentWidget():
            width = parent.width() - 2 * _MARGIN_PX
            height = min(self.heightForWidth(width), _MAX_HEIGHT_PX + 2 * _MARGIN_PX)
            self.setGeometry(_MARGIN_PX, parent.height() - height, width, height)
            self.raise_()

    def _run_action(self) -> None:
        self.dismiss()
        if self._action_callback:
            self._action_callback()
