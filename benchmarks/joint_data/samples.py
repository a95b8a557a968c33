"""Rendered bodies in captured postures, with the true positions of their joints."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from depthact.core.features.body_frame import ORIGIN_PX, VIEW_SIZE_PX, fit_anchor
from depthact.core.features.joints import MIRRORED_JOINTS, pool_body_cells
from depthact.core.features.projector import BodyProjector
from depthact.devices.sim import skeleton
from depthact.devices.sim.capture_rendering import CaptureView
from depthact.devices.sim.mesh import Floats, build_rotation
from depthact.devices.sim.retargeting import (
    LEFT_SHOULDER,
    RIGHT_SHOULDER,
    Build,
    mirror_joints,
    retarget_joints,
)
from depthact.models.pretrained.capture_streams import sample_build, sample_view
from depthact.models.pretrained.motion_capture import CaptureSpan
from depthact.models.pretrained.synthetic_gestures import SYNTHETIC_DATASET, generate_spans
from depthact.models.training.augmentation import sample_perturbation

Sample = tuple[NDArray[np.int8], NDArray[np.float32]]

_FRAMES_PER_SPAN = 10
_PROJECTIONS_PER_FRAME = 3
_SYNTHETIC_COUNT, _SYNTHETIC_WEIGHT = 300, 2.5
_BORROWED_ARM_PROBABILITY = 0.3
_LIMB_BONES = np.array(
    [
        skeleton.LIMB_BONES.index(bone)
        for bone in ("upper_arm", "forearm", "fingers", "shin", "foot")
    ]
)
# A person's right limbs are on the left of the image.
_BONES = [
    skeleton.HEAD,
    skeleton.PELVIS,
    *(3 + _LIMB_BONES),
    *(3 + len(skeleton.LIMB_BONES) + _LIMB_BONES),
]


def iter_samples(spans: Sequence[CaptureSpan], rng: Generator) -> Iterator[Sample]:
    """Yield cells and joints without end. Rare source labels are drawn more often per span."""
    groups = defaultdict(list)
    for span in (*spans, *generate_spans(spans, _SYNTHETIC_COUNT, rng)):
        groups[span.dataset, span.source_label].append(span)
    weights = np.array([len(group) ** -0.7 for group in groups.values() for _ in group])
    spans = [span for group in groups.values() for span in group]
    weights[[span.dataset == SYNTHETIC_DATASET for span in spans]] *= _SYNTHETIC_WEIGHT
    while True:
        span, other = (spans[i] for i in rng.choice(len(spans), 2, p=weights / weights.sum()))
        joints = _sample_frames(span, rng)
        if rng.random() < _BORROWED_ARM_PROBABILITY:
            source = mirror_joints(_sample_frames(other, rng))
            for shoulder in rng.permutation([LEFT_SHOULDER, RIGHT_SHOULDER])[: rng.integers(1, 3)]:
                arm = source[:, shoulder : shoulder + 3]
                joints[1:, shoulder : shoulder + 3] = (arm - arm[:, :1] + joints[:, [shoulder]])[1:]
        yield from _render_frames(joints, rng)


def _sample_frames(span: CaptureSpan, rng: Generator) -> Floats:
    """Return the span's first frame and random others, with the elbows and hands displaced."""
    indices = [span.first, *rng.integers(span.first, span.last + 1, _FRAMES_PER_SPAN)]
    joints = span.joints[indices].astype(float)
    arm_length = np.linalg.norm(joints[:, LEFT_SHOULDER + 2] - joints[:, LEFT_SHOULDER], axis=1)
    for shoulder in (LEFT_SHOULDER, RIGHT_SHOULDER):
        offsets = rng.normal(0, 0.07 * arm_length.max(), (_FRAMES_PER_SPAN, 2, 3)).cumsum(axis=1)
        joints[1:, shoulder + 1 : shoulder + 3] += offsets * rng.uniform(0, 1.5)
    return joints


def _render_frames(joints: Floats, rng: Generator) -> Iterator[Sample]:
    """The anchor is fitted to the first frame, and follows the body as in a stream."""
    build = sample_build(rng)
    bulk = rng.triangular(0.85, 1, 1.4)  # loose clothes
    build = Build(build.trunk * bulk, build.limbs * bulk, build.head, build.arm_length)
    transforms = retarget_joints(joints, build)
    transforms[:, :, ::2, 3] -= transforms[:, skeleton.PELVIS, None, ::2, 3].copy()
    x, _, z = transforms[0, skeleton.CHEST, :, 0]
    transforms = build_rotation(yaw=np.degrees(np.arctan2(z, x))) @ transforms
    view = sample_view(rng)
    if rng.random() < 0.08:  # behind a desk, or close to the camera
        view = replace(view, min_height_m=rng.uniform(0.3, 0.55) * view.person.stature_m)
    projectors: list[tuple[BodyProjector, bool]] = []
    for index, frame in enumerate(transforms):
        if (observation := view.render_observation(frame, index)) is None:
            continue
        if not projectors:
            anchor = fit_anchor(observation)
            for mirrored in rng.random(_PROJECTIONS_PER_FRAME) < 0.5:
                perturbation = sample_perturbation(rng, mirrored, rng.uniform(0.2, 1))
                projectors.append((BodyProjector(anchor, "body", perturbation), mirrored))
        for projector, mirrored in projectors:
            projection = projector.project_observation(observation)
            if projector.follow_body(projector.measure_offset_px(projection)):
                projection = projector.project_observation(observation)
            positions_px = _locate_joints_mm(frame, view) @ projector.matrix.T
            positions = (positions_px - ORIGIN_PX) / VIEW_SIZE_PX
            order = MIRRORED_JOINTS if mirrored else slice(None)
            yield pool_body_cells(projection.views), positions[order].astype(np.float32)


def _locate_joints_mm(transforms: Floats, view: CaptureView) -> Floats:
    """Return (joints, 4) homogeneous camera coordinates."""
    person, points = view.person, transforms[_BONES, :, 3]
    points[0] += 0.11 * transforms[skeleton.HEAD, :, 1]  # from the neck to the centre of the head
    points = points @ build_rotation(yaw=180 + person.turn_degrees).T
    points *= person.stature_m / skeleton.STATURE_M
    points += (person.x_m, -view.mount.height_m, person.distance_m)
    points = points @ build_rotation(pitch=-view.mount.tilt_degrees).T * (1000, -1000, 1000)
    return np.column_stack([points, np.ones(len(points))])
