"""Splitting a set into repetitions, from the self-similarity of the performer's poses.

Each analysed frame becomes a small descriptor of its body-frame projections. Progress through
the set is measured as path length in descriptor space, so pauses and changes of speed do not
count. Dynamic programming then finds boundaries that lie near one reference pose and are evenly
spaced in path length.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from ....core.features.body_frame import fit_median_anchor, project_observation
from ....core.tracking.observation import Observation
from ....core.tracking.result import Part

_ANCHOR_OBSERVATION_COUNT = 3
_BLUR_SIGMA_PX = 1.5  # Suppresses the flicker of the silhouette's outline.
_DESCRIPTOR_SIDE = 24  # A cell is then about the size of a hand.

# Distances are fractions of the set's amplitude: how far the pose gets from the first one.
_MIN_KEY_FRAME_DISTANCE = 0.15
_NOISE_FACTOR = 2.0  # Key frames differ by at least this multiple of the noise at rest.

# A performer who never returns to the first pose needs another reference pose. These are the
# candidates' positions, as fractions of the first repetition.
_REFERENCE_PHASES = (0.1, 0.2, 0.3, 0.45)
_OTHER_REFERENCE_PENALTY = 0.08
_LEAD_COST = 0.5  # Per repetition's worth of motion before the first or after the last boundary.
_FREE_LEAD_FRACTION, _LEAD_PENALTY = 0.3, 0.4
_UNEVENNESS_PENALTY = 0.3  # Multiplies the log ratio of the longest to the shortest repetition.

_PHASE_COUNT, _PHASE_TOLERANCE = 24, 2  # Repetitions are compared at this many phases.
_COUNT_TOLERANCE = 2  # Counts this close to the requested one are tried too.
_OTHER_COUNT_PENALTY = 0.05
_MAX_RELIABLE_MISMATCH = 0.9  # Unrelated movements score about 1.

FloatArray = NDArray[np.floating]
IndexArray = NDArray[np.intp]


class PoseSequence:
    """Collects one descriptor per observation, in a body frame fixed at the first few."""

    def __init__(self, part: Part = "body") -> None:
        self.times_ms: list[int] = []
        self.descriptors: list[NDArray[np.uint8]] = []
        self._part = part
        self._anchor_observations: list[Observation] = []
        self._matrix: NDArray[np.float32] | None = None

    def add_observation(self, time_ms: int, observation: Observation) -> None:
        if self._matrix is None:
            self._anchor_observations.append(observation)
            if len(self._anchor_observations) < _ANCHOR_OBSERVATION_COUNT:
                return
            self._matrix = fit_median_anchor(self._anchor_observations, self._part).compute_matrix()
        size = (_DESCRIPTOR_SIDE, _DESCRIPTOR_SIDE)
        views = project_observation(observation, self._matrix).views
        blurred = (cv2.GaussianBlur(view, (0, 0), _BLUR_SIGMA_PX) for view in views)
        cells = [cv2.resize(view, size, interpolation=cv2.INTER_AREA) for view in blurred]
        self.descriptors.append(np.ravel(cells))
        self.times_ms.append(time_ms)


@dataclass(frozen=True)
class RepetitionSplit:
    """`intervals_ms` holds the first and last timestamp of each repetition.

    `is_reliable` is False if their number is not the requested one, or they are not alike.
    """

    intervals_ms: list[tuple[int, int]]
    is_reliable: bool


def split_repetitions(sequence: PoseSequence, requested_count: int) -> RepetitionSplit:
    """Split `sequence`, which begins at rest, into about `requested_count` (>= 2) repetitions.

    A sequence with too little motion to split gives no intervals.
    """
    if len(sequence.descriptors) < 2:
        return RepetitionSplit([], is_reliable=False)
    path = _PosePath(_compute_distances(sequence.descriptors))
    counts = range(
        max(requested_count - _COUNT_TOLERANCE, 2), requested_count + _COUNT_TOLERANCE + 1
    )
    candidates = [
        (mismatch + _OTHER_COUNT_PENALTY * (count != requested_count), boundaries)
        for count in counts
        if len(path.key_frames) > 2 * count
        for mismatch, boundaries in path.propose_splits(count)
    ]
    if not candidates:
        return RepetitionSplit([], is_reliable=False)
    mismatch, boundaries = min(candidates)
    frame_ranges = [path.trim_rest(first, last) for first, last in pairwise(boundaries)]
    return RepetitionSplit(
        [(sequence.times_ms[first], sequence.times_ms[last]) for first, last in frame_ranges],
        is_reliable=len(frame_ranges) == requested_count and mismatch < _MAX_RELIABLE_MISMATCH,
    )


def _compute_distances(descriptors: Sequence[NDArray[np.uint8]]) -> FloatArray:
    """Return the (frames, frames) Euclidean distances, divided by the set's amplitude."""
    centred = np.array(descriptors, np.float32)
    centred -= centred.mean(axis=0)
    gram = centred @ centred.T
    squared_norms = np.diag(gram)
    distances = np.sqrt(np.maximum(squared_norms[:, None] + squared_norms - 2 * gram, 0))
    return distances / max(float(np.percentile(distances[0], 95)), 1.0)


class _PosePath:
    """`key_frames` are frame indices at which the pose has changed by more than noise.

    `progress` is the path length up to each of them.
    """

    def __init__(self, distances: FloatArray) -> None:
        self._distances = distances
        noise = float(np.percentile(np.diag(distances, 1), 10))
        threshold = self._threshold = max(_MIN_KEY_FRAME_DISTANCE, _NOISE_FACTOR * noise)
        key_frames = [0]
        for index in range(1, len(distances)):
            if distances[key_frames[-1], index] > threshold:
                key_frames.append(index)
        self.key_frames = np.array(key_frames)
        steps = distances[self.key_frames[:-1], self.key_frames[1:]]
        self.progress = np.concatenate([[0.0], np.cumsum(steps)])

    def propose_splits(self, count: int) -> list[tuple[float, list[int]]]:
        """Return (mismatch, `count` + 1 boundary frames) for each candidate reference pose."""
        progress = self.progress
        period = progress[-1] / count
        references = np.searchsorted(progress, period * np.array([0, *_REFERENCE_PHASES]))
        splits = []
        for reference in np.unique(references):
            boundaries = self._find_boundaries(reference, count)
            lengths = np.diff(progress[boundaries])
            lead_fraction = (progress[-1] - lengths.sum()) / np.median(lengths)
            mismatch = (
                self._compare_repetitions(boundaries)
                + _OTHER_REFERENCE_PENALTY * (reference > 0)
                + _LEAD_PENALTY * max(lead_fraction - _FREE_LEAD_FRACTION, 0)
                + _UNEVENNESS_PENALTY * np.log(lengths.max() / lengths.min())
            )
            splits.append((float(mismatch), self.key_frames[boundaries].tolist()))
        return splits

    def trim_rest(self, first: int, last: int) -> tuple[int, int]:
        """Return the frame range without the frames that stay near its first or last pose."""
        from_first, from_last = self._distances[[first, last], first : last + 1]
        departure = np.flatnonzero(from_first >= min(self._threshold, from_first.max()))[0]
        arrival = np.flatnonzero(from_last >= min(self._threshold, from_last.max()))[-1]
        start, end = sorted((first + int(departure) - 1, first + int(arrival) + 1))
        return max(start, first), min(end, last)

    def _find_boundaries(self, reference: int, count: int) -> IndexArray:
        """Return the `count` + 1 indices into `key_frames` that have the lowest total cost.

        A boundary costs its distance from the `reference` key frame, and a repetition the squared
        log ratio of its path length to the mean. With the first pose as the reference, the split
        covers the whole path; with another, motion may be left over at both ends.
        """
        position = self.progress * count / self.progress[-1]
        lengths = position - position[:, None]
        repetition_cost = np.where(lengths > 0, np.log(np.maximum(lengths, 1e-6)) ** 2, np.inf)
        incoming_cost = np.ascontiguousarray(repetition_cost.T, np.float32)
        boundary_cost = self._distances[self.key_frames[reference], self.key_frames]
        lead_cost = _LEAD_COST if reference else 1e3
        cost = (boundary_cost + lead_cost * position).astype(np.float32)
        predecessors = []
        for _ in range(count):
            totals = incoming_cost + cost
            predecessors.append(totals.argmin(axis=1))
            cost = totals[np.arange(len(cost)), predecessors[-1]] + boundary_cost
        boundaries = [np.argmin(cost + lead_cost * (count - position))]
        for predecessor in reversed(predecessors):
            boundaries.append(predecessor[boundaries[-1]])
        return np.array(boundaries[::-1])

    def _compare_repetitions(self, boundaries: IndexArray) -> float:
        """Return how much consecutive repetitions differ: 0 if identical, about 1 if unrelated."""
        ends = self.progress[boundaries]
        samples = np.linspace(ends[:-1], ends[1:], _PHASE_COUNT, axis=1)
        frames = np.interp(samples, self.progress, self.key_frames).round().astype(int)
        phases = np.arange(_PHASE_COUNT)
        is_same_phase = np.abs(phases - phases[:, None]) <= _PHASE_TOLERANCE
        ratios = []
        for earlier, later in pairwise(frames):
            distances = self._distances[np.ix_(earlier, later)]
            aligned = np.where(is_same_phase, distances, np.inf)
            nearest = (aligned.min(axis=0).mean() + aligned.min(axis=1).mean()) / 2
            ratios.append(nearest / distances.mean())
        return float(np.mean(ratios) + np.max(ratios)) / 2
