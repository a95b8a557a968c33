"""Motion capture takes as they were captured, and their ground truth."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from depthact.core.clock import RATE_HZ
from depthact.core.events import Span
from depthact.devices.sim import retargeting as joint
from depthact.devices.sim import skeleton
from depthact.devices.sim.mesh import Floats, build_rotation
from depthact.models.data.labels import NO_ACTION
from depthact.models.pretrained.motion_capture import CaptureSpan, split_jumping_jacks

_LEAD_IN_LABEL = "lead_in_arms_out"
_UNALIGNED_DATASETS = ("smartfall", "hdm05", "msrdaily", "reactidle")  # people face any direction
_PAUSE_FRACTION = 0.1  # of a repetition's largest displacement
_PLATEAU_FRACTION = 0.8  # of the largest height that the hands reach in a pose
_POSE_TOLERANCE = 0.25  # of the arm's length, about 15 cm: held hands sway


@dataclass(frozen=True, eq=False)
class Take:
    """The frames from `start` to before `stop` of `joints`. `spans` index `joints`."""

    joints: Floats
    spans: Sequence[CaptureSpan]
    start: int
    stop: int

    @property
    def subject(self) -> str:
        return self.spans[0].subject

    @property
    def source_label(self) -> str:
        return self.spans[0].source_label

    @property
    def labels(self) -> set[str | None]:
        return {span.label for span in self.spans}

    def truncate(self, frame_count: int) -> "Take":
        stop = min(self.stop, self.start + frame_count)
        return replace(self, spans=[span for span in self.spans if span.first < stop], stop=stop)

    def compute_transforms(self, build: joint.Build) -> Floats:
        """Return the bone transforms, centred on the median position of the pelvis."""
        transforms = joint.retarget_joints(self.joints.astype(float), build)[self.start : self.stop]
        transforms[:, :, ::2, 3] -= np.median(transforms[:, skeleton.PELVIS, ::2, 3], axis=0)
        if self.spans[0].dataset in _UNALIGNED_DATASETS:
            reference = transforms if self.spans[0].dataset == "reactidle" else transforms[:5]
            x, _, z = np.median(reference[:, skeleton.CHEST, :, 0], axis=0)
            transforms = build_rotation(yaw=np.degrees(np.arctan2(z, x))) @ transforms
        return transforms

    def get_ground_truth(self) -> list[Span]:
        """Return one span for each repetition of an action, in seconds from `start`."""
        ground_truth = []
        for span in self.spans:
            if span.label is None or span.label == NO_ACTION:
                continue
            intervals = [(0, span.last - span.first)]
            if span.label == "jumping-jack":
                intervals = split_jumping_jacks(self.joints[span.first : span.last + 1])
            times = (np.array(intervals) + span.first - self.start) / RATE_HZ
            ground_truth += [Span(span.label, start, end) for start, end in times.tolist()]
        return ground_truth


def group_into_takes(spans: Sequence[CaptureSpan], dataset: str) -> list[Take]:
    """Return the takes of `dataset`. A Kinder-Gator take starts after its lead-in."""
    groups = defaultdict(list)
    for span in spans:
        if span.dataset == dataset and span.source_label != _LEAD_IN_LABEL:
            groups[id(span.joints)].append(span)
    takes = []
    for group in groups.values():
        start = group[0].min_index if dataset == "kindergator" else 0
        takes.append(Take(group[0].joints, group, start, len(group[0].joints)))
    return takes


def relabel_take(take: Take, label: str) -> Take:
    return replace(take, spans=[replace(span, label=label) for span in take.spans])


def remove_pauses(repetitions: Sequence[CaptureSpan]) -> Take:
    """Join consecutive repetitions, without the frames in which the body is at its rest posture."""
    parts, spans, frame_count = [], [], 0
    for span in repetitions:
        joints = span.joints[span.min_index : span.max_index + 1]
        from_first, from_last = (
            np.linalg.norm(joints - joints[index], axis=2).max(axis=1) for index in (0, -1)
        )
        first = np.flatnonzero(from_first > _PAUSE_FRACTION * from_first.max())[0] - 1
        last = np.flatnonzero(from_last > _PAUSE_FRACTION * from_last.max())[-1] + 1
        parts.append(joints[first:last])
        spans.append(replace(span, first=frame_count, last=frame_count + int(last - first)))
        frame_count = spans[-1].last
    joined = np.concatenate([*parts, joints[last:]])
    return Take(joined, spans, 0, len(joined))


def label_held_pose(take: Take, label: str) -> Take:
    """Return `take` with one span, from the arrival of the hands in their held position."""
    joints = take.joints[take.start : take.stop]
    shoulders = joints[:, [joint.LEFT_SHOULDER, joint.RIGHT_SHOULDER]]
    hands = joints[:, [joint.LEFT_HAND, joint.RIGHT_HAND]] - shoulders
    hands /= np.quantile(np.linalg.norm(hands, axis=2), 0.9)
    heights = hands[..., 1].max(axis=1) + 1  # 0 for hanging arms
    held = np.median(hands[heights > _PLATEAU_FRACTION * np.quantile(heights, 0.95)], axis=0)
    distances = np.linalg.norm(hands - held, axis=2).max(axis=1)
    indices = take.start + np.flatnonzero(distances <= max(_POSE_TOLERANCE, distances.min()))
    span = replace(take.spans[0], label=label, first=int(indices[0]), last=int(indices[-1]))
    return replace(take, spans=[span])
