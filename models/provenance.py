"""Identifies a model's training clips and subjects without revealing who they are.

A clip's ID is its public data set key, or else a digest of its content. Models from version 0.1.0
hold file names instead. Subject names are replaced by placeholders, not hashed, because a name is
easily recovered from its hash.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ..devices.files.datasets.catalogue import DATASET_LABELS
from .data.examples import compute_clip_key

_DATASET_PATTERN = "|".join(map(re.escape, [*DATASET_LABELS, "ChaLearn"]))
_PUBLIC_CLIP_ID = re.compile(rf"({_DATASET_PATTERN}) a\d+ s\d+ e\d+")
_PUBLIC_SUBJECT = re.compile(rf"({_DATASET_PATTERN}) \d{{1,2}}")
_DIGEST_CLIP_ID = re.compile(r"sha256:[0-9a-f]{32}")
_PLACEHOLDER = re.compile(r"\(anonymous \d+\)")

# A digest reads at most 4 MB, because the window computes one whenever it opens a recording.
_BLOCK_BYTES = 1 << 16
_MAX_BLOCKS = 64


def compute_clip_id(path: Path) -> str:
    """Return an ID for a file or an image directory that does not depend on where it is stored."""
    if _PUBLIC_CLIP_ID.fullmatch(key := compute_clip_key(path)):
        return key
    files = [path]
    if not path.is_file():
        files = sorted(file for file in path.rglob("[!.]*") if file.is_file())
    digest = hashlib.sha256(str(len(files)).encode())
    files = files[:: len(files) // _MAX_BLOCKS + 1]
    for file in files:
        digest.update(_read_sampled_blocks(file, _MAX_BLOCKS // len(files)))
    return f"sha256:{digest.hexdigest()[:32]}"


def anonymize_clip_ids(clip_ids: Iterable[str]) -> tuple[str, ...]:
    """Replace every ID that holds a file name by a placeholder."""
    return _replace_private(clip_ids, _PUBLIC_CLIP_ID, _DIGEST_CLIP_ID)


def anonymize_subjects(subjects: Iterable[str]) -> tuple[str, ...]:
    """Replace every subject by a placeholder, except the numbered subjects of public data sets."""
    return _replace_private(subjects, _PUBLIC_SUBJECT)


def is_anonymous(subject: str) -> bool:
    return _PLACEHOLDER.fullmatch(subject) is not None


def _replace_private(values: Iterable[str], *public_patterns: re.Pattern[str]) -> tuple[str, ...]:
    values = list(values)
    public = [value for value in values if any(p.fullmatch(value) for p in public_patterns)]
    private_count = len(values) - len(public)
    return (*public, *(f"(anonymous {index + 1})" for index in range(private_count)))


def _read_sampled_blocks(path: Path, block_count: int) -> bytes:
    """Return the file's size and evenly spaced blocks, which cover all of a small file."""
    size = path.stat().st_size
    block_count = min(block_count, size // _BLOCK_BYTES + 1)
    blocks = [str(size).encode()]
    with path.open("rb") as file:
        for offset in np.linspace(0, max(size - _BLOCK_BYTES, 0), block_count, dtype=np.int64):
            file.seek(int(offset))
            blocks.append(file.read(_BLOCK_BYTES))
    return b"".join(blocks)
