"""Undo puts the physics back exactly."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from support import robotwin
from support.physics import BlindBackend, Rig
from wsp_core.errors import WspError

BACKEND = BlindBackend("stack_blocks_two", 0)


def step(rig, name):
    return rig.do("left", name, 0.25 if name == "right" else 1)  # Or it could hit the other arm.


def final_state(rig, names):
    for name in names:
        step(rig, name)
    return rig.do("left", "lift").after, rig.samples[-1][2]


@pytest.mark.slow
@settings(max_examples=4)
@example(["undo", "lift", "open", "undo", "slice", "right", "undo", "undo", "slice", "open"])
@example(["lift", "fly", "right", "undo", "undo", "fly", "undo"])  # There is no such command.
@given(st.lists(st.sampled_from(["undo", "undo", "slice", "right", "lift", "open"]), max_size=8))
def test_any_mix_of_commands_and_undos_equals_the_commands_that_stand(actions):
    rig, standing = Rig(frame=7, backend=BACKEND), []  # It holds a block, and may drop it.
    for action in actions:
        if action == "slice":
            rig.take.catch_up(0.003)
        elif action != "undo":
            step(rig, action)
            standing.append(action)
        elif standing:
            rig.take.undo()
            standing.pop()
        else:
            with pytest.raises(WspError, match="nothing to undo"):
                rig.take.undo_point()
    assert final_state(rig, []) == final_state(Rig(frame=7, backend=BACKEND), standing)
    assert "fail" not in {verdict.status for verdict in rig.verdicts}


def test_undoing_a_refused_step_leaves_the_arm_where_it_is():
    rig = Rig(backend=BACKEND)
    lifted = [rig.do("left", "lift") for _ in range(3)][-1]
    assert rig.do("left", "up", 4).refusal
    assert rig.take.undo_point() == (lifted.after.tick, 3)
    rig.take.undo()
    following = rig.do("left", "delift")
    assert (following.number, following.index, following.before) == (4, 4, lifted.after)


def test_undo_is_exact_in_robotwin_too(checkout, tmp_path):
    backend = robotwin.backend(checkout, annotation_root=tmp_path)
    build = backend.build

    def blind(*arguments):
        world = build(*arguments)
        world.render = lambda camera: None
        return world

    backend.build = blind
    rig = Rig(frame=7, backend=backend)
    held = rig.do("left", "lift").after
    assert rig.do("left", "open", 4).after.arm("left").holding == ""
    rig.take.undo()
    assert rig.shown == [held]
    assert final_state(rig, []) == final_state(Rig(frame=7, backend=backend), ["lift"])
