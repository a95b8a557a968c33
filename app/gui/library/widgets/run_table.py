"""The table of a library's training runs."""

from collections.abc import Sequence

from ....library.training_report import TrainingReport
from ...widgets.table import Table

PROTOCOL_TITLES = {
    "": "cross-validation",
    "leave-one-subject-out": "leave one subject out",
    "odd-subjects": "odd subjects train",
    "first-five": "first five subjects train",
    "first-take": "first take trains",
}


class RunTable(Table):
    """Each row carries its `TrainingReport`."""

    def __init__(self) -> None:
        super().__init__("Runs", ["Recipe", "Classifier", "Protocol", "Accuracy", "Date"])

    def show_runs(self, runs: Sequence[TrainingReport], selected: TrainingReport | None) -> None:
        self.clear_rows()
        for run in runs:
            accuracy = run.compute_accuracy()
            texts = [
                f"{run.run_number or '-'}. {run.recipe}{' + everyday' * run.extended}",
                run.classifier_name,
                PROTOCOL_TITLES.get(run.protocol, run.protocol),
                "not tested" if accuracy is None else f"{accuracy:.1%}",
                f"{run.trained_at.astimezone():%Y-%m-%d %H:%M}" if run.trained_at else "",
            ]
            item = self.add_row(texts, run)
            if selected and run.run_number == selected.run_number:
                self.setCurrentItem(item)
