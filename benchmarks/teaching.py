"""Accuracy when training on a few takes, and the duration of library operations.

python -m benchmarks.teaching [one-take] [strangers] [movements] [speed] [--seeds 3] [--base FILE]

`one-take` and `strangers` need `--base`: an `everyday` that was trained without the test subjects,
as `benchmarks.streams --models DIRECTORY` saves it. Only test subjects teach and are tested.
"""

import argparse
import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from depthact.app.library import bulk_edits
from depthact.app.library.annotation_editor import AnnotationEditor
from depthact.app.library.library import Library
from depthact.app.library.proposals import generate_proposals
from depthact.app.library.schema import Annotation, Recording
from depthact.devices.files.datasets.catalogue import identify_dataset_clip
from depthact.models.data.datasets import exclude_faulty_clips, read_directory_examples
from depthact.models.data.examples import Example, ExampleReader
from depthact.models.model import Model
from depthact.models.recipes import get_recipe
from depthact.models.store import load_model
from depthact.models.training.example_features import ExampleFeatures
from depthact.models.training.trainer import TrainingOptions, train_model

from .commands import format_times, time_call
from .scenes.compositing import CompositedStream, SceneLayout
from .scenes.office import DATA_DIRECTORY
from .splits import is_depth_subject_in

SAMPLE_COUNT = 3  # random sets of five actions, for each training subject and seed

Split = tuple[list[Example], list[Example]]


def load_dataset(name: str) -> list[Example]:
    return exclude_faulty_clips(read_directory_examples(DATA_DIRECTORY / name))


def load_test_examples(name: str) -> list[Example]:
    return [e for e in load_dataset(name) if is_depth_subject_in("test", int(e.subject))]


def get_repetition(example: Example) -> int:
    entry = identify_dataset_clip(example.path)
    assert entry is not None
    return entry.repetition


def split_by_trial(examples: list[Example], seed: int) -> list[Split]:
    """For each subject, train on one trial and test on the other."""
    training_trial = 1 + seed % 2
    people = [
        [example for example in examples if example.subject == subject]
        for subject in sorted({example.subject for example in examples})
    ]
    return [
        (
            [example for example in subject_examples if get_repetition(example) == training_trial],
            [example for example in subject_examples if get_repetition(example) != training_trial],
        )
        for subject_examples in people
    ]


def split_by_teacher(examples: list[Example], seed: int) -> list[Split]:
    """Train on five of one subject's actions with three trials each; test on the other subjects."""
    rng, splits = np.random.default_rng(seed), []
    for subject in sorted({example.subject for example in examples}):
        subject_examples = [example for example in examples if example.subject == subject]
        eligible_labels = sorted(
            {
                example.label
                for example in subject_examples
                if sum(other.label == example.label for other in subject_examples) == 3
            }
        )
        for _ in range(SAMPLE_COUNT if len(eligible_labels) >= 5 else 0):
            sampled_labels = set(rng.choice(eligible_labels, 5, replace=False))
            test_examples = [
                example
                for example in examples
                if example.subject != subject and example.label in sampled_labels
            ]
            splits.append(
                (
                    [example for example in subject_examples if example.label in sampled_labels],
                    test_examples,
                )
            )
    return splits


def report_accuracy(
    name: str, split: Callable[[list[Example], int], list[Split]], base: Model, seeds: int
) -> None:
    examples, reader = load_test_examples(name), ExampleReader(use_cache=True)
    if any(base.is_trained_on(example.path) for example in examples):
        raise SystemExit(f"--base was trained on test subjects of {name}. Use a held-out model.")
    feature_cache: dict[object, ExampleFeatures] = {}
    recipe = get_recipe("motion")
    vectors = dict(zip(examples, base.extractor.extract_vectors(examples, reader), strict=True))
    seed_accuracies, min_accuracy = [], 1.0
    for seed in range(seeds):
        options = TrainingOptions(
            seed, validate=False, base=base, feature_cache=feature_cache, reader=reader
        )
        accuracies = []
        for training_examples, test_examples in split(examples, seed):
            model = train_model(training_examples, recipe, options).model
            accuracies.append(
                np.mean([model.predict_label(vectors[e])[0] == e.label for e in test_examples])
            )
        seed_accuracies.append(np.mean(accuracies))
        min_accuracy = min(min_accuracy, *accuracies)
    per_seed = ", ".join(f"{mean:.1%}" for mean in seed_accuracies)
    print(
        f"{split.__name__}, {name}: {np.mean(seed_accuracies):.1%} "
        f"(seeds {per_seed}; worst model {min_accuracy:.1%})"
    )


def report_proposals(subject: str) -> None:
    """Score model-free proposals on real clips composited into a simulated room."""
    subject_examples = [
        example
        for example in load_dataset("UTD-MHAD")
        if example.subject == subject and get_repetition(example) == 1
    ]
    stream = CompositedStream(
        [(example.path, example.label) for example in subject_examples], SceneLayout(), fps=15
    )
    proposals, errors_ms = generate_proposals(stream.frames()).suggestions, []
    ground_truth = [
        Annotation(round(1000 * span.start), round(1000 * span.end), span.label)
        for span in stream.truth(math.inf)
    ]
    for expected in ground_truth:
        overlapping = [proposal for proposal in proposals if proposal.compute_overlap_ms(expected)]
        if (
            len(overlapping) == 1
            and sum(bool(overlapping[0].compute_overlap_ms(other)) for other in ground_truth) == 1
        ):
            (proposal,) = overlapping
            errors_ms.append(
                (expected.start_ms - proposal.start_ms, proposal.end_ms - expected.end_ms)
            )
        else:
            print(f"{expected.label} does not match exactly one proposal")
    before_ms, after_ms = np.median(errors_ms, axis=0)
    print(
        f"movements: {len(errors_ms)} of {len(ground_truth)} actions match one proposal, with a "
        f"median margin of {before_ms:.0f} ms before and {after_ms:.0f} ms after"
    )


def report_duration(title: str, function: Callable[[], object]) -> None:
    print(f"{title}: {format_times(*time_call(function))}", flush=True)


def report_mmcrr_speed() -> None:
    training_examples = load_dataset("UTD-MHAD")[:60:2]
    recipe = get_recipe("mhi-mmcrr")
    model = train_model(training_examples[1:], recipe, TrainingOptions(validate=False)).model
    (vector,) = model.extractor.extract_vectors(training_examples[:1])
    rows = recipe.classifier.encode_row(vector)[None]
    report_duration("Adding a take's features to MMCRR", lambda: model.classifier.add(rows, [0]))
    report_duration(
        "Reading that take and extracting its features",
        lambda: list(model.extractor.extract_vectors(training_examples[:1])),
    )


def create_large_library(directory: Path, clip_count: int = 5000) -> Library:
    """Create a library whose index lists `clip_count` recordings. The files do not exist."""
    template = Recording("", 6000)
    recordings = [
        replace(
            template,
            file=f"{index}.mkv",
            subject=f"P{index % 12}",
            annotations=(Annotation(900, 3000, f"a{index % 25}"),),
        )
        for index in range(clip_count)
    ]
    library = Library(directory)
    library.apply_edit("Fill", lambda contents: contents.with_recordings(recordings))
    return library


def report_library_speed(directory: Path) -> None:
    library = create_large_library(directory)
    editor = AnnotationEditor(library, "7.mkv", np.arange(0, 6001, 33))
    report_duration("5,000 clips: opening", lambda: Library(directory).contents.clip_counts)
    report_duration("5,000 clips: saving a span", lambda: editor.add_annotation(4000, 5000, "a1"))
    report_duration(
        "5,000 clips: merging two actions", lambda: bulk_edits.rename_action(library, "a1", "a2")
    )
    report_duration("5,000 clips: undoing that", library.undo)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["one-take", "strangers", "movements", "speed"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--base", type=Path, metavar="FILE")
    parser.add_argument("--subject", default="2")
    options = parser.parse_args(arguments)
    for part, split, name in (
        ("one-take", split_by_trial, "UTD-MHAD"),
        ("strangers", split_by_teacher, "MSRAction3D"),
    ):
        if part in options.parts:
            if options.base is None:
                parser.error(f"{part} needs --base FILE, a model trained without the test subjects")
            report_accuracy(name, split, load_model(options.base), options.seeds)
    if "movements" in options.parts:
        report_proposals(options.subject)
    if "speed" in options.parts:
        with tempfile.TemporaryDirectory() as temporary_directory:
            report_mmcrr_speed()
            report_library_speed(Path(temporary_directory))


if __name__ == "__main__":
    main()
