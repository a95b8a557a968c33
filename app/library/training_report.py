"""The result of a library's latest training run, which is stored as `models/result.json`."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from ... import models
from ...devices.atomic import write_atomically
from ...models.data.csv_writer import write_csv
from ...models.data.labels import NO_ACTION
from .library import Library
from .schema import ClipRef, LibraryContents, format_count, format_label

REPORT_FILE_NAME = "result.json"
RUNS_DIRECTORY_NAME = "runs"

_MAX_NAMED_ACTIONS = 8


class TrainingReport(BaseModel):
    """`predictions` holds each clip's label while it was held out, or None if it was not tested.

    `model` is a file name in the models directory. `held_out` is "subjects", "takes" or empty.
    With a `protocol`, that made the predictions instead of cross-validation, and `notes` state its
    limits. The model of a report that `is_archived` is in the directory of runs.
    """

    model_config = ConfigDict(populate_by_name=True)

    version: Literal[1] = 1
    model: str
    recipe: str
    extended: bool
    sustained: list[str] = []
    part: Literal["body", "hand"] = "body"
    held_out: str = Field(validation_alias="left_out", serialization_alias="left_out")
    clips: list[ClipRef]
    predictions: list[str | None] = Field(validation_alias="guesses", serialization_alias="guesses")
    protocol: str = ""
    notes: list[str] = []
    run_number: int = 0
    trained_at: datetime | None = None
    is_archived: bool = False

    @property
    def classifier_name(self) -> str:
        return get_classifier_name(self.recipe)

    @classmethod
    def load(cls, library: Library, path: Path | None = None) -> "TrainingReport | None":
        """Return None if the report is missing or damaged, or its model no longer exists."""
        try:
            data = (path or library.models_directory / REPORT_FILE_NAME).read_bytes()
            report = cls.model_validate_json(data)
        except (OSError, ValueError):
            return None
        is_complete = len(report.clips) == len(report.predictions)
        return report if is_complete and report.get_model_path(library).is_file() else None

    def save(self, library: Library, path: Path | None = None) -> None:
        """The spans' notes are omitted, so that deleting a span leaves no copy of its note."""
        excluded = {"clips": {"__all__": {"annotation": {"note"}}}}
        with write_atomically(path or library.models_directory / REPORT_FILE_NAME) as file:
            file.write(self.model_dump_json(by_alias=True, exclude=excluded).encode())

    def get_model_path(self, library: Library) -> Path:
        subdirectory = RUNS_DIRECTORY_NAME if self.is_archived else ""
        return library.models_directory / subdirectory / Path(self.model).name

    def compute_accuracy(self) -> float | None:
        outcomes = [clip.label == prediction for clip, prediction in self.get_tested_clips()]
        return sum(outcomes) / len(outcomes) if outcomes else None

    def get_tested_clips(self) -> list[tuple[ClipRef, str]]:
        pairs = zip(self.clips, self.predictions, strict=True)
        return [(clip, prediction) for clip, prediction in pairs if prediction is not None]

    def count_untested_clips(self) -> Counter[str]:
        """Count, by label, the clips that had no other subject or take to be trained from."""
        pairs = zip(self.clips, self.predictions, strict=True)
        return Counter(clip.label for clip, prediction in pairs if prediction is None)

    def compute_confusion(self) -> tuple[list[str], Counter[tuple[str, str]]]:
        """Return every label, tested or not, and the count of each (label, prediction) pair."""
        cells = Counter((clip.label, prediction) for clip, prediction in self.get_tested_clips())
        labels = dict.fromkeys([*(clip.label for clip in self.clips), *(p for _, p in cells)])
        return sorted(labels, key=lambda label: label == NO_ACTION), cells

    def get_clips_in_cell(self, label: str, prediction: str) -> list[ClipRef]:
        return [c for c, p in self.get_tested_clips() if (c.label, p) == (label, prediction)]

    def format_summary(self) -> str:
        """Describe the recipe and the test. The accuracy is that of the confusion matrix."""
        part_text = ", on the hand" * (self.part == "hand")
        sentences = [f"Recipe: {self.recipe} with {self.classifier_name}{part_text}."]
        _, cells = self.compute_confusion()
        if total := cells.total():
            correct = sum(count for (label, p), count in cells.items() if label == p)
            sentences.append(f"{correct:,} of {total:,} clips correct ({correct / total:.1%}).")
            sentences.append(self._describe_protocol())
        if not self.protocol and (untested := self.count_untested_clips()):
            names = [f"“{format_label(label)}”" for label in untested][:_MAX_NAMED_ACTIONS]
            if unnamed_count := len(untested) - len(names):
                names.append(f"and {unnamed_count} more")
            remedy = "subject" if self.held_out == "subjects" else "take"
            sentences.append(
                f"Not tested: {format_count(untested.total(), 'clip')} of {', '.join(names)}. "
                f"Testing an action needs another {remedy}."
            )
        return " ".join(sentences)

    def count_changed_clips(self, contents: LibraryContents) -> int:
        """Count the clips that have been added, removed or changed since training."""
        trained, current = (
            {(clip, clip.subject) for clip in clips}
            for clips in (self.clips, select_training_clips(contents, self.part))
        )
        return max(len(trained - current), len(current - trained))

    def export_csv(self, directory: Path) -> None:
        """Write the matrix, each clip's prediction (empty if untested), and the summary."""
        labels, cells = self.compute_confusion()
        matrix_rows = [[label, *(cells[label, other] for other in labels)] for label in labels]
        write_csv(directory / "confusion.csv", ["label", *labels], matrix_rows)
        clip_rows = [
            (
                clip.file,
                clip.subject,
                span.start_ms / 1000,
                span.end_ms / 1000,
                clip.label,
                prediction,
            )
            for clip, prediction in zip(self.clips, self.predictions, strict=True)
            if (span := clip.annotation)
        ]
        header = ("file", "subject", "start", "end", "label", "guess")
        write_csv(directory / "clips.csv", header, clip_rows)
        with write_atomically(directory / "summary.txt") as file:
            file.write(f"{self.format_summary()}\n".encode())

    def export_figures(self, directory: Path) -> None:
        """Write the confusion matrix as a labelled figure, in every format."""
        labels, cells = self.compute_confusion()
        counts = [[cells[label, other] for other in labels] for label in labels]
        title = f"{self.recipe} with {self.classifier_name}"
        if (accuracy := self.compute_accuracy()) is not None:
            title += f", {self.protocol or 'cross-validation'}: {accuracy:.1%}"
        figures, names = models.explanation.figures, [format_label(label) for label in labels]
        for suffix in figures.FIGURE_SUFFIXES:
            figures.write_confusion_figure(directory / f"confusion{suffix}", names, counts, title)

    def _describe_protocol(self) -> str:
        if self.protocol:
            return " ".join([f"The protocol was {self.protocol}.", *self.notes])
        # A clip without a subject may show anyone, including the subject who is held out.
        if self.held_out == "subjects" and all(clip.subject for clip in self.clips):
            return "Each clip was tested by a model that was not trained on its subject."
        return (
            "Each clip was tested by a model that may have been trained on other takes of the same "
            "person, so expect a lower accuracy for new people."
        )


def get_classifier_name(recipe_name: str) -> str:
    """Importing the recipes would delay the window's start. A test keeps the names equal."""
    return "MMCRR" if recipe_name == "mhi-mmcrr" else "KELM"


def select_training_clips(contents: LibraryContents, part: str) -> list[ClipRef]:
    """Return the accepted clips that were recorded for `part`, or all of them if none was."""
    clips = contents.accepted_clips
    return [clip for clip in clips if contents.recordings[clip.file].part == part] or clips
