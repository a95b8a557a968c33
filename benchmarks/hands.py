"""Compares the hand positions that OSC sends with the simulated figure's skeleton.

python -m benchmarks.hands [--seconds 80]
"""

import argparse
import time
from itertools import takewhile

import numpy as np

from benchmarks.scenes.frames import SEED
from depthact.core.tracking.extremities import Hands, HandSmoother, locate_hands
from depthact.core.tracking.tracker import Tracker
from depthact.devices.sim import ACTIONS, Person, Pose, Simulator, skeleton
from depthact.devices.sim.schedule import MotionSchedule

_PALM_BONE = 3 + skeleton.LIMB_BONES.index("palm")
_MIN_RAISED_HEIGHT_M = 1.1  # above the hips
_WRONG_DISTANCE_M = 0.25


def compute_palm_positions(pose: Pose, person: Person) -> np.ndarray:
    """Return the left and right knuckles of a figure who faces the camera, in floor coordinates."""
    bones = skeleton.compute_bone_transforms(pose)[
        [_PALM_BONE + len(skeleton.LIMB_BONES), _PALM_BONE]
    ]
    palms = (bones[..., 3] - skeleton.PALM * bones[..., 1]) * person.stature_m / skeleton.STATURE_M
    return palms * (-1, 1, -1) + (person.x_m, 0, person.distance_m)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=80)
    end_ms = 1000 * parser.parse_args().seconds
    script, person = [step for label in ACTIONS for step in (0.5, label)], Person(distance_m=3.2)
    simulator = Simulator(SEED, colour=False, script=script, person=person)
    schedule, tracker = MotionSchedule(SEED, person, script), Tracker()
    end_ms = min(end_ms, 1000 * simulator.truth(600)[-1].end)
    smoothers, errors_m, raised_known, costs = (HandSmoother(), HandSmoother()), [], [], []
    for frame in takewhile(lambda frame: frame.time_ms < end_ms, simulator.read_analysis_frames()):
        observation = next(
            iter(tracker.track_people(frame).get_observations("body").values()), None
        )
        start_time = time.thread_time()
        hands = locate_hands(observation) if observation else Hands()
        costs.append(time.thread_time() - start_time)
        palms = compute_palm_positions(*schedule.sample_pose(frame.time_ms / 1000))
        for smoother, hand, palm in zip(smoothers, hands, palms, strict=True):
            if position := smoother.smooth_position(hand, frame.time_ms):
                errors_m.append(np.linalg.norm(position - palm))
            if palm[1] > _MIN_RAISED_HEIGHT_M:
                raised_known.append(position is not None)
    wrong_fraction = np.mean(np.array(errors_m) > _WRONG_DISTANCE_M)
    print("| Measure | Result |\n|---|---|")
    print(f"| Simulated stream | {end_ms / 1000:.0f} s, {len(errors_m)} reported hands |")
    print(f"| Hands above the hips that are reported | {np.mean(raised_known):.0%} |")
    print(f"| Median error | {100 * np.median(errors_m):.0f} cm |")
    print(f"| Errors over {100 * _WRONG_DISTANCE_M:.0f} cm | {wrong_fraction:.0%} |")
    print(f"| Median processor time per person | {1000 * np.median(costs):.1f} ms |")


if __name__ == "__main__":
    main()
