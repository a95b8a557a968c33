"""The definitions of the bundled models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ...core.frame import Image
from ...core.progress import ProgressCallback, ignore_progress
from ...core.tracking.frame_sampler import collect_observations
from ...devices.files.datasets.catalogue import DATASET_LABELS, identify_dataset_clip
from ...devices.sim import Simulator, Step
from ..data.datasets import exclude_faulty_clips, read_directory_examples
from ..data.examples import NO_ACTION, Example
from ..estimators.calibration import Calibration
from ..model import Model
from ..recipes import Recipe, get_recipe
from ..training.example_features import render_silhouettes
from ..training.trainer import TrainingOptions, train_model
from .everyday import POSES, SUSTAINED_ACTIONS, train_everyday
from .motion_capture import load_capture_spans

_DATASET_DIRECTORIES = {"M": "MSRAction3D", "U": "UTD-MHAD", "G": "MSRGesture3D"}

EVERYDAY_ACTIONS = {
    "wave": "M1 U3",
    "two-hand-wave": "M11",
    "clap": "M10 U4",
    "swipe-left": "U1",
    "swipe-right": "U2",
    "push": "U18",
    "throw": "M6 U5",
    "boxing": "U13",
    "cross-arms": "U6",
    "draw-x": "M7 U8",
    "draw-circle": "M9 U9 U10",
    "bend": "M13",
    "squat": "U27",
    "jog": "M16 U22",
    "forward-kick": "M14",
    "side-kick": "M15",
    "jump": "",
    "jumping-jack": "",
    "sit-down": "U25",
    "stand-up": "U24",
    "fall": "",
    # Negatives: all other actions, except those that closely resemble a label (horizontal wave,
    # hammer, punch, tick, and walking on the spot).
    NO_ACTION: "M4 M12 M17 M18 M19 M20 U7 U11 U12 U14 U15 U16 U17 U19 U20 U21 U26",
}
EVERYDAY_LABELS = (*(label for label in EVERYDAY_ACTIONS if label != NO_ACTION), *POSES)
_PREVIEW_SETUP = {"stand-up": ["sit-down"]}


def _list_dataset_actions(letter: str, count: int | None = None) -> dict[str, str]:
    labels = DATASET_LABELS[_DATASET_DIRECTORIES[letter]][:count]
    return {label: f"{letter}{action}" for action, label in enumerate(labels, 1)}


@dataclass(frozen=True)
class EverydaySettings:
    """The arguments of `train_everyday`, for a model that also learns from rendered motion."""

    labels: tuple[str, ...]
    calibration: Calibration | None
    scale: float


@dataclass(frozen=True)
class PretrainedSpec:
    """`actions` maps each label to action codes: M1 is MSRAction3D's first, and U1 UTD-MHAD's."""

    summary: str
    actions: Mapping[str, str]
    recipe_name: str
    assignments: tuple[str, ...] = ()
    everyday: EverydaySettings | None = None

    @property
    def recipe(self) -> Recipe:
        return get_recipe(self.recipe_name, self.assignments)

    def load_examples(self, data_directory: Path) -> list[Example]:
        """Return the examples in label order. `data_directory` has one directory per data set."""
        letters = {code[0] for codes in self.actions.values() for code in codes.split()}
        examples_by_code: dict[str, list[Example]] = {}
        for letter in letters:
            for example in exclude_faulty_clips(
                read_directory_examples(data_directory / _DATASET_DIRECTORIES[letter])
            ):
                entry = identify_dataset_clip(example.path)
                assert entry is not None
                examples_by_code.setdefault(f"{letter}{entry.action}", []).append(example)
        return [
            replace(example, label=label)
            for label, codes in self.actions.items()
            for code in codes.split()
            for example in examples_by_code.get(code, ())
        ]

    def build_model(
        self, data_directory: Path, progress: ProgressCallback = ignore_progress
    ) -> Model:
        examples = self.load_examples(data_directory)
        if (everyday := self.everyday) is None:
            options = TrainingOptions(sustained=SUSTAINED_ACTIONS, progress=progress)
            model = train_model(examples, self.recipe, options).model
        else:
            spans = load_capture_spans(data_directory / "motion")
            model = train_everyday(
                examples,
                spans,
                everyday.labels,
                self.recipe,
                everyday.calibration,
                scale=everyday.scale,
                progress=progress,
            )
        card = model.card.model_copy(update={"summary": self.summary})
        previews = _render_simulated_previews(model, set(EVERYDAY_LABELS) & set(model.labels))
        return replace(model, card=card, previews=previews)


PRETRAINED_SPECS = {
    "everyday": PretrainedSpec(
        "Twenty-one everyday actions and three held poses, with either hand.",
        EVERYDAY_ACTIONS,
        "motion",
        ("either_hand=true", "variants=9"),
        EverydaySettings(
            EVERYDAY_LABELS,
            Calibration.from_overlap(0.31),
            0.65,
        ),
    ),
    "everyday-mmcrr": PretrainedSpec(
        "The everyday actions and poses, except sitting down and standing up.",
        EVERYDAY_ACTIONS,
        "mhi-mmcrr",
        ("either_hand=true", "max_examples=4500", "weights=0.01,0.01,0.01"),
        # A history image has no direction in time, so these two actions look the same in it.
        EverydaySettings(
            tuple(x for x in EVERYDAY_LABELS if x not in ("sit-down", "stand-up")), None, 0.15
        ),
    ),
    "msr-action3d-mmcrr": PretrainedSpec(
        "The 20 actions of MSRAction3D, by history images and MMCRR.",
        _list_dataset_actions("M"),
        "mhi-mmcrr",
        ("max_examples=2500", "variants=3"),
    ),
    "msr-action3d": PretrainedSpec(
        "The 20 actions of MSRAction3D.",
        _list_dataset_actions("M"),
        "dmm-lbp",
        ("max_examples=1000", "variants=3"),
    ),
    "rgbd-mmcrr": PretrainedSpec(
        "The first five actions of UTD-MHAD, by depth and colour.",
        _list_dataset_actions("U", 5),
        "mhi-mmcrr",
        ("images=dmhi,rdmhi", "variants=9"),
    ),
    "utd-mhad": PretrainedSpec(
        "The 27 actions of UTD-MHAD.",
        _list_dataset_actions("U"),
        "motion",
        ("max_examples=1800", "variants=5"),
    ),
    "msr-gesture3d": PretrainedSpec(
        "Twelve American Sign Language gestures of the hand nearest the camera.",
        _list_dataset_actions("G"),
        "motion",
        ("part=hand", "max_examples=1800", "variants=5"),
    ),
}


def _render_simulated_previews(model: Model, labels: Collection[str]) -> dict[str, Image]:
    previews = {}
    for label in (label for label in model.labels if label in labels):
        simulator = Simulator(colour=False, script=[*_PREVIEW_SETUP.get(label, ()), Step(label)])
        span = simulator.truth(60)[-1]
        first, count = int(span.start * simulator.fps), int((span.end - span.start) * simulator.fps)
        frames = islice(simulator.frames(), first + count)
        clip = collect_observations(frames)
        action_clip = [timed for timed in clip if timed.time_ms >= span.start * 1000 - 200]
        previews[label] = render_silhouettes(action_clip, model.extractor)
    return previews
