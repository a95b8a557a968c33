"""Video files with a 16-bit depth stream: depthact's and k4arecorder's recordings, and FFV1."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from ...core.errors import DepthactError
from ...core.frame import Camera, Depth, Image
from .. import azure_optics
from ..options import DEFAULT_FPS, SourceOptions
from ..recording.tags import COLOUR_TRACK, DEPTH_TRACK, VERSION_TAG, decode_tags
from ..registration import Registration
from ..timing import find_nearest_indices, make_monotonic_times_ms, resolve_times
from .base import (
    FileSource,
    ImagePairs,
    check_dimensions,
    make_colour_video_error,
    make_damaged_file_error,
)
from .depth_units import check_depth_values, convert_to_mm, is_cut_out
from .ebml import Segment
from .video import is_matroska, open_container
from .video_tracks import (
    Decoder,
    DemuxedTrack,
    IntraMatroskaTrack,
    VideoTrack,
    index_matroska_tracks,
    is_intra_only,
)

_AZURE_TAG = "K4A_DEVICE_SERIAL_NUMBER"
_DEPTH_PIXEL_FORMATS = ("gray16le", "gray16be")
# k4arecorder writes its time base, 1 microsecond, only when it flushes. In a killed recording
# FFmpeg assumes 1 ms, so that frames appear to be over half a minute apart.
_MIN_UNSCALED_INTERVAL_MS = 10_000
_SAMPLE_FRAME_COUNT = 3  # few, because each sample may decode a whole group of frames


class DepthVideoSource(FileSource):
    """Recordings carry their own calibration and unit. Any other video follows `options`."""

    def __init__(self, path: Path, options: SourceOptions):
        self._registration: Registration | None = None
        self._conversion_options: SourceOptions | None = None
        with open_container(path) as container:
            depth, colour = _select_streams(path, container, has_colour=options.colour)
            self._shape = depth.cctx.height, depth.cctx.width
            self._is_raw_azure_depth = depth.cctx.name == "rawvideo" and not _is_16_bit(depth)
            self._tracks = self._index_tracks(
                path, container, [depth, colour] if colour else [depth]
            )
            self._has_random_access = isinstance(self._tracks[0], IntraMatroskaTrack)
            clock_ms = self._tracks[0].clock_ms
            colour_clock_ms = self._tracks[1].clock_ms if colour else np.empty(0)
            self._colour_indices = find_nearest_indices(clock_ms, colour_clock_ms)
            self.has_colour = len(colour_clock_ms) > 0
            if VERSION_TAG in container.metadata:
                camera, fps = decode_tags(path, container.metadata)
                times_ms = make_monotonic_times_ms(clock_ms, fps)
            elif _AZURE_TAG in container.metadata or _get_calibration(container):
                camera = self._read_azure_calibration(path, container, colour)
                fps = round(float(depth.average_rate or DEFAULT_FPS), 2)
                if len(clock_ms) > 1 and np.median(np.diff(clock_ms)) > _MIN_UNSCALED_INTERVAL_MS:
                    clock_ms = clock_ms / 1000
                times_ms = make_monotonic_times_ms(clock_ms, fps)
            else:
                camera, self._conversion_options = self._infer_camera(path, options), options
                fps, times_ms = resolve_times(len(clock_ms), clock_ms, options.fps)
        super().__init__(path, camera, fps, times_ms)

    def _read_images(self, indices: Iterable[int]) -> ImagePairs:
        camera, options = self._stored_camera, self._conversion_options
        with ExitStack() as stack:
            decoders = [stack.enter_context(track.open_decoder()) for track in self._tracks]
            reformatter = VideoReformatter()
            for index in indices:
                depth_mm, colour = self._decode_depth(decoders[0], index), None
                if depth_mm.shape != (camera.height, camera.width):
                    raise ValueError(f"frame {index} does not have its calibration's resolution")
                if self.has_colour:
                    colour = self._decode_colour(decoders[1], reformatter, index, depth_mm)
                if options:
                    unit_mm, is_mirrored = options.depth_unit_mm or 1, options.mirrored
                    depth_mm = convert_to_mm(depth_mm, unit_mm, mirrored=is_mirrored)
                    if colour is not None and is_mirrored:
                        colour = np.asarray(cv2.flip(colour, 1), np.uint8)
                yield depth_mm, colour

    def _decode_depth(self, decode_frame: Decoder, index: int) -> Depth:
        frame = decode_frame(index)
        if self._is_raw_azure_depth:
            # A stream copy by FFmpeg drops the b16g FourCC, and keeps the big-endian samples.
            plane = frame.planes[0]
            rows = np.frombuffer(bytes(plane), ">u2", frame.height * plane.line_size // 2)
            values: NDArray = rows.reshape(frame.height, -1)[:, : frame.width]
        else:
            values = frame.to_ndarray()
        if values.shape != self._shape or values.dtype.itemsize != 2:
            raise ValueError(f"frame {index} is not 16-bit depth")
        return np.array(values, np.uint16, order="C")

    def _decode_colour(
        self, decode_frame: Decoder, reformatter: VideoReformatter, index: int, depth_mm: Depth
    ) -> Image | None:
        """Return None if the image is damaged. Real cameras occasionally write a broken JPEG."""
        with suppress(av.FFmpegError, ValueError):
            frame = decode_frame(self._colour_indices[index])
            camera = self._registration.colour_camera if self._registration else self._stored_camera
            frame = reformatter.reformat(frame, camera.width, camera.height, "rgb24", threads=1)
            colour = np.ascontiguousarray(frame.to_ndarray(), np.uint8)
            return (
                self._registration.warp_colour(depth_mm, colour) if self._registration else colour
            )
        return None

    def _index_tracks(
        self, path: Path, container: InputContainer, streams: list[av.VideoStream]
    ) -> list[VideoTrack]:
        """Index `streams`, and set `warning` if the file ends early."""
        with path.open("rb", buffering=0) as file:
            segment = Segment(file) if is_matroska(path) else None
            if segment and all(is_intra_only(container, stream) for stream in streams):
                # k4arecorder cues only one frame a second.
                use_cues = VERSION_TAG in container.metadata
                tracks = index_matroska_tracks(path, segment, container, streams, use_cues=use_cues)
                defect = _describe_defect(segment)
            else:
                demuxed_tracks = [DemuxedTrack(path, stream) for stream in streams]
                tracks, defect = (
                    list(demuxed_tracks),
                    _describe_defect(segment) if segment else None,
                )
                defect = defect or (
                    "its end is missing" if demuxed_tracks[0].is_truncated else None
                )
        frame_count = len(tracks[0].timestamps)
        was_killed = segment is not None and not segment.is_finished
        if defect and not frame_count and not was_killed:
            raise make_damaged_file_error(path, defect)
        check_dimensions(path, frame_count, *self._shape)
        if defect:
            self.warning = (
                f"{path} is truncated or damaged ({defect}), so only its first {frame_count:,} "
                "frames are read."
            )
        return tracks

    def _read_azure_calibration(
        self, path: Path, container: InputContainer, colour: av.VideoStream | None
    ) -> Camera:
        depth_size = self._shape[1], self._shape[0]
        if not (calibration := _get_calibration(container)):
            self.has_colour = False
            self.warning = self.warning or (
                f"{path} has lost its calibration, so nominal optics are used and colour is "
                "ignored. Convert recordings with `ffmpeg -map 0` to keep it."
            )
            return azure_optics.make_nominal_camera(depth_size)
        if colour:
            colour_size = colour.cctx.width, colour.cctx.height
            self._registration = azure_optics.parse_registration(
                calibration, depth_size, colour_size
            )
        return azure_optics.parse_depth_camera(calibration, depth_size)

    def _infer_camera(self, path: Path, options: SourceOptions) -> Camera:
        """Validate the values of a video that has no calibration, and apply `options`."""
        last_index = len(self._tracks[0].timestamps) - 1
        # The last frame is not sampled, because it is the likeliest to be damaged.
        indices = np.linspace(0, last_index, _SAMPLE_FRAME_COUNT, endpoint=False).astype(int)
        with self._tracks[0].open_decoder() as decode_frame:
            samples = [self._decode_depth(decode_frame, index) for index in indices]
        check_depth_values(path, samples, options.depth_unit_mm)
        camera = Camera.pinhole(self._shape[1], self._shape[0], focal_px=options.focal_px)
        return replace(camera, cut_out=is_cut_out(samples))


def has_16_bit_stream(path: Path) -> bool:
    with open_container(path) as container:
        return any(stream.cctx and _is_16_bit(stream) for stream in container.streams.video)


def _select_streams(
    path: Path, container: InputContainer, *, has_colour: bool
) -> tuple[av.VideoStream, av.VideoStream | None]:
    """Return the depth stream and, if `has_colour` and there is one, the colour stream."""
    streams = [stream for stream in container.streams.video if stream.cctx]
    stream_by_title = {stream.metadata.get("title", "").upper(): stream for stream in streams}
    depth = stream_by_title.get(DEPTH_TRACK)
    if depth is None:
        if _AZURE_TAG in container.metadata:
            raise DepthactError(
                f"{path} has no depth track. Record with a depth mode, such as k4arecorder -d "
                "NFOV_UNBINNED, and convert recordings with `ffmpeg -map 0`."
            )
        candidates = list(filter(_is_16_bit, streams))
        if not candidates:
            raise make_colour_video_error(path)
        if len(candidates) > 1:
            raise DepthactError(
                f"{path} has {len(candidates)} 16-bit video streams, and none is titled DEPTH. "
                "Extract the depth stream: ffmpeg -i INPUT -map 0:v:N -c copy depth.mkv."
            )
        (depth,) = candidates
    elif depth.cctx.pix_fmt and not (_is_16_bit(depth) or depth.cctx.name == "rawvideo"):
        raise DepthactError(
            f"{path} has a depth track that was converted to {depth.cctx.pix_fmt}, which loses its "
            "distances. Open the original, or convert it with -c:v ffv1 -pix_fmt gray16le."
        )
    colour = stream_by_title.get(COLOUR_TRACK) if has_colour else None
    for stream in filter(None, (depth, colour)):
        check_dimensions(path, 1, stream.cctx.height, stream.cctx.width)
    return depth, colour


def _is_16_bit(stream: av.VideoStream) -> bool:
    return stream.cctx.pix_fmt in _DEPTH_PIXEL_FORMATS


def _get_calibration(container: InputContainer) -> bytes | None:
    attachments = {stream.name: stream.data for stream in container.streams.attachments}
    return attachments.get("calibration.json")


def _describe_defect(segment: Segment) -> str | None:
    if segment.damage_offset is not None:
        return f"it is invalid from byte {segment.damage_offset:,}"
    if segment.missing_byte_count:
        return f"{segment.missing_byte_count:,} bytes are missing"
    return None if segment.is_finished else "its recorder did not close it"
