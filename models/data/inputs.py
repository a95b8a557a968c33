"""Reading the examples at a path: a directory, a manifest or a single clip."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.errors import DepthactError
from ...devices.files.datasets.catalogue import identify_dataset_clip
from ...devices.files.fakenect import INDEX_FILENAME as FAKENECT_INDEX_FILENAME
from ...devices.options import SourceOptions
from .csv_reader import TABLE_SUFFIXES
from .datasets import scan_directory, scan_file
from .examples import Example
from .label_records import LabelFileOptions
from .label_table import list_manifest_labels
from .labels import NameCanonicalizer, fold_name
from .manifest import read_manifest


def scan_path(
    path: Path, options: SourceOptions | None = None, label_options: LabelFileOptions | None = None
) -> list[Example]:
    """Return the examples at `path`. A clip that nothing labels has an empty label."""
    if is_table_file(path):
        return read_manifest(path, options, label_options)
    if not path.is_dir():
        return scan_file(path, options)
    examples = scan_directory(path, options)
    table_paths = list(filter(is_table_file, sorted(path.glob("[!.]*"))))
    listed_examples = _read_directory_manifests(table_paths, options, label_options)
    listed_paths = {example.path.resolve() for example in listed_examples}
    unlisted_paths = [e.path for e in examples if e.path.resolve() not in listed_paths]
    # In `study/manifest.csv` with `study/clips/001.mkv`, "clips" is not a label. Subdirectories are
    # labels only if there are several and the manifests are incomplete.
    has_several_labels = len({example.label for example in examples} - {""}) > 1
    if listed_examples and not (unlisted_paths and has_several_labels):
        return [*listed_examples, *map(Example, unlisted_paths)]
    for table_path in table_paths:
        if _contradicts_directory_labels(table_path, examples):
            read_manifest(table_path, options, label_options)  # reports an invalid row
            raise DepthactError(
                f"The labels in {table_path} are not the names of the subdirectories, and the "
                f"manifests in {path} do not list every clip once. Give the manifest's own path to "
                "use it, or move it out of the directory to use the subdirectories' names."
            )
    return examples


def unify_spellings(examples: Iterable[Example]) -> list[Example]:
    """Give each label and subject one spelling, and drop examples that are then repeated."""
    labels, subjects = NameCanonicalizer(), NameCanonicalizer()
    unified = (replace(e, label=labels(e.label), subject=subjects(e.subject)) for e in examples)
    return list(dict.fromkeys(unified))


def is_table_file(path: Path) -> bool:
    is_table_name = path.suffix.lower() in TABLE_SUFFIXES and path.name != FAKENECT_INDEX_FILENAME
    return is_table_name and path.is_file()


def _read_directory_manifests(
    table_paths: Iterable[Path],
    options: SourceOptions | None,
    label_options: LabelFileOptions | None,
) -> list[Example]:
    """Return the examples of the valid manifests, or none if two list the same clip."""
    examples: list[Example] = []
    for path in table_paths:
        with suppress(DepthactError):  # the table may be unrelated to the clips
            new_examples = read_manifest(path, options, label_options)
            if {e.path for e in examples} & {e.path for e in new_examples}:
                return []
            examples += new_examples
    return examples


def _contradicts_directory_labels(table_path: Path, examples: Sequence[Example]) -> bool:
    """Return whether the table is a manifest that shares no label with the subdirectory names.

    The subdirectories then have another meaning, such as subjects or sessions.
    """
    directory_labels = {fold_name(e.label) for e in examples if not identify_dataset_clip(e.path)}
    table_labels = set(map(fold_name, list_manifest_labels(table_path))) - {""}
    return bool(directory_labels and table_labels) and directory_labels.isdisjoint(table_labels)
