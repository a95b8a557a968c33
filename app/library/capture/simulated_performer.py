"""Makes the simulator's figure follow the prompts, so that recording works without a camera."""

from collections.abc import Collection, Sequence
from itertools import cycle

from ....devices.sim import ACTIONS, ALL_ACTIONS, HELD_POSES, Simulator, Step
from ....models.data.labels import NO_ACTION, fold_name
from .planning import NEGATIVE_TAKE_MS, POSE_HOLD_MS, TakeRequest

_REACTION_SECONDS = 0.3
_HOLD_SECONDS = POSE_HOLD_MS / 1000 + 1  # The hold prompt starts once the figure has settled.


class SimulatedPerformer:
    """Assigns a built-in motion to each of `actions`: the one of that name, or an unused one.

    Pass all the library's actions, so that each keeps its motion from one run to the next. Those
    in `poses` get held poses. `substitutions` maps the labels that have no motion of their own
    name to the one assigned.
    """

    def __init__(
        self, simulator: Simulator, actions: Sequence[str], poses: Collection[str]
    ) -> None:
        self._simulator = simulator
        self._motions = {label: fold_name(label).replace(" ", "-") for label in actions}
        used = set(self._motions.values())
        unused_actions, unused_poses = (
            cycle([name for name in names if name not in used] or names)
            for names in (ACTIONS, HELD_POSES)
        )
        self.substitutions = {
            label: next(unused_poses if label in poses else unused_actions)
            for label, name in self._motions.items()
            if name not in (HELD_POSES if label in poses else ALL_ACTIONS)
        }
        self._motions |= self.substitutions
        simulator.switch_script(0, [])

    def perform_take(self, request: TakeRequest, due_ms: int) -> None:
        if request.label == NO_ACTION:
            step = Step("fidget", NEGATIVE_TAKE_MS / 1000 - 1)
        else:
            motion = self._motions[request.label]
            hold_seconds = _HOLD_SECONDS if request.is_pose else 0.0
            step = Step(motion, hold_seconds, repetitions=request.repetition_count)
        self._simulator.switch_script(due_ms / 1000 + _REACTION_SECONDS, [step])

    def release(self) -> None:
        """Return the figure to its default script."""
        self._simulator.switch_script(0, None)
