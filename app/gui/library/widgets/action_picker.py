"""A button whose menu marks some of the actions, for example as sustained or as held poses."""

from collections.abc import Callable, Mapping
from functools import partial

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QMenu, QPushButton

from ....library import bulk_edits
from ...widgets.controls import create_action, escape_mnemonics
from ..context import LibraryContext


class ActionPicker(QPushButton):
    """`action_toggled` carries a label and its new state. The owner then calls `show_actions`."""

    action_toggled = pyqtSignal(str, bool)

    def __init__(self, title: str, tooltip: str) -> None:
        super().__init__()
        self._title = title
        self._states: Mapping[str, bool] = {}
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._rebuild_menu)
        self.setMenu(self._menu)
        self.setToolTip(tooltip)

    def show_actions(self, states: Mapping[str, bool]) -> None:
        """`states` maps each label to whether it is checked."""
        self._states = states
        self.setText(f"{self._title}: {sum(states.values()) or 'none'}")
        self.setEnabled(bool(states))

    def _rebuild_menu(self) -> None:
        self._menu.clear()
        for label, is_checked in self._states.items():
            slot: Callable[[bool], None] = partial(self.action_toggled.emit, label)
            text = escape_mnemonics(label)
            self._menu.addAction(create_action(self._menu, text, slot, checked=is_checked))


def create_pose_picker(context: LibraryContext) -> ActionPicker:
    """Create a picker that stores its marks in the library, adding the action if it is new."""

    def set_pose(name: str, is_pose: bool) -> None:
        (label,) = bulk_edits.add_actions(context.library, [name])
        bulk_edits.set_action_is_pose(context.library, label, is_pose)

    tooltip = "Mark the actions that consist of taking a pose and holding it, such as a T-pose."
    picker = ActionPicker("Held poses", tooltip)
    picker.action_toggled.connect(
        lambda name, is_pose: context.try_edit(lambda: set_pose(name, is_pose))
    )
    return picker
