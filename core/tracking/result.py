"""The tracker's output for one frame, which any number of engines can share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..analysis import TrackedPerson
from ..errors import MissingColourError
from ..frame import Camera
from .floor_coordinates import FloorPlane
from .observation import Observation
from .resampling import get_resampler

Part = Literal["body", "hand"]

COLOUR_TIMEOUT_MS = 1000  # a camera drops a colour frame occasionally


@dataclass(frozen=True, eq=False)
class TrackingResult:
    """Everyone in one frame. `camera` is that frame's.

    `observations` maps each requested part to the observations by person ID. They and `people`
    start with the primary person. While that person is briefly occluded, `primary_id` is set but
    has no observation. `colour_gap_ms` is None if the frame has colour, and otherwise the time
    since the first of the consecutive frames without it.
    `floor_mm` is None until the floor is found.
    """

    time_ms: int
    camera: Camera
    advice: str | None = None
    people: tuple[TrackedPerson, ...] = ()
    primary_id: int | None = None
    observations: Mapping[Part, Mapping[int, Observation]] = field(default_factory=dict)
    colour_gap_ms: int | None = None
    floor_mm: FloorPlane | None = None

    def get_observations(
        self, part: Part, *, needs_colour: bool = False
    ) -> Mapping[int, Observation]:
        """Return the observations of `part` by person ID.

        With `needs_colour`, a frame without colour counts as dropped and has no observations. A
        gap longer than `COLOUR_TIMEOUT_MS` raises `MissingColourError`.
        """
        if needs_colour and self.colour_gap_ms is not None:
            if self.colour_gap_ms > COLOUR_TIMEOUT_MS:
                raise MissingColourError
            return {}
        return self.observations.get(part, {})

    def render_mask(self, part: Part = "body", person_id: int | None = None) -> NDArray[np.bool_]:
        """Return a person's pixels at the frame's size; by default the primary person's."""
        resampler = get_resampler(self.camera)
        mask = np.zeros((resampler.camera.height, resampler.camera.width), np.uint8)
        person_id = self.primary_id if person_id is None else person_id
        observation = None if person_id is None else self.get_observations(part).get(person_id)
        if observation is not None:
            height, width = observation.depth_mm.shape
            mask[observation.top :, observation.left :][:height, :width] = observation.depth_mm > 0
        return resampler.resample_to_source(mask).view(bool)
