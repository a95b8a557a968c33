from dataclasses import replace

import numpy as np
import pytest

from depthact.core.frame import Frame
from depthact.core.tracking.tracker import Tracker
from depthact.devices.factory import open_source
from depthact.devices.sim import CAMERA, Mount, Person, Pose, add_noise, figure_depth, room_depth

MOUNT = Mount(1.4, 3)
HAND_HELD_OUT = Pose(right_hand=(0, -0.05, 0.42), right_arm=(20, 60, 90))


def render_close_scene(pose):
    body_mm = figure_depth(pose, Person(distance_m=1.5), MOUNT)
    return np.where(body_mm > 0, body_mm, room_depth(MOUNT))


def track_exact_depth(tracker, exact_mm, index):
    return tracker.track_people(Frame(add_noise(exact_mm, index), 67 * index, CAMERA))


def test_hand_is_extracted_only_when_held_out():
    tracker = Tracker(("hand", "body"))
    result = track_exact_depth(tracker, render_close_scene(Pose()), 0)
    assert not result.get_observations("hand")
    assert result.get_observations("body")
    assert "hand" in result.advice
    exact_mm = render_close_scene(HAND_HELD_OUT)
    result = track_exact_depth(tracker, exact_mm, 1)
    [observation] = result.get_observations("hand").values()
    hand_mm = observation.depth_mm[observation.depth_mm > 0]
    assert 80 < np.square(hand_mm / observation.camera.fx / 10).sum() < 250
    assert hand_mm.max() < exact_mm.min() + 150
    assert result.advice is None


def test_hand_that_enters_without_a_body_is_extracted():
    tracker, exact_mm = Tracker(("hand", "body")), render_close_scene(HAND_HELD_OUT)
    is_hand = exact_mm < exact_mm.min() + 110
    assert not track_exact_depth(tracker, room_depth(MOUNT), 0).people
    result = track_exact_depth(tracker, np.where(is_hand, exact_mm, room_depth(MOUNT)), 1)
    mask = result.render_mask("hand")
    assert (mask & is_hand).sum() > 0.75 * (mask | is_hand).sum()
    assert not result.get_observations("body")


@pytest.mark.parametrize("name", ["01_01", "05_25"])
def test_real_hands_in_front_of_a_body_match_their_cut_outs(data, name):
    tracker, body_mm, ious = Tracker(("hand",)), render_close_scene(Pose()), []
    for frame in open_source(data / f"MSRGesture3D/sub_depth_{name}.mat").frames():
        hand_mm = np.zeros_like(body_mm)
        hand_mm[170 : 170 + frame.camera.height, 200 : 200 + frame.camera.width] = frame.depth_mm
        expected = hand_mm > 0
        depth_mm = np.where(expected, hand_mm, body_mm).astype(np.uint16)
        result = tracker.track_people(replace(frame, depth_mm=depth_mm, camera=CAMERA))
        if expected.any():
            mask = result.render_mask("hand")
            ious.append((mask & expected).sum() / (mask | expected).sum())
    assert np.mean(ious) > 0.8
