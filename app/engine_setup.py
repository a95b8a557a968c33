"""Creating an engine from the options that a user gives to a command or to the Python API."""

from collections.abc import Sequence

from ..core.detection.sensitivity import Sensitivity
from ..core.engine import Engine
from ..models.data.labels import match_known_name
from ..models.model import Model


def create_engine(
    model: Model,
    *,
    sensitivity: float | Sensitivity,
    max_people: int,
    actions: Sequence[str] | None,
) -> Engine:
    """Create an engine for `model`. Action names match its labels regardless of case or hyphens."""
    if not isinstance(sensitivity, Sensitivity):
        sensitivity = Sensitivity(sensitivity)
    overrides = {
        match_known_name(label, model.labels): level
        for label, level in sensitivity.overrides.items()
    }
    if actions is not None:
        names = [actions] if isinstance(actions, str) else actions
        actions = [match_known_name(str(name), model.labels) for name in names]
    return model.create_engine(
        max_people=max_people,
        actions=actions,
        sensitivity=Sensitivity(sensitivity.level, overrides),
    )
