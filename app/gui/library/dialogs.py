"""Dialogs that ask for a name or a confirmation."""

from collections.abc import Callable, Sequence

from PyQt6.QtWidgets import QComboBox, QWidget

from ...library import bulk_edits
from ...library.schema import MAX_NAME_LENGTH, ClipRef
from ..widgets.controls import ModelessDialog, create_column, create_label, create_row
from .context import LibraryContext


def show_name_dialog(
    parent: QWidget,
    title: str,
    explanation: str,
    known_names: Sequence[str],
    on_accepted: Callable[[str], object],
    *,
    current: str = "",
    reject_text: str = "Cancel",
    previews: Sequence[QWidget] = (),
) -> None:
    """Ask for a name, which the user types or selects from `known_names`."""
    dialog = ModelessDialog(parent.window(), title, accept_text="OK", reject_text=reject_text)
    name_box = QComboBox()
    name_box.setEditable(True)
    name_box.setCompleter(None)  # It would complete "wave" to "wave twice".
    name_box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    name_box.setAccessibleName(title)
    name_box.addItems(known_names)
    name_box.setEditText(current)
    if line_edit := name_box.lineEdit():
        line_edit.setMaxLength(MAX_NAME_LENGTH)
        line_edit.selectAll()
    form = create_column(create_label(explanation, "muted", wrap=True), name_box, None)
    dialog.set_content(create_row(*previews, (form, 1)))
    dialog.accepted.connect(lambda: on_accepted(name_box.currentText()))
    name_box.setFocus()
    dialog.open()


def show_subject_dialog(parent: QWidget, context: LibraryContext, clips: Sequence[ClipRef]) -> None:
    def set_subject(name: str) -> None:
        context.apply_edit(lambda library: bulk_edits.set_subject(library, clips, name))

    show_name_dialog(
        parent,
        "Who is performing?",
        "The subject applies to the whole recording.",
        context.contents.subjects,
        set_subject,
        current=clips[0].subject,
    )


def show_confirmation_dialog(
    parent: QWidget, title: str, text: str, accept_text: str, on_accepted: Callable[[], object]
) -> None:
    """Confirm an irreversible operation. Cancel has the focus, so Enter does not confirm."""
    dialog = ModelessDialog(parent.window(), title, accept_text=accept_text, reject_text="Cancel")
    dialog.set_content(create_label(text, wrap=True))
    dialog.accepted.connect(on_accepted)
    for button in dialog.buttons.buttons():
        if button.text() != accept_text:
            button.setFocus()
    dialog.open()
