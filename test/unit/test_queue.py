"""Queue files, and how far a queue has got."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from wsp_core.errors import WspError
from wsp_core.io.queues import next_place, outstanding, parse_queue, queue_progress


def test_a_queue_file_has_ids_ranges_frames_and_comments():
    text = "# Monday\n\nstack__000007 3\nlift 1-2, 5  # two\nlift 4\n"
    expected = [("stack__000007", 3), ("lift__000001", 5), ("lift__000002", 5), ("lift__000004", 0)]
    assert parse_queue(text, "q") == expected


@given(st.text("ab_-# 0129\n", max_size=14))
def test_any_queue_text_gives_entries_or_names_its_file(text):
    try:
        assert all("__" in name and frame >= 0 for name, frame in parse_queue(text, "mine.txt"))
    except WspError as error:
        assert str(error).startswith("mine.txt")


def test_each_take_fills_one_place():
    queue = [("a", 0), ("a", 0), ("B", 0), ("c", 0), ("f", 7), ("g", 0)]
    collected = Counter([("a", 0), ("b", 0), ("f", 0), ("g", 0), ("g", 0)])
    assert outstanding(queue, collected) == [1, 3, 4]
    assert [next_place(queue, collected, after) for after in (-1, 1, 4)] == [1, 3, 1]
    assert next_place(queue[:1], collected, -1) is None
    assert queue_progress(queue, collected) == {"done": 3, "total": 6, "left": ["a", "c", "f"]}
