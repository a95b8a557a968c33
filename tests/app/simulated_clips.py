"""Short simulated clips at 320x240 and 15 fps, without colour."""

from dataclasses import replace
from functools import cache

import pytest

from depthact.core.frame import Camera
from depthact.devices.sim import Actor, Person, Simulator
from tests.devices.builders import write_recording

HALF_RESOLUTION_CAMERA = Camera.pinhole(320, 240)


def render_frames(simulator, seconds):
    frames = map(simulator.frame, range(0, round(seconds * 30), 2))
    return [
        replace(frame, depth_mm=frame.depth_mm[::2, ::2].copy(), camera=HALF_RESOLUTION_CAMERA)
        for frame in frames
    ]


@cache
def simulate_action_frames(action, seed=1):
    """Return the frames of one action, with a rest before and after it."""
    simulator = Simulator(seed, colour=False, script=[0.7, action, 60.0])
    [span] = simulator.truth(60)
    return render_frames(simulator, span.end + 0.7)


@cache
def simulate_two_people_frames():
    """The nearer person, on the left, waves once while the other does two squats."""
    simulator = Simulator(
        1,
        colour=False,
        script=[1.5, "wave", 60.0],
        person=Person(x_m=-0.35, distance_m=2.6),
        others=[Actor(Person(x_m=0.95, distance_m=3.3), [1.5, "squat", 1.0, "squat", 60.0])],
    )
    return render_frames(simulator, simulator.truth(60, person_index=1)[-1].end + 1)


@pytest.fixture(scope="session")
def wave_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("takes") / "ein Gruß.mkv"
    write_recording(path, simulate_action_frames("wave"), colour=False)
    return path


@pytest.fixture(scope="session")
def two_people_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("takes") / "two people.mkv"
    write_recording(path, simulate_two_people_frames(), colour=False)
    return path
