"""Undo from snapshots, with real physics: the take must be the one that had no undo."""

import numpy as np
import psutil
import pytest

import wsp
from support.product import wait_until
from wsp.session import open_take
from wsp.workflows.replaying import replay
from wsp_data.bags.take import load_take
from wsp_data.media.video import psnr_db

TINY = {"cameras": "head_camera", "head_camera_size": "64x48"}
# The gripper ends up pressed on the table, where PhysX's unsaved state matters most.
PRESSING = [("close", 4), *[("delift", 4)] * 4, ("right", 1), ("left", 1), ("lift", 1)]


@pytest.fixture
def session(tmp_path):
    with wsp.Session("stack_blocks_two", bag_root=tmp_path, **TINY) as made:
        yield made


@pytest.fixture
def copies():
    """Gives the live processes that have been started since the test began."""
    me = psutil.Process()
    earlier = set(me.children(recursive=True))
    return lambda: [p for p in me.children(recursive=True) if p not in earlier]


def run(session, steps):
    """As the simulator node does."""
    for step in steps:
        session.step("left", *step)
        session.take.keep_snapshot()


def test_undos_replay_nothing_from_the_start_and_leave_the_take_as_without_them(
    session, monkeypatch
):
    run(session, PRESSING)
    plain = load_take(session.finish())
    session.start("stack_blocks_two")
    run(session, PRESSING[:1])
    with monkeypatch.context() as patched:
        patched.delattr(open_take, "set_up_again")
        for step in PRESSING[1:]:
            run(session, [("up", 1), ("roll_pos", 4)])
            session.undo()
            session.undo()
            run(session, [step])
    undone = load_take(session.finish())

    assert any(result.contacts for result in undone.results)
    assert [r.after for r in undone.results] == [r.after for r in plain.results]
    # PhysX lists contacts in the order of their addresses in memory.
    assert [set(r.contacts) for r in undone.results] == [set(r.contacts) for r in plain.results]
    assert replay(undone.bag.folder, session.parts.settings)["identical"]
    pairs = zip(undone.frames("head_camera", 25), plain.frames("head_camera", 25), strict=True)
    assert min(psnr_db(*pair) for pair in pairs) > 45


def test_an_undo_goes_on_if_every_snapshot_was_killed(session, copies):
    run(session, PRESSING[:2])
    before = session.state
    run(session, PRESSING[2:3])
    assert copies()
    for process in copies():
        process.kill()
    session.undo()
    assert session.state == before


def test_few_snapshots_are_kept_and_none_outlives_its_take(session, copies):
    world = session.take.timeline.world
    for tick in np.arange(200) * 750:
        world.keep(tick)
    wait_until(lambda: len(copies()) == 8, "the thinned snapshots to end")
    backs = [tick - world.go_back(tick - 750 * back) for back in (0, 1, 3, 10, 30, 199)]
    assert backs[0] == 0 and backs[-1] == tick
    assert (np.array(backs) <= 750 * 4 * np.array([0, 1, 3, 10, 30, 199])).all()
    session.discard()
    wait_until(lambda: not copies(), "the snapshots to end")
