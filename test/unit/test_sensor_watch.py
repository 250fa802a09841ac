"""What the operator is told during a take, with a recorded one played to the watch."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from support.product import ROOT
from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.records import Telemetry
from wsp_data.bags.take import load_take
from wsp_data.sensors.live import LOOK_S, SensorWatch


@pytest.fixture(scope="module")
def recorded():
    take = load_take(ROOT / "bags" / "sample")
    states = [Telemetry.model_validate(m.decode()) for m in take.messages(topics.TELEMETRY)]
    jpegs = list(take.jpegs("head_camera", take.info.frame_ticks))
    return take.info, list(take.samples()), states, jpegs


def play(recorded, picture=lambda jpegs, frame: jpegs[frame], stuck=(0, 0), posed=True):
    """The times at which each notice was shown. `stuck` is a span of ticks for the second joint."""
    info, samples, states, jpegs = recorded
    cameras = (info.robot.cameras[0].model_copy(update={"posed": posed}),)
    robot = info.robot.model_copy(update={"cameras": cameras})
    watch, shown = SensorWatch(info.model_copy(update={"robot": robot})), {}
    column = samples[0][2].joint_names.index(robot.joint_names[1])
    for row, (tick, targets, sample) in enumerate(samples):
        positions = list(sample.positions)
        if stuck[0] <= tick < stuck[1]:
            positions[column] = samples[stuck[0] // 5][2].positions[column]
        watch.sample(tick, targets, type(sample)(sample.joint_names, positions, [], ()))
        if tick % info.frame_ticks == 0:
            watch.telemetry(states[frame := tick // info.frame_ticks])
            watch.image("head_camera", SimpleNamespace(format="jpeg", data=picture(jpegs, frame)))
        if row % round(LOOK_S / 0.02) == 0:
            for notice in watch.look().values():
                shown.setdefault(notice.partition(":")[0], []).append(tick * TICK_S)
    return shown


def flat(level):
    Image.fromarray(np.full((48, 64, 3), level, np.uint8)).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def assert_shown(shown, notice, start_s, end_s):
    assert list(shown) == [notice]
    assert start_s < shown[notice][0] < start_s + 2
    assert shown[notice][-1] == pytest.approx(end_s, abs=2 * LOOK_S)


def test_a_sound_take_and_a_picture_filled_by_a_block_raise_nothing(recorded):
    assert play(recorded) == play(recorded, lambda *_: flat(120)) == {}


def test_a_black_camera_is_told_until_it_recovers(recorded):
    shown = play(recorded, lambda jpegs, frame: flat(2) if 10 <= frame < 30 else jpegs[frame])
    assert_shown(shown, "camera head_camera is black", 1, 3)


@pytest.mark.parametrize("posed", [True, False])
def test_a_frozen_camera_is_told_until_it_recovers(recorded, posed):
    shown = play(recorded, lambda jpegs, frame: jpegs[frame if frame >= 30 else 0], posed=posed)
    assert_shown(shown, "camera head_camera is frozen", 0, 3)


def test_a_stuck_joint_is_told_until_it_recovers(recorded):
    name = recorded[0].robot.joint_names[1]
    assert_shown(play(recorded, stuck=(50, 750)), f"joint {name} is stuck", 0.2, 3)
