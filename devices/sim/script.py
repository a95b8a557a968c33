"""Compiles a script into a timeline of motions."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from numpy.random import Generator

from ...core.errors import DepthactError
from ...core.events import Span
from .mesh import Floats
from .motion import REST_POSE_ARRAY, MotionInstance, Posture, load_motions
from .options import MAX_STEP_SECONDS, Person, Script, ScriptStep, Step, WalkTo, check_range
from .raster import CAMERA
from .walking import Walk

ACTIONS = (
    *("wave", "squat", "clap", "side-kick", "swipe-left", "two-hand-wave", "boxing", "draw-circle"),
    *("bend", "swipe-right", "jog", "push", "throw", "forward-kick", "cross-arms", "draw-x"),
)
"""The actions of the first round, in order."""
WHOLE_BODY_ACTIONS = ("jump", "jumping-jack", "sit-down", "stand-up", "fall")
HELD_POSES = ("t-pose", "arms-up", "hand-up")
ALL_ACTIONS = (*ACTIONS, *WHOLE_BODY_ACTIONS, *HELD_POSES)
UNLABELLED_MOTIONS = ("get-up", "handshake")
WALKS = ("walk-in", "walk-out", "walk-across")
PAUSES = ("idle", "fidget", "empty")
STEP_NAMES = (*sorted(ALL_ACTIONS), *UNLABELLED_MOTIONS, *PAUSES, *WALKS)

REST_SECONDS = 2.0
MIN_HOLD_SECONDS = 0.1
# For each posture other than standing, the motions that enter it and that leave it.
ENTRY_MOTIONS: dict[Posture, str] = {"seated": "sit-down", "lying": "fall"}
EXIT_MOTIONS: dict[Posture, str] = {"seated": "stand-up", "lying": "get-up"}


class ScheduledMotion(NamedTuple):
    """A timeline entry, which plays `motion` from `start` seconds.

    After the motion, or if it is None, the figure is `person` in `final_pose`, or is absent if
    `final_pose` is None. `is_mirrored` applies to both the motion and the final pose.
    """

    start: float
    person: Person
    final_pose: Floats | None
    motion: MotionInstance | Walk | None = None
    label: str | None = None
    is_mirrored: bool = False

    def get_spans(self) -> list[Span]:
        """Return the ground truth: one span for each repetition of a labelled motion."""
        if self.label is None or not isinstance(self.motion, MotionInstance):
            return []
        times = [self.start + boundary for boundary in self.motion.boundaries]
        return [Span(self.label, start, end) for start, end in pairwise(times)]


class Timeline:
    """The compiled form of `script`. `entries` are in time order, and the last ends at `seconds`.

    `initial_rest_seconds` precede the first step, unless it is a pause or a number.
    """

    def __init__(
        self,
        script: Script,
        person: Person,
        rng: Generator,
        initial_rest_seconds: float = REST_SECONDS,
    ) -> None:
        self.entries: list[ScheduledMotion] = []
        self.seconds = 0.0
        self.seated_positions: list[Person] = []
        """The distinct positions at which the figure sits, each of which needs a chair."""
        self._person, self._rng = person, rng
        self._pending_rest_seconds = initial_rest_seconds
        self._posture: Posture = "standing"
        self._pose, self._is_mirrored = REST_POSE_ARRAY, False
        steps = [Step(step) if isinstance(step, str) else step for step in script]
        self._add_initial_entry(next((s for s in steps if isinstance(s, Step | WalkTo)), None))
        for step in steps:
            self._add_step(step)

    def _add_initial_entry(self, first_step: Step | WalkTo | None) -> None:
        name = first_step.name if isinstance(first_step, Step) else None
        if isinstance(first_step, Step) and name in EXIT_MOTIONS.values():
            motion = load_motions()[first_step.name]
            self._set_posture(motion.start_posture, motion.get_keyframe_pose(0))
            self._is_mirrored = (first_step.hand or self._person.hand) == "left"
        self._add_static_entry(is_absent=name in ("walk-in", "walk-across", "empty"))

    def _add_step(self, step: ScriptStep) -> None:
        if isinstance(step, WalkTo):
            self._add_walk(self._person, replace(self._person, **vars(step)))
        elif not isinstance(step, Step):
            self._add_delay(Step("idle", float(step)).seconds)
        elif step.name not in STEP_NAMES:
            raise DepthactError(
                f"Simulator: unknown script step {step.name!r}. Use {', '.join(STEP_NAMES)}."
            )
        elif step.repetitions > 1 and step.name in (*PAUSES, *WALKS):
            raise DepthactError(
                f"Simulator: repetitions is {step.repetitions}, but {step.name!r} is not an "
                "action. Repeat the step in the script instead."
            )
        elif step.name in PAUSES:
            self._add_pause(step)
        elif step.name in WALKS:
            self._add_named_walk(step.name)
        else:
            self._add_set(step)

    def _add_delay(self, seconds: float) -> None:
        """Advance the time. An explicit delay replaces the default rest before the next step."""
        self.seconds += seconds
        self._pending_rest_seconds = 0.0

    def _add_static_entry(self, *, is_absent: bool = False) -> None:
        pose = None if is_absent else self._pose
        entry = ScheduledMotion(self.seconds, self._person, pose, is_mirrored=self._is_mirrored)
        self.entries.append(entry)

    def _add_entry(self, motion: MotionInstance | Walk, label: str | None = None) -> None:
        self._add_delay(self._pending_rest_seconds)
        self.entries.append(
            ScheduledMotion(
                self.seconds, self._person, self._pose, motion, label, self._is_mirrored
            )
        )
        self.seconds += motion.seconds
        self._pending_rest_seconds = REST_SECONDS

    def _add_pause(self, step: Step) -> None:
        if step.name == "fidget":
            self._add_transition("standing")
        elif step.name == "empty":
            self._set_posture("standing", REST_POSE_ARRAY)
        self._add_static_entry(is_absent=step.name == "empty")
        if step.name == "fidget":
            self._add_fidgets(self.seconds, self.seconds + step.seconds)
        self._add_delay(step.seconds)

    def _add_fidgets(self, start: float, end: float) -> None:
        fidgets, rng = [motion for motion in load_motions().values() if motion.is_fidget], self._rng
        while True:
            instance = MotionInstance(fidgets[rng.integers(len(fidgets))], rng)
            if start + instance.seconds > end:
                return
            is_mirrored = bool(rng.integers(2))
            self.entries.append(
                ScheduledMotion(start, self._person, self._pose, instance, None, is_mirrored)
            )
            start += instance.seconds + rng.uniform(0.3, 2)

    def _add_named_walk(self, name: str) -> None:
        """The figure enters at the image's left edge and leaves at its right edge."""
        person = self._person
        off_screen_m = (person.distance_m + 0.4) * CAMERA.cx / CAMERA.fx + 0.8
        origin = person if name == "walk-out" else replace(person, x_m=-off_screen_m)
        destination = person if name == "walk-in" else replace(person, x_m=off_screen_m)
        self._add_walk(origin, destination)
        if name != "walk-in":
            self._person = person
            self.entries[-1] = self.entries[-1]._replace(final_pose=None)

    def _add_walk(self, origin: Person, destination: Person) -> None:
        self._add_transition("standing")
        self._person, self._is_mirrored = destination, False
        self._add_entry(Walk(origin, destination))

    def _add_set(self, step: Step) -> None:
        """Add all repetitions of `step`, with no rest between them."""
        motion, repetitions = load_motions()[step.name], int(step.repetitions)
        if motion.hold:
            check_range(
                f"seconds of {step.name!r}", step.seconds, MIN_HOLD_SECONDS, MAX_STEP_SECONDS
            )
        if motion.cycle:
            self._add_transition(motion.start_posture)
            self._add_motion(step, cycle_count=repetitions)
            return
        for index in range(repetitions):
            if index:
                self._add_delay(0)
            self._add_transition(motion.start_posture, has_rests=not index)
            self._add_motion(step)

    def _add_transition(self, posture: Posture, *, has_rests: bool = True) -> None:
        """Add the motions that lead from the current posture to `posture`, if they differ."""
        while self._posture != posture:
            self._add_motion(Step(EXIT_MOTIONS.get(self._posture) or ENTRY_MOTIONS[posture]))
            if not has_rests:
                self._add_delay(0)

    def _add_motion(self, step: Step, cycle_count: int = 1) -> None:
        motion = load_motions()[step.name]
        if motion.start_posture == "standing":  # otherwise it continues on the same side
            self._is_mirrored = (step.hand or self._person.hand) == "left"
        # Mirroring turns swipe-right into swipe-left, so a mirrored step plays its counterpart.
        played = load_motions()[motion.mirrored] if self._is_mirrored else motion
        instance = MotionInstance(
            played, self._rng, cycle_count=cycle_count, hold_seconds=step.seconds
        )
        self._set_posture(motion.end_posture, played.get_keyframe_pose(-1))
        self._add_entry(instance, step.name if motion.is_action else None)

    def _set_posture(self, posture: Posture, pose: Floats) -> None:
        self._posture, self._pose = posture, pose
        if posture == "seated" and self._person not in self.seated_positions:
            self.seated_positions.append(self._person)
