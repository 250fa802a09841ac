import threading

import pytest

from wsp_core.io.read_ahead import read_ahead


@pytest.mark.parametrize("items", [[], [None, 0, []], list(range(100))])
def test_the_items_keep_their_order(items):
    assert list(read_ahead(items)) == items


def test_an_error_comes_after_the_items_before_it():
    ahead = read_ahead(1 / number for number in (1, 2, 0, 4))
    assert (next(ahead), next(ahead)) == (1, 0.5)
    with pytest.raises(ZeroDivisionError):
        next(ahead)


def test_a_reader_that_stops_early_leaves_no_thread_and_the_rest_unread():
    before, numbers = set(threading.enumerate()), iter(range(1000))
    ahead = read_ahead(numbers)
    next(ahead)
    ahead.close()
    assert set(threading.enumerate()) <= before and next(numbers) < 20
