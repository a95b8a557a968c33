"""Validated options of a simulated scene.

Room coordinates are metres: x to the image's right, y up from the floor, z away from the camera.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from ...core.errors import DepthactError

Hand = Literal["left", "right"]

MIN_DISTANCE_M, MAX_DISTANCE_M = 0.8, 4.5
MAX_X_M = 10
MAX_STEP_SECONDS = 3600
MAX_REPETITIONS = 1000


def check_range(name: str, value: float, minimum: float, maximum: float) -> None:
    """Raise `DepthactError` if the option `name` is NaN or outside the inclusive range."""
    if not minimum <= value <= maximum:
        raise DepthactError(
            f"Simulator: {name} is {value}. Use a value from {minimum:g} to {maximum:g}."
        )


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `DepthactError` if the option `name` is not one of `choices`."""
    if value not in choices:
        alternatives = " or ".join(map(repr, choices))
        raise DepthactError(f"Simulator: {name} is {value!r}. Use {alternatives}.")


def _check_position(x_m: float, distance_m: float, turn_degrees: float) -> None:
    check_range("x_m", x_m, -MAX_X_M, MAX_X_M)
    check_range("distance_m", distance_m, MIN_DISTANCE_M, MAX_DISTANCE_M)
    check_range("turn_degrees", turn_degrees, -180, 180)


@dataclass(frozen=True)
class Mount:
    """The camera's height and tilt. A positive `tilt_degrees` points it downwards."""

    height_m: float = 1.25
    tilt_degrees: float = 3.0

    def __post_init__(self) -> None:
        check_range("height_m", self.height_m, 0.2, 2.5)
        check_range("tilt_degrees", self.tilt_degrees, -45, 45)


@dataclass(frozen=True)
class DarkClothing:
    """Fabric that absorbs infrared: the fraction of each region's pixels that have no depth."""

    torso: float = 0.0
    legs: float = 0.0
    sleeves: float = 0.0

    def __post_init__(self) -> None:
        for region, fraction in vars(self).items():
            check_range(region, fraction, 0, 1)


@dataclass(frozen=True)
class Person:
    """A figure's body and position. A positive `turn_degrees` turns it to its own right."""

    stature_m: float = 1.75
    x_m: float = 0.0
    distance_m: float = 2.9
    turn_degrees: float = 0.0
    hand: Hand = "right"
    dark_clothing: DarkClothing | None = None

    def __post_init__(self) -> None:
        check_range("stature_m", self.stature_m, 0.8, 2.3)
        _check_position(self.x_m, self.distance_m, self.turn_degrees)
        check_choice("hand", self.hand, ("left", "right"))


@dataclass(frozen=True)
class Step:
    """A named step of a script.

    `seconds` is the duration of "idle", "fidget" and "empty", and the hold time of a held pose;
    other steps ignore it. An action is performed `repetitions` times with no pause in between.
    `hand` overrides `Person.hand` for this step.
    """

    name: str
    seconds: float = 5.0
    repetitions: int = 1
    hand: Hand | None = None

    def __post_init__(self) -> None:
        check_range("seconds", self.seconds, 0, MAX_STEP_SECONDS)
        check_range("repetitions", self.repetitions, 1, MAX_REPETITIONS)
        if self.repetitions % 1:
            raise DepthactError(f"Simulator: repetitions is {self.repetitions}. Use an integer.")
        if self.hand is not None:
            check_choice("hand", self.hand, ("left", "right"))


@dataclass(frozen=True)
class WalkTo:
    """A script step: walk in a straight line to a position, and perform the later steps there."""

    x_m: float
    distance_m: float
    turn_degrees: float = 0.0

    def __post_init__(self) -> None:
        _check_position(self.x_m, self.distance_m, self.turn_degrees)


ScriptStep = str | float | Step | WalkTo
Script = Sequence[ScriptStep]


@dataclass(frozen=True)
class Actor:
    """An additional figure. If `script` is None, it performs the endless rounds."""

    person: Person
    script: Script | None = None


DEFAULT_MOUNT, DEFAULT_PERSON = Mount(), Person()
