"""The engine's output for one analysed frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .events import Event
from .frame import Image

MAX_PEOPLE = 6
VIEW_NAMES = ("front", "side", "top")


@dataclass(frozen=True)
class TrackedPerson:
    """A person in view, who is recognised only if `is_in_zone`.

    The trunk is `x_m` to the right in the image and `z_m` from the camera, along the floor.
    """

    person_id: int
    x_m: float
    z_m: float
    height_m: float
    is_in_zone: bool = True


@dataclass(frozen=True, eq=False)
class PersonAnalysis:
    """The result of one analysed frame for one recognised person.

    `present` is False on the one tick on which this person's recognition ends. `confidences`
    follows the engine's labels, and the remainder to 1 is the probability of no action. `ongoing`
    is the label of the action in progress, once it is stable. `energy` is the fraction of the body
    that moves: 0 at rest and about 1 in a vigorous action. `latest_repetition` is the last event of
    the set in progress.
    """

    person_id: int
    present: bool
    energy: float
    confidences: NDArray[np.float32]
    ongoing: str | None
    events: tuple[Event, ...]
    is_primary: bool = False
    latest_repetition: Event | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """The result of one analysed frame.

    `present`, `energy`, `confidences` and `ongoing` are the primary person's (see
    `PersonAnalysis`). `events` holds the events of every recognised person. `advice` is a sentence
    that asks the primary person to move. `people` lists everyone who is tracked, and
    `person_analyses` those who are also recognised; both start with the primary person.
    """

    time_ms: int
    present: bool
    energy: float
    confidences: NDArray[np.float32]
    ongoing: str | None
    events: tuple[Event, ...]
    advice: str | None
    people: tuple[TrackedPerson, ...] = ()
    person_analyses: tuple[PersonAnalysis, ...] = ()

    @property
    def primary_events(self) -> tuple[Event, ...]:
        """The primary person's events, including one that ends because they left or lost focus."""
        other_ids = {person.person_id for person in self.person_analyses if not person.is_primary}
        return tuple(event for event in self.events if event.person_id not in other_ids)

    def get_person_analysis(self, person_id: int) -> PersonAnalysis | None:
        matches = (person for person in self.person_analyses if person.person_id == person_id)
        return next(matches, None)


@dataclass(frozen=True, eq=False)
class DisplayMaps:
    """The current window's maps, scaled to 0-255 for display. Each is square, in the body frame.

    `dmm` is (level, view, rows, columns). Its levels are the whole window, the last 14 ticks and
    the last 7 ticks, and its views are `VIEW_NAMES`. `rdmhi` is None without colour.
    """

    dmm: Image
    dmhi: Image
    rdmhi: Image | None
