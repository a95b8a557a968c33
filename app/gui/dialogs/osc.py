"""The dialog that configures OSC output."""

from PyQt6.QtCore import pyqtSlot
from PyQt6.QtWidgets import QCheckBox, QLineEdit, QWidget

from ...outputs.osc.addresses import ADDRESS_PREFIX
from ...session import Notice
from ..osc_output import OscOutput
from ..widgets.controls import Button, ModelessDialog, create_label, create_row, set_role

DESCRIPTION = (
    "Sends events, confidences, people's positions and hands, and a heartbeat by UDP, at addresses "
    f"under {ADDRESS_PREFIX}. Separate several receivers with commas. Sending is off when the "
    "program starts, unless you pass --osc or a config file."
)


class OscDialog(ModelessDialog):
    """The address is editable only while sending is off."""

    def __init__(self, parent: QWidget | None, output: OscOutput, default_address: str) -> None:
        super().__init__(parent, "Open Sound Control")
        self._output = output
        self.address_edit = QLineEdit(output.requested_address or default_address)
        self.address_edit.setAccessibleName("Receiver")
        self.address_edit.setPlaceholderText("HOST:PORT")
        self.send_checkbox = QCheckBox("Send OSC")
        self.send_checkbox.clicked.connect(self._set_sending)
        self._result_label = create_label(wrap=True)
        self._result_label.setMinimumHeight(32)
        test_button = Button(
            "Send a test message",
            lambda: output.send_test_message(self.address_edit.text().strip()),
        )
        self.set_content(
            create_label(DESCRIPTION, "muted", wrap=True),
            create_row(create_label("Receiver"), (self.address_edit, 1), test_button),
            self.send_checkbox,
            self._result_label,
            width=480,
        )
        output.address_changed.connect(self._show_state)
        output.notice_posted.connect(self._show_result)
        self._show_state()

    def _set_sending(self, is_enabled: bool) -> None:
        self._result_label.clear()
        if is_enabled:
            self._output.start(self.address_edit.text().strip())
        else:
            self._output.stop()

    @pyqtSlot()  # a declared slot is disconnected when the dialog is deleted
    def _show_state(self) -> None:
        self.send_checkbox.setChecked(self._output.requested_address is not None)
        self.address_edit.setReadOnly(self._output.requested_address is not None)

    @pyqtSlot(Notice)
    def _show_result(self, notice: Notice) -> None:
        self._result_label.setText(notice.text)
        set_role(self._result_label, "good" if notice.kind == "news" else "warning")
