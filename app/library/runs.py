"""A library's earlier training runs: a copy of each one's model, provenance and report."""

from pathlib import Path

from ...devices.atomic import write_atomically
from .library import Library
from .provenance import get_provenance_path
from .training_report import RUNS_DIRECTORY_NAME, TrainingReport

MAX_RUN_COUNT = 20  # a model has up to 10 MB


def get_runs_directory(library: Library) -> Path:
    return library.models_directory / RUNS_DIRECTORY_NAME


def list_run_models(library: Library) -> list[Path]:
    return sorted(get_runs_directory(library).glob("run-*.npz"))


def load_runs(library: Library) -> list[TrainingReport]:
    """Return the readable runs, newest first."""
    paths = (path.with_suffix(".json") for path in list_run_models(library))
    reports = filter(None, (TrainingReport.load(library, path) for path in paths))
    return sorted(reports, key=lambda report: -report.run_number)


def archive_run(library: Library, report: TrainingReport) -> None:
    """Copy the model of `report`, and delete the oldest runs. The caller holds the editing lock."""
    name = f"run-{report.run_number}-{report.recipe}.npz"
    archived = report.model_copy(update={"model": name, "is_archived": True})
    source_path, model_path = report.get_model_path(library), archived.get_model_path(library)
    for source, destination in (
        (get_provenance_path(source_path), get_provenance_path(model_path)),
        (source_path, model_path),
    ):
        with write_atomically(destination) as file:
            file.write(source.read_bytes())
    archived.save(library, model_path.with_suffix(".json"))
    for run in load_runs(library)[MAX_RUN_COUNT:]:
        run.get_model_path(library).unlink()
    delete_orphaned_run_files(library)


def delete_orphaned_run_files(library: Library) -> None:
    """Delete the reports and provenance of the runs whose model has been deleted."""
    names = {path.stem for path in list_run_models(library)}
    for path in get_runs_directory(library).glob("run-*.json"):
        if path.name.partition(".")[0] not in names:
            path.unlink()
