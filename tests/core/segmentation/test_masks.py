import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from depthact.core.jit import jit_kernel
from depthact.core.segmentation.masks import find_run_end


@jit_kernel
def call_find_run_end(values, start, end, value):
    return find_run_end(values, start, end, value)


@settings(deadline=None)
@given(
    st.lists(st.integers(0, 199), max_size=4),
    st.lists(st.integers(0, 200), min_size=2, max_size=2).map(sorted),
    st.sampled_from([0, 1, 255]),
)
def test_find_run_end_matches_linear_search(indices, bounds, value):
    (start, end), values = bounds, np.full(200, value, np.uint8)
    values[indices] = 128
    expected = min((index for index in indices if start <= index < end), default=end)
    assert call_find_run_end(values, start, end, value) == expected
