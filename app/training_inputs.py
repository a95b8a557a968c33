"""Reading labelled examples from the paths that the user gives as DATA, libraries included."""

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import DepthactError
from ..devices.options import SourceOptions
from ..models.data.datasets import require_labels
from ..models.data.examples import Example
from ..models.data.inputs import scan_path, unify_spellings
from .library.examples import read_library_examples
from .library.library import find_library_root


def read_training_inputs(
    paths: Sequence[Path], options: SourceOptions | None = None
) -> list[Example]:
    examples: list[Example] = []
    for path in paths:
        if not path.exists():
            raise DepthactError(f"{path} does not exist. Check the path.")
        if library_directory := find_library_root(path):
            examples += read_library_examples(library_directory, path)
        else:
            examples += require_labels(path, scan_path(path, options))
    return unify_spellings(examples)
