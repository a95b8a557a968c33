"""The working grid: an undistorted pinhole image with one focal length for every camera."""

from functools import cached_property, lru_cache
from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import DepthactError
from ..frame import Camera, Depth, Image

FOCAL_PX = 285.0  # that of the training clips: about 1 cm per pixel at 3 m
FOCAL_TOLERANCE = 0.15  # an integer step is preferred within this fraction of FOCAL_PX
MAX_SIDE_PX = 512  # bounds the cost for very wide lenses

Values = TypeVar("Values", bound=Image | Depth)


class Resampler:
    """Nearest-neighbour resampling between a camera's frames and the working grid, `camera`."""

    def __init__(self, source: Camera) -> None:
        step = max(1.0, source.fx / FOCAL_PX)
        if abs(round(step) / step - 1) <= FOCAL_TOLERANCE:
            step = round(step)
        if not source.cut_out:
            step = max(step, max(source.width, source.height) / MAX_SIDE_PX)
        width, height = max(1, int(source.width / step)), max(1, int(source.height / step))
        fx, fy, cx, cy = (value / step for value in (source.fx, source.fy, source.cx, source.cy))
        self.source = source
        self.camera = Camera(width, height, fx, fy, cx, cy, (), source.cut_out)
        self._step = step
        self._distortion = np.array(source.distortion or (0.0,) * 4)
        self._is_integer_step = not any(source.distortion) and (
            (width * step, height * step) == (source.width, source.height) and step == int(step)
        )

    def resample_to_grid(self, image: Values) -> Values:
        """Return a frame's image on the grid, which is `image` itself if the two are equal."""
        if image.shape[:2] != (self.source.height, self.source.width):
            raise DepthactError(
                f"The frame has shape {image.shape}, but its camera has shape "
                f"{(self.source.height, self.source.width)}. Pass the camera that captured it."
            )
        image = cast(Values, np.ascontiguousarray(image))
        if not self._is_integer_step:
            return cast(
                Values, cv2.remap(image, self._source_pixels, np.empty(0), cv2.INTER_NEAREST)
            )
        if self._step == 1:
            return image
        if self._step == 2 and image.ndim == 2:
            # Truncating each pair of pixels to its first is much faster than cv2.resize.
            pairs = image.view(f"<u{2 * image.itemsize}")
            return cast(Values, pairs[::2].astype(image.dtype))
        size = (self.camera.width, self.camera.height)
        return cast(Values, cv2.resize(image, size, interpolation=cv2.INTER_NEAREST))

    def resample_to_source(self, image: Image) -> Image:
        """Return a grid image at the frame's size."""
        if any(self.source.distortion):
            return cast(Image, cv2.remap(image, self._grid_pixels, np.empty(0), cv2.INTER_NEAREST))
        size = (self.source.width, self.source.height)
        return cast(Image, cv2.resize(image, size, interpolation=cv2.INTER_NEAREST))

    def map_pixels_to_grid(self, pixels: NDArray[np.integer]) -> NDArray[np.float32]:
        """The grid's (column, row) for each of the frame's, both (..., 2)."""
        points = cv2.undistortPoints(
            pixels.astype(np.float32).reshape(-1, 1, 2),
            _build_intrinsic_matrix(self.source),
            self._distortion,
            P=_build_intrinsic_matrix(self.camera),
        )
        return np.asarray(points, np.float32).reshape(pixels.shape)

    @cached_property
    def _source_pixels(self) -> NDArray[np.int16]:
        """The frame's pixel for each of the grid's."""
        size = (self.camera.width, self.camera.height)
        source, camera = _build_intrinsic_matrix(self.source), _build_intrinsic_matrix(self.camera)
        positions, _ = cv2.initUndistortRectifyMap(
            source, self._distortion, np.eye(3), camera, size, cv2.CV_32FC2
        )
        return _round_positions(positions)

    @cached_property
    def _grid_pixels(self) -> NDArray[np.int16]:
        """The grid's pixel for each of the frame's."""
        columns, rows = np.arange(self.source.width), np.arange(self.source.height)
        return _round_positions(
            self.map_pixels_to_grid(np.stack(np.meshgrid(columns, rows), axis=-1))
        )


@lru_cache(maxsize=8)
def get_resampler(camera: Camera) -> Resampler:
    """Return the camera's resampler, cached so that its lookup tables are built once."""
    return Resampler(camera)


def _build_intrinsic_matrix(camera: Camera) -> NDArray[np.float64]:
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1.0]])


def _round_positions(positions: NDArray[np.generic]) -> NDArray[np.int16]:
    return np.rint(np.clip(positions.astype(np.float32), -2, 32000)).astype(np.int16)
