from dataclasses import replace

import numpy as np
import pytest

from depthact import Camera, DepthactError, Recognizer, Sensitivity, load_model
from depthact.core.pipeline import detect_events
from tests.app.simulated_clips import (
    HALF_RESOLUTION_CAMERA,
    simulate_action_frames,
    simulate_two_people_frames,
)

WALL = np.full((48, 64), 2000, np.uint16)


@pytest.fixture(scope="module")
def model():
    return load_model()


def push_frames(recognizer, frames, get_seconds=lambda index, seconds: seconds):
    events = []
    for index, frame in enumerate(frames):
        events += recognizer.push(frame.depth_mm, get_seconds(index, frame.time_ms / 1000))
    return events


@pytest.mark.parametrize(
    ("options", "convert"),
    [
        ({}, lambda mm: mm),
        ({}, lambda mm: np.asfortranarray(mm.astype(">i4"))[..., None]),
        ({}, lambda mm: np.ma.masked_array(np.where(mm, mm, 900), mm == 0)),
        ({"camera": replace(HALF_RESOLUTION_CAMERA, distortion=[])}, lambda mm: mm),
        ({"mirrored": True}, lambda mm: mm[:, ::-1]),
        ({"rotation_degrees": 90, "focal_px": HALF_RESOLUTION_CAMERA.fx}, np.rot90),
        ({"depth_unit_mm": 1000}, lambda mm: np.where(mm, mm / 1000, np.nan)),
        ({"depth_unit_mm": 0.25}, lambda mm: mm * 4),
    ],
)
def test_push_from_a_reused_buffer_matches_the_engine(model, options, convert):
    frames = simulate_action_frames("wave")
    recognizer, events = Recognizer(model, **options), []
    buffer = convert(frames[0].depth_mm.copy())
    for frame in frames:
        buffer[:] = convert(frame.depth_mm)
        events += recognizer.push(buffer, 1.7e9 + frame.time_ms / 1000)
        buffer[:] = 0
    expected = list(detect_events(model.create_engine(), frames))
    assert [*events, *recognizer.finish()] == expected != []


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({}, (WALL / 1000, 0), "depth_unit_mm=1000"),
        ({}, (WALL.astype(np.uint8), 0), "unit is unknown"),
        ({}, (WALL > 0, 0), "dtype bool"),
        ({}, (WALL.ravel(), 0), "shape"),
        ({}, (None, 0), "shape"),
        ({}, (np.broadcast_to(WALL[0, 0], (5000, 5000)), 0), "4096"),
        ({}, (WALL, float("nan")), "seconds is nan"),
        ({}, (WALL, 0, np.zeros((48, 64, 4), np.uint8)), "uint8 RGB"),
        ({}, (WALL * 6, 0), "12 m from the camera.*depth_unit_mm"),  # 3 m in units of 0.25 mm
        ({}, (WALL // 10, 0), "0.2 m from the camera"),  # centimetres
        ({"camera": Camera.pinhole(48, 64)}, (WALL, 0), "camera's size"),
        ({"focal_px": 3.6}, (WALL, 0), "3.6"),
        ({"depth_unit_mm": 0}, (WALL, 0), "depth unit"),
        ({"depth_unit_mm": 1000}, (WALL, 0), "2000 m from the camera"),
        ({"depth_unit_mm": 1}, (WALL / 1000, 0), "0.002 m from the camera"),
        ({"camera": replace(HALF_RESOLUTION_CAMERA, distortion=(1, 0))}, (WALL, 0), "intrinsics"),
        ({}, (WALL, 1e308), "seconds is"),
        ({"sensitivity": Sensitivity(0.5, {"fly": 1})}, (WALL, 0), "no action 'fly'"),
        ({"actions": ["wave", "fly"]}, (WALL, 0), "no action 'fly'"),
        ({"max_people": 7}, (WALL, 0), "from 1 to 6"),
    ],
)
def test_invalid_arguments_raise(model, options, arguments, message):
    with pytest.raises(DepthactError, match=message):
        Recognizer(model, **options).push(*arguments)


def test_unit_check_waits_for_a_frame_with_valid_pixels(model):
    recognizer = Recognizer(model)
    recognizer.push(WALL * 0, 0)
    with pytest.raises(DepthactError, match="depth_unit_mm"):
        recognizer.push(WALL * 6, 0.1)


def test_focal_length_follows_a_change_of_resolution(model):
    frames = simulate_action_frames("wave")
    recognizer = Recognizer(model, focal_px=2 * HALF_RESOLUTION_CAMERA.fx)
    recognizer.push(frames[0].depth_mm.repeat(2, 0).repeat(2, 1), -0.1)
    events = push_frames(recognizer, frames)
    assert recognizer.analysis.people[0].height_m == pytest.approx(1.75, abs=0.1)
    assert [event.label for event in (*events, *recognizer.finish())] == ["wave"]


def test_change_of_aspect_ratio_invalidates_the_focal_length(model):
    recognizer = Recognizer(model, focal_px=58)
    recognizer.push(WALL, 0)
    recognizer.push(WALL[:36], 0.1)  # a crop keeps the focal length
    with pytest.raises(DepthactError, match="aspect ratio"):
        recognizer.push(np.full((72, 128), 2000, np.uint16), 0.2)


@pytest.mark.parametrize("error_seconds", [0.9, 1e6, -100])
def test_one_outlying_timestamp_does_not_change_the_event(model, error_seconds):
    frames, recognizer = simulate_action_frames("wave"), Recognizer(model)
    events = push_frames(recognizer, frames, lambda i, seconds: seconds + error_seconds * (i == 25))
    [event] = *events, *recognizer.finish()
    [expected] = detect_events(model.create_engine(), frames)
    assert event.label == expected.label
    assert (event.start, event.end) == pytest.approx((expected.start, expected.end), abs=0.002)


def test_late_frames_and_a_clock_reset_lose_no_action(model):
    frames, recognizer = simulate_action_frames("wave"), Recognizer(model)
    events = push_frames(recognizer, frames, lambda i, seconds: 100 + seconds - 0.1 * (i % 7 == 3))
    events += push_frames(recognizer, frames, lambda i, seconds: seconds - 0.1 * (i % 7 == 3))
    first, second = *events, *recognizer.finish()
    assert first.label == second.label == "wave"
    assert 0 < first.start < first.end < second.start < second.end < 10


def test_max_people_and_actions(model):
    recognizer = Recognizer(model, max_people=2, actions=["squat", "clap"])
    events = [*push_frames(recognizer, simulate_two_people_frames()), *recognizer.finish()]
    _, other_person = recognizer.analysis.people
    assert [(event.label, event.person_id, event.repetition_count) for event in events] == [
        ("squat", other_person.person_id, count) for count in (1, 2)
    ]
    assert recognizer.labels == ("squat", "clap") and recognizer.analysis.confidences.shape == (2,)
