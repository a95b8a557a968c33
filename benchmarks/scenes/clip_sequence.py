"""One subject's background-free clips, joined into a continuous performance."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from depthact.core.events import Span
from depthact.devices.sim import CAMERA
from depthact.devices.sim.motion import smoothstep

from .performer import DepthMorph, Floats, load_performer_clip

_SWAY_MM = 4.0  # the amplitude of a standing person's head


class ClipSequence:
    """`clips` are paths with labels. `rests` has the seconds before each clip and after the last.

    During a rest the performer sways, and morphs from one clip's last pose to the next's first.
    With `trim`, each clip is cut to its motion. Body axes are millimetres right, down and away.
    """

    def __init__(
        self,
        clips: Sequence[tuple[Path, str]],
        rests: Sequence[float],
        stature_m: float,
        speed: float,
        *,
        trim: bool = False,
    ) -> None:
        self._clips = [load_performer_clip(Path(path)) for path, _ in clips]
        lean_radians = float(np.median([clip.lean_radians for clip in self._clips]))
        transforms, statures_mm = zip(
            *(clip.compute_upright_transform(lean_radians) for clip in self._clips), strict=True
        )
        # A high quantile, since some clips start seated or stooped.
        scale = 1000 * stature_m / np.quantile(statures_mm, 0.75)
        self._matrices = [np.vstack([scale * transform, [0, 0, 0, 1]]) for transform in transforms]
        self._ranges = [clip.motion_interval if trim else (0, clip.seconds) for clip in self._clips]
        self._interval_starts = [0.0]  # rest, clip, rest...
        self.spans: list[Span] = []
        for index, (_, label) in enumerate(clips):
            if index and (clips[index - 1][1], label) == ("sit-down", "stand-up"):
                self._matrices[index] = self._matrices[index - 1]  # the chair has not moved
            start, (first, last) = self._interval_starts[-1] + rests[index], self._ranges[index]
            self._interval_starts += [start, start + (last - first) / speed]
            motion_times = (start + (t - first) / speed for t in self._clips[index].motion_interval)
            self.spans.append(Span(label, *motion_times))
        self.seconds = self._interval_starts[-1] + rests[-1]
        self._interval_starts.append(self.seconds)
        self._get_morph = lru_cache(maxsize=1)(self._create_morph)

    def sample_points(self) -> NDArray[np.float64]:
        """Return (3, count) points in body axes that the performer occupies at some time."""
        pairs = zip(self._clips, self._matrices, strict=True)
        return np.hstack([m[:3, :3] @ clip.sample_points() + m[:3, 3:] for clip, m in pairs])

    def render_depth(self, seconds: float, body_to_camera: NDArray[np.float64]) -> Floats:
        """Return the exact depth in the simulator's camera. After the end, the last pose stays."""
        seconds = min(seconds, self.seconds - 1e-6)
        interval_index = bisect_right(self._interval_starts, seconds) - 1
        start, end = self._interval_starts[interval_index : interval_index + 2]
        clip_index, fraction = interval_index // 2, (seconds - start) / (end - start)
        if interval_index % 2:
            return self._render_clip(clip_index, fraction, body_to_camera)
        sway_mm = _SWAY_MM * np.sin(np.pi * fraction) * np.sin(seconds * np.array([1.9, 1.3]))
        sway_px = sway_mm[0] * CAMERA.fx / body_to_camera[2, 3]
        morph = self._get_morph(clip_index, tuple(body_to_camera.ravel()))
        return morph.interpolate_depth(smoothstep(fraction), sway_px, sway_mm[1])

    def _render_clip(
        self, clip_index: int, fraction: float, body_to_camera: NDArray[np.float64]
    ) -> Floats:
        clip, (first, last) = self._clips[clip_index], self._ranges[clip_index]
        index = min(int((first + fraction * (last - first)) * clip.fps), len(clip.frames) - 1)
        return clip.render_frame(index, body_to_camera @ self._matrices[clip_index])

    def _create_morph(self, clip_index: int, matrix_values: tuple[float, ...]) -> DepthMorph:
        matrix = np.reshape(matrix_values, (3, 4))
        before = (clip_index - 1, 1) if clip_index else (0, 0)
        after = (clip_index, 0) if clip_index < len(self._clips) else (clip_index - 1, 1)
        return DepthMorph(self._render_clip(*before, matrix), self._render_clip(*after, matrix))
