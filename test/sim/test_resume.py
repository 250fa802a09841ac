"""Going on with a take that was interrupted."""

import shutil

import pytest

import wsp
from support.bags import rewrite_bag
from support.commands import wsp as command
from support.pinned import ON_RECORDING_PROCESSOR
from support.product import digest
from support.recorded import CRASHED, STEPS
from wsp_core.errors import WspError
from wsp_data.bags.take import load_take

TINY = {"cameras": "head_camera", "head_camera_size": "32x24"}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return wsp.Session(bag_root=tmp_path_factory.mktemp("bags"), **TINY)


def record(session, names, state):
    session.start("stack_blocks_two")
    for name in names:
        session.undo() if name == "undo" else session.step("left", name)
    return session.end_take(state)


@pytest.fixture(scope="module")
def original(session):
    return record(session, ["lift", "up", "undo", "right"], "interrupted")


@pytest.fixture
def interrupted(original, tmp_path):
    return shutil.copytree(original, tmp_path / original.name)


def samples(bag):
    return [(tick, list(targets), sample) for tick, targets, sample in load_take(bag).samples()]


def commands_of(bag):
    report = command("validate", bag, "--json").json
    assert report["failures"] == []
    return report["order"]["observed_commands"]


def test_a_resumed_take_equals_one_that_was_never_interrupted(session, interrupted):
    session.resume_take(interrupted)
    session.undo()  # Of a step from before the interruption.
    session.step("left", "open")
    assert session.take.undos == 2
    bag = session.finish()
    assert commands_of(bag) == ["lift", "open"]
    assert samples(bag) == samples(record(session, ["lift", "open"], "finished"))


@pytest.mark.skipif(not ON_RECORDING_PROCESSOR, reason="it was of another kind of processor")
def test_a_take_that_crashed_under_an_earlier_wsp_goes_on_in_a_copy(session, tmp_path):
    crashed = shutil.copytree(CRASHED, tmp_path / "take")
    session.resume_take(crashed)
    assert (session.step("right", "lift").index, session.take.undos) == (3, 1)
    bag = session.finish()
    assert (bag.name, digest(crashed)) == ("take_recovered", digest(CRASHED))
    assert commands_of(bag) == ["lift", "close", "lift"]
    assert command("replay", bag, "--json").json["identical"]


def move_a_block(topic, _position, message):
    if topic == "/wsp/command_results":
        message.after.objects[-1].pose.position.x += 1e-6
    return message


def draw_with_shadows(topic, _position, message):
    if topic == "/wsp/take":
        message.info_json = message.info_json.replace('"fast on ', '"shadows on ')
    return message


def lose_a_sample(topic, position, message):
    return None if (topic, position) == ("/wsp/joint_actions", 3) else message


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (move_a_block, "does not give its recorded state"),
        (draw_with_shadows, "drawn by shadows: start wsp with the same"),
        (lose_a_sample, "cannot go on, as .*joint_actions"),
    ],
)
def test_a_take_that_would_not_continue_exactly_is_refused(
    session, original, tmp_path, edit, words
):
    with pytest.raises(WspError, match=words):
        session.resume_take(rewrite_bag(original, tmp_path / "edited", edit))
    assert session.take is None


def test_a_finished_take_is_refused_and_the_open_one_goes_on(session, tmp_path):
    session.start("stack_blocks_two")
    take_id = session.take.info.take_id
    with pytest.raises(WspError, match="not an interrupted take"):
        session.resume_take(shutil.copytree(STEPS, tmp_path / "finished"))
    session.step("left", "lift")
    assert session.finish().name == take_id
