"""The public `Session`, with real physics, pictures and bags, and no graph."""

import logging
import shutil
import signal
from collections import Counter
from unittest.mock import ANY, MagicMock, Mock

import numpy as np
import pytest
from wsp_msgs import msg

import wsp
from support.commands import wsp as command
from wsp.ros.session_server import SessionServer
from wsp_core import topics
from wsp_core.streams import BOOKKEEPING, VERDICTS, periods, session_streams
from wsp_data.bags.take import load_take

TINY = {"cameras": "head_camera", "head_camera_size": "64x48"}


@pytest.fixture
def session(tmp_path):
    folders = {"bag_root": tmp_path / "bags", "episode_root": tmp_path / "episodes"}
    with wsp.Session("stack_blocks_two", seed=1234, operator_name="Zoë", **folders, **TINY) as made:
        yield made


def test_a_take_of_any_seed_needs_no_expert_and_validates_and_replays(session, tmp_path):
    before_m = session.state.arm("left").tool_pose.xyz_m
    result = session.step("left", "lift", 2)
    assert result.after == session.state
    assert result.after.arm("left").tool_pose.xyz_m[2] - before_m[2] == pytest.approx(
        0.04, abs=2e-3
    )
    bag = session.finish()

    take = load_take(bag)
    assert (take.info.episode.seed, take.end.state, take.end.lost) == (1234, "finished", {})
    assert (take.tally.source_type, take.tally.operator_name) == ("scripted", "Zoë")
    assert [verdict.status for verdict in take.verdicts] == ["pass"]
    assert not (tmp_path / "episodes").exists()
    assert command("validate", bag).returncode == 0
    assert command("replay", bag, "--json").json["identical"]


def test_the_bag_holds_what_the_table_of_streams_says(session):
    session.step("right", "close")
    take = load_take(session.finish())
    counts = Counter(message.topic for message in take.messages())
    streams = [*BOOKKEEPING, *session_streams(take.info), VERDICTS]
    assert {(t.name, t.type, t.latched) for t in take.bag.topics.values()} == {
        (f"/{s.topic}", s.type, s.latched) for s in streams
    }
    grid = periods(streams, take.info.frame_ticks)
    assert sorted(grid.values()) == [5, 5, 5, 25, 25]
    assert {t: counts[t] for t in grid} == {t: take.last_tick // n + 1 for t, n in grid.items()}


def test_an_undone_step_leaves_no_trace(session):
    kept = session.step("left", "lift").after
    session.step("left", "right")
    session.undo()
    assert session.state == kept
    take = load_take(session.finish())
    assert ([c.name for c in take.commands], take.last_tick, take.undos) == (["lift"], kept.tick, 1)


def test_a_move_out_of_reach_is_a_refusal_but_a_mistake_in_the_call_is_an_error(session):
    start = session.state
    for wrong, words in (
        (("middle", "lift"), "unknown arm 'middle'"),
        (("left", "lfit"), "did you mean lift"),
        (("left", "lift", 9), "scale 9 is out of range"),
        (("left", "lift", np.nan), "scale nan is out of range"),
        (("left", "lift", "2"), "scale cannot be '2'"),
        ((0, "lift"), "unknown arm '0'"),
        (("left", None), "unknown command 'None'"),
    ):
        with pytest.raises(wsp.WspError, match=words):
            session.step(*wrong)
    assert session.state == start
    results = [session.step("right", "up", 4) for _ in range(2)]
    assert "would pass its limit" in results[-1].refusal and results[-1].before == results[-1].after
    assert len(load_take(session.finish()).results) == 2


def test_a_new_take_finishes_the_open_one_unless_it_cannot_start(session, tmp_path):
    session.step("left", "lift")
    for task, seed, words in (
        ("stack_block_two", 0, "did you mean"),
        ("stack blocks", 0, "unknown task 'stack blocks'"),
        ("handover_block", -1, "seed"),
    ):
        with pytest.raises(wsp.WspError, match=words):
            session.start(task, seed=seed)
    session.step("left", "delift")
    session.start("handover_block", seed=2)
    (first,) = (tmp_path / "bags").glob("stack_blocks_two__001234_*")
    assert (load_take(first).end.state, load_take(first).tally.commands) == ("finished", 2)

    session.step("right", "lift")
    session.discard()
    assert [bag.name[:22] for bag in (tmp_path / "bags/.discarded").iterdir()] == [
        "handover_block__000002"
    ]
    with pytest.raises(wsp.WspError, match="no take is open"):
        session.step("left", "lift")


def test_a_take_with_no_step_leaves_no_bag(session, tmp_path):
    with pytest.raises(wsp.WspError, match="no step"):
        session.finish()
    assert not list((tmp_path / "bags").iterdir())


def test_leaving_the_block_keeps_the_take_and_an_exception_marks_it_interrupted(tmp_path):
    with wsp.Session("stack_blocks_two", bag_root=tmp_path / "left", **TINY) as session:
        session.step("left", "lift")
    with (
        pytest.raises(KeyboardInterrupt),
        wsp.Session("stack_blocks_two", bag_root=tmp_path / "raised", **TINY) as session,
    ):
        session.step("left", "lift")
        raise KeyboardInterrupt
    takes = [load_take(next((tmp_path / name).iterdir())) for name in ("left", "raised")]
    assert [(t.end.state, t.tally.commands) for t in takes] == [("finished", 1), ("interrupted", 1)]


def lift_with_ctrl_c(session, presses):
    world, pressed = session.take.timeline.world, [signal.SIGINT] * presses
    survey = world.survey

    def press_and_survey():
        while pressed:
            signal.raise_signal(pressed.pop())
        return survey()

    world.survey = press_and_survey
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    try:
        with pytest.raises(KeyboardInterrupt):
            session.step("left", "lift")
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_ctrl_c_waits_for_the_step_and_the_take_can_go_on(session):
    lift_with_ctrl_c(session, presses=1)
    session.step("left", "delift")
    take = load_take(session.finish())
    assert (take.end.state, take.tally.commands, take.problems()) == ("finished", 2, [])


def test_a_step_that_is_cut_short_ends_the_take_at_the_step_before(session):
    kept = session.step("left", "lift").after
    lift_with_ctrl_c(session, presses=2)
    for call in (lambda: session.step("left", "lift"), session.undo, lambda: session.state):
        with pytest.raises(wsp.WspError, match="cut short: call finish"):
            call()
    take = load_take(session.finish())
    assert (take.end.state, take.last_tick, take.problems()) == ("interrupted", kept.tick, [])
    session.start("stack_blocks_two")
    assert not session.step("left", "lift").refusal


def test_a_node_refuses_a_command_outside_a_take_but_stops_if_its_world_fails(session, monkeypatch):
    runtime, output = MagicMock(settings=session.parts.settings), MagicMock()
    runtime.node.resolve_topic_name = str
    SessionServer(runtime, session, output, runtime.node)
    subscribed = (call.args for call in runtime.node.create_subscription.call_args_list)
    on_command = next(callback for _, topic, callback, _ in subscribed if topic == topics.COMMANDS)
    lift = (msg.Command(arm="left", name="lift", scale=1.0), {"received_timestamp": 0})

    died = Mock(side_effect=wsp.WspError("RoboTwin's process ended"))
    monkeypatch.setattr(session.take.timeline.world, "advance", died)
    with pytest.raises(wsp.WspError, match="process ended"):
        on_command(*lift)
    session.discard()
    on_command(*lift)
    output.refusal_outside_take.assert_called_once_with(ANY, "no take is open: start one first")


def test_two_sessions_take_turns_and_accept_numpy_numbers(session, tmp_path):
    settings = TINY | {"cameras": ("head_camera",), "bag_root": tmp_path / "bags"}
    with wsp.Session("stack_blocks_two", seed=np.int64(1234), **settings) as other:
        for name in ("lift", "close"):
            assert other.step("left", name, np.float32(1)).after == session.step("left", name).after
        bags = {other.finish(), session.finish()}
    assert [load_take(bag).problems() for bag in bags] == [[], []]


def test_a_disk_that_fills_stops_the_take_and_keeps_its_steps(session, monkeypatch, caplog):
    session.step("left", "lift")
    monkeypatch.setattr(logging.getLogger("wsp"), "handlers", [caplog.handler])
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 5 << 20}))
    with pytest.raises(wsp.WspError, match=r"only 5 MB are free .* 2 commands are kept"):
        session.step("left", "lift")
    assert "only 5 MB are free" in caplog.text
    take = load_take(session.finish())
    assert (take.end.state, take.tally.commands, take.problems()) == ("interrupted", 2, [])


def test_no_take_starts_on_a_disk_that_is_nearly_full(tmp_path):
    least_mb = (shutil.disk_usage(tmp_path).free >> 20) + 10_000
    with pytest.raises(wsp.WspError, match="make room"):
        wsp.Session("stack_blocks_two", bag_root=tmp_path, least_space_mb=least_mb, **TINY)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"bag_rot": "x"}, "did you mean bag_root"),
        ({"planar_step": 3}, "planar_step cannot be 3: use 0.005 to 0.2"),
        ({"mode": "continuous"}, "use wsp teleop"),
        ({"robot": "mock"}, "use wsp teleop"),
        ({"frame_id": 20}, "frame_id is a setting of another node"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with pytest.raises(wsp.WspError, match=words):
        wsp.Session("stack_blocks_two", **settings)
