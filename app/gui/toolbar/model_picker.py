"""The model picker, and the dialog that shows a model's card."""

from collections.abc import Sequence
from pathlib import Path

from PyQt6.QtWidgets import QFormLayout, QMenu, QWidget

from ....models.store import bundled_models
from ...session import PRIMARY_SLOT, ModelState
from ...session.model_controller import ModelController
from ..dialogs.file_dialogs import show_open_dialog
from ..preferences import Preferences
from ..widgets.controls import (
    MenuButton,
    ModelessDialog,
    create_action,
    create_label,
    create_scroll_area,
    escape_mnemonics,
)
from ..widgets.model_titles import format_model_title, read_model_title

MODEL_SUFFIX = ".npz"


class ModelPicker(MenuButton):
    """Selects the model for one slot, and saves the choice only after the model has loaded."""

    def __init__(self, models: ModelController, preferences: Preferences, slot: int) -> None:
        name = "Model" if slot == PRIMARY_SLOT else "Second model"
        super().__init__(name, self._populate_model_menu, 190)
        self.slot = slot
        self._models, self._preferences = models, preferences
        self._state: ModelState | None = None
        self.open_file_action = create_action(self, "Open &Model…", self._choose_file)
        self.about_action = create_action(self, "About This Model", self._show_card, icon="info")
        self.about_action.setEnabled(False)
        self._empty_text = "No model" if slot == PRIMARY_SLOT else "Compare with…"
        self.set_current_text(self._empty_text)

    def select_model(self, name: str | Path | None, actions: Sequence[str] | None = None) -> None:
        """Load a bundled model or a file. None removes the second model."""
        if name is None:
            self._preferences.second_model = None
        elif Path(name).suffix.lower() == MODEL_SUFFIX or isinstance(name, Path):
            name = Path(name).absolute()
        self._models.load(str(name) if name else None, slot=self.slot, actions=actions)

    def show_model(self, state: ModelState | None, pending_name: str | None) -> None:
        if state and (self._state is None or state.model is not self._state.model):
            self._save_choice(state.name)
        self._state = state
        self.about_action.setEnabled(state is not None)
        if pending_name:
            self.set_current_text(f"{Path(pending_name).stem}…")
        else:
            self.set_current_text(format_model_title(state) if state else self._empty_text)

    def _save_choice(self, name: str) -> None:
        if self.slot == PRIMARY_SLOT:
            self._preferences.model = name
        else:
            self._preferences.second_model = name
        if Path(name).is_absolute():
            self._preferences.add_recent_model_file(name)

    def _populate_model_menu(self, menu: QMenu) -> None:
        if self.slot != PRIMARY_SLOT:
            self._add_model_action(menu, None)
        for names in (bundled_models(), self._preferences.model_files):
            for name in names:
                self._add_model_action(menu, name)
            menu.addSeparator()
        menu.addActions([self.open_file_action, self.about_action])

    def _add_model_action(self, menu: QMenu, name: str | None) -> None:
        title = escape_mnemonics(read_model_title(name)) if name else "None"
        is_current = name == (self._state.name if self._state else None)
        action = create_action(menu, title, lambda _: self.select_model(name), checked=is_current)
        menu.addAction(action)

    def _choose_file(self) -> None:
        recent_files = self._preferences.model_files
        directory = Path(recent_files[0]).parent if recent_files else Path()
        file_filter = f"Models (*{MODEL_SUFFIX})"
        show_open_dialog(self, "Open a model", directory, self.select_model, file_filter)

    def _show_card(self) -> None:
        if self._state:
            ModelCardDialog(self.window(), self._state).show()


class ModelCardDialog(ModelessDialog):
    """Shows a model's labels, training data and validation results."""

    def __init__(self, parent: QWidget | None, state: ModelState) -> None:
        super().__init__(parent, format_model_title(state))
        form = QFormLayout()
        form.setContentsMargins(0, 0, 8, 0)
        form.setHorizontalSpacing(16)
        form.setVerticalSpacing(8)
        for heading, text in state.model.card.describe_fields():
            form.addRow(create_label(heading, "muted"), create_label(text, wrap=True))
        self.set_content((create_scroll_area(form), 1))
        self.resize(640, 440)
