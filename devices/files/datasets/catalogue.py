"""The public data sets: their file names, labels and storage conventions."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from ....core.events import Span
from ....core.frame import KINECT_FOCAL_PX
from ...options import SourceOptions

# The labels of each data set, starting at action 1.
DATASET_LABELS = {
    "MSRAction3D": (
        "high-arm-wave", "horizontal-arm-wave", "hammer", "hand-catch", "forward-punch",
        "high-throw", "draw-x", "draw-tick", "draw-circle", "hand-clap", "two-hand-wave",
        "side-boxing", "bend", "forward-kick", "side-kick", "jogging", "tennis-swing",
        "tennis-serve", "golf-swing", "pick-up-and-throw",
    ),
    "UTD-MHAD": (
        "swipe-left", "swipe-right", "wave", "clap", "throw", "arm-cross", "basketball-shoot",
        "draw-x", "draw-circle-clockwise", "draw-circle-counter-clockwise", "draw-triangle",
        "bowling", "boxing", "baseball-swing", "tennis-swing", "arm-curl", "tennis-serve", "push",
        "knock", "catch", "pick-up-and-throw", "jog", "walk", "sit-to-stand", "stand-to-sit",
        "lunge", "squat",
    ),
    "MSRGesture3D": (
        "z", "j", "where", "store", "pig", "past", "hungry", "green", "finish", "blue", "bathroom",
        "milk",
    ),
    "MSRDailyActivity3D": (
        "drink", "eat", "read-book", "call-cellphone", "write-on-paper", "use-laptop",
        "use-vacuum-cleaner", "cheer-up", "sit-still", "toss-paper", "play-game",
        "lie-down-on-sofa", "walk", "play-guitar", "stand-up", "sit-down",
    ),
    "NTU RGB+D": (
        "drink-water", "eat-meal", "brushing-teeth", "brushing-hair", "drop", "pickup", "throw",
        "sitting-down", "standing-up", "clapping", "reading", "writing", "tear-up-paper",
        "wear-jacket", "take-off-jacket", "wear-shoe", "take-off-shoe", "wear-glasses",
        "take-off-glasses", "put-on-hat", "take-off-hat", "cheer-up", "hand-waving",
        "kicking-something", "reach-into-pocket", "hopping", "jump-up", "phone-call",
        "playing-with-phone", "typing-on-keyboard", "pointing-to-something", "taking-selfie",
        "check-time", "rub-two-hands", "nod-head", "shake-head", "wipe-face", "salute",
        "put-palms-together", "cross-hands-in-front", "sneeze-or-cough", "staggering", "falling",
        "touch-head", "touch-chest", "touch-back", "touch-neck", "nausea", "use-fan",
        "punching-other-person", "kicking-other-person", "pushing-other-person", "pat-on-back",
        "point-at-other-person", "hugging", "giving-something", "touch-other-pocket",
        "handshaking", "walking-towards", "walking-apart", "put-on-headphone",
        "take-off-headphone", "shoot-at-basket", "bounce-ball", "tennis-bat-swing",
        "juggling-table-tennis-balls", "hush", "flick-hair", "thumb-up", "thumb-down", "ok-sign",
        "victory-sign", "staple-book", "counting-money", "cutting-nails", "cutting-paper",
        "snapping-fingers", "open-bottle", "sniff", "squat-down", "toss-coin", "fold-paper",
        "ball-up-paper", "play-magic-cube", "apply-cream-on-face", "apply-cream-on-hand",
        "put-on-bag", "take-off-bag", "put-into-bag", "take-out-of-bag", "open-box",
        "move-heavy-objects", "shake-fist", "throw-up-hat", "hands-up", "cross-arms",
        "arm-circles", "arm-swings", "running-on-the-spot", "butt-kicks", "cross-toe-touch",
        "side-kick", "yawn", "stretch-oneself", "blow-nose", "hit-with-something", "wield-knife",
        "knock-over", "grab-stuff", "shoot-with-gun", "step-on-foot", "high-five",
        "cheers-and-drink", "carry-together", "take-photo", "follow", "whisper", "exchange-things",
        "support-somebody", "rock-paper-scissors",
    ),
}  # fmt: skip

# Each pattern's groups are the action, the subject and the repetition.
_NAME_PATTERNS = {
    "MSRAction3D": re.compile(r"a(\d+)_s(\d+)_e(\d+)_sdepth\.(?:mat|bin)"),
    "MSRDailyActivity3D": re.compile(r"a(\d+)_s(\d+)_e(\d+)_depth\.bin"),
    "UTD-MHAD": re.compile(r"a(\d+)_s(\d+)_t(\d+)_depth\.mat"),
}
_MSR_GESTURE_NAME = re.compile(r"sub_depth_(\d+)_(\d+)\.mat")
_MSR_GESTURE_REPETITION_COUNT = 3
_CHALEARN_NAME = re.compile(r"k_(\d+)\.avi")
_NTU_NAME = re.compile(r"s(\d{3})c(\d{3})p(\d{3})r(\d{3})a(\d{3})")

KINECT_V2_FOCAL_PX = 365  # at its depth resolution, 512x424
# The fps, focal length in pixels, unit in millimetres and mirroring of each data set's files.
_CONVENTIONS = {
    # The unit is undocumented: 5 mm gives the subjects plausible heights.
    "MSRAction3D": (15, 285, 5, True),
    "UTD-MHAD": (30, 285, 1, True),
    # Crops of 640x480 frames. The unit is undocumented: 8 mm gives plausible hand sizes.
    "MSRGesture3D": (15, KINECT_FOCAL_PX, 8, False),
    "NTU RGB+D": (30, KINECT_V2_FOCAL_PX, 1, True),
}


@dataclass(frozen=True)
class DatasetEntry:
    """A clip of a public data set. Numbers start at 1.

    A ChaLearn file name contains only the video's number within its batch. That number is the
    `repetition`; `action` and `subject` are 0, and `label` is empty. For NTU RGB+D, `repetition`
    is 100 x setup + 10 x camera + replication, so that every clip has a distinct entry.
    """

    dataset: str
    action: int
    label: str
    subject: int
    repetition: int


def identify_dataset_clip(path: str | PurePath) -> DatasetEntry | None:
    """Return the data set clip that has this file name, ignoring case."""
    name = PurePath(path).name.lower()
    for dataset, pattern in _NAME_PATTERNS.items():
        if match := pattern.fullmatch(name):
            return _make_entry(dataset, *map(int, match.groups()))
    if match := _MSR_GESTURE_NAME.fullmatch(name):
        action, repetition = divmod(int(match[2]) - 1, _MSR_GESTURE_REPETITION_COUNT)
        return _make_entry("MSRGesture3D", action + 1, int(match[1]), repetition + 1)
    if match := _NTU_NAME.fullmatch(name):
        setup, camera, subject, replication, action = map(int, match.groups())
        return _make_entry("NTU RGB+D", action, subject, 100 * setup + 10 * camera + replication)
    if match := _CHALEARN_NAME.fullmatch(name):
        return DatasetEntry("ChaLearn", 0, "", 0, int(match[1]))
    return None


def has_fixed_conventions(entry: DatasetEntry | None) -> bool:
    return entry is not None and entry.dataset in _CONVENTIONS


def apply_dataset_conventions(entry: DatasetEntry | None, options: SourceOptions) -> SourceOptions:
    """Return `options` with the frame rate, optics, unit and mirroring of `entry`'s data set."""
    if entry is None or not has_fixed_conventions(entry):
        return options
    fps, focal_px, unit_mm, is_mirrored = _CONVENTIONS[entry.dataset]
    return replace(options, fps=fps, focal_px=focal_px, depth_unit_mm=unit_mm, mirrored=is_mirrored)


def make_label_spans(entry: DatasetEntry | None, duration_ms: int) -> list[Span]:
    """Return the ground truth of a trimmed clip: its label over its whole duration."""
    return [Span(entry.label, 0.0, duration_ms / 1000)] if entry else []


def _make_entry(dataset: str, action: int, subject: int, repetition: int) -> DatasetEntry | None:
    labels = DATASET_LABELS[dataset]
    if not 1 <= action <= len(labels):
        return None
    return DatasetEntry(dataset, action, labels[action - 1], subject, repetition)
