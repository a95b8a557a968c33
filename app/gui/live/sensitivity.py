"""The controls for the event detector's sensitivity."""

from collections.abc import Callable, Mapping, Sequence

from PyQt6.QtWidgets import QCheckBox, QGridLayout, QWidget

from ...session.model_controller import ModelController
from ..preferences import Preferences
from ..widgets.controls import (
    ModelessDialog,
    create_action,
    create_column,
    create_label,
    create_row,
    create_scroll_area,
    create_tool_button,
    escape_mnemonics,
    set_text_or_hide,
)
from ..widgets.transport import Slider

SLIDER_STEPS = 100
MAX_LABEL_WIDTH_PX = 200  # leaves space for the slider
DESCRIPTION = (
    "Select an action to give it its own sensitivity. Move its slider left if the action is "
    "reported by mistake, and right if it is missed."
)


class SensitivityControl(QWidget):
    """One slider for all actions, and a button that opens the per-action sliders for `labels`."""

    def __init__(self, models: ModelController, preferences: Preferences) -> None:
        super().__init__()
        self.labels: Sequence[str] = ()
        self._models, self._preferences = models, preferences
        self.slider = _create_slider("Sensitivity", preferences.sensitivity)
        self.slider.setToolTip("Move left for fewer false events, and right for fewer missed ones")
        self.slider.valueChanged.connect(self._set_level)
        self.dialog_action = create_action(
            self, "&Sensitivity per Action…", self._show_dialog, icon="tune"
        )
        self._overrides_label = create_label("", "warning")
        slider_row = create_row(
            create_label("Sensitivity", "muted"),
            (self.slider, 1),
            create_tool_button(self.dialog_action),
            spacing=6,
        )
        self.setLayout(create_column(slider_row, self._overrides_label, spacing=0))
        self._apply_preferences()

    def set_levels(self, level: float, overrides: Mapping[str, float]) -> None:
        """Replace the level of all actions and the `overrides` of single actions."""
        self.slider.setValue(round(level * SLIDER_STEPS))
        self._preferences.sensitivity, self._preferences.overrides = level, dict(overrides)
        self._apply_preferences()

    def _set_level(self, slider_value: int) -> None:
        self._preferences.sensitivity = slider_value / SLIDER_STEPS
        self._apply_preferences()

    def _apply_preferences(self) -> None:
        overrides = self._preferences.overrides
        self._models.set_sensitivity(self._preferences.sensitivity, overrides)
        text = f"{len(overrides)} actions have their own sensitivity"
        if len(overrides) == 1:
            text = "1 action has its own sensitivity"
        set_text_or_hide(self._overrides_label, text if overrides else None)

    def _show_dialog(self) -> None:
        preferences = self._preferences
        labels = list(dict.fromkeys([*self.labels, *preferences.overrides]))
        ActionSensitivityDialog(self.window(), labels, preferences, self._apply_preferences).show()


class ActionSensitivityDialog(ModelessDialog):
    """Edits `preferences.overrides`, and calls `on_change` after each change."""

    def __init__(
        self,
        parent: QWidget | None,
        labels: list[str],
        preferences: Preferences,
        on_change: Callable[[], None],
    ) -> None:
        super().__init__(parent, "Sensitivity per action")
        self._preferences, self._on_change = preferences, on_change
        self.rows: dict[str, tuple[QCheckBox, Slider]] = {}
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        grid.setVerticalSpacing(4)
        scale = create_row(
            create_label("fewer events", "muted"), None, create_label("more events", "muted")
        )
        grid.addLayout(scale, 0, 1)
        for row_index, label in enumerate(labels, 1):
            checkbox = QCheckBox(escape_mnemonics(label))
            checkbox.setMaximumWidth(MAX_LABEL_WIDTH_PX)
            checkbox.setChecked(label in preferences.overrides)
            slider = _create_slider(
                label, preferences.overrides.get(label, preferences.sensitivity)
            )
            slider.setEnabled(checkbox.isChecked())
            checkbox.toggled.connect(slider.setEnabled)
            checkbox.toggled.connect(self._store_overrides)
            slider.valueChanged.connect(self._store_overrides)
            grid.addWidget(checkbox, row_index, 0)
            grid.addWidget(slider, row_index, 1)
            self.rows[label] = checkbox, slider
        grid.setContentsMargins(0, 0, 8, 0)
        self.set_content(
            create_label(DESCRIPTION, "muted", wrap=True),
            (create_scroll_area(create_column(grid, None)), 1),
        )
        self.resize(440, max(600, parent.height() if parent else 0))

    def _store_overrides(self) -> None:
        self._preferences.overrides = {
            label: slider.value() / SLIDER_STEPS
            for label, (checkbox, slider) in self.rows.items()
            if checkbox.isChecked()
        }
        self._on_change()


def _create_slider(name: str, level: float) -> Slider:
    slider = Slider(name)
    slider.setRange(0, SLIDER_STEPS)
    slider.setValue(round(level * SLIDER_STEPS))
    return slider
