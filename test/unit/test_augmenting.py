"""Finding subtasks, moving them and timing them, with no physics."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.gantries import LIMITS, ROBOT, Gantries
from support.retiming import toy
from wsp_core.augmenting.layout import carrying, equal_yaws, yaw_between
from wsp_core.augmenting.subtasks import Moment, find_subtasks
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.quality.coverage import BinCounts
from wsp_core.recipes import Recipe
from wsp_core.records import Pose
from wsp_core.retiming.controls import map_problems
from wsp_core.retiming.order import find_order
from wsp_core.retiming.schedule import retime
from wsp_core.safety.guards import Guards
from wsp_core.scene import SceneSpec, box_on_table
from wsp_data.export.releases.records import Rows
from wsp_sim.tasks import find_task

CUBE_M, Z_M = (0.05, 0.05, 0.05), 0.765
SCENE = SceneSpec(
    objects=[box_on_table("a", CUBE_M, (-0.1, 0)), box_on_table("b", CUBE_M, (0.1, 0))]
)


def turned(xyz_m, yaw_rad):
    return Pose(xyz_m=xyz_m, quat_wxyz=rotations.from_rotation_vector((0, 0, yaw_rad)))


def test_a_target_moves_with_its_object():
    was, now = Pose(xyz_m=(0.1, 0, 0)), turned((-0.2, 0.1, 0), math.pi / 2)
    moved = carrying(was.xyz_m, now.xyz_m, yaw_between(was, now)).then(Pose(xyz_m=(0.15, 0, 0.1)))
    assert moved.as_list() == pytest.approx(turned((-0.2, 0.15, 0.1), math.pi / 2).as_list())


@given(st.floats(-3, 3), st.floats(-0.05, 0.05))
def test_a_slight_tilt_of_the_object_does_not_tilt_the_path(yaw_rad, tilt_rad):
    tilted = Pose(quat_wxyz=rotations.from_roll_pitch_yaw((tilt_rad, 0, yaw_rad)))
    motion = carrying((0, 0, 0), (0, 0, 0), found := yaw_between(Pose(), tilted))
    assert found == pytest.approx(yaw_rad, abs=1e-6)
    assert motion.then(Pose(xyz_m=(0.3, 0.3, 0.1))).xyz_m[2] == pytest.approx(0.1)


def test_a_cube_has_four_equal_turns():
    assert sorted(np.degrees(equal_yaws(math.radians(80), 4))) == pytest.approx(
        [-100, -10, 80, 170]
    )


def play(*legs):
    """Each leg is the left tool's next place, what each arm then holds, and if `a` goes along."""
    tool_m, a_m, moments = np.array([-0.1, 0, 0.9]), np.array([-0.1, 0, Z_M]), []
    for to_m, left, right, a_follows in legs:
        step_m = (np.array(to_m) - tool_m) / 20
        for _ in range(20):
            tool_m, a_m = tool_m + step_m, a_m + step_m * a_follows
            tools = {"left": Pose(xyz_m=tool_m.tolist()), "right": Pose(xyz_m=(0.3, 0, 0.9))}
            poses = {"a": Pose(xyz_m=a_m.tolist()), "b": SCENE.objects[1].pose}
            moments.append(Moment(15 * len(moments), tools, {"left": left, "right": right}, poses))
    return moments


DOWN, UP = ((-0.1, 0, Z_M), "", "", 0), ((-0.1, 0, 0.9), "a", "", 1)
OVER, ONTO = ((0.1, 0, 0.9), "a", "", 1), ((0.1, 0, Z_M + 0.05), "a", "", 1)
AWAY = ((0.1, 0, 0.95), "", "", 0)
STACKING = play(DOWN, UP, OVER, ONTO, AWAY)


def described(moments, scene=SCENE):
    return list(map(str, find_subtasks(moments, scene)))


def test_stacking_is_a_grasp_and_a_release_with_free_space_between():
    grasp, release = find_subtasks(STACKING, SCENE)
    assert (str(grasp), str(release)) == ("left: grasp a", "left: release a at b")
    assert grasp.start < 20 < grasp.end < 40 and 60 < release.start < 79 < release.end


def test_a_grip_that_flickers_is_one_grasp():
    moments = list(STACKING)
    moments[50] = Moment(**vars(moments[50]) | {"holding": {"left": "", "right": ""}})
    assert described(moments) == described(STACKING)


def test_a_push_a_release_on_the_table_and_a_handover_are_told_apart():
    assert described(play(DOWN, ((-0.2, 0, Z_M), "", "", 1), AWAY)) == ["left: push a"]
    aside = ((-0.2, 0, Z_M), "a", "", 1)
    assert described(play(DOWN, UP, aside, AWAY))[1] == "left: release a at the table"
    both, taken = ((-0.1, 0, 0.9), "a", "a", 0), ((-0.2, 0, 0.9), "", "a", 1)
    assert described(play(DOWN, UP, both, taken))[1] == "left and right: handover a at the table"


def test_a_task_file_overrides_what_is_found():
    def with_subtasks(*subtasks):
        recipe = Recipe(task="t", wordings=["."], starts={}, subtasks=subtasks)
        return SCENE.model_copy(update={"recipe": recipe})

    scene = with_subtasks({"release": "A", "relative_to": "table", "radius_m": 0.15})
    release = find_subtasks(STACKING, scene)[1]
    assert release.reference == "" and release.start < find_subtasks(STACKING, SCENE)[1].start - 10
    with pytest.raises(WspError, match="no grasp of b"):
        find_subtasks(STACKING, with_subtasks({"grasp": "b"}))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("{grasp: blok}", "line 6: .*did you mean block"),
        ("{release: block, relative_to: shelf}", "unknown object 'shelf'"),
        ("{grasp: block, push: block}", "exactly one of grasp, release, push"),
    ],
)
def test_a_wrong_subtask_is_refused_with_its_line(tmp_path, entry, words):
    (path := tmp_path / "task.yaml").write_text(
        "name: t\ninstruction: Go.\nobjects: {block: {sphere: {radius_m: 0.02}, start: {}}}\n"
        f"success: {{upright: block}}\nsubtasks:\n  - {entry}\n"
    )
    with pytest.raises(WspError, match=words):
        find_task(str(path))


def test_an_arm_waits_until_the_other_has_passed_and_only_then_is_the_format_new():
    source = toy([[0, 0], [1, 0], [1, 1]], row_ticks=30)
    order = [[], [(0, 30)]]
    early, late = (retime(source, delta, order=order) for delta in (10, 30))
    assert [tuple(dict(w).values()) for w in early.about.waits] == [("right", 10, 30)]
    np.testing.assert_array_equal(early.positions, late.positions)
    assert list(map_problems(early)) == [] and early.about.format_version == 2
    assert late.sha256() == retime(source, 30).sha256() and late.about.format_version == 1


def test_an_arm_waits_for_one_whose_whole_motion_is_shorter_than_a_row():
    rows = np.zeros((5, 14))
    rows[:, 0], rows[:, 7] = (0, 1, 1, 1, 1), (0, 0, 1, 2, 3)
    source = toy(rows, row_ticks=10)
    limits = LIMITS.model_copy(update={"arm_clearance_m": 9})
    assert find_order(source, [], [], Guards(ROBOT, Gantries(), limits, 0.0))[1] == [(0, 10)]


def test_rows_fall_on_the_nearest_tick_at_any_whole_rate():
    assert Rows().ticks(45) == [0, 15, 30, 45] and Rows(fps="10").ticks(60) == [0, 25, 50]
    assert Rows(fps="30").ticks(45) == [0, 8, 17, 25, 33, 42]


def test_the_scene_that_fills_an_empty_bin_is_chosen():
    scenes = {n: {"a": (x_m, 0.0, 0.0)} for n, x_m in enumerate((0.0, 0.15, 0.3))}
    counts = BinCounts(list(scenes.values()))
    for seed in (0, 0, 2):
        counts.add(scenes[seed])
    assert counts.emptiest(scenes) == 1
    counts.add(scenes[1])
    counts.add(scenes[1])
    assert counts.emptiest(scenes) == 2
