"""The scenes of each row. They depend only on the split, never on a model or its seed."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle, islice, pairwise, zip_longest
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator

from depthact.core.clock import RATE_HZ
from depthact.devices.sim import ALL_ACTIONS, Step, Stereo
from depthact.devices.sim.retargeting import Build
from depthact.models.data.examples import Example
from depthact.models.data.labels import NO_ACTION
from depthact.models.pretrained.capture_streams import label_poses
from depthact.models.pretrained.everyday import SUSTAINED_ACTIONS
from depthact.models.pretrained.specs import EVERYDAY_ACTIONS

from ..scenes.compositing import REST_SECONDS
from ..scenes.room_scenes import ClipScript, RoomScene
from ..scenes.takes import Take, group_into_takes, label_held_pose, relabel_take, remove_pauses
from ..scenes.visits import SimulatorScene, sample_visit
from ..splits import (
    UNKNOWN_ACTIONS,
    UNKNOWN_SOURCE_LABELS,
    Split,
    load_depth_examples,
    load_split_spans,
)

Scene = RoomScene | SimulatorScene
Item = TypeVar("Item")

SET_SIZE, TAUGHT_COUNT = 7, 3
_POSE_LABELS = {
    "make_the_letter_t": "t-pose",
    "make_the_letter_y": "arms-up",
    "raise_your_hand": "hand-up",
    "raise_your_other_hand": "hand-up",
}
_MAX_CLIPS_PER_STREAM = 8
_TRANSITION_SECONDS = 2 / RATE_HZ  # a morph between two clips, in place of a jump cut
_REPETITION_COUNT = 4
_CONDITION_STREAM_COUNT = 5  # of real clips, under each degraded condition
_MIN_IDLE_FRAMES = 30 * 60 * RATE_HZ
_MAX_NEGATIVE_FRAMES = 8 * RATE_HZ
_MIN_POSE_FRAMES = RATE_HZ // 2
_FRAMES_AFTER_FALL = 2 * RATE_HZ


@cache
def _load_action_clips(split: Split) -> list[Example]:
    actions = {label: codes for label, codes in EVERYDAY_ACTIONS.items() if label != NO_ACTION}
    return load_depth_examples(split, actions)


def _group_items(items: Sequence[Item], get_key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[get_key(item)].append(item)
    return list(groups.values())


def _interleave_groups(groups: Sequence[Sequence[Item]]) -> list[Item]:
    """Return the first item of every group, then the second, so that any prefix is balanced."""
    return [item for items in zip_longest(*groups) for item in items if item is not None]


class SceneCatalogue:
    """Builds the scenes of the row `name`. Each row has its own random sequence."""

    def __init__(self, split: Split, name: str) -> None:
        self._split = split
        self._rng: Generator = np.random.default_rng(zlib.crc32(f"{split} {name}".encode()))

    def list_msrc12(self) -> list[Scene]:
        """One whole take of each mapped gesture by each subject."""
        takes = [take for take in self._load_takes("msrc12") if take.get_ground_truth()]
        groups = _group_items(takes, lambda take: (take.subject, take.source_label))
        return [self._create_scene(group[0]) for group in groups]

    def list_kindergator(self) -> list[Scene]:
        """The held poses have their own row."""
        takes = [t for t in self._load_takes("kindergator") if t.source_label not in _POSE_LABELS]
        return [self._create_scene(take) for take in takes if take.get_ground_truth()]

    def list_other_gestures(self) -> list[Scene]:
        takes = self._sample_negatives("msrc12", 14) + self._sample_negatives("kindergator", 22)
        return list(map(self._create_scene, takes))

    def list_daily_activities(self) -> list[Scene]:
        takes = self._sample_negatives("smartfall", 27) + self._sample_negatives("msrdaily", 20)
        return list(map(self._create_scene, takes))

    def list_picking_up(self) -> list[Scene]:
        takes = [t for t in self._load_takes("smartfall") if t.source_label == "pick_up_object"]
        return list(map(self._create_scene, self._sample_takes(takes, 14)))

    def list_idling(self) -> list[Scene]:
        """Every take, repeated with other bodies and rooms until there are 30 minutes."""
        takes, frame_count = [], 0
        for take in cycle(self._load_takes("reactidle")):
            takes.append(take)
            if (frame_count := frame_count + take.stop) >= _MIN_IDLE_FRAMES:
                break
        return list(map(self._create_scene, takes))

    def list_whole_body(self) -> list[Scene]:
        """Falls, sitting down, standing up and hops. Kinder-Gator has the other jumps."""
        smartfall, msrdaily, hdm05 = map(self._load_takes, ("smartfall", "msrdaily", "hdm05"))
        falls = [
            take.truncate(span.last + _FRAMES_AFTER_FALL)
            for take in smartfall
            for span in take.spans
            if span.label == "fall"
        ]
        takes = self._sample_takes(falls, 25)
        for candidates, count in ((smartfall, 6), (msrdaily, 12), (hdm05, 5)):
            matches = [t for t in candidates if t.labels & {"sit-down", "stand-up", "jump"}]
            takes += self._sample_takes(matches, count)
        return list(map(self._create_scene, takes))

    def list_poses(self) -> list[Scene]:
        """Every take twice, with different bodies and rooms."""
        takes = [
            label_held_pose(take, _POSE_LABELS[take.source_label])
            for take in self._load_takes("kindergator")
            if take.source_label in _POSE_LABELS
        ]
        return list(map(self._create_scene, 2 * takes))

    def list_verified_poses(self) -> list[Scene]:
        """The scenes of `list_poses` whose joints show the pose. Some people form a T otherwise."""

        def has_pose(scene: Scene) -> bool:
            take = scene.scripts[0] if isinstance(scene, RoomScene) else None
            assert isinstance(take, Take)
            poses = label_poses(take.compute_transforms(Build()))
            return np.count_nonzero(poses == take.spans[0].label) >= _MIN_POSE_FRAMES

        return list(filter(has_pose, SceneCatalogue(self._split, "poses").list_poses()))

    def list_exercise_sets(self) -> list[Scene]:
        """The last seven repetitions without pauses. The companion has the first three."""
        scenes: list[Scene] = []
        for unlabelled in self._load_takes("uiprmd"):
            take = relabel_take(unlabelled, unlabelled.source_label)
            if len(take.spans) >= SET_SIZE + TAUGHT_COUNT:
                taught = take.spans[:TAUGHT_COUNT]
                companion = replace(take, spans=taught, stop=taught[-1].max_index + 1)
                tested = remove_pauses(take.spans[-SET_SIZE:])
                scenes.append(self._create_scene(tested, companion=companion))
        return scenes

    def list_unknown_rendered(self) -> list[Scene]:
        """The skeletons of UTD-MHAD are omitted, because the real row has their depth clips."""
        takes = [
            replace(take, spans=take.spans[:TAUGHT_COUNT], stop=take.spans[:TAUGHT_COUNT][-1].last)
            for take in self._load_takes("kindergator") + self._load_takes("uiprmd")
            if take.source_label in UNKNOWN_SOURCE_LABELS
        ]
        return [self._create_scene(relabel_take(take, take.source_label)) for take in takes]

    def list_unknown_real(self) -> list[Scene]:
        examples = load_depth_examples(self._split, UNKNOWN_ACTIONS)
        return [self._create_scene(self._add_rests(clips)) for clips in self._split_clips(examples)]

    def list_with_rests(self) -> list[Scene]:
        return [self._create_scene(self._add_rests(clips)) for clips in self._sample_streams()]

    def list_without_rests(self) -> list[Scene]:
        scripts = [
            self._create_script(clips, [0.5, *[_TRANSITION_SECONDS] * (len(clips) - 1), 0.5])
            for clips in self._sample_streams()
        ]
        return [self._create_scene(replace(script, trim=True)) for script in scripts]

    def list_repeated(self) -> list[Scene]:
        """Two subjects for each action that has a fixed duration and ends where it starts."""
        excluded = (*SUSTAINED_ACTIONS, "sit-down", "stand-up")
        examples = [e for e in _load_action_clips(self._split) if e.label not in excluded]
        rests = [0.5, *[_TRANSITION_SECONDS] * (_REPETITION_COUNT - 1), 0.5]
        scenes: list[Scene] = []
        for label_examples in _group_items(examples, lambda example: example.label):
            # A clip's name starts with its action: the two directions of a circle stay apart.
            sets = _group_items(label_examples, lambda e: (e.subject_key, e.path.name[:3]))
            for trials in self._shuffle_items(sets)[:2]:
                script = self._create_script(list(islice(cycle(trials), _REPETITION_COUNT)), rests)
                scenes.append(self._create_scene(replace(script, trim=True)))
        return scenes

    def list_drifting(self) -> list[Scene]:
        return [self._create_scene(s, drift_m_per_s=0.18) for s in self._iter_condition_scripts()]

    def list_turned(self) -> list[Scene]:
        pairs = zip(self._iter_condition_scripts(), cycle((45, -45)))
        return [self._create_scene(script, turn_degrees=turn) for script, turn in pairs]

    def list_stereo(self) -> list[Scene]:
        return [self._create_scene(s, sensor=Stereo(40)) for s in self._iter_condition_scripts()]

    def list_box(self) -> list[Scene]:
        """A forward kick would pass through the box, so it is omitted."""
        scripts = self._iter_condition_scripts(excluded_label="forward-kick")
        return [self._create_scene(script, has_box=True) for script in scripts]

    def list_dark_torso(self) -> list[Scene]:
        scripts = self._iter_condition_scripts()
        return [self._create_scene(script, torso_hole_fraction=0.5) for script in scripts]

    def list_three_people(self) -> list[Scene]:
        scripts = list(map(self._add_rests, self._sample_streams()))
        starts = range(0, len(scripts) - 2, 3)
        return [self._create_scene(*scripts[i : i + 3], turn_degrees=0) for i in starts][:3]

    def list_scripted_motions(self) -> list[Scene]:
        seed = self._sample_seed()
        scripts = [
            [Step(name, 2.5)] for name in ALL_ACTIONS if name not in ("sit-down", "stand-up")
        ]
        scripts.append([Step("sit-down"), Step("stand-up")])
        return [SimulatorScene(script, seed, 1.0) for script in scripts]

    def list_visits(self) -> list[Scene]:
        return [sample_visit(self._rng) for _ in range(8)]

    def list_quiet(self) -> list[Scene]:
        """An empty room, standing, fidgeting and walking, in that order."""
        steps = Step("empty", 60), Step("idle", 120), Step("fidget", 300)
        scenes: list[Scene] = [SimulatorScene([s], self._sample_seed(), s.seconds) for s in steps]
        walks: list[str | float | Step] = [
            "walk-in",
            4,
            "walk-out",
            Step("empty", 2),
            "walk-across",
        ]
        return [*scenes, SimulatorScene(walks * 4, self._sample_seed(), 100)]

    def _sample_seed(self) -> int:
        return int(self._rng.integers(2**31))

    def _shuffle_items(self, items: Sequence[Item]) -> list[Item]:
        return [items[index] for index in self._rng.permutation(len(items))]

    def _create_scene(self, *scripts: Take | ClipScript, **options: Any) -> RoomScene:
        return RoomScene(scripts, self._sample_seed(), self._split == "test", **options)

    def _load_takes(self, dataset: str) -> list[Take]:
        return group_into_takes(load_split_spans(self._split), dataset)

    def _sample_takes(self, takes: Sequence[Take], count: int) -> list[Take]:
        """Return `count` random takes, with the source labels equally frequent."""
        groups = _group_items(self._shuffle_items(takes), lambda take: take.source_label)
        return _interleave_groups(groups)[:count]

    def _sample_negatives(self, dataset: str, count: int) -> list[Take]:
        excluded = {*_POSE_LABELS, *UNKNOWN_SOURCE_LABELS, "pick_up_object"}
        takes = [
            take.truncate(take.spans[0].first + _MAX_NEGATIVE_FRAMES)
            for take in self._load_takes(dataset)
            if take.labels == {NO_ACTION} and take.source_label not in excluded
        ]
        return self._sample_takes(takes, count)

    def _sample_streams(self) -> list[list[Example]]:
        """Return one random clip of each label by each subject, so equal labels never adjoin."""
        examples = self._shuffle_items(_load_action_clips(self._split))
        groups = _group_items(examples, lambda example: (example.subject_key, example.label))
        return self._split_clips([group[0] for group in groups])

    def _split_clips(self, examples: Sequence[Example]) -> list[list[Example]]:
        """Return streams of one subject each. Standing up directly follows sitting down."""
        subject_streams = []
        for clips in _group_items(self._shuffle_items(examples), lambda e: e.subject_key):
            standing_up = [clip for clip in clips if clip.label == "stand-up"]
            units = [
                [clip, *standing_up] if clip.label == "sit-down" else [clip]
                for clip in clips
                if clip.label != "stand-up"
            ]
            stream_count = -(-len(units) // _MAX_CLIPS_PER_STREAM)
            bounds = np.linspace(0, len(units), stream_count + 1).round().astype(int)
            subject_streams.append(
                [[clip for unit in units[a:b] for clip in unit] for a, b in pairwise(bounds)]
            )
        return _interleave_groups(subject_streams)

    def _iter_condition_scripts(self, excluded_label: str = "") -> Iterator[ClipScript]:
        for clips in self._sample_streams()[:_CONDITION_STREAM_COUNT]:
            yield self._add_rests([clip for clip in clips if clip.label != excluded_label])

    def _add_rests(self, clips: Sequence[Example]) -> ClipScript:
        rests = self._rng.uniform(*REST_SECONDS, len(clips) - 1).tolist()
        return self._create_script(clips, [0.5, *rests, 0.5])

    def _create_script(self, clips: Sequence[Example], rests: Sequence[float]) -> ClipScript:
        return ClipScript([(clip.path, clip.label) for clip in clips], rests)
