"""The public `Session`, with real physics, pictures and bags, and no graph."""

import logging
from collections import Counter

import pytest

import wsp
from support.commands import wsp as command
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


def test_a_disk_that_fills_stops_the_take_and_keeps_its_steps(session, monkeypatch, caplog):
    session.step("left", "lift")
    monkeypatch.setattr(logging.getLogger("wsp"), "handlers", [caplog.handler])
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 5 << 20}))
    with pytest.raises(wsp.WspError, match=r"only 5 MB are free .* 2 commands are kept"):
        session.step("left", "lift")
    assert "only 5 MB are free" in caplog.text
    take = load_take(session.finish())
    assert (take.end.state, take.tally.commands, take.problems()) == ("interrupted", 2, [])


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"bag_rot": "x"}, "did you mean bag_root"),
        ({"planar_step": 3}, "planar_step cannot be 3: use 0.005 to 0.2"),
        ({"mode": "continuous"}, "use wsp teleop"),
        ({"robot": "mock"}, "use wsp teleop"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with pytest.raises(wsp.WspError, match=words):
        wsp.Session("stack_blocks_two", **settings)
