"""The sequences that keep a long take out of memory behave as lists do."""

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsp_core.io.json_text import to_json
from wsp_data.bags.sequences import Mapped, SpillingList

LENGTHS = st.sampled_from([0, 1, 127, 128, 129, 256, 257]) | st.integers(0, 600)


@given(st.lists(st.tuples(LENGTHS, LENGTHS), max_size=4), st.slices(400))
def test_a_spilling_list_is_a_list_whatever_is_added_and_undone(steps, part):
    ours, plain = SpillingList(), []
    for step, (added, kept) in enumerate(steps):
        for number in range(added):
            ours.append((step, number))
            plain.append((step, number))
        assert list(ours) == plain
        ours.truncate(kept)
        del plain[kept:]
        assert list(ours[part]) == plain[part] and list(reversed(ours)) == plain[::-1]
    assert ours == plain and plain == ours and ours != [*plain, None]
    with pytest.raises(IndexError):
        ours[len(plain)]


def test_it_holds_only_a_few_of_its_items():
    tracemalloc.start()
    try:
        items = SpillingList(bytes([number % 256]) * 1000 for number in range(10_000))
        assert sum(map(len, items)) == 10_000_000
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("items", [[], [1.5, None], [[1, 2], [3, 4]], [{"a": 1}, {"a": 2}]])
def test_they_are_written_as_the_lists_that_they_stand_for(items):
    text = to_json({"key": items})
    assert json.loads(text) == {"key": items}
    assert to_json({"key": SpillingList(items)}) == text
    assert to_json({"key": Mapped(items.__getitem__, range(len(items)))}) == text
