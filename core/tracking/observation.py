"""One person's pixels in one frame."""

from dataclasses import dataclass

from ..frame import Camera, Depth, Image


@dataclass(frozen=True, eq=False)
class Observation:
    """A person's pixels on the working grid.

    `camera` is that grid: an undistorted pinhole with a focal length of about 285 px or less.
    `depth_mm` is the person's C-contiguous bounding box, from row `top` and column `left`, with 0
    outside the person. It is never empty. `grey` is the brightness of the whole grid, if the
    source has colour. `person_id` is constant for the length of a track. `feet_cut` and `head_cut`
    say that the body extends beyond its visible part. `floor_mm` is the floor's plane
    (a, b, c, d), if known: a point's height above it is a x + b y + c z + d.
    """

    depth_mm: Depth
    top: int
    left: int
    camera: Camera
    grey: Image | None = None
    person_id: int = 0
    feet_cut: bool = False
    head_cut: bool = False
    floor_mm: tuple[float, float, float, float] | None = None
