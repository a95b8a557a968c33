"""Training a model on a library, and saving it in the library's models directory."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime

from ...core.errors import DepthactError
from ...core.progress import ProgressCallback
from ...core.tracking.result import Part
from ...devices.atomic import remove_stale_temporary_files
from ...models.data.labels import NameCanonicalizer
from ...models.evaluation.evaluator import evaluate_recipe
from ...models.model import Model
from ...models.store import DEFAULT_MODEL, load_model, save_model
from ...models.training.trainer import TrainingOptions, train_model
from ..training_setup import prepare_training
from .cache import FeatureCache
from .cache_entries import CacheEntries
from .examples import check_files_exist, clip_to_example
from .library import TEMPORARY_FILE_MAX_AGE_SECONDS, Library
from .observation_cache import LibraryReader
from .provenance import get_model_file_name, get_provenance_path, save_provenance
from .runs import archive_run, load_runs
from .training_report import TrainingReport, select_training_clips


def train_library(
    library: Library,
    recipe_name: str,
    *,
    extend: bool,
    progress: ProgressCallback,
    sustained: Collection[str] = (),
    part: Part = "body",
    protocol: str = "",
) -> TrainingReport:
    """Train on the clips of `part`. With `extend`, add to the bundled model and use its recipe.

    `protocol` tests the recipe in place of cross-validation. The model still learns every clip.
    """
    contents = library.contents
    clips = select_training_clips(contents, part)
    if not clips:
        raise DepthactError("The library has no labelled clips. Record or label a few takes.")
    progress("Preparing", 0, 1)
    examples = [clip_to_example(library, contents, clip) for clip in clips]
    subjects = NameCanonicalizer()
    examples = [replace(example, subject=subjects(example.subject)) for example in examples]
    check_files_exist(examples)
    library.ensure_writable()
    cache_directories = map(library.get_cache_directory, contents.recordings)
    for directory in (library.models_directory, *cache_directories):
        remove_stale_temporary_files(directory, TEMPORARY_FILE_MAX_AGE_SECONDS)

    setup = prepare_training(
        examples,
        "motion" if extend else recipe_name,
        TrainingOptions(
            sustained={c.label for c in clips} & set(sustained),
            reader=LibraryReader(CacheEntries.from_library(library), use_cache=True),
            progress=progress,
        ),
        settings=[] if part == "body" else [f"part={part}"],
        extended_model=load_model(DEFAULT_MODEL) if extend else None,
    )
    # The protocol runs first, so that one that does not suit the data fails at once.
    evaluation = (
        evaluate_recipe(setup.examples, setup.recipe, protocol, setup.options) if protocol else None
    )
    cache = FeatureCache(library, f"{DEFAULT_MODEL}+" * extend + setup.recipe.name)
    result = train_model(setup.examples, setup.recipe, replace(setup.options, feature_cache=cache))

    card = result.model.card
    credits = [*card.credits, *(contents.recordings[clip.file].credit for clip in clips)]
    card = card.model_copy(update={"credits": tuple(filter(None, dict.fromkeys(credits)))})
    library_labels = {e.label: clip.label for e, clip in zip(setup.examples, clips, strict=True)}
    predictions = result.held_out_predictions
    if evaluation is not None:
        tested = {prediction.example: prediction.label for prediction in evaluation.predictions}
        predictions = [tested.get(example) for example in setup.examples]
    report = TrainingReport(
        model=get_model_file_name(setup.recipe.name, part, extended=extend),
        recipe=setup.recipe.name,
        extended=extend,
        sustained=sorted(sustained),
        part=part,
        held_out=card.validation.held_out if card.validation else "",
        clips=clips,
        predictions=[p and library_labels.get(p, p) for p in predictions],
        protocol=protocol,
        notes=evaluation.notes if evaluation else [],
        trained_at=datetime.now(UTC),
    )
    progress("Saving", 0, 1)
    _save_result(library, replace(result.model, card=card), report)
    return report


def _save_result(library: Library, model: Model, report: TrainingReport) -> None:
    """Save under the lock, so that a recording deleted during training cannot reach the disk."""
    with library.lock_for_editing():
        recordings = library.contents.recordings
        if deleted_files := {clip.file for clip in report.clips} - recordings.keys():
            raise DepthactError(
                f"{min(deleted_files)} was deleted during training, so the model was not saved. "
                "Train again."
            )
        model_path = report.get_model_path(library)
        # Without provenance, emptying the trash inspects the model itself. That is the safe state
        # if the process is killed between these writes.
        get_provenance_path(model_path).unlink(missing_ok=True)
        save_model(model, model_path, silhouettes=True)
        save_provenance(model_path, (recordings[clip.file] for clip in report.clips))
        report.run_number = max((run.run_number for run in load_runs(library)), default=0) + 1
        report.save(library)
        archive_run(library, report)
