"""Examples from the public data sets, and from directories with a subdirectory per label."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import DepthactError
from ...devices.factory import find_clips, open_source
from ...devices.files.datasets.catalogue import DatasetEntry, identify_dataset_clip
from ...devices.options import SourceOptions
from .examples import Example
from .labels import NameCanonicalizer, normalize_label, sanitize_name

DATASET_CREDITS = {
    "MSRAction3D": "MSRAction3D: Li, Zhang and Liu, CVPR Workshops 2010",
    "MSRGesture3D": "MSRGesture3D: Kurakin, Zhang and Liu 2012, and Wang et al., ECCV 2012",
    "MSRDailyActivity3D": "MSRDailyActivity3D: Wang, Liu, Wu and Yuan, CVPR 2012",
    "NTU RGB+D": "NTU RGB+D: Shahroudy, Liu, Ng and Wang, CVPR 2016, for research only",
    "UTD-MHAD": "UTD-MHAD: Chen, Jafari and Kehtarnavaz, ICIP 2015",
    "ChaLearn": "ChaLearn Gesture Dataset (CGD2011), for research only",
}

# Clips as (action, subject, repetition). Papers use the other 557 MSRAction3D clips.
_FAULTY_MSR_ACTION_CLIPS = {
    (2, 3, 2), (4, 3, 1), (7, 4, 1), (13, 9, 1), (13, 9, 2), (13, 9, 3), (14, 3, 1), (20, 7, 1),
    (20, 7, 3), (20, 10, 3),
}  # fmt: skip
_EMPTY_MSR_GESTURE_CLIPS = {(5, 8, 1), (5, 8, 2), (5, 8, 3)}
# Directory names that partition a data set, and so are not labels.
_PARTITION_NAME_PATTERN = re.compile(
    r"train(ing)?|test(ing)?|val(idation)?|depth.*|.*_depth|msr.*|utd.*|as[123]"
    r"|(s|sub|subject|part|fold|set|split)?[ _-]?\d+",
    re.IGNORECASE,
)


def read_directory_examples(directory: Path, options: SourceOptions | None = None) -> list[Example]:
    """Return `scan_directory`, and refuse a clip that has no label."""
    return require_labels(directory, scan_directory(directory, options))


def require_labels(path: Path, examples: list[Example]) -> list[Example]:
    """Return the `examples` that were found at `path`, after checking that each has a label."""
    inputs = "a library, a data set, a directory with a subdirectory per label, or a CSV manifest"
    if not examples and path.is_dir():
        raise DepthactError(f"{path} holds no depth clips. Give {inputs}.")
    for example in examples:
        if not example.label:
            raise DepthactError(
                f"{example.path} has no label. Move it into a subdirectory named after its "
                f"action, or give {inputs}."
            )
    return examples


def scan_directory(directory: Path, options: SourceOptions | None = None) -> list[Example]:
    """Return the examples of every clip below `directory`.

    A data set's clips are labelled by their file names, and other clips by their paths:
    `LABEL/clip` or `LABEL/SUBJECT/clip`. Any other clip has an empty label.
    """
    options = options or SourceOptions()
    entries = {path: identify_dataset_clip(path) for path in find_clips(directory)}
    nested_entries = {path: entry for path, entry in entries.items() if path.parent != directory}
    is_dataset = all(nested_entries.values()) and not _is_sorted_by_label(directory, nested_entries)
    dataset_clips = {}  # keyed so that a clip that is stored in two formats is read once
    examples = []
    labels, subjects = NameCanonicalizer(), NameCanonicalizer()
    for path, entry in entries.items():
        names = [sanitize_name(name) for name in path.relative_to(directory).parts[:-1]]
        if entry and (is_dataset or not names):
            dataset_clips[entry, entry.subject or path] = path
            continue
        label, subject, *_ = *names, "", ""
        subject = str(entry.subject) if entry and entry.subject else subjects(subject)
        examples.append(Example(path, labels(normalize_label(label)), subject, options=options))
    for (entry, _), path in dataset_clips.items():
        examples += _read_dataset_clip(path, entry, options)
    return examples


def scan_file(path: Path, options: SourceOptions | None = None) -> list[Example]:
    """Return the examples of a data set's clip, or one with an empty label for another file."""
    options = options or SourceOptions()
    if entry := identify_dataset_clip(path):
        return _read_dataset_clip(path, entry, options)
    return [Example(path, options=options)]


def exclude_faulty_clips(examples: Sequence[Example]) -> list[Example]:
    """Return `examples` without the ten faulty MSRAction3D clips that papers exclude."""

    def is_faulty(entry: DatasetEntry | None) -> bool:
        return (
            entry is not None
            and entry.dataset == "MSRAction3D"
            and _get_clip_id(entry) in _FAULTY_MSR_ACTION_CLIPS
        )

    return [example for example in examples if not is_faulty(identify_dataset_clip(example.path))]


def is_hand_dataset(examples: Sequence[Example]) -> bool:
    entries = (identify_dataset_clip(example.path) for example in examples)
    return all(entry and entry.dataset == "MSRGesture3D" for entry in entries)


def _get_clip_id(entry: DatasetEntry) -> tuple[int, int, int]:
    return entry.action, entry.subject, entry.repetition


def _is_sorted_by_label(directory: Path, entries: Mapping[Path, DatasetEntry | None]) -> bool:
    """Return whether the subdirectories that hold a data set's clips are the user's own labels."""
    groups: dict[str, list[DatasetEntry]] = defaultdict(list)
    for path, entry in entries.items():
        if path == directory or not entry or not entry.action:
            return False
        groups[path.relative_to(directory).parts[0]].append(entry)
    actions = [{(entry.dataset, entry.action) for entry in group} for group in groups.values()]
    subjects = [{entry.subject for entry in group} for group in groups.values()]
    is_by_action = all(len(s) == 1 for s in actions) and len(set().union(*actions)) == len(groups)
    if len(groups) == 1:
        return is_by_action and not _PARTITION_NAME_PATTERN.fullmatch(min(groups))
    is_by_subject = all(len(s) == 1 for s in subjects) and len(set().union(*subjects)) > 1
    is_partition = is_by_subject or any(map(_PARTITION_NAME_PATTERN.fullmatch, groups))
    return is_by_action or not is_partition


def _read_dataset_clip(path: Path, entry: DatasetEntry, options: SourceOptions) -> list[Example]:
    if entry.dataset == "MSRGesture3D" and _get_clip_id(entry) in _EMPTY_MSR_GESTURE_CLIPS:
        return []
    if entry.dataset != "ChaLearn":
        return [Example(path, entry.label, str(entry.subject), options=options)]
    with open_source(path, replace(options, colour=False)) as source:
        spans = source.truth(math.inf)
    subject = sanitize_name(path.parent.name)
    return [Example(path, span.label, subject, span.start, span.end, options) for span in spans]
