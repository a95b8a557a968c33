"""The options with which a source is opened."""

from dataclasses import dataclass

from ..core.errors import DepthactError

DEPTH_MODES = ("nfov-unbinned", "nfov-binned", "wfov-binned", "wfov-unbinned")
ROTATIONS_DEGREES = (0, 90, 180, 270)
DEFAULT_FPS = 30.0
MIN_FPS, MAX_FPS = 0.1, 1000  # timestamps are integer milliseconds and must strictly increase
MAX_FOCAL_PX = 20_000


class SourceOptionError(DepthactError):
    """A failure that the user can fix by opening the source with different `SourceOptions`."""


@dataclass(frozen=True)
class SourceOptions:
    """How to open a source. None selects the file's own value, or else the default.

    `fps`, `focal_px`, `depth_unit_mm` and `mirrored` apply to files that lack this metadata, such
    as arrays and image directories. `device` is a camera's index, and `depth_mode` applies to an
    Azure Kinect. If `colour` is false, colour is neither read nor decoded. `rotation_degrees`
    rotates the images of a camera or a file clockwise, to make them upright.
    """

    fps: float | None = None
    focal_px: float | None = None
    depth_unit_mm: float | None = None
    mirrored: bool = False
    device: int = 0
    depth_mode: str = DEPTH_MODES[0]
    colour: bool = True
    rotation_degrees: int = 0

    def __post_init__(self) -> None:
        _check_range("The frame rate (--fps)", self.fps, MIN_FPS, MAX_FPS)
        _check_range("The focal length (--focal)", self.focal_px, 20, MAX_FOCAL_PX)
        _check_range("The depth unit (--depth-unit)", self.depth_unit_mm, 0.001, 10_000)
        _check_range("The camera's index (--device)", self.device, 0, 99)
        if self.rotation_degrees not in ROTATIONS_DEGREES:
            raise SourceOptionError(
                f"The rotation (--rotate) is {self.rotation_degrees!r}. Give 0, 90, 180 or 270."
            )
        if self.depth_mode not in DEPTH_MODES:
            raise SourceOptionError(
                f"There is no depth mode {self.depth_mode!r}. Use one of {', '.join(DEPTH_MODES)}."
            )


def _check_range(name: str, value: float | None, minimum: float, maximum: float) -> None:
    if value is not None and not minimum <= value <= maximum:
        raise SourceOptionError(
            f"{name} is {value:g}. Give a value from {minimum:g} to {maximum:g}."
        )
