import pytest
from hypothesis import given
from hypothesis import strategies as st

from depthact.core.events import Span, compute_overlap, intervals_match

INTERVALS = st.lists(st.integers(0, 20), min_size=2, max_size=2).map(sorted)


@given(INTERVALS, INTERVALS)
def test_overlap_equals_the_size_of_the_set_intersection(a, b):
    assert compute_overlap(*a, *b) == len(set(range(*a)) & set(range(*b)))


@pytest.mark.parametrize(
    ("start", "end", "expected"), [(3, 5, True), (3.5, 5.5, False), (1, 1, True), (9, 9, False)]
)
def test_intervals_match_if_half_of_the_shorter_one_overlaps(start, end, expected):
    a, b = Span("wave", 0, 4), Span("wave", start, end)
    assert intervals_match(a, b) == intervals_match(b, a) == expected
