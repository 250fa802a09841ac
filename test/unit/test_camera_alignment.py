"""Matching a free-running camera's frames to the times of an export."""

from hypothesis import given
from hypothesis import strategies as st

from wsp_data.media.alignment import align, slow_spells


@given(st.lists(st.integers(0, 99), min_size=1, unique=True).map(sorted))
def test_each_time_gets_the_newest_item_not_after_it(stamps):
    for time, (item, age) in enumerate(align(((s, s) for s in stamps), range(100))):
        assert item == max((s for s in stamps if s <= time), default=stamps[0]) == time - age


def test_a_camera_at_half_rate_for_four_seconds_is_flagged_and_keeps_its_length():
    stamps_ns = [n * 10**9 // 30 for n in range(301) if not (60 < n < 180 and n % 2)]
    assert slow_spells(stamps_ns) == [(2 * 10**9, 6 * 10**9, 15)]
    assert len(list(align(((s, s) for s in stamps_ns), range(0, 10**10 + 1, 10**8)))) == 101
