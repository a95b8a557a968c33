"""Reads the motion capture data, and maps its labels to those of `everyday`.

The mapping is model-labelled: a model chose it after viewing rendered samples of the labels.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks

from ...devices.sim import retargeting as joint
from ...devices.sim.mesh import Floats
from ..data.labels import NO_ACTION

CAPTURE_CREDITS = {
    "msrc12": "MSRC-12: Fothergill, Mentis, Kohli and Nowozin, CHI 2012",
    "kindergator": "Kinder-Gator: Aloba et al., Eurographics 2018",
    "smartfall": "SmartFallMM: Ngu et al., Texas State University",
    "uiprmd": "UI-PRMD: Vakanski et al. 2018",
    "reactidle": "ReActIdle: Atxa Landa et al. 2025",
    "msrdaily": "MSR DailyActivity3D: Wang, Liu, Wu and Yuan, CVPR 2012",
    "precog": "PRECOG: Jardim 2016",
    "hdm05": "HDM05: Müller et al. 2007",
    "cmu": "CMU Graphics Lab, mocap.cs.cmu.edu, funded by NSF EIA-0196217, "
    "with labels by Fox et al. 2014",
    "utd_mhad": "UTD-MHAD: Chen, Jafari and Kehtarnavaz, ICIP 2015",
}

# Source labels by our label. One that ends in * is a prefix. The rest are left out, because they
# resemble an action too closely to be negatives: a single punch, pointing, walking on the spot.
_SOURCE_LABELS = {
    "wave": "wave wave_your*",
    "clap": "clap",
    "swipe-left": "swipe_left swipe_across*",
    "swipe-right": "swipe_right push_right",
    "push": "push push_an*",
    "throw": "throw throw_a*",
    "boxing": "boxing",
    "cross-arms": "arm_cross",
    "draw-x": "draw_x draw_the_letter_x",
    "draw-circle": "draw_circle* draw_a_circle",
    "bend": "bow touch_your_toes",
    "squat": "duck squat1Reps deep_squat",
    "jog": "jog run_in_place*",
    "forward-kick": "kick kick_a* kickLFront1Reps front_*",
    "side-kick": "side_left_kick side_right_kick",
    "jump": "jump jump_as* hopBothLegs1hops",
    "jumping-jack": "jumping_jack*",
    "sit-down": "sit_down stand_to_sit",
    "stand-up": "stand_up",
    "fall": "fall_*",
    "t-pose": "make_the_letter_t",
    "arms-up": "make_the_letter_y",
    "hand-up": "raise_your_hand raise_your_other_hand",
    NO_ACTION: (
        "change_weapon beat_both lift_outstretched_arms goggles wind_it_up shoot had_enough "
        "raise_your* bend_your* put_your* do_a_forward_lunge signal_someone_to_come_here "
        "draw_a_square draw_a_triangle draw_the_letter_a draw_the_letter_k draw_the_letter_m "
        "make_the* fly_like* swim climb_and* drink* sweep_floor wash_hands jacket_on_off step_up "
        "get_up_from_floor walk hurdle_step inline_lunge side_lunge shoulder_* idle_* "
        "call_cellphone eat play_* read_book sit_still use_* write_on_paper twist arm_circle "
        "look_around grabHighR elbowToKnee* sneak* rotateArms* arm_curl baseball_swing "
        "basketball_shoot bowling catch draw_triangle knock lunge tennis_* pick_up_object "
        "depositFloorR lieDownFloor"
    ),
}
_DATASET_OVERRIDES = {
    ("utd_mhad", "walk"): None,  # on the spot, which resembles jogging
    ("utd_mhad", "squat"): "squat",
    ("utd_mhad", "sit_to_stand"): "stand-up",
    ("cmu", "jump"): None,  # several jumps in one span
    ("cmu", "clap"): None,  # seated
}
_HANDS = [joint.LEFT_HAND, joint.RIGHT_HAND]
_SHOULDERS = [joint.LEFT_SHOULDER, joint.RIGHT_SHOULDER]
_ANKLES = [joint.LEFT_ANKLE, joint.RIGHT_ANKLE]
_MAX_UNTRACKED_FRACTION = 0.05  # of the frames, in which all the joints coincide
_ONSET_FRACTION = 0.12  # of the largest displacement of a joint


@dataclass(frozen=True, eq=False)
class CaptureSpan:
    """The frames from `first` to `last` of a take, whose `joints` are in the body's axes at 15 Hz.

    `label` is ours, or None if the span must not be trained on. The frames from `min_index` to
    `max_index` hold no other labelled motion.
    """

    dataset: str
    subject: str
    source_label: str
    label: str | None
    joints: Floats
    first: int
    last: int
    min_index: int
    max_index: int

    def to_reversed(self, label: str) -> "CaptureSpan":
        """Return the span played backwards, under the label that this motion then has."""
        indices = self.last, self.first, self.max_index, self.min_index
        flipped = (len(self.joints) - 1 - index for index in indices)
        return CaptureSpan(
            self.dataset, self.subject, self.source_label, label, self.joints[::-1], *flipped
        )


@cache
def load_capture_spans(directory: Path) -> list[CaptureSpan]:
    """Read every data set in `CAPTURE_CREDITS` from `directory`."""
    spans: list[CaptureSpan] = []
    for dataset in CAPTURE_CREDITS:
        with np.load(directory / f"{dataset}.npz") as arrays:
            joints_mm, takes = arrays["joints_mm"], json.loads(arrays["takes"].item())
        for take in takes:
            joints = joints_mm[take["first"] :][: take["count"]] * np.array((-1, 1, 1), np.float32)
            spans += _read_take(dataset, take["subject"], joints, take["spans"])
    return spans


def _read_take(
    dataset: str, subject: str, joints: Floats, stored: list[dict]
) -> Iterator[CaptureSpan]:
    stored = sorted(stored, key=lambda span: span["start"])
    bounds = [
        [min(round(15 * span[key]), len(joints) - 1) for key in ("start", "end")] for span in stored
    ]
    if dataset == "msrc12" and stored and stored[0]["label"] == "bow":
        bounds = _find_bows(joints)
        stored = stored[:1] * len(bounds)
    for index, (span, (first, last)) in enumerate(zip(stored, bounds, strict=True)):
        shins = (
            joints[first : last + 1, joint.RIGHT_KNEE] - joints[first : last + 1, joint.RIGHT_ANKLE]
        )
        if last - first < 4 or np.mean(~shins.any(axis=1)) > _MAX_UNTRACKED_FRACTION:
            continue
        min_index = min(bounds[index - 1][1], first) if index else 0
        is_followed = index + 1 < len(bounds) and stored[index + 1]["label"] != "lying"
        max_index = max(bounds[index + 1][0], last) if is_followed else len(joints) - 1
        if index + 2 < len(bounds) and not is_followed:
            max_index = bounds[index + 2][0]
        label = _refine_label(
            _map_label(dataset, span["label"]), span["label"], joints[first : last + 1]
        )
        if label not in (None, NO_ACTION, "fall"):
            first, last = (first + offset for offset in _find_movement(joints[first : last + 1]))
        yield CaptureSpan(
            dataset, subject, span["label"], label, joints, first, last, min_index, max_index
        )


@cache
def _map_label(dataset: str, source_label: str) -> str | None:
    if (dataset, source_label) in _DATASET_OVERRIDES:
        return _DATASET_OVERRIDES[dataset, source_label]
    for label, patterns in _SOURCE_LABELS.items():
        for pattern in patterns.split():
            if source_label == pattern or (
                pattern[-1] == "*" and source_label.startswith(pattern[:-1])
            ):
                return label
    return None


def _refine_label(label: str | None, source_label: str, joints: Floats) -> str | None:
    """Decide from the joints what the source label leaves open: which hands, or which direction."""
    hands = joints[:, _HANDS] - joints[:, _SHOULDERS]
    arm_length = np.linalg.norm(hands, axis=2).max()
    is_raised = hands[..., 1] > -0.45 * arm_length
    if label == "wave":
        fractions = np.sort(is_raised.mean(axis=0))
        return (
            None
            if fractions[1] < 0.25
            else "two-hand-wave"
            if fractions[0] > 0.6 * fractions[1]
            else "wave"
            if fractions[0] < 0.1
            else None
        )
    if source_label.startswith("swipe_across"):
        side = hands[..., 1].max(axis=0).argmax()
        height = hands[:, side, 1] - hands[:, side, 1].min()
        stroke = hands[height > 0.7 * height.max(), side, 0]
        return "swipe-right" if stroke[-1] > stroke[0] else "swipe-left"
    if source_label == "kick":
        offsets = np.abs(joints[:, _ANKLES] - joints[:1, _ANKLES]).max(axis=(0, 1))
        return "side-kick" if offsets[0] > 1.5 * offsets[2] else label
    return label


def _find_movement(joints: Floats) -> tuple[int, int]:
    """Return the indices at which the body leaves its first posture and reaches its last."""

    def find_onset(frames: Floats) -> int:
        distances = np.linalg.norm(frames - frames[0], axis=2).max(axis=1)
        return max(int(np.argmax(distances > _ONSET_FRACTION * distances.max())) - 2, 0)

    first, last = find_onset(joints), len(joints) - 1 - find_onset(joints[::-1])
    return (first, last) if last - first >= 4 else (0, len(joints) - 1)


def _find_bows(joints: Floats) -> list[list[int]]:
    """Return each bow's first and last index. Many stored spans hold two bows, or none."""
    heads = joints[:, joint.HEAD] - joints[:, joint.PELVIS]
    angles = np.degrees(np.arctan2(heads[:, 2], heads[:, 1]))
    prominence = 0.4 * np.ptp(np.quantile(angles, [0.05, 0.97]))
    peaks, _ = find_peaks(angles, prominence=prominence, distance=20)
    limits = [0, *((peaks[:-1] + peaks[1:]) // 2), len(joints) - 1]
    bounds = []
    for peak, (low, high) in zip(peaks, pairwise(limits), strict=True):
        sides = angles[low : peak + 1][::-1], angles[peak : high + 1]
        before, after = (np.argmax(x <= x.min() + 0.1 * (x[0] - x.min())) + 4 for x in sides)
        bounds.append([int(max(peak - before, low)), int(min(peak + after, high))])
    return bounds


def split_jumping_jacks(joints: Floats) -> list[tuple[int, int]]:
    """Return the first and last index of each repetition, which lie where the hands are lowest."""
    heights = (joints[:, _HANDS, 1] - joints[:, _SHOULDERS, 1]).mean(axis=1)
    peaks, _ = find_peaks(heights, prominence=0.4 * np.ptp(heights), distance=7)
    troughs = [int(low + heights[low:high].argmin()) for low, high in pairwise(peaks)]
    return list(pairwise([0, *troughs, len(joints) - 1]))
