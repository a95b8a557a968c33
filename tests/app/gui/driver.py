"""Drives the window with real mouse, key and drop events."""

from PyQt6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLabel, QLineEdit

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIERS = Qt.KeyboardModifier.NoModifier


class GuiDriver:
    def __init__(self, qtbot, window):
        self._qtbot, self._window = qtbot, window

    @property
    def snapshot(self):
        return self._window.bridge.snapshot

    def wait_until(self, condition, timeout_seconds=20):
        self._qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * timeout_seconds)
        return condition()

    def get_visible_text(self, widget=None):
        labels = (widget or self._window).findChildren(QLabel)
        return "\n".join(label.text() for label in labels if label.isVisible())

    def press_keys(self, keys, widget=None):
        widget = widget or self._window
        widget.activateWindow()
        self.wait_until(widget.isActiveWindow)
        QTest.keySequence(widget, QKeySequence(keys))

    def click(self, widget, x_fraction=0.5, y_fraction=0.5):
        point = QPoint(int(widget.width() * x_fraction), int(widget.height() * y_fraction))
        self._qtbot.mouseClick(widget, LEFT_BUTTON, pos=point)

    def send_double_click(self, widget):
        """Send the second click of a double click."""
        point = QPointF(widget.rect().center())
        event_arguments = (point, widget.mapToGlobal(point), LEFT_BUTTON, LEFT_BUTTON, NO_MODIFIERS)
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.Type.MouseButtonDblClick, *event_arguments)
        )
        self._qtbot.mouseRelease(widget, LEFT_BUTTON)

    def click_button(self, text, within=None):
        buttons = (within or self._window).findChildren(QAbstractButton)
        (button,) = [
            button
            for button in buttons
            if button.isVisible() and button.text().replace("&", "") == text
        ]
        self._qtbot.mouseClick(button, LEFT_BUTTON, pos=QPoint(8, button.height() // 2))

    def choose_menu_item(self, menu, text):
        menu.popup(QPoint(0, 0))
        (action,) = [action for action in menu.actions() if action.text() == text]
        self._qtbot.mouseClick(menu, LEFT_BUTTON, pos=menu.actionGeometry(action).center())

    def wait_for_dialog(self, dialog_type=QDialog):
        return self.wait_until(
            lambda: [
                dialog for dialog in self._window.findChildren(dialog_type) if dialog.isVisible()
            ]
        )[0]

    def enter_file_path(self, path):
        field = self.wait_for_dialog(QFileDialog).findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        self._qtbot.keyClick(field, Qt.Key.Key_Return)

    def drop_file(self, path):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path))])
        event_arguments = (Qt.DropAction.CopyAction, data, LEFT_BUTTON, NO_MODIFIERS)
        QApplication.sendEvent(self._window, QDragEnterEvent(QPoint(50, 50), *event_arguments))
        QApplication.sendEvent(self._window, QDropEvent(QPointF(50, 50), *event_arguments))
