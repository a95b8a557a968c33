"""The base class, size limits and errors that all file readers share."""

import os
from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice, tee
from pathlib import Path

from ...core.clock import select_first_per_tick
from ...core.errors import DepthactError
from ...core.events import Span
from ...core.frame import Camera, Depth, Frame, Image
from ..options import MAX_FOCAL_PX, MAX_FPS, MIN_FPS
from ..rotation import rotate_camera, rotate_frame
from ..source import Source
from ..timing import Timestamps
from .read_ahead import Frames, interleave_readers

MAX_SIDE_PX = 4096  # four times the side of an Azure Kinect's largest depth image
MIN_SIDE_PX = 16
MAX_FRAMES = 10_000_000  # over 90 hours at 30 fps
# For files that are read into memory: an image, a data set's video, ten hours of a fakenect index.
_MAX_IN_MEMORY_FILE_BYTES = 2**28
DISTORTION_COEFFICIENT_COUNTS = (0, 4, 5, 8)  # of OpenCV's lens models
# The (rows, columns) of Kinects and RealSenses, and of their halved images.
SENSOR_SHAPES = {
    (120, 160), (240, 320), (480, 640), (424, 512), (576, 640), (288, 320), (512, 512),
    (1024, 1024), (480, 848), (360, 640), (720, 1280), (270, 480), (240, 424), (768, 1024),
}  # fmt: skip
DEMUXER_BY_SUFFIX = {
    ".mkv": "matroska", ".avi": "avi", ".mov": "mov", ".mp4": "mov", ".m4v": "mov", ".nut": "nut",
}  # fmt: skip
_MIN_READ_AHEAD_FRAMES = 300  # shorter clips are takes, which training reads several at a time
_MAX_READERS = 4  # these decode faster than one thread can analyse
_LFS_POINTER_PREFIX = b"version https://git-lfs"

ImagePairs = Generator[tuple[Depth, Image | None], None, None]


class EmptyClipError(DepthactError):
    """A valid file that contains no frames. Some data sets include a few."""


class DamagedFileError(DepthactError):
    """A file that is truncated or does not follow its format."""


class FileSource(Source):
    """A seekable file or directory. The constructor reads only dimensions and timestamps.

    Each `frames` iterator has its own position, so several may be active at once.
    """

    path: Path
    times_ms: Timestamps
    _has_random_access = False  # whether skipping frames is free, so that readers can share them

    def __init__(self, path: Path, camera: Camera, fps: float, times_ms: Timestamps):
        check_calibration(path, camera, fps)
        self.path = path
        self.name = path.name or path.resolve().name
        self.camera = self._stored_camera = camera
        self._rotation_degrees = 0
        self.fps = fps
        self.times_ms = times_ms
        self._spans: Sequence[Span] | None = None
        self._is_closed = False

    @abstractmethod
    def _read_images(self, indices: Iterable[int]) -> ImagePairs:
        """Yield (depth, colour) as `_stored_camera` sees them, for the increasing `indices`."""

    def _read_spans(self) -> Sequence[Span]:
        return ()

    def set_rotation(self, degrees: int) -> None:
        """Rotate `camera` and all frames clockwise by `degrees`, relative to the stored images."""
        self._rotation_degrees = degrees
        self.camera = rotate_camera(self._stored_camera, degrees)

    def verify_first_frame(self) -> None:
        """Decode the first frame, so that an unreadable file fails on opening."""
        with translate_read_errors(self.path), closing(self._read_images([0])) as images:
            next(images, None)

    def frames(self, start: int = 0) -> Iterator[Frame]:
        return self._read_frames(range(max(start, 0), len(self.times_ms)))

    def read_analysis_frames(self, start: int = 0) -> Iterator[Frame]:
        indices = range(max(start, 0), len(self.times_ms))

        def read_share(offset: int, step: int) -> Frames:
            selected = select_first_per_tick(indices, self.times_ms.item)
            return self._read_frames(islice(selected, offset, None, step))

        if len(indices) < _MIN_READ_AHEAD_FRAMES:
            return read_share(0, 1)
        count = min(os.cpu_count() or 1, _MAX_READERS) if self._has_random_access else 1
        return interleave_readers([read_share(offset, count) for offset in range(count)])

    def _read_frames(self, indices: Iterable[int]) -> Frames:
        indices, image_indices = tee(indices)
        with translate_read_errors(self.path), closing(self._read_images(image_indices)) as images:
            for time_ms in map(self.times_ms.item, indices):
                if self._is_closed:
                    return
                pair = next(images, None)
                if pair is None:
                    raise make_damaged_file_error(
                        self.path, f"its frames end early, at {time_ms / 1000:.1f} s"
                    )
                frame = Frame(pair[0], time_ms, self._stored_camera, pair[1])
                yield rotate_frame(frame, self._rotation_degrees)

    def truth(self, seconds: float) -> list[Span]:
        if self._spans is None:
            with translate_read_errors(self.path):
                self._spans = self._read_spans()
        return [span for span in self._spans if span.start <= seconds]

    def close(self) -> None:
        self._is_closed = True


def check_dimensions(path: Path, frame_count: int, row_count: int, column_count: int) -> None:
    """Reject an empty clip, and a header whose dimensions exceed the size limits."""
    if frame_count == 0:
        raise make_empty_clip_error(path)
    has_valid_sides = all(MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in (row_count, column_count))
    if not (has_valid_sides and 0 < frame_count <= MAX_FRAMES):
        raise DepthactError(
            f"{path} declares {frame_count:,} frames of {column_count}x{row_count} pixels. The "
            f"limits are {MAX_FRAMES:,} frames and {MIN_SIDE_PX} to {MAX_SIDE_PX} pixels per side. "
            "Check that it contains depth frames, and copy it again if it is damaged."
        )


def check_file_size(path: Path) -> None:
    """Reject a file that is too large to be read into memory."""
    if (byte_count := path.stat().st_size) > _MAX_IN_MEMORY_FILE_BYTES:
        raise make_damaged_file_error(
            path, f"it has {byte_count:,} bytes, and the limit is {_MAX_IN_MEMORY_FILE_BYTES:,}"
        )


def check_not_lfs_pointer(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER_PREFIX)) == _LFS_POINTER_PREFIX:
            raise DepthactError(
                f"{path} is a Git LFS pointer file, not the data itself. Run `git lfs pull` in its "
                "repository, or download the file directly."
            )


def check_calibration(path: Path, camera: Camera, fps: float) -> None:
    """Reject intrinsics or a frame rate, read from `path`, that are out of range or not finite."""
    parameters = (camera.fx, camera.fy, camera.cx, camera.cy, *camera.distortion)
    if not (
        all(abs(parameter) <= MAX_FOCAL_PX for parameter in parameters)
        and len(camera.distortion) in DISTORTION_COEFFICIENT_COUNTS
        and min(camera.fx, camera.fy) >= 1
        and MIN_FPS <= fps <= MAX_FPS
    ):
        raise make_damaged_file_error(
            path,
            f"its calibration or frame rate is out of range: fx={camera.fx:g}, fy={camera.fy:g}, "
            f"cx={camera.cx:g}, cy={camera.cy:g}, fps={fps:g}",
        )


def make_empty_clip_error(path: Path) -> EmptyClipError:
    return EmptyClipError(f"{path} is empty: it contains no frames. Use another clip.")


def make_colour_video_error(path: Path) -> DepthactError:
    return DepthactError(
        f"{path} is an ordinary video, without depth values. Open a recording, a lossless 16-bit "
        "greyscale video (FFV1), or a directory of 16-bit frames. For a data set's colour video, "
        "open the corresponding depth file."
    )


def make_damaged_file_error(path: Path, cause: object) -> DamagedFileError:
    return DamagedFileError(
        f"{path} is truncated or damaged ({cause}). Copy or download the file again."
    )


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert any exception from a parser into a `DepthactError` that names `path`."""
    try:
        yield
    except DepthactError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise DepthactError(
            f"{error.filename or path} cannot be read: {error.strerror}. "
            "Check the path and its permissions."
        ) from error
    except MemoryError as error:
        raise DepthactError(
            f"{path} does not fit in memory. Split it into shorter clips."
        ) from error
    except Exception as error:
        # On damaged input, parsers raise anything from zlib.error to IndexError.
        cause = f"{error} is unknown or missing" if isinstance(error, KeyError) else str(error)
        cause = getattr(error, "strerror", None) or cause or type(error).__name__
        raise make_damaged_file_error(path, " ".join(cause.split())[:200]) from error
