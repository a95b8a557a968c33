"""Operations on sparse images, in which most pixels are 0."""

from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from ..frame import Depth, Image

Mask = NDArray[np.bool_]

_BLOCK_SIZE = 32  # bytes that are compared in one vector instruction


def apply_mask(depth_mm: Depth, mask: Image) -> Depth:
    """A copy of `depth_mm` that is 0 wherever `mask` is 0."""
    return np.asarray(cv2.copyTo(depth_mm, mask), np.uint16)


def crop_nonzero(depth_mm: Depth) -> tuple[Depth, int, int]:
    """A copy of the bounding box of the nonzero pixels, with its top row and left column."""
    left, top, width, height = cv2.boundingRect((depth_mm > 0).view(np.uint8))
    return depth_mm[top : top + height, left : left + width].copy(), top, left


@extending.intrinsic
def _count_leading_matches(_: Any, values: Any, index: Any, value: Any) -> Any:
    """How many of the `_BLOCK_SIZE` values from `index` equal `value` before one differs.

    LLVM does not derive this vector comparison from a loop.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        vector = ir.VectorType(ir.IntType(8), _BLOCK_SIZE)
        pointer = builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())
        expected = ir.Constant(vector, None)
        for lane in range(_BLOCK_SIZE):
            expected = builder.insert_element(expected, arguments[2], ir.IntType(32)(lane))
        differs = builder.icmp_unsigned("!=", builder.load(pointer, align=1), expected)
        bits = builder.bitcast(differs, ir.IntType(_BLOCK_SIZE))
        return builder.cttz(bits, ir.IntType(1)(0))

    if values.dtype != types.uint8 or values.layout != "C":
        return None
    return types.uint32(values, types.intp, types.uint8), generate_code


@extending.register_jitable(_nrt=False)  # reference counting would dominate short scans
def find_run_end(values: Image, index: int, end: int, value: int) -> int:
    """The first index from `index` that does not hold `value`, or `end`. For kernels only."""
    while index < end and index + _BLOCK_SIZE <= len(values):
        count: int = _count_leading_matches(values, index, value)  # type: ignore[call-arg]
        if count < _BLOCK_SIZE:
            return min(index + int(count), end)
        index += _BLOCK_SIZE
    while index < end and values[index] == value:
        index += 1
    return min(index, end)
