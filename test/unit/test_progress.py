"""Which loops get a progress bar."""

import pytest

from wsp_core.io import progress as bars
from wsp_core.io.progress import progress


@pytest.fixture(autouse=True)
def not_silenced(monkeypatch):
    monkeypatch.setattr(bars, "_silenced", False)


def export(takes):
    outer = progress(range(takes), takes, "take")
    return [frame for _ in outer for frame in progress("abc", 3, "frame")]


def test_quick_work_leaves_nothing_in_a_log(capsys, monkeypatch):
    monkeypatch.setattr(bars, "_QUIET_IN_A_LOG_S", 3600)
    assert export(2) == [*"abcabc"] and capsys.readouterr().err == ""


@pytest.mark.parametrize(("takes", "shown", "hidden"), [(1, "frame", "take"), (2, "take", "frame")])
def test_the_outermost_loop_with_several_items_gets_it(capsys, monkeypatch, takes, shown, hidden):
    monkeypatch.setattr(bars, "_QUIET_IN_A_LOG_S", 0)
    export(takes)
    printed = capsys.readouterr().err
    assert shown in printed and hidden not in printed
