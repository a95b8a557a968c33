"""Dialogs that resolve an ambiguous label file, so that its import can be retried."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from ....models.data.columns import ColumnMapping, ColumnMappingError
from ....models.data.label_records import LabelFileOptions, TierSelectionError
from ... import library as library_package
from ..widgets.controls import ModelessDialog, create_label, set_text_or_hide
from .widgets.lists import ItemList, ListItem

_FIELD_TITLES = {
    "path": "Recording",
    "label": "Label",
    "subject": "Subject",
    "start": "Start time",
    "end": "End time",
    "duration": "Duration",
    "note": "Note",
}
_TIME_UNITS = {
    "As the headings say, or else seconds": None,
    "Seconds": "s",
    "Milliseconds": "ms",
    "Minutes": "min",
}
_MAX_SAMPLE_LABELS = 4


def show_label_file_dialog(
    parent: QWidget,
    error: Exception,
    options: LabelFileOptions,
    retry: Callable[[LabelFileOptions], object],
) -> bool:
    """If the user can resolve `error`, ask, and pass the amended `options` to `retry`.

    Return whether a dialog was shown.
    """
    dialog: ModelessDialog
    if isinstance(error, ColumnMappingError) and options.columns is None:
        dialog = ColumnMappingDialog(
            parent, error, lambda mapping: retry(replace(options, columns=mapping))
        )
    elif isinstance(error, TierSelectionError):
        dialog = ChoiceDialog(
            parent,
            "Which tier holds the actions?",
            f"{error.path.name} has annotations in several tiers. Only one is imported.",
            {tier: ", ".join(labels[:_MAX_SAMPLE_LABELS]) for tier, labels in error.tiers.items()},
            lambda tier: retry(replace(options, tiers=(*options.tiers, tier))),
        )
    elif isinstance(error, library_package.io.matching.RecordingMatchError) and error.candidates:
        name = error.name
        dialog = ChoiceDialog(
            parent,
            "Which recording are these labels for?",
            f"The label file names “{name}”, which does not identify one recording.",
            dict.fromkeys(error.candidates, ""),
            lambda file: retry(replace(options, recordings={**options.recordings, name: file})),
        )
    else:
        return False
    dialog.open()
    return True


class ChoiceDialog(ModelessDialog):
    """Asks for one key of `choices`. Its value is shown beside it."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        explanation: str,
        choices: Mapping[str, str],
        on_accepted: Callable[[str], object],
    ) -> None:
        super().__init__(parent, title, accept_text="Import", reject_text="Cancel")
        self.choice_list = ItemList(title)
        self.choice_list.show_items([ListItem(key, key, note) for key, note in choices.items()])
        self.choice_list.setMaximumHeight(160)
        self.set_content(create_label(explanation, "muted", wrap=True), self.choice_list, width=520)
        self.accepted.connect(
            lambda: on_accepted(list(choices)[self.choice_list.currentIndex().row()])
        )


class ColumnMappingDialog(ModelessDialog):
    """Shows a table's first rows, and asks which column holds each field."""

    def __init__(
        self,
        parent: QWidget,
        error: ColumnMappingError,
        on_accepted: Callable[[ColumnMapping], object],
    ) -> None:
        super().__init__(
            parent, "Which column is which?", accept_text="Import", reject_text="Cancel"
        )
        self._on_accepted = on_accepted
        self.column_boxes: dict[str, QComboBox] = {}
        form = QFormLayout()
        for field, title in _FIELD_TITLES.items():
            box = self.column_boxes[field] = QComboBox()
            box.addItem("Not in this table", None)
            for index, heading in enumerate(error.headings):
                box.addItem(f"{index + 1}: {heading[:60]}", index)
            suggested_index = getattr(error.suggested_mapping, field)
            box.setCurrentIndex(0 if suggested_index is None else suggested_index + 1)
            box.currentIndexChanged.connect(self._on_mapping_changed)
            form.addRow(title, box)
        self.unit_box = QComboBox()
        self.unit_box.addItems(_TIME_UNITS)
        form.addRow("Time unit", self.unit_box)
        explanation = f"Some columns of {error.path.name} were not recognised. Assign them here."
        self._no_times_checkbox = QCheckBox("Use the recording's start or end for a missing time")
        self._warning_label = create_label("", "warning", wrap=True)
        self.set_content(
            create_label(explanation, "muted", wrap=True),
            _create_preview(error),
            form,
            self._no_times_checkbox,
            self._warning_label,
            width=620,
        )
        self._on_mapping_changed()

    def accept(self) -> None:
        mapping = self._get_mapping()
        if problem := _find_mapping_problem(mapping, self._no_times_checkbox.isChecked()):
            set_text_or_hide(self._warning_label, problem)
        else:
            self._on_accepted(mapping)
            super().accept()

    def _get_mapping(self) -> ColumnMapping:
        indices = {field: box.currentData() for field, box in self.column_boxes.items()}
        return ColumnMapping(**indices, time_unit=_TIME_UNITS[self.unit_box.currentText()])

    def _on_mapping_changed(self) -> None:
        self._no_times_checkbox.setEnabled(not _has_both_times(self._get_mapping()))
        self._warning_label.hide()


def _has_both_times(mapping: ColumnMapping) -> bool:
    return mapping.start is not None and (mapping.end, mapping.duration) != (None, None)


def _find_mapping_problem(mapping: ColumnMapping, allow_missing_times: bool) -> str | None:
    indices = mapping.get_indices()
    if len(set(indices)) < len(indices):
        return "A column is assigned twice. Assign each column to one field."
    if mapping.label is None:
        return "Choose the column that holds the label."
    if mapping.path is None and mapping.start is None:
        return "Choose the column that holds the recording or the start time."
    if not (allow_missing_times or _has_both_times(mapping)):
        return "Choose the start time and the end time or duration, or tick the box above."
    return None


def _create_preview(error: ColumnMappingError) -> QTableWidget:
    table = QTableWidget(len(error.sample_rows), len(error.headings))
    table.setHorizontalHeaderLabels(error.headings)
    table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
    if row_header := table.verticalHeader():
        row_header.hide()
    table.setAccessibleName("The first rows")
    table.setFixedHeight(40 + 30 * len(error.sample_rows))
    for row_index, cells in enumerate(error.sample_rows):
        for column_index, cell in enumerate(cells[: len(error.headings)]):
            table.setItem(row_index, column_index, QTableWidgetItem(cell))
    return table
