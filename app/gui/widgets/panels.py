"""Panels in columns, which can be hidden or maximised."""

from collections.abc import Sequence
from functools import partial

from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QFrame, QSizePolicy, QWidget

from .controls import (
    LayoutItem,
    create_action,
    create_column,
    create_panel,
    create_row,
    create_tool_button,
)

MIN_COLUMN_WIDTH_PX = 240


class PanelGrid(QWidget):
    """Each panel is known by its title. `maximize_actions` has a checkable action for each."""

    def __init__(self) -> None:
        super().__init__()
        self.panels: dict[str, QFrame] = {}
        self.maximize_actions: dict[str, QAction] = {}
        self.maximized_title: str | None = None
        self.restore_action = create_action(
            self, "&Restore Panels", lambda: self.maximize_panel(None), "Esc"
        )
        self.restore_action.setEnabled(False)
        self._empty_titles: set[str] = set()
        self._columns: list[tuple[QWidget, Sequence[str]]] = []
        self._row = create_row()
        self.setLayout(self._row)

    def add_panel(
        self,
        title: str,
        *items: LayoutItem,
        tools: tuple[LayoutItem, ...] = (),
        heading: QWidget | None = None,
    ) -> None:
        """Create a panel, which `add_column` then places. `heading` replaces the title's label."""
        action = create_action(
            self, title, partial(self._toggle_panel, title), icon="maximize", checked=False
        )
        action.setToolTip("Maximise this panel, or restore the others (Esc)")
        button = create_tool_button(action)
        button.setFixedSize(20, 20)
        self.maximize_actions[title] = action
        if heading is None:
            self.panels[title] = create_panel(title, *items, tools=(*tools, button))
        else:
            row = create_row((heading, 1), create_column(button, None), spacing=2)
            self.panels[title] = create_panel(None, (row, 1), *items)

    def add_column(self, stretch_factor: int, panel_factors: dict[str, int]) -> None:
        """The column's width depends on the window's, and not on its contents."""
        column = QWidget()
        items = ((self.panels[title], factor) for title, factor in panel_factors.items())
        column.setLayout(create_column(*items))
        column.setMinimumWidth(MIN_COLUMN_WIDTH_PX)
        column.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._row.addWidget(column, stretch_factor)
        self._columns.append((column, list(panel_factors)))

    def set_panel_empty(self, title: str, is_empty: bool) -> None:
        """An empty panel is hidden, and the others in its column take its space."""
        if is_empty != (title in self._empty_titles):
            self._empty_titles ^= {title}
            self.maximize_actions[title].setEnabled(not is_empty)
            self.maximize_panel(None if title == self.maximized_title else self.maximized_title)

    def maximize_panel(self, title: str | None) -> None:
        """Show only the panel `title`, or every panel that is not empty if it is None."""
        self.maximized_title = title
        self.restore_action.setEnabled(title is not None)
        shown_titles = {title} if title else self.panels.keys() - self._empty_titles
        for name, panel in self.panels.items():
            panel.setVisible(name in shown_titles)
            self.maximize_actions[name].setChecked(name == title)
        for column, titles in self._columns:
            column.setVisible(not shown_titles.isdisjoint(titles))

    def _toggle_panel(self, title: str, is_maximized: bool) -> None:
        self.maximize_panel(title if is_maximized else None)
