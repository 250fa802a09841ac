"""A joystick at rest moves nothing, whatever its driver reports."""

from types import SimpleNamespace as Fields

import pytest

from support.gantries import take_info
from wsp.settings.configuration import find_config
from wsp_core.errors import Refusal, WspError
from wsp_core.inputs.devices import InputOptions
from wsp_core.inputs.joysticks import JoyInput

INFO = take_info("continuous")


def joystick(mapping):
    return JoyInput(InputOptions(find_config("joy", mapping), frozenset()))


def read(joy, axes, *pressed):
    header = Fields(stamp=Fields(sec=0, nanosec=0), frame_id="")
    message = Fields(header=header, axes=axes, buttons=[int(n in pressed) for n in range(21)])
    joy.observe("joy", message)
    return joy.read("joy", message, INFO).intents[0]


def test_a_pad_whose_triggers_lie_where_a_stick_should_is_refused_with_the_fix():
    joy = joystick("gamepad")
    for _ in range(2):
        with pytest.raises(Refusal, match=r"at rest yet \(it asks for up\).*--joy-config"):
            read(joy, [0, 0, 0, 0, 1, 1, 0, 0])


def test_an_enable_button_does_not_stand_in_for_rest(tmp_path):
    (tmp_path / "pad.yaml").write_text("enable_button: 0\nchannels: {up: [{axis: 0}]}")
    joy = joystick(str(tmp_path / "pad.yaml"))
    for pressed in ((), (0,)):
        with pytest.raises(Refusal, match="at rest yet"):
            read(joy, [1], *pressed)
    assert read(joy, [0]).is_neutral and read(joy, [1]).is_neutral
    assert read(joy, [1], 0).linear_m_s[2] == INFO.settings.linear_speed


@pytest.mark.parametrize(
    ("triggers", "speeds"),
    [
        ([(0, 0), (0, -1), (0, 1), (0, 1)], [0, -1, 0, 0]),  # The left one is never touched.
        ([(1, 1), (1, 0.9), (1, 0), (-1, 1)], [0, 0, -0.38 / 0.88, 1]),  # Half way, 0 is real.
        ([(1, 1), (0, 0), (0, -1), (0, 1)], [0, 0, -1, 0]),  # The driver restarts.
    ],
)
def test_a_trigger_that_reads_zero_until_it_is_touched_is_at_rest(triggers, speeds):
    joy = joystick("gamepad")
    found = [read(joy, [0, 0, left, 0, 0, right, 0, 0]).gripper_per_s for left, right in triggers]
    assert found == pytest.approx(speeds)


def test_the_game_controller_mapping_does_what_the_gamepads_does():
    fixed, wired = joystick("game_controller"), joystick("gamepad")
    pairs = [
        (([0] * 6,), [0, 0, 1, 0, 0, 1, 0, 0]),
        (([0.3, 0.5, -0.7, 1, 0, -1], 11, 13), [0.3, 0.5, 1, -0.7, 1, -1, 1, 1]),
        (([0, 0, 0, 0, -1, 0], 12, 14), [0, 0, -1, 0, 0, 1, -1, -1]),
    ]
    for given, axes in pairs:
        assert read(fixed, *given) == read(wired, axes)
    assert read(fixed, [0] * 6, 3).arm == "right"
    assert fixed.stops([0, 0, 0, 0, 1, 0, 0]) and not fixed.stops([0, 0, 0, 0, 0, 0, 1])


def test_a_rest_outside_an_axis_range_is_refused(tmp_path):
    (tmp_path / "pad.yaml").write_text("channels: {open: [{axis: 0, rest: 255}]}")
    with pytest.raises(WspError, match="rest"):
        joystick(str(tmp_path / "pad.yaml"))
