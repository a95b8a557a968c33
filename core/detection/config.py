"""The parts of a trained model that event detection uses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ..features.descriptors import Vector
from ..features.motion_stream import MotionStream, TickState
from ..settings import Settings, create_aliased_field
from ..tracking.frame_sampler import TimedObservation
from ..tracking.result import Part

Confidences = NDArray[np.float32]
LogProbabilities = NDArray[np.float64]

CLASSIFIER_LENGTH_BONUS = 5.0  # for a model that did not learn to regress the overlap


class ActionStats(Settings):
    """Statistics of one action's examples: a low quantile of motion and a high one of travel."""

    total_motion: float = create_aliased_field("effort")
    travel_mm: float


class DetectorSettings(Settings):
    """How a model describes intervals, and which of its labels need special handling.

    A model that `is_stream_trained` has learnt from proposals, under the moving anchor. Any other
    has learnt from trimmed clips. `min_segment_overlap` is the fraction
    of a segment that must lie within an interval. With `uses_postures`, an interval's vector ends
    with its sequence of postures. `sustained` actions have no fixed duration, and `poses` are
    held still.
    """

    is_stream_trained: bool = False
    min_segment_overlap: float = Field(default=0.25, ge=0, le=1)
    uses_postures: bool = False
    length_bonus: float = Field(default=0.0, ge=0, le=100)
    sustained: tuple[str, ...] = ()
    poses: tuple[str, ...] = ()

    def rank_intervals(
        self, scores: LogProbabilities, starts: Sequence[TickState], end: TickState
    ) -> NDArray[np.float64]:
        """Return each interval's priority over those that it overlaps, from its row of `scores`.

        It is the best label's log odds, plus `length_bonus` times the log of the motion. The bonus
        is for a classifier that is as sure of a part of an action as of the whole.
        """
        best = np.minimum(scores.max(axis=1), -1e-12)
        motions = [end.motion - start.motion for start in starts]
        return np.asarray(best - np.log(-np.expm1(best)) + self.length_bonus * np.log(motions))


@dataclass(frozen=True, eq=False)
class EngineConfig:
    """`action_stats` is keyed by label, in the order of the scores.

    `score_intervals` takes a stream, starts, an end and the lowest threshold, and returns a row
    for each start. Values far below that threshold may be estimates.
    `score_posture` returns one row. Both give log probabilities.
    """

    action_stats: dict[str, ActionStats]
    settings: DetectorSettings
    create_stream: Callable[[TimedObservation], MotionStream]
    score_intervals: Callable[
        [MotionStream, Sequence[TickState], TickState, float], LogProbabilities
    ]
    score_posture: Callable[[Vector], LogProbabilities]
    window_ticks: int
    max_proposals: int
    part: Part = "body"
    needs_colour: bool = False

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.action_stats)
