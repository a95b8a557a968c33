"""Evaluation protocols, which split examples into a training set and a test set."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...core.errors import DepthactError
from ...devices.files.datasets.catalogue import DatasetEntry, identify_dataset_clip
from ...devices.files.paths import natural_sort_key
from ..data.datasets import exclude_faulty_clips
from ..data.examples import Example
from ..data.labels import NO_ACTION, fold_name

ACTION_SETS = {
    "AS1": (2, 3, 5, 6, 10, 13, 18, 20),
    "AS2": (1, 4, 7, 8, 9, 11, 12, 14),
    "AS3": (6, 14, 15, 16, 17, 18, 19, 20),
}
# Leave-one-subject-out divides the subjects into this many blocks. A block's splits share a
# codebook that has seen none of its subjects, so each clip is described this many times at most.
_CODEBOOK_COUNT = 3


@dataclass(frozen=True)
class Split:
    """Clips are pooled within a `group`, and the accuracies of different groups are averaged.

    If `codebook_examples` is not empty, only that part of `training` fits the codebook. Consecutive
    splits that have the same part share their features.
    """

    training: list[Example]
    testing: list[Example]
    group: str = ""
    codebook_examples: Sequence[Example] = ()


def split_examples(examples: Sequence[Example], protocol: str) -> list[Split]:
    if protocol not in PROTOCOLS:
        raise DepthactError(
            f"There is no protocol {protocol!r}. Use one of {', '.join(PROTOCOLS)}."
        )
    selected = list(examples) if protocol == "first-five" else exclude_faulty_clips(list(examples))
    splits = PROTOCOLS[protocol](selected)
    for split in splits:
        for side, role in ((split.training, "train"), (split.testing, "test")):
            if all(example.label == NO_ACTION for example in side):
                raise DepthactError(
                    f"The protocol {protocol} leaves no clip of this data to {role} on. "
                    "Add subjects or takes, or choose another --protocol."
                )
    return splits


def select_default_protocol(examples: Sequence[Example]) -> str:
    """Return a cross-subject protocol if there are several subjects, and else `first-take`.

    Clips without a subject may show any of the named subjects, so they are not a further subject.
    """
    subjects = {fold_name(example.subject) for example in examples if example.subject}
    if len(subjects) < 2:
        return "first-take"
    entries = [identify_dataset_clip(example.path) for example in examples]
    uses_odd_subjects = all(
        entry and entry.dataset in ("MSRAction3D", "UTD-MHAD") for entry in entries
    )
    has_both_parities = (
        uses_odd_subjects and len({_parse_subject_number(subject) % 2 for subject in subjects}) == 2
    )
    return "odd-subjects" if has_both_parities else "leave-one-subject-out"


def _parse_subject_number(subject: str) -> int:
    numbers = re.findall(r"[0-9]+", subject)
    if len(numbers) != 1:
        raise DepthactError(
            f"This protocol needs numbered subjects, and one is {subject!r}. Number them, or use "
            "--protocol leave-one-subject-out or first-take."
        )
    return int(numbers[0])


def _partition_examples(
    examples: list[Example], is_training: Callable[[Example], bool], group: str = ""
) -> Split:
    sides: dict[bool, list[Example]] = {True: [], False: []}
    for example in examples:
        sides[is_training(example)].append(example)
    return Split(sides[True], sides[False], group)


def _is_odd_subject(example: Example) -> bool:
    return _parse_subject_number(example.subject) % 2 == 1


def _is_other_subject(subject: str, example: Example) -> bool:
    return fold_name(example.subject) != subject


def _split_by_subject(examples: list[Example]) -> list[Split]:
    subjects = sorted({fold_name(example.subject) for example in examples}, key=natural_sort_key)
    if "" in subjects:
        unnamed = next(example for example in examples if not example.subject)
        raise DepthactError(
            f"{unnamed} has no subject. Name every subject, or use --protocol first-take."
        )
    blocks = {name: i * _CODEBOOK_COUNT // len(subjects) for i, name in enumerate(subjects)}
    codebook_examples = {
        block: [example for example in examples if blocks[fold_name(example.subject)] != block]
        for block in set(blocks.values())
    }
    return [
        replace(
            _partition_examples(examples, partial(_is_other_subject, subject)),
            codebook_examples=codebook_examples[block],
        )
        for subject, block in blocks.items()
    ]


def _split_by_first_take(examples: list[Example]) -> list[Split]:
    take_counts: Counter[tuple[str, str]] = Counter()

    def is_first(example: Example) -> bool:
        key = fold_name(example.subject_key), example.label
        take_counts[key] += 1
        return take_counts[key] == 1

    return [_partition_examples(examples, is_first)]


def _identify_msr_clip(example: Example) -> DatasetEntry:
    entry = identify_dataset_clip(example.path)
    if entry is None or entry.dataset != "MSRAction3D":
        raise DepthactError(
            f"The AS protocols are for MSRAction3D, and {example.path} is not one of its clips. "
            "Choose another --protocol."
        )
    return entry


def _split_action_sets(
    is_training: Callable[[Example], bool], examples: list[Example]
) -> list[Split]:
    return [
        _partition_examples(
            [e for e in examples if _identify_msr_clip(e).action in actions], is_training, name
        )
        for name, actions in ACTION_SETS.items()
    ]


PROTOCOLS: dict[str, Callable[[list[Example]], list[Split]]] = {
    "odd-subjects": lambda examples: [_partition_examples(examples, _is_odd_subject)],
    "first-five": lambda examples: [
        _partition_examples(examples, lambda e: _parse_subject_number(e.subject) <= 5)
    ],
    "leave-one-subject-out": _split_by_subject,
    "first-take": _split_by_first_take,
    "as-test-one": partial(_split_action_sets, lambda e: _identify_msr_clip(e).repetition == 1),
    "as-test-two": partial(_split_action_sets, lambda e: _identify_msr_clip(e).repetition <= 2),
    "as-cross-subject": partial(_split_action_sets, _is_odd_subject),
}
