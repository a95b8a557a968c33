"""The user's trade-off between missed and false events."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import DepthactError

_THRESHOLDS = (0.97, 0.6, 0.1)  # minimum confidence at the levels 0, 0.5 and 1


@dataclass(frozen=True)
class Sensitivity:
    """A `level` from 0 (fewest events) to 1 (most), with `overrides` for single labels."""

    level: float = 0.5
    overrides: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for level in (self.level, *self.overrides.values()):
            if not 0 <= level <= 1:
                raise DepthactError(f"The sensitivity is {level:g}. Give a value from 0 to 1.")

    def get_threshold(self, label: str) -> float:
        """Return the confidence that an event with this label needs."""
        return _compute_threshold(self.overrides.get(label, self.level))

    def get_min_threshold(self) -> float:
        """Return the lowest threshold of any label."""
        return _compute_threshold(max((self.level, *self.overrides.values())))


def _compute_threshold(level: float) -> float:
    highest, default, lowest = _THRESHOLDS
    return default + 2 * abs(level - 0.5) * ((highest if level < 0.5 else lowest) - default)
