"""Loading models into a session, and their settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from ...core.analysis import MAX_PEOPLE
from ...core.progress import OperationCancelledError
from ...models.data.labels import match_known_name
from .model_group import ModelGroup
from .model_runner import ModelRunner
from .model_state import PRIMARY_SLOT
from .scheduling import BackgroundTasks, CommandQueue
from .state import Notice

if TYPE_CHECKING:
    from ...core.detection.sensitivity import Sensitivity
    from ...models.model import Model


class ModelController:
    """Any thread may call the public methods. They return at once.

    `pending_models` names the models that are being loaded, by slot. `error_message` says why the
    primary slot is empty, if its model failed to load. `on_change` runs on the analysis thread
    after a model has been loaded.
    """

    def __init__(
        self,
        commands: CommandQueue,
        tasks: BackgroundTasks,
        group: ModelGroup,
        load_model: Callable[[str], "Model"],
        notify: Callable[[Notice], None],
        on_change: Callable[[], None],
    ) -> None:
        self.pending_models: dict[int, str] = {}
        self.error_message: str | None = None
        self._commands, self._tasks, self._group = commands, tasks, group
        self._load_model, self._notify, self._on_change = load_model, notify, on_change
        self._actions: tuple[str, ...] = ()
        self._sensitivity: tuple[float, dict[str, float]] = (0.5, {})
        self.max_people = MAX_PEOPLE

    @property
    def is_loading_first_model(self) -> bool:
        return PRIMARY_SLOT in self.pending_models and PRIMARY_SLOT not in self._group.runners

    def load(
        self, name: str | None, *, slot: int = PRIMARY_SLOT, actions: Sequence[str] | None = None
    ) -> None:
        """Load a bundled model or a model file into `slot`. A `name` of None empties the slot.

        If loading fails, the slot keeps its model. `actions` lists the labels that may fire, and
        this model must have them all. Later models are restricted to those of them that they have,
        and are unrestricted if they have none. An empty `actions` removes the restriction.
        """
        self._commands.submit(lambda: self._start_loading(name, slot, actions))

    def set_sensitivity(self, level: float, overrides: Mapping[str, float]) -> None:
        """`level` runs from 0 (fewest events) to 1. `overrides` has levels for single labels."""
        self._sensitivity = level, dict(overrides)
        self._commands.submit(self._configure_engines)

    def set_max_people(self, max_people: int) -> None:
        """Set how many people are recognised at once, from 1 to `MAX_PEOPLE`."""
        self.max_people = max_people
        self._commands.submit(self._configure_engines)

    def create_sensitivity(self) -> "Sensitivity":
        from ...core.detection.sensitivity import Sensitivity  # loaded with the first model

        return Sensitivity(*self._sensitivity)

    def _start_loading(self, name: str | None, slot: int, required: Sequence[str] | None) -> None:
        self.pending_models.pop(slot, None)
        if name is None:
            self._group.set_runner(slot, None)
            return
        self.pending_models[slot] = name
        self._actions = actions = self._actions if required is None else tuple(required)

        def create_runner() -> None:
            result: ModelRunner | Notice
            try:
                model = self._load_model(name)
                labels = [match_known_name(action, model.labels) for action in actions]
                enabled = [label for label in labels if required or label in model.labels]
                result = ModelRunner(name, model, enabled or None)
            except OperationCancelledError:
                return
            except Exception as error:
                result = Notice.from_error(error)
            self._commands.submit(lambda: self._finish_loading(name, slot, result))

        self._tasks.submit(create_runner)

    def _finish_loading(self, name: str, slot: int, result: ModelRunner | Notice) -> None:
        if self.pending_models.get(slot) != name:
            return
        del self.pending_models[slot]
        if isinstance(result, Notice):
            if slot == PRIMARY_SLOT and slot not in self._group.runners:
                self.error_message = result.text
            self._notify(result)
            return
        if slot == PRIMARY_SLOT:
            self.error_message = None
        self._group.set_runner(slot, result)
        self._configure_engines()
        self._on_change()

    def _configure_engines(self) -> None:
        for runner in self._group:
            runner.engine.sensitivity = self.create_sensitivity()
            runner.engine.max_people = self.max_people
