"""A continuous take against a clock that the test moves."""

from types import SimpleNamespace

import pytest

from wsp.backends import open_backend
from wsp.recording.direct_output import DirectOutput
from wsp.session.session import Session, SessionParts
from wsp.session.take_setup import take_settings
from wsp.settings.models import Settings
from wsp_core.inputs.devices import ParsedInput
from wsp_core.inputs.intents import Intent
from wsp_data.bags.take import load_take

RISE = Intent("left", "test", linear_m_s=(0, 0, 0.05))


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=100.0, monotonic=lambda: clock.now_s, time=lambda: clock.now_s)
    monkeypatch.setattr("wsp.session.pacing.time", clock)
    return clock


@pytest.fixture
def session(tmp_path):
    tiny = {"cameras": "", "head_camera_size": "64x48"}
    settings = Settings(mode="continuous", bag_root=str(tmp_path), **tiny)
    parts = (take_settings(settings), open_backend(settings), DirectOutput(settings))
    with Session("stack_blocks_two", parts=SessionParts(settings, *parts)) as session:
        yield session


def run(session, clock, *periods_s):
    for period_s in periods_s:
        session.pacer.submit(lambda _: ParsedInput([RISE]))
        session.pacer.run_due(lambda: None)
        clock.now_s += period_s
    return session.take.timeline.tick


def test_the_clock_waits_for_motion_and_a_refused_input_is_shown_for_a_while(session, clock):
    assert session.pacer.submit(lambda _: ParsedInput([Intent("left", "test")]))
    assert session.pacer.submit(lambda _: ParsedInput([Intent("middle", "test")])) is None
    assert not session.pacer.is_running
    assert [text[:20] for text in session.pacer.safety().guards] == ["unknown arm 'middle'"]
    clock.now_s += 2.1
    assert session.pacer.safety().guards == ()


def test_a_short_delay_is_caught_up_and_the_take_ends_at_rest_on_a_frame(session, clock):
    assert run(session, clock, *[0.02] * 10) == 50
    assert run(session, clock, 0.06, 0.02) == 50 + 4 * 5
    take = load_take(session.finish())
    assert take.last_tick % 25 == 0 and take.problems() == []
    assert [r.wall_s for r in take.results] == [pytest.approx(take.last_tick * 0.004)]
    rise_m = take.results[0].after.arms[0].tool_pose.xyz_m[2] - 0.88
    assert rise_m == pytest.approx(14 * 0.02 * 0.05, abs=0.002)


def test_a_stall_is_written_off_and_reported_as_slow(session, clock):
    assert run(session, clock, 0.52, *[0.02] * 24) == 125
    assert session.pacer.safety().real_time_factor == 0.5
    assert load_take(session.finish()).results[0].wall_s == pytest.approx(1.0)
