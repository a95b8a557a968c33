"""The dialog that chooses an installation's actions and the text of presentation mode."""

from collections.abc import Callable, Sequence

from PyQt6.QtWidgets import QCheckBox, QFormLayout, QGridLayout, QLineEdit, QSpinBox, QWidget

from ....core.analysis import MAX_PEOPLE
from ...installation.config import MAX_TEXT_LENGTH, Config
from ..widgets.controls import (
    Button,
    ModelessDialog,
    create_column,
    create_label,
    create_row,
    create_scroll_area,
    escape_mnemonics,
)

DESCRIPTION = (
    "Only the selected actions are reported and demonstrated. File > Save Config As keeps these "
    "settings, with the source, model, sensitivity, zone and OSC receivers."
)
_TEXT_FIELDS = {"title": "Title", "idle_message": "Idle message", "prompt": "Prompt"}
_MAX_LABEL_WIDTH_PX = 220


class InstallationDialog(ModelessDialog):
    """Calls `on_accept` with an edited copy of `config`. `labels` are all of the model's labels.

    The actions and display names of `config` must be spelt as in `labels`.
    """

    def __init__(
        self,
        parent: QWidget,
        config: Config,
        labels: Sequence[str],
        on_accept: Callable[[Config], None],
    ) -> None:
        super().__init__(parent, "Installation", accept_text="Apply", reject_text="Cancel")
        self._config, self._on_accept = config, on_accept
        form = QFormLayout()
        self.text_edits = {}
        for key, name in _TEXT_FIELDS.items():
            self.text_edits[key] = _create_text_edit(name, getattr(config.presentation, key))
            form.addRow(name, self.text_edits[key])
        self.people_spin_box = QSpinBox()
        self.people_spin_box.setRange(1, MAX_PEOPLE)
        self.people_spin_box.setValue(config.max_people or MAX_PEOPLE)
        self.present_checkbox = QCheckBox("Start in presentation mode")
        self.present_checkbox.setChecked(config.present)
        form.addRow("People at once", create_row(self.people_spin_box, None, self.present_checkbox))
        self.rows: dict[str, tuple[QCheckBox, QLineEdit]] = {}
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 8, 0)
        grid.setVerticalSpacing(3)
        for row_index, label in enumerate(labels):
            checkbox = QCheckBox(escape_mnemonics(label))
            checkbox.setMaximumWidth(_MAX_LABEL_WIDTH_PX)
            checkbox.setChecked(label in (config.actions or labels))
            name = config.presentation.names.get(label, "")
            name_edit = _create_text_edit(f"Display name of {label}", name)
            name_edit.setPlaceholderText("Display name")
            grid.addWidget(checkbox, row_index, 0)
            grid.addWidget(name_edit, row_index, 1)
            self.rows[label] = checkbox, name_edit
        self._error_label = create_label("", "warning")
        self.set_content(
            create_label(DESCRIPTION, "muted", wrap=True),
            form,
            create_row(
                create_label("ACTIONS", "heading"),
                self._error_label,
                None,
                Button("All", lambda: self._select_all(True)),
                Button("None", lambda: self._select_all(False)),
            ),
            (create_scroll_area(create_column(grid, None)), 1),
        )
        self.resize(520, 580)

    def accept(self) -> None:
        selected = [label for label, (checkbox, _) in self.rows.items() if checkbox.isChecked()]
        if not selected:
            self._error_label.setText("Select at least one action.")
            return
        # Receivers use indices, so the actions that were already enabled keep their order.
        ordered = dict.fromkeys([*(self._config.actions or ()), *selected])
        actions = [label for label in ordered if label in selected]
        names = {label: edit.text() for label, (_, edit) in self.rows.items() if edit.text()}
        texts = {key: edit.text() for key, edit in self.text_edits.items()}
        changes = {
            "actions": None if actions == list(self.rows) else actions,
            "max_people": self.people_spin_box.value(),
            "present": self.present_checkbox.isChecked(),
            "presentation": self._config.presentation.model_copy(update={**texts, "names": names}),
        }
        self._on_accept(self._config.model_copy(update=changes))
        super().accept()

    def _select_all(self, is_selected: bool) -> None:
        for checkbox, _ in self.rows.values():
            checkbox.setChecked(is_selected)


def _create_text_edit(name: str, text: str) -> QLineEdit:
    edit = QLineEdit(text)
    edit.setMaxLength(MAX_TEXT_LENGTH)
    edit.setAccessibleName(name)
    return edit
