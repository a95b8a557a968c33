"""The last few seconds of frames, at the frame rate and resolution that models use."""

from collections import deque

from ...core.frame import Frame
from ...core.tracking.resampling import get_resampler

BUFFER_SECONDS = 8.0  # the longest action, plus the time that it takes to reach the keyboard
MIN_FRAME_INTERVAL_MS = 55  # keeps every second frame at 30 fps, which is all that models analyse


class FrameBuffer:
    """One thread adds frames, and any thread may copy them.

    Frames are ignored unless `enabled` is set, and keep their colour only if `keeps_colour` is.
    """

    def __init__(self) -> None:
        self.enabled = True
        self.keeps_colour = False
        self._frames: deque[Frame] = deque()

    def add_frame(self, frame: Frame) -> None:
        frames = self._frames
        if not self.enabled:
            return
        if frames and 0 <= frame.time_ms - frames[-1].time_ms < MIN_FRAME_INTERVAL_MS:
            return
        if frames and frame.time_ms < frames[-1].time_ms:
            frames.clear()
        resampler = get_resampler(frame.camera)  # keeps a quarter of a Kinect's pixels
        colour = None
        if self.keeps_colour and frame.colour is not None:
            colour = resampler.resample_to_grid(frame.colour)
        depth_mm = resampler.resample_to_grid(frame.depth_mm)
        frames.append(Frame(depth_mm, frame.time_ms, resampler.camera, colour))
        while frame.time_ms - frames[0].time_ms > BUFFER_SECONDS * 1000:
            frames.popleft()

    def get_frames(self) -> list[Frame]:
        return list(self._frames.copy())

    def clear(self) -> None:
        self._frames = deque()  # a new deque, since the capture thread may still use the old one
