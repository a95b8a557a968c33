"""The numeric arrays of a MATLAB file.

Top-level arrays of MAT 5 files are parsed here because `scipy.io.whosmat` inflates a variable to
list it. On MSRAction3D and UTD-MHAD, listing takes 0.1 ms per clip against SciPy's 20 ms, and
loading 14-25 ms against 22-35 ms. Structs and cell arrays are left to pymatreader.
"""

import math
import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from .variables import ArrayVariable, check_loaded_size

# h5py and pymatreader are slow to import, so the functions that need them import them.
# `lazy_loader.load` is not safe when several threads read clips.

_HEADER_BYTES = 128
_VERSION_5, _VERSION_HDF5 = b"\x00\x01IM", b"\x00\x02IM"
_MATRIX, _COMPRESSED = 14, 15
_CONTAINER_CLASSES, _NUMERIC_CLASSES = (1, 2), range(6, 16)  # the containers are cell and struct
_COMPLEX_FLAG = 0x800
_DTYPE_BY_TAG = {
    1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8", 12: "<i8",
    13: "<u8",
}  # fmt: skip
_PREFIX_BYTES = 1024  # enough for a variable's flags, shape and name
_MAX_VARIABLES = 1000


class _Matrix(NamedTuple):
    """A top-level MAT 5 variable. `prefix` is the start of its uncompressed content."""

    offset: int
    stored_bytes: int
    is_compressed: bool
    content_bytes: int
    prefix: bytes


class _Subelement(NamedTuple):
    data_type: int
    start: int
    byte_count: int
    next_offset: int


class _MatrixHeader(NamedTuple):
    flags: int
    shape: tuple[int, ...]
    name: str
    data_offset: int


def list_variables(path: Path) -> list[ArrayVariable]:
    """List the top-level real numeric arrays without loading them."""
    if _is_hdf5(path):
        return list(_iter_hdf5_variables(path))
    variables = []
    for matrix in _iter_matrices(path):
        header = _parse_header(matrix.prefix)
        if header and header.flags & 0xFF in _NUMERIC_CLASSES and not header.flags & _COMPLEX_FLAG:
            data = _parse_subelement(matrix.prefix, header.data_offset)
            shape, dtype = header.shape, np.dtype(_DTYPE_BY_TAG[data.data_type])
            if data.byte_count != math.prod(shape) * dtype.itemsize:
                raise ValueError(f"an array of shape {shape} has {data.byte_count:,} bytes")
            load = partial(_load_matrix, path, matrix, shape, dtype, data.start)
            variables.append(ArrayVariable(header.name, shape, dtype, load))
    return variables


def list_nested_variables(path: Path) -> list[ArrayVariable]:
    """Load the arrays inside structs and cell arrays, under names such as `session.depth`.

    A cell array or struct array with one element per frame is stacked along a last axis.
    """
    names, byte_count = _list_hdf5_containers(path) if _is_hdf5(path) else _list_containers(path)
    if not names:
        return []
    check_loaded_size(path, byte_count)
    import pymatreader

    contents = pymatreader.read_mat(path, variable_names=names)
    return [variable for name in names for variable in _flatten_variable(name, contents.get(name))]


def _flatten_variable(name: str, value: Any) -> Iterator[ArrayVariable]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flatten_variable(f"{name}.{key}", item)
        return
    if isinstance(value, list) and value:
        is_uniform = all(isinstance(item, np.ndarray | int | float) for item in value)
        if not (is_uniform and len({np.shape(item) for item in value}) == 1):
            for index, item in enumerate(value, 1):
                yield from _flatten_variable(f"{name}{{{index}}}", item)
            return
        value = np.moveaxis(np.stack(value), 0, -1)
    array = np.asarray(value)
    if array.dtype.kind in "uif" and array.size:
        yield ArrayVariable(name, array.shape, array.dtype, lambda: array)


def _is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        version = file.read(_HEADER_BYTES)[_HEADER_BYTES - 4 :]
    if version not in (_VERSION_5, _VERSION_HDF5):
        raise ValueError("it has no header of MATLAB 5 or later")
    return version == _VERSION_HDF5


def _iter_matrices(path: Path) -> Iterator[_Matrix]:
    offset, file_bytes = _HEADER_BYTES, path.stat().st_size
    with path.open("rb") as file:
        for _ in range(_MAX_VARIABLES):
            if offset == file_bytes:
                return
            file.seek(offset)
            data_type, stored_bytes = struct.unpack("<II", file.read(8))
            offset += 8
            if offset + stored_bytes > file_bytes:
                raise ValueError(f"{offset + stored_bytes - file_bytes:,} bytes are missing")
            prefix = file.read(min(stored_bytes, 2 * _PREFIX_BYTES))
            if data_type == _MATRIX:
                yield _Matrix(offset, stored_bytes, False, stored_bytes, prefix)
            elif data_type == _COMPRESSED:
                prefix = zlib_ng.decompressobj().decompress(prefix, _PREFIX_BYTES)
                _, content_bytes = struct.unpack_from("<II", prefix)
                yield _Matrix(offset, stored_bytes, True, content_bytes, prefix[8:])
            offset += stored_bytes
    raise ValueError(f"it has over {_MAX_VARIABLES} variables")


def _list_containers(path: Path) -> tuple[list[str], int]:
    """Return the names of the structs and cell arrays, and their total uncompressed size."""
    names, byte_count = [], 0
    for matrix in _iter_matrices(path):
        header = _parse_header(matrix.prefix)
        if header and header.flags & 0xFF in _CONTAINER_CLASSES:
            if math.prod(header.shape) > matrix.content_bytes:
                raise ValueError(f"{header.name!r} is too small for its shape {header.shape}")
            names.append(header.name)
            byte_count += matrix.content_bytes
    return names, byte_count


def _parse_header(prefix: bytes) -> _MatrixHeader | None:
    """Return None for classes other than numeric arrays, structs and cell arrays."""
    flags_element = _parse_subelement(prefix, 0)
    (flags,) = struct.unpack_from("<I", prefix, flags_element.start)
    if flags & 0xFF not in (*_CONTAINER_CLASSES, *_NUMERIC_CLASSES):
        return None
    dimensions = _parse_subelement(prefix, flags_element.next_offset)
    shape = struct.unpack_from(f"<{dimensions.byte_count // 4}I", prefix, dimensions.start)
    name = _parse_subelement(prefix, dimensions.next_offset)
    text = prefix[name.start : name.start + name.byte_count].decode("latin-1")
    return _MatrixHeader(flags, shape, text, name.next_offset)


def _parse_subelement(prefix: bytes, offset: int) -> _Subelement:
    data_type, byte_count = struct.unpack_from("<II", prefix, offset)
    if data_type >> 16:  # the small format packs up to 4 bytes of data into the 8-byte tag
        return _Subelement(data_type & 0xFFFF, offset + 4, data_type >> 16, offset + 8)
    return _Subelement(data_type, offset + 8, byte_count, offset + 8 + -(-byte_count // 8) * 8)


def _load_matrix(
    path: Path, matrix: _Matrix, shape: tuple[int, ...], dtype: np.dtype, data_start: int
) -> NDArray:
    value_count = math.prod(shape)
    with path.open("rb") as file:
        file.seek(matrix.offset)
        data = file.read(matrix.stored_bytes)
    if matrix.is_compressed:
        data_start += 8
        decompressor = zlib_ng.decompressobj()
        data = decompressor.decompress(data, data_start + value_count * dtype.itemsize + 16)
        if not decompressor.eof:  # the checksum is verified only at the end of the stream
            raise ValueError("a compressed array is longer or shorter than its shape")
    return np.frombuffer(data, dtype, value_count, data_start).reshape(shape, order="F")


def _iter_hdf5_variables(path: Path) -> Iterator[ArrayVariable]:
    import h5py

    def load_dataset(name: str) -> NDArray:
        with h5py.File(path) as file:
            return file[name][()].T

    with h5py.File(path) as file:
        for name, item in file.items():
            if isinstance(item, h5py.Dataset) and item.dtype.kind in "uif":
                shape = (0,) if item.attrs.get("MATLAB_empty") else item.shape[::-1]
                yield ArrayVariable(name, shape, item.dtype, partial(load_dataset, name))


def _list_hdf5_containers(path: Path) -> tuple[list[str], int]:
    import h5py

    byte_counts: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda _, item: byte_counts.append(getattr(item, "nbytes", 0)))
        names = [
            name
            for name, item in file.items()
            if item.attrs.get("MATLAB_class") in (b"struct", b"cell")
        ]
    return names, sum(byte_counts)
