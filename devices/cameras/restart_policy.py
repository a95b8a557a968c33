"""Scheduling the restart of a driver that leaks memory, at a time when nobody is in view."""

import cv2
import numpy as np

from ...core.frame import Depth

MIN_UPTIME_SECONDS = 6 * 3600.0  # pyk4a has leaked about 73 MB by then
MAX_UPTIME_SECONDS = 48 * 3600.0  # about 580 MB; reached only if the scene is never static
STATIC_SCENE_SECONDS = 120.0  # longer than a visitor stands motionless
_SAMPLE_STEP_PX = 4
_MIN_CHANGE_MM = 100  # several times the noise of a time-of-flight camera
# A change must cover 3x3 samples, which the flickering pixels along depth edges do not.
_EROSION_KERNEL = np.ones((3, 3), np.uint8)


class RestartPolicy:
    """Follows the frames of one driver process."""

    def __init__(self) -> None:
        self._start_seconds: float | None = None
        self._reference: Depth | None = None
        self._reference_seconds = 0.0

    def should_restart(self, depth_mm: Depth, now_seconds: float) -> bool:
        """Call this for every frame, with the time on a monotonic clock."""
        if self._start_seconds is None:
            self._start_seconds = now_seconds
        uptime_seconds = now_seconds - self._start_seconds
        if uptime_seconds < MIN_UPTIME_SECONDS:
            return False
        samples = np.ascontiguousarray(depth_mm[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX])
        if self._reference is None or _has_changed(self._reference, samples):
            self._reference, self._reference_seconds = samples, now_seconds
        is_static = now_seconds - self._reference_seconds >= STATIC_SCENE_SECONDS
        return is_static or uptime_seconds >= MAX_UPTIME_SECONDS


def _has_changed(reference: Depth, samples: Depth) -> bool:
    changed_mask = (cv2.absdiff(reference, samples) > _MIN_CHANGE_MM).astype(np.uint8)
    return bool(cv2.erode(changed_mask, _EROSION_KERNEL, borderValue=(0,)).any())
