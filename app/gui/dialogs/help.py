"""The Help menu, with the list of keys and the About box."""

from collections.abc import Callable, Iterator, Sequence
from importlib import metadata

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QMenu, QWidget

from .. import theme
from ..widgets.controls import ModelessDialog, create_action, create_label, create_menu
from ..widgets.table import Table

MenusByTitle = dict[str, Sequence[QMenu]]

_ABOUT_TEXT = (
    "depthact recognises human actions live from depth cameras and recordings.\n\n"
    "It implements multi-temporal depth motion maps with LBP, Fisher vectors and KELM (Chen et "
    "al.), and motion history images with MMCRR (Gao et al.). The Inspect tab shows each stage. "
    "The button beside the model shows its training data and credits."
)


def create_help_menu(window: QWidget, get_menus: Callable[[], MenusByTitle]) -> QMenu:
    """The list of keys is read from the menus of `get_menus`, so it is always current."""
    return create_menu(
        window,
        "&Help",
        create_action(window, "&Keys", lambda: KeysDialog(window, get_menus()).show(), "F1"),
        create_action(window, "&About depthact", lambda: _show_about_dialog(window)),
    )


class KeysDialog(ModelessDialog):
    def __init__(self, parent: QWidget, menus_by_title: MenusByTitle) -> None:
        super().__init__(parent, "Keys")
        self.table = Table("Keys", ["Command", "Keys"])
        for title, menus in menus_by_title.items():
            if rows := [row for menu in menus for row in _list_shortcuts(menu)]:
                self.table.add_row([title]).setFont(0, theme.create_font(13, bold=True))
                for command, keys in rows:
                    self.table.add_row([f"    {command}", keys])
        self.set_content((self.table, 1))
        self.resize(480, 500)


def _list_shortcuts(menu: QMenu) -> Iterator[tuple[str, str]]:
    for action in menu.actions():
        if isinstance(submenu := action.menu(), QMenu):
            yield from _list_shortcuts(submenu)
        elif shortcuts := action.shortcuts():
            keys = (key.toString(QKeySequence.SequenceFormat.NativeText) for key in shortcuts)
            yield action.iconText().rstrip("…"), "  or  ".join(keys)


def _show_about_dialog(parent: QWidget) -> None:
    dialog = ModelessDialog(parent, f"depthact {metadata.version('depthact')}")
    dialog.set_content(create_label(_ABOUT_TEXT, wrap=True))
    dialog.show()
