"""The moving anchor and the denoiser, on a rendered figure."""

import numpy as np
import pytest

from depthact.core.clock import tick_to_time_ms
from depthact.core.features.body_frame import fit_anchor
from depthact.core.features.denoising import DepthDenoiser
from depthact.core.features.motion_stream import MotionStream, trim_to_motion
from depthact.core.features.projector import BodyProjector
from depthact.core.tracking.frame_sampler import TimedObservation
from depthact.devices.sim import Person, Pose, Stereo, StructuredLight
from depthact.devices.sim.capture_rendering import CaptureView
from depthact.devices.sim.skeleton import compute_bone_transforms

STANDING, CROUCHING = Pose(), Pose(hips=(0, -0.45, -0.2), trunk=(35, 0, 0))


def render_clip(poses, get_person=lambda tick: Person(), sensor=None):
    return [
        TimedObservation(
            tick_to_time_ms(tick),
            CaptureView(get_person(tick), sensor=sensor or StructuredLight()).render_observation(
                compute_bone_transforms(pose), tick
            ),
        )
        for tick, pose in enumerate(poses)
    ]


def encode_clip(clip):
    projector = BodyProjector(fit_anchor(clip[0].observation))
    stream = MotionStream(clip[0], projector, len(clip))
    stream.push_clip(clip[1:])
    return stream, projector.anchor


@pytest.mark.parametrize("direction", [(1, 0), (0, -1)])
def test_a_drift_moves_the_anchor_and_adds_little_motion(direction):
    x_m, z_m = 0.012 * np.array(direction)  # per tick, which is 18 cm/s
    clip = render_clip([STANDING] * 60, lambda t: Person(x_m=x_m * t, distance_m=3.2 + z_m * t))
    stream, _ = encode_clip(clip)
    travel_mm = np.subtract(stream.latest.position_mm, stream.states[0].position_mm)
    assert travel_mm[::2] == pytest.approx(708 * np.array(direction), abs=60)
    assert stream.latest.motion < 15


def test_the_anchor_keeps_the_stature_of_a_crouching_person():
    standing_mm = fit_anchor(render_clip([STANDING])[0].observation).size_mm
    _, anchor = encode_clip(render_clip([STANDING] * 30 + [CROUCHING] * 25))
    assert anchor.size_mm == pytest.approx(standing_mm, rel=0.03)


def test_the_anchor_recovers_when_a_person_first_seen_crouching_stands_up():
    clip = render_clip([CROUCHING] * 10 + [STANDING] * 15)
    stream, anchor = encode_clip(clip)
    assert anchor.size_mm == pytest.approx(fit_anchor(clip[-1].observation).size_mm, rel=0.03)
    assert trim_to_motion(list(stream.states))[1].tick <= 11


def test_a_slow_movement_is_not_erased_by_refitting_the_anchor():
    def measure_motion(tick_count):
        fractions = np.linspace(0, 1, tick_count)
        poses = [Pose(hips=(0, -0.45 * f, -0.2 * f), trunk=(35 * f, 0, 0)) for f in fractions]
        return sum(
            state.energy for state in encode_clip(render_clip([STANDING] * 8 + poses))[0].states
        )

    assert measure_motion(30) > 0.25 * measure_motion(10)


def test_a_jump_cut_is_not_motion():
    stream, _ = encode_clip(render_clip([STANDING] * 12, lambda t: Person(x_m=0.5 * (t > 5))))
    assert stream.latest.motion < 2


def test_the_denoiser_halves_stereo_flicker_and_leaves_a_kinect_alone():
    def measure_flicker(observations):
        trunk_mm = [o.depth_mm[255 - o.top, 400 - o.left] for o in observations[10:]]
        return np.abs(np.diff(np.array(trunk_mm, float))).mean()

    noisy = [timed.observation for timed in render_clip([STANDING] * 50, sensor=Stereo(40))]
    smoothed = list(map(DepthDenoiser().smooth_observation, noisy))
    assert measure_flicker(smoothed) < measure_flicker(noisy) / 2
    clean = [timed.observation for timed in render_clip([STANDING] * 8)]
    assert list(map(DepthDenoiser().smooth_observation, clean)) == clean
