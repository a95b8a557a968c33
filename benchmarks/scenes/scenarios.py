"""Simulated scenes for the tracker, with the true person of every pixel."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from depthact.core.frame import Frame, Image
from depthact.devices.sim import (
    Actor,
    DarkClothing,
    Mount,
    Person,
    Prop,
    Simulator,
    Step,
    Stereo,
    StructuredLight,
    TimeOfFlight,
    WalkTo,
    Waypoint,
)

RATE_HZ = 15
SENSORS = (StructuredLight(), TimeOfFlight(), Stereo(noise_mm=40))

_ACTIONS = ("wave", "push", "forward-kick", "bend", "side-kick", "squat", "jump")
_SCRIPT = [step for action in _ACTIONS for step in (0.5, action)]
_BUMP_SECONDS = 2.0


class LabelledFrame(NamedTuple):
    """`labels` is 0 for the room and from 1 for people, or None if the frame is not scored."""

    frame: Frame
    labels: Image | None


def render_labelled_frames(
    simulator: Simulator, stop_seconds: float, start_seconds: float = 0, rate_hz: float = RATE_HZ
) -> Iterator[LabelledFrame]:
    for seconds in np.arange(start_seconds, stop_seconds, 1 / rate_hz):
        index = round(seconds * simulator.fps)
        labels = (simulator.render_person_indices(index) + 1).astype(np.uint8)
        yield LabelledFrame(simulator.frame(index), labels)


def create_prop(kind: str, x_m: float, distance_m: float, **options: Any) -> Prop:
    """An object that is present from the first frame and never moves."""
    return Prop(kind, [Waypoint(0, x_m, distance_m)], **options)


def create_carried_box(seconds: float = 1.0, distance_m: float = 2.5) -> Prop:
    """A box that is put down at `seconds` in front of the default performer's legs."""
    waypoints = [Waypoint(seconds - 0.7, 0, distance_m, 0.4), Waypoint(seconds, 0, distance_m)]
    return Prop("box", waypoints, size_m=(0.7, 0.6, 0.35))


def create_crossing(seed: int) -> Simulator:
    """Two people who cross in the first 5 s, 0.5 to 1.2 m apart. In half, one stands still."""
    rng = np.random.default_rng(seed)
    near_m = rng.uniform(2.2, 2.8)
    distances_m = rng.permutation([near_m, near_m + rng.uniform(0.5, 1.2)]).tolist()
    statures_m, x_m = rng.uniform(1.3, 1.9, 2).tolist(), float(rng.choice([-0.8, 0.8]))
    other = Actor(Person(statures_m[1], 0, distances_m[1]), ["idle"])
    if seed % 2:
        other = Actor(
            Person(statures_m[1], -x_m, distances_m[1]), [0.5, WalkTo(x_m, distances_m[1])]
        )
    return Simulator(
        seed,
        colour=False,
        script=[0.5, WalkTo(-x_m, distances_m[0])],
        person=Person(statures_m[0], x_m, distances_m[0]),
        others=[other],
        room_seed=seed,
        sensor=SENSORS[seed % len(SENSORS)],
    )


def create_group(seed: int, scripts: Sequence[Sequence[Any]], **options: Any) -> Simulator:
    """Up to six people of varied stature who follow `scripts`, side by side in two rows."""
    rng = np.random.default_rng(seed)
    positions = [(0, 2.9), (-1.15, 3.3), (1.15, 3.3), (-0.65, 3.9), (0.65, 3.9), (-1.75, 3.9)]
    first, *others = (
        Actor(Person(rng.uniform(1.5, 1.85), *position), script)
        for position, script in zip(positions, scripts, strict=False)
    )
    options = {"colour": False, "others": others} | options
    return Simulator(seed, script=first.script, person=first.person, **options)


def _render_simulation(
    seconds: float, seed: int, rate_hz: float = RATE_HZ, **options: Any
) -> Iterator[LabelledFrame]:
    simulator = Simulator(seed, **{"colour": False, "script": _SCRIPT, "room_seed": seed} | options)
    return render_labelled_frames(simulator, seconds, rate_hz=rate_hz)


def _render_bump(mount: Mount, seed: int) -> Iterator[LabelledFrame]:
    """The camera moves to `mount`. The next third of a second is not scored."""
    yield from _render_simulation(_BUMP_SECONDS, seed)
    simulator = Simulator(seed, colour=False, script=_SCRIPT, room_seed=seed, mount=mount)
    for index, labelled in enumerate(render_labelled_frames(simulator, 6, _BUMP_SECONDS)):
        yield labelled._replace(labels=None) if index < RATE_HZ / 3 else labelled


def _render_empty_rooms(seed: int) -> Iterator[LabelledFrame]:
    """Furniture in random positions, one piece of which is moved."""
    for room_seed in range(seed, seed + 6):
        rng = np.random.default_rng(room_seed)
        positions = rng.uniform((-1.5, 1.8), (1.5, 4), (6, 2)).tolist()
        kinds = rng.permutation(["lamp", "chair", "table", "shelf", "sofa"]).tolist()
        props = [
            create_prop(kind, *position, turn_degrees=rng.uniform(-60, 60))
            for kind, position in zip(kinds[1:], positions, strict=False)
        ]
        props.append(Prop(kinds[0], [Waypoint(0.5, *positions[4]), Waypoint(2, *positions[5])]))
        mount = Mount(rng.uniform(0.5, 2), rng.uniform(-10, 20))
        yield from _render_simulation(3, room_seed, script=["empty"], props=props, mount=mount)


def _define_scenario(
    seconds: float = 12, **options: Any
) -> Callable[[int], Iterator[LabelledFrame]]:
    return partial(_render_simulation, seconds, **options)


_PUSHED_CHAIR = Prop(
    "chair", [Waypoint(0, -0.35, 2.85), Waypoint(1.2, -0.35, 2.85), Waypoint(2.6, 0.6, 2.85)]
)

SIMULATED_SCENARIOS: dict[str, Callable[[int], Iterator[LabelledFrame]]] = {
    "present from the first frame": _define_scenario(19),
    "walks in and out": _define_scenario(
        13, script=[Step("empty", 1), "walk-in", 0.5, "wave", 0.5, "walk-out"]
    ),
    "still for three minutes": _define_scenario(180, script=[Step("idle", 180)], rate_hz=1),
    "side-on": _define_scenario(person=Person(turn_degrees=90)),
    "seated from the first frame": _define_scenario(7, script=[3.0, "stand-up"]),
    "on a sofa": _define_scenario(
        7, script=[3.0, "stand-up"], props=[create_prop("sofa", 0.3, 3.5)]
    ),
    "sits down": _define_scenario(9, script=[1.0, "sit-down"]),
    "falls and lies still": _define_scenario(20, script=[1.0, "fall"]),
    "lying from the first frame": _define_scenario(8, script=[3.0, "get-up"]),
    "holds a pose": _define_scenario(script=[0.5, Step("t-pose", 8)]),
    "child at 4 m": _define_scenario(person=Person(1.15, 0.5, 3.9, 20)),
    "tall at 1.8 m": _define_scenario(person=Person(2.0, distance_m=1.8)),
    "no floor in view": _define_scenario(person=Person(distance_m=2.2), mount=Mount(1.2, -12)),
    "camera high, tilted 20 degrees": _define_scenario(mount=Mount(2.0, 20)),
    "camera low": _define_scenario(person=Person(distance_m=3.3), mount=Mount(0.5, -10)),
    "camera moved 1.5 degrees": partial(_render_bump, Mount(1.25, 4.5)),
    "camera moved 8 degrees": partial(_render_bump, Mount(1.22, 11)),
    "wall 30 cm behind": _define_scenario(
        props=[create_prop("box", 0, 3.25, size_m=(6, 2.7, 0.1))]
    ),
    "shelf 30 cm behind": _define_scenario(props=[create_prop("shelf", 0.2, 3.36)]),
    "legs behind a box": _define_scenario(
        props=[create_prop("box", 0, 2.0, size_m=(1, 0.75, 0.3))]
    ),
    "box put down before the legs": _define_scenario(props=[create_carried_box()]),
    "pushes a chair": _define_scenario(
        9,
        script=[0.5, WalkTo(0.15, 2.9), 0.3, WalkTo(-0.3, 2.9), 0.5, "wave"],
        person=Person(x_m=-0.8),
        props=[_PUSHED_CHAIR],
    ),
    "time of flight": _define_scenario(sensor=TimeOfFlight()),
    "stereo, 40 mm noise": _define_scenario(sensor=Stereo(noise_mm=40)),
    "half of the torso missing": _define_scenario(
        person=Person(dark_clothing=DarkClothing(torso=0.5))
    ),
    "torso missing": _define_scenario(person=Person(dark_clothing=DarkClothing(torso=1))),
    "legs missing": _define_scenario(person=Person(dark_clothing=DarkClothing(torso=0, legs=1))),
    "someone passes behind": _define_scenario(
        8, others=[Actor(Person(distance_m=3.5), [1.0, "walk-across"])]
    ),
    "someone passes in front": _define_scenario(
        8, others=[Actor(Person(distance_m=2), [1.0, "walk-across"])]
    ),
    "handshake": _define_scenario(
        6,
        script=[1.0, "handshake"],
        person=Person(x_m=-0.45, turn_degrees=-90),
        others=[Actor(Person(1.65, 0.45, turn_degrees=90), [1.0, "handshake"])],
    ),
    "shoulder to shoulder": _define_scenario(
        6, person=Person(x_m=-0.24), others=[Actor(Person(1.6, 0.24), ["idle"])]
    ),
    "six people": lambda seed: render_labelled_frames(
        create_group(seed, [[0.5, action] for action in _ACTIONS[:6]]), 4
    ),
    "empty rooms": _render_empty_rooms,
}
