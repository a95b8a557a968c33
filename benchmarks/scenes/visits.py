"""Scenes from the simulator's scripted motions, which no model is trained on."""

from dataclasses import dataclass, field

import numpy as np

from depthact.devices.pacing import read_frames
from depthact.devices.sim import ACTIONS, Mount, Person, Simulator, Step
from depthact.devices.sim.options import Script

from .compositing import SceneLayout
from .frames import downsample_frames
from .room_scenes import Stream

_MAX_SECONDS = 600
_EXIT_SECONDS = 5


@dataclass(frozen=True, eq=False)
class SimulatorScene:
    """`script` at 320x240 and 15 fps. The stream ends `tail_seconds` after its last action."""

    script: Script
    seed: int
    tail_seconds: float
    person: Person = field(default_factory=Person)
    mount: Mount = field(default_factory=Mount)

    def create_stream(self) -> Stream:
        simulator = Simulator(
            self.seed,
            colour=False,
            script=self.script,
            person=self.person,
            mount=self.mount,
            room_seed=self.seed,
        )
        ground_truth = simulator.truth(_MAX_SECONDS)
        seconds = max((span.end for span in ground_truth), default=0) + self.tail_seconds
        frames = read_frames(simulator, seconds=seconds, analysis_only=True)
        return Stream((downsample_frames([frame])[0] for frame in frames), [ground_truth], seconds)


def sample_visit(rng: np.random.Generator) -> SimulatorScene:
    """Sample a visitor who walks in, performs twice, fidgets, performs twice and leaves."""
    layout = SceneLayout.sample_random(rng, "sim")
    first, second, third, fourth = rng.choice(ACTIONS, 4, replace=False).tolist()
    rests = rng.uniform((0.5, 0.5, 0.5, 2, 0.5), (2, 1, 2, 4, 2))
    script = [Step("empty", 1), "walk-in", rests[0], first, rests[1], second]
    script += [Step("fidget", 6), rests[2], third, rests[3], fourth, rests[4], "walk-out"]
    person = Person(
        stature_m=layout.stature_m,
        x_m=layout.x_m,
        distance_m=layout.distance_m,
        turn_degrees=layout.turn_degrees,
        hand="left" if rng.random() < 0.5 else "right",
    )
    mount = Mount(layout.camera_height_m, layout.tilt_degrees)
    return SimulatorScene(script, layout.seed, _EXIT_SECONDS, person, mount)
