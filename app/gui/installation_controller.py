"""Applying config files to the window, and saving its state as one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from PyQt6.QtCore import QObject

from ... import devices
from ...core.analysis import MAX_PEOPLE
from ...core.errors import DepthactError
from ...models.data.labels import match_known_name
from ...models.store import DEFAULT_MODEL
from ..installation.config import DEFAULT_LEVEL_KEY, SOURCE_OPTION_FIELDS, Config, ZoneConfig
from ..installation.config_file import CONFIG_SUFFIX, load_config, save_config
from ..outputs.osc.addresses import parse_receivers
from ..session import PRIMARY_SLOT, Notice, Snapshot, SourceRequest
from ..session.state import SIMULATOR_SPEC
from .dialogs.file_dialogs import show_open_dialog, show_save_dialog
from .dialogs.installation import InstallationDialog
from .main_window import MainWindow
from .supervisor import Supervisor
from .widgets.controls import create_action

Value = TypeVar("Value")


class InstallationController(QObject):
    """Adds the config file commands to the window's menus.

    `on_error` also receives the errors in a config, because presentation mode has no banner.
    """

    def __init__(self, window: MainWindow, on_error: Callable[[object], object] = print) -> None:
        super().__init__(window)
        self.supervisor = Supervisor(window)
        self._window, self._on_error = window, on_error
        self._config, self._path = Config(), Path.home() / f"installation{CONFIG_SUFFIX}"
        self._is_waiting_for_model = False
        self._previous_model: object = None
        self._model_error: str | None = None
        file_actions = [
            create_action(self, "Open Confi&g…", self._choose_file_to_open),
            create_action(self, "&Save Config As…", self._choose_file_to_save),
        ]
        window.file_menu.insertActions(window.model_picker.open_file_action, file_actions)
        window.output_menu.addAction(create_action(self, "&Installation…", self._show_dialog))
        window.config_dropped.connect(self.open_config)
        window.bridge.snapshot_changed.connect(self._finish_applying)

    def apply_config(self, config: Config, path: Path | None) -> None:
        """Apply `config`, which came from the file `path` or else from the command line alone.

        A file is a whole setup, so the remembered settings do not fill in what it omits.
        """
        window, is_complete = self._window, path is not None
        self.supervisor.apply_config(config)  # first, since it raises if the log is unwritable
        self._config, self._path = config, path or self._path
        if is_complete or config.sensitivity:
            window.live_workspace.sensitivity.set_levels(*config.get_sensitivity_levels())
        if is_complete or config.zone:
            window.live_workspace.set_zone(config.create_zone())
        window.presentation_view.set_config(config.presentation)
        window.bridge.session.models.set_max_people(config.max_people or MAX_PEOPLE)
        window.osc_output.stop()
        self._open_source(config)
        state = window.bridge.snapshot.primary_model_state
        self._is_waiting_for_model, self._previous_model = True, state and state.model
        default_model = DEFAULT_MODEL if is_complete else window.preferences.model
        window.model_picker.select_model(config.model or default_model, config.actions or ())
        if not is_complete:
            window.second_model_picker.select_model(window.preferences.second_model)

    def open_config(self, path: Path) -> None:
        try:
            self.apply_config(load_config(path), path)
        except DepthactError as error:
            self._window.show_notice(Notice.from_error(error))
        else:
            self._window.show_notice(Notice(f"Opened {path.name}.", "news"))

    def save_config(self, path: Path) -> None:
        try:
            save_config(self.collect_config(), path)
        except DepthactError as error:
            self._window.show_notice(Notice.from_error(error))
        else:
            self._path = path
            command = f'depthact open --config "{path}"'
            self._window.show_notice(Notice(f"Saved. Start it with: {command}", "news"))

    def collect_config(self) -> Config:
        """Return the window's current state, with the applied config's values for the rest."""
        window, config, preferences = self._window, self._config, self._window.preferences
        overrides = preferences.overrides
        changes: dict[str, object] = {
            "max_people": window.bridge.session.models.max_people,
            "zone": preferences.zone and ZoneConfig.from_zone(preferences.zone),
        }
        snapshot = window.bridge.snapshot
        # A file that failed to open does not replace the current source.
        request = snapshot.request or window.source_picker.last_request
        if request and not request.is_fallback:
            changes["source"] = request.spec
            for key, field_name in SOURCE_OPTION_FIELDS.items():
                changes[key] = getattr(request.options, field_name)
        if (state := snapshot.primary_model_state) and not self._is_waiting_for_model:
            labels, presentation = state.model.labels, config.presentation
            overrides = _select_labels(overrides, labels)
            tables = {
                "names": _select_labels(presentation.names, labels),
                "action_colours": _select_labels(presentation.action_colours, labels),
            }
            changes |= {
                "model": state.name,
                "actions": state.actions and list(state.actions),
                "presentation": presentation.model_copy(update=tables),
                "osc": parse_receivers(window.osc_output.requested_address or ()),
            }
        changes["sensitivity"] = {DEFAULT_LEVEL_KEY: preferences.sensitivity, **overrides}
        return config.model_copy(update=changes)

    def _open_source(self, config: Config) -> None:
        """Without a source, open the default one, unless the user chooses one in the meantime."""
        picker, options = self._window.source_picker, config.create_source_options()

        def open_default_source(spec: str) -> None:
            if picker.last_request is None:
                picker.open(SourceRequest(spec, options, is_fallback=spec == SIMULATOR_SPEC))

        if config.source is None:
            # The lambda defers the import of `factory` to the worker.
            self._window.bridge.run_in_background(
                lambda: devices.factory.get_default_source(), open_default_source
            )
        else:
            picker.open(SourceRequest(config.source, options))

    def _finish_applying(self, snapshot: Snapshot) -> None:
        """Check the labels and start OSC once a model has loaded. Until then nothing is sent."""
        state, window, config = snapshot.primary_model_state, self._window, self._config
        if snapshot.model_error and snapshot.model_error != self._model_error:
            self._on_error(snapshot.model_error)
        self._model_error = snapshot.model_error
        if not (self._is_waiting_for_model and state) or PRIMARY_SLOT in snapshot.pending_models:
            return
        if state.model is self._previous_model:
            return
        self._is_waiting_for_model, self._previous_model = False, None
        try:
            config.check_labels(state.model.labels)
        except DepthactError as error:
            self._on_error(error)
            window.show_notice(Notice.from_error(error))
        if overrides := config.get_sensitivity_levels()[1]:
            overrides = _select_labels(overrides, state.model.labels)
            window.live_workspace.sensitivity.set_levels(window.preferences.sensitivity, overrides)
        if config.osc:
            window.osc_output.start(", ".join(config.osc), retry_lookup=config.wait_for_camera)

    def _show_dialog(self) -> None:
        if (state := self._window.bridge.snapshot.primary_model_state) is None:
            self._window.show_notice(Notice("Choose a model first, since it defines the actions."))
            return
        config, labels = self.collect_config(), state.model.labels
        InstallationDialog(self._window, config, labels, self._apply_dialog).open()

    def _apply_dialog(self, config: Config) -> None:
        window, previous_actions = self._window, self.collect_config().actions
        self._config = config
        window.presentation_view.set_config(config.presentation)
        window.bridge.session.models.set_max_people(config.max_people or MAX_PEOPLE)
        if config.actions != previous_actions:
            window.model_picker.select_model(config.model, config.actions or ())

    def _choose_file_to_open(self) -> None:
        file_filter = f"Config files (*{CONFIG_SUFFIX})"
        directory = self._path.parent
        show_open_dialog(self._window, "Open a config", directory, self.open_config, file_filter)

    def _choose_file_to_save(self) -> None:
        default_path = self._path.with_suffix(CONFIG_SUFFIX)
        show_save_dialog(self._window, "Save the config", default_path, self.save_config)


def _select_labels(table: Mapping[str, Value], labels: Sequence[str]) -> dict[str, Value]:
    """Return the items of `table` whose keys match one of `labels`, spelt as in `labels`."""
    items = ((match_known_name(name, labels), value) for name, value in table.items())
    return {label: value for label, value in items if label in labels}
