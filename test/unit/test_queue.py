"""Queue files, and how far a queue has got."""

from hypothesis import given
from hypothesis import strategies as st

from wsp_console.operator.queue_progress import next_place, outstanding
from wsp_core.errors import WspError
from wsp_core.io.queues import parse_queue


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


def test_a_place_is_done_by_one_finished_valid_take_that_is_not_labelled_bad():
    def take(name, **changes):
        good = {"frame_id": 0, "valid": True, "state": "finished", "label": ""}
        return good | {"episode_id": name} | changes

    queue = [("a", 0), ("a", 0), ("B", 0), ("c", 0), ("d", 0), ("e", 0), ("f", 7), ("g", 0)]
    takes = [take("a"), take("b"), take("c", label="bad"), take("d", valid=False)]
    takes += [take("e", state="interrupted"), take("f"), take("g")]
    assert outstanding(queue, takes) == [1, 3, 4, 5, 6]
    assert [next_place(queue, takes, after) for after in (-1, 1, 6)] == [1, 3, 1]
    assert next_place(queue[:1], takes, -1) is None
