"""Recognition on arrays that the caller reads from any camera."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.analysis import Analysis
from ...core.detection.sensitivity import Sensitivity
from ...core.errors import DepthactError
from ...core.events import Event
from ...core.frame import Camera, Frame, Image
from ...core.pipeline import Pipeline
from ...devices.files.base import DISTORTION_COEFFICIENT_COUNTS, MAX_SIDE_PX, MIN_SIDE_PX
from ...devices.files.depth_units import MEDIAN_DEPTH_RANGE_MM, check_depth_values, convert_to_mm
from ...devices.options import SourceOptions
from ...devices.rotation import rotate_frame
from ...models.model import Model
from ...models.store import DEFAULT_MODEL
from ..engine_setup import create_engine
from .arguments import ModelOrName, resolve_model
from .timestamps import TimestampFilter

# An explicit unit may describe a hall or a close-up, so only gross errors are rejected.
_EXPLICIT_UNIT_RANGE_MM = (50, 50_000)
_ASPECT_RATIO_TOLERANCE = 0.02  # resizing rounds each side to whole pixels


class Recognizer:
    """Recognises actions in frames that are pushed one at a time. It copies each frame.

    Describe the optics with `focal_px`, the focal length of the first frame (by default that of a
    Kinect v1's field of view), or in full with `camera`. `depth_unit_mm` is the number of
    millimetres per depth value: 1 by default for integers, and 1000 for metres. `rotation_degrees`
    rotates each frame clockwise to make it upright. Up to `max_people` people are recognised at
    once, and only the labels in `actions` produce events.

    `analysis` is the latest `Analysis`. Its confidences have the order of `labels`.
    """

    def __init__(
        self,
        model: ModelOrName = DEFAULT_MODEL,
        *,
        focal_px: float | None = None,
        camera: Camera | None = None,
        depth_unit_mm: float | None = None,
        mirrored: bool = False,
        rotation_degrees: int = 0,
        sensitivity: float | Sensitivity = 0.5,
        max_people: int = 1,
        actions: Sequence[str] | None = None,
    ) -> None:
        if camera is not None and focal_px is not None:
            raise DepthactError("camera and focal_px both describe the optics. Pass only one.")
        self._options = SourceOptions(
            focal_px=focal_px,
            depth_unit_mm=depth_unit_mm,
            mirrored=mirrored,
            rotation_degrees=rotation_degrees,
        )
        self._calibrated_camera = None if camera is None else _validate_camera(camera)
        self.model: Model = resolve_model(model)
        self.engine = create_engine(
            self.model, sensitivity=sensitivity, max_people=max_people, actions=actions
        )
        self.labels = self.engine.labels
        self.analysis: Analysis | None = None
        self._pipeline = Pipeline(self.engine)
        self._timestamp_filter = TimestampFilter()
        self._first_shape: tuple[int, ...] | None = None
        self._unit_checked_shape: tuple[int, ...] | None = None

    def push(
        self, depth: ArrayLike, seconds: float, colour: ArrayLike | None = None
    ) -> tuple[Event, ...]:
        """Process a frame, and return the events that it completes, timed from the first frame.

        `depth` has the shape (rows, columns), with 0 or NaN for invalid pixels. `seconds` is its
        timestamp on any clock. `colour` is uint8 RGB, (rows, columns, 3), registered to `depth`.
        """
        values, options = self._validate_depth(depth), self._options
        if values.shape != self._unit_checked_shape:  # another camera mode may have another unit
            self._check_depth_unit(values)
        rgb = None if colour is None else self._convert_colour(colour, values.shape)
        depth_mm = convert_to_mm(values, options.depth_unit_mm or 1, mirrored=options.mirrored)
        camera = self._calibrated_camera or self._create_camera(*values.shape)
        upright_frame = rotate_frame(Frame(depth_mm, 0, camera, rgb), options.rotation_degrees)
        events: list[Event] = []
        for frame in self._timestamp_filter.push(upright_frame, seconds):
            for analysis in self._pipeline.push(frame).analyses:
                self.analysis = analysis
                events += analysis.events
        return tuple(events)

    def finish(self) -> tuple[Event, ...]:
        """End the stream, and return the events of the actions that are still in progress."""
        [self.analysis] = self._pipeline.finish()
        return self.analysis.events

    def _validate_depth(self, depth: ArrayLike) -> NDArray[np.generic]:
        values = np.asarray(np.ma.filled(depth, 0))
        values = values[..., 0] if values.shape[2:] == (1,) else values
        if values.ndim != 2 or not all(MIN_SIDE_PX <= n <= MAX_SIDE_PX for n in values.shape):
            raise DepthactError(
                f"depth has the shape {values.shape}. Pass one frame of shape (rows, columns), "
                f"with each side from {MIN_SIDE_PX} to {MAX_SIDE_PX}."
            )
        if values.dtype.kind not in "uif":
            raise DepthactError(f"depth has the dtype {values.dtype}. Pass uint16 millimetres.")
        needs_unit = values.dtype.kind == "f" or values.itemsize == 1
        if needs_unit and self._options.depth_unit_mm is None:
            raise DepthactError(
                f"depth has the dtype {values.dtype}, so its unit is unknown. Pass uint16 "
                "millimetres, or give Recognizer the unit, such as depth_unit_mm=1000 for metres."
            )
        camera = self._calibrated_camera
        if camera and values.shape != (camera.height, camera.width):
            raise DepthactError(
                f"depth has the shape {values.shape}, but camera describes frames of shape "
                f"{(camera.height, camera.width)}. Pass (rows, columns) at the camera's size."
            )
        return np.ascontiguousarray(values)

    def _check_depth_unit(self, values: NDArray[np.generic]) -> None:
        unit_mm = self._options.depth_unit_mm
        range_mm = MEDIAN_DEPTH_RANGE_MM if unit_mm is None else _EXPLICIT_UNIT_RANGE_MM
        if check_depth_values(
            "depth", [values], unit_mm, option_name="depth_unit_mm", median_range_mm=range_mm
        ):
            self._unit_checked_shape = values.shape

    def _convert_colour(self, colour: ArrayLike, shape: tuple[int, ...]) -> Image | None:
        rgb = np.asarray(colour)
        if rgb.dtype != np.uint8 or rgb.shape != (*shape, 3):
            raise DepthactError(
                f"colour must be uint8 RGB of shape {(*shape, 3)}, registered to depth, but is "
                f"{rgb.dtype} of shape {rgb.shape}."
            )
        if not self.model.needs_colour:
            return None
        return np.array(rgb[:, ::-1] if self._options.mirrored else rgb, order="C")

    def _create_camera(self, height: int, width: int) -> Camera:
        """Return a pinhole camera, with `focal_px` scaled from the first frame's size."""
        self._first_shape = self._first_shape or (height, width)
        first_height, first_width = self._first_shape
        focal_px, scale = self._options.focal_px, width / first_width
        if focal_px is not None:
            if math.isclose(scale, height / first_height, rel_tol=_ASPECT_RATIO_TOLERANCE):
                focal_px *= scale
            elif {height, width}.isdisjoint(self._first_shape):  # neither cropped nor rotated
                raise DepthactError(
                    f"The shape of depth changed from {self._first_shape} to {(height, width)}, "
                    "which has another aspect ratio, so focal_px no longer applies. Create a new "
                    "Recognizer with the new focal length."
                )
        return Camera.pinhole(width, height, focal_px=focal_px)


def _validate_camera(camera: Camera) -> Camera:
    """Return `camera` with `distortion` as a tuple; calibration tools give lists and arrays."""
    if not isinstance(camera, Camera):
        raise DepthactError(
            f"camera must be a Camera, got {type(camera).__name__}. Pass "
            "Camera(width, height, fx, fy, cx, cy)."
        )
    for focal_px in (camera.fx, camera.fy):
        SourceOptions(focal_px=focal_px)
    distortion = tuple(np.ravel(camera.distortion).tolist())
    is_finite = np.isfinite([camera.cx, camera.cy, *distortion]).all()
    if not is_finite or len(distortion) not in DISTORTION_COEFFICIENT_COUNTS:
        raise DepthactError(
            f"{camera} has invalid intrinsics. Give a finite cx and cy in pixels, and 0, 4, 5 or 8 "
            "of OpenCV's distortion coefficients."
        )
    return replace(camera, distortion=distortion)
