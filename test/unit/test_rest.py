"""After a stop, a reset, arming, a change of arm or a new take, an input must rest first."""

import contextlib
from functools import partial
from types import SimpleNamespace as Fields
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from support.gantries import Gantries, take_info
from wsp.session.pacing import Pacer
from wsp.settings.configuration import find_config
from wsp_core.errors import WspError
from wsp_core.inputs.devices import InputOptions, ParsedInput
from wsp_core.inputs.intents import Intent
from wsp_core.inputs.joysticks import JoyInput
from wsp_core.records import Pose
from wsp_core.safety.interlock import Interlock

INFO = take_info("continuous")
UP = (0.0, 0.0, 0.1)
HEADER = Fields(stamp=Fields(sec=0, nanosec=0), frame_id="")
ROVING = ("keyboard", "joy", "lever")  # The lever is a plug-in's.
SOURCES = (*ROVING, "twist", "pose", "joints", "gripper")


class Desk:
    """One of each kind of input before a `Pacer`, on a clock of its own."""

    def __init__(self, is_hardware):
        self.now_s, self.arm, self.held = 100.0, "left", set()
        self.interlock = Interlock(is_hardware=is_hardware)
        self.pacer = Pacer(lambda _: None, self.interlock)
        self.pacer.listen = self.listen
        self.joy = JoyInput(InputOptions(find_config("joy", "game_controller"), frozenset()))

    def monotonic(self):
        return self.now_s

    time = monotonic

    def listen(self, duration_s):
        if duration_s:
            self.now_s += duration_s
            self.send_held()

    def new_take(self):
        self.pacer.finish()
        self.now_s += 1
        self.pacer.expect(INFO)
        self.world = Gantries()
        self.pacer.take = self.world.open(INFO, self.interlock)

    def submit(self, *intents, **options):
        self.pacer.submit(lambda _: ParsedInput(intents), **options)

    def send(self, source, switch=0):
        held, joints = source in self.held, self.world.joints
        velocity = UP if held else (0, 0, 0)
        if source == "joy":
            buttons = [0, 0, 0, switch, *[0] * 17]
            message = Fields(header=HEADER, axes=[0, 0, 0, held, 0, 0], buttons=buttons)
            self.pacer.submit(partial(self.joy.read, "joy", message))
        elif source in ROVING:
            other, human = "right" if self.arm == "left" else "left", source == "lever"
            driven = Intent(self.arm, source, human, linear_m_s=velocity)
            self.submit(driven, Intent(other, source, human))
        elif source == "twist":
            self.submit(Intent("left", source, linear_m_s=velocity))
        elif source == "pose":
            pose = Pose(xyz_m=(0.1 * self.now_s, 0, 0)) if held else None
            self.submit(Intent("right", source, pose=pose))
        elif source == "joints":
            self.submit(Intent("right", source, joints_rad=tuple(joints[7:13] + 0.2 * held)))
        else:
            self.submit(Intent("left", source, gripper=0.0 if held else self.opening))

    @property
    def opening(self):
        return INFO.robot.arms[0].gripper.opening(self.world.joints[6])

    def send_held(self):
        for source in sorted(self.held):
            self.send(source)

    def press(self, source):
        self.held.add(source)
        self.send(source)

    def release(self, source):
        self.held.discard(source)
        self.send(source)

    def swap_arms(self):
        self.arm = "right" if self.arm == "left" else "left"
        self.send("joy", switch=1)
        self.send("joy")

    def act(self, *actions):
        for action in actions:
            with contextlib.suppress(WspError):
                self.interlock.act(action)

    def run(self, samples, each=lambda: None):
        """Returns how far any joint's target went."""
        before = self.world.joints
        for _ in range(samples):
            each()
            self.send_held()
            if self.pacer.is_running:
                self.pacer.run_due(lambda: None)
            self.now_s += 0.02
        return np.abs(self.world.joints - before).max()


@contextlib.contextmanager
def desk_in_a_take(*, is_hardware=False):
    desk = Desk(is_hardware)
    with patch("wsp.session.pacing.time", desk), patch("wsp_core.safety.interlock.time", desk):
        desk.new_take()
        desk.send("joy")
        yield desk


@pytest.fixture
def desk():
    with desk_in_a_take() as desk:
        yield desk


EVENTS = st.sampled_from([*SOURCES, *["stop", "reset", "arm"] * 2, "disarm", "swap", "take"])


@given(st.booleans(), st.lists(st.tuples(EVENTS, st.integers(0, 2)), min_size=8, max_size=25))
@example(False, [("keyboard", 2), ("stop", 1), ("reset", 1), ("swap", 2)])
@example(False, [("twist", 2), ("gripper", 1), ("stop", 0), ("reset", 2), ("take", 2)])
@example(True, [("pose", 1), ("joints", 1), ("arm", 2), ("joy", 2), ("swap", 2)])
def test_in_any_order_only_an_input_that_has_rested_moves_anything(is_hardware, events):
    """A source's name presses it or lets go of it. The number is of the samples that follow."""
    with desk_in_a_take(is_hardware=is_hardware) as desk:
        caught = set()  # Held at an event that calls for rest, and not let go of since.
        stopped, armed, may_coast = False, not is_hardware, False
        for event, samples in events:
            if event in desk.held:
                desk.release(event)
                caught.discard(event)
            elif event in SOURCES:
                desk.press(event)
            elif event == "swap":
                desk.swap_arms()
                caught |= desk.held & set(ROVING)
            elif event == "take":
                desk.new_take()
                caught, may_coast = set(desk.held), False
            else:
                desk.act(event)
                stopped = event == "stop" or (stopped and event != "reset")
                if is_hardware and event != "reset":
                    armed = event == "arm" and not stopped
            if is_blocked := stopped or not armed:
                caught, may_coast = set(desk.held), False
            else:
                may_coast |= bool(desk.held - caught) or event in ("joints", "gripper")
                desk.send_held()
            if desk.opening < 0.05:
                caught.discard("gripper")  # It has what it asks for.

            safety, first = desk.pacer.safety(), len(desk.world.requested)
            assert (safety.stopped, safety.armed) == (stopped, armed)
            assert desk.run(samples) == 0 or (may_coast and not is_blocked)
            sources = {
                s for r in desk.world.requested[first:] for a in r for s in a.source.split("+")
            }
            assert not sources & caught

        desk.act("reset", "arm")
        for source in SOURCES:
            desk.release(source)
        desk.run(30)  # A person keeps an arm from a program for half a second.
        desk.press(source := SOURCES[len(events) % len(SOURCES)])
        assert desk.run(3) > 0 or (source == "gripper" and desk.opening == 0)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("event", ["stop", "disarm", "take"])
def test_a_held_input_waits_says_so_and_drives_once_it_has_rested(source, event):
    with desk_in_a_take(is_hardware=event == "disarm") as desk:
        desk.act("arm")
        desk.press(source)
        assert desk.run(3) > 0
        desk.new_take() if event == "take" else desk.act(event, "reset", "arm")
        assert desk.run(5) == 0 and desk.pacer.is_running == (event != "take")
        told = "match the gripper's opening" if source == "gripper" else "release the input"
        assert told in " ".join(desk.pacer.safety().guards)
        desk.release(source)
        desk.press(source)
        assert desk.run(3) > 0


def test_a_gripper_that_is_stopped_on_its_way_stays_until_the_input_passes_it(desk):
    desk.press("gripper")
    desk.run(3)
    desk.act("stop")
    desk.run(2)
    desk.act("reset")
    desk.run(10)
    assert desk.opening == pytest.approx(0.88)
    desk.held.clear()
    desk.run(5, lambda: desk.submit(Intent("left", "gripper", gripper=1.0)))
    assert desk.opening == 1


@pytest.mark.parametrize(
    ("gap_s", "opening", "moves"), [(1, 0.0, False), (1, 0.3, True), (3, 0.0, True)]
)
def test_a_slowly_repeated_opening_is_a_stream_and_any_other_a_command(desk, gap_s, opening, moves):
    desk.submit(Intent("left", "gripper", gripper=0.0))
    desk.run(3)
    desk.act("stop", "reset")
    desk.run(50 * gap_s)
    desk.submit(Intent("left", "gripper", gripper=opening))
    assert (desk.run(2) > 0) == moves


@pytest.mark.parametrize("source", ["twist", "pose", "joints", "gripper"])
def test_a_program_that_pauses_while_the_take_changes_needs_to_send_no_zero(desk, source):
    desk.press(source)
    desk.run(3)
    desk.held.clear()
    desk.new_take()
    desk.now_s += 1
    desk.press(source)
    assert desk.run(3) > 0


@pytest.mark.parametrize("source", ["keyboard", "joy"])
def test_a_key_or_a_stick_that_falls_silent_has_not_been_let_go_of(desk, source):
    desk.press(source)
    desk.held.clear()
    desk.new_take()
    desk.press(source)
    assert desk.run(3) == 0


def test_a_release_between_takes_counts(desk):
    desk.press("pose")
    desk.act("stop")
    desk.run(1)
    desk.pacer.finish()
    desk.release("pose")
    desk.act("reset")
    desk.new_take()
    desk.press("pose")
    assert desk.run(3) > 0


def test_one_arms_twist_does_not_answer_for_the_others(desk):
    desk.press("twist")
    desk.act("stop", "reset")
    assert desk.run(40, lambda: desk.submit(Intent("right", "twist"))) == 0
    desk.run(3, lambda: desk.submit(Intent("right", "twist", linear_m_s=UP)))
    assert desk.world.joints[9] > 0 == desk.world.joints[2]


def test_a_program_may_go_from_one_arm_straight_to_the_other(desk):
    for moved, idle in (("left", "right"), ("right", "left")):
        parts = Intent(moved, "script", linear_m_s=UP), Intent(idle, "script")
        desk.run(3, partial(desk.submit, *parts))
    assert desk.world.joints[[2, 9]] == pytest.approx(0.006, abs=1e-5)


def test_a_message_that_waited_through_the_reset_counts_as_sent_during_the_stop(desk):
    desk.act("stop")
    arrived_s = desk.now_s
    desk.run(1)
    desk.act("reset")
    desk.submit(Intent("left", "twist", linear_m_s=UP), arrived_unix_s=arrived_s)
    desk.press("twist")
    assert desk.run(3) == 0


def test_a_notice_is_shown_for_as_long_as_it_stands_even_while_stopped(desk):
    desk.interlock.notices["gripper"] = "the gripper's goal was aborted"
    desk.act("stop")
    desk.run(200)
    assert desk.pacer.safety().guards == ("the gripper's goal was aborted",)
    del desk.interlock.notices["gripper"]
    assert desk.pacer.safety().guards == ()
