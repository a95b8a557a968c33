"""Writes .npz files. Deflating packed sign bits gains 2%, and takes longer than fitting them."""

import zipfile
import zlib
from collections.abc import Mapping
from typing import IO, Any

import numpy as np

_SAMPLE_BYTES = 1 << 14
_MAX_COMPRESSED_FRACTION = 0.9


def save_arrays(file: IO[bytes], arrays: Mapping[str, Any]) -> None:
    """Like `np.savez_compressed`, but store an array as it is if its start hardly compresses."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, values in arrays.items():
            array, entry = np.asarray(values), zipfile.ZipInfo(f"{name}.npy")
            sample = array.ravel().view(np.uint8)[:_SAMPLE_BYTES].tobytes()
            if len(zlib.compress(sample, 1)) < _MAX_COMPRESSED_FRACTION * len(sample):
                entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)
