"""Simulated frames for the timing benchmarks."""

from collections.abc import Sequence

from depthact.core.frame import Camera, Frame
from depthact.devices.sim import Simulator, Step

SEED = 33550  # not used in training, tuning or tests
ACTIONS = ("wave", "squat", "clap", "forward-kick", "jog", "draw-circle", "bend")


def render_frames(seconds: float, *, colour: bool = False) -> list[Frame]:
    """Render a person who enters an empty simulated room and performs with the default rests."""
    script = [Step("empty", 0.4), "walk-in", *ACTIONS * 20]
    simulator = Simulator(SEED, colour=colour, script=script, room_seed=SEED)
    return [simulator.frame(index) for index in range(round(seconds * simulator.fps))]


def downsample_frames(frames: Sequence[Frame]) -> list[Frame]:
    """Convert 640x480 frames to 320x240 depth."""
    camera = Camera.pinhole(320, 240)
    return [Frame(frame.depth_mm[::2, ::2].copy(), frame.time_ms, camera) for frame in frames]
