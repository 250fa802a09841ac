"""Scenes as data, and the built-in tasks' layouts and rules of success."""

import math

import pytest
from pydantic import ValidationError

from wsp_core.errors import WspError
from wsp_core.records import ObjectState, Pose
from wsp_core.scene import SceneSpec, SceneState, box_on_table, pointing_down
from wsp_sim.tasks import TASKS, find_scripted_task, find_task
from wsp_sim.tasks.cabinet import low_cabinet, rests_in_drawer
from wsp_sim.tasks.expert import yaw_of

CUBE_M = (0.04, 0.04, 0.04)


def test_a_box_rests_on_the_table():
    box = box_on_table("cup", (0.1, 0.2, 0.06), (0.3, -0.1), math.pi / 2)
    assert box.pose.as_list() == pytest.approx([0.3, -0.1, 0.77, 0.5**0.5, 0, 0, 0.5**0.5])
    assert (box.name, box.box.size_m) == ("cup", (0.1, 0.2, 0.06))


@pytest.mark.parametrize("yaw_rad", [0, -0.3, math.pi / 2, math.pi])
def test_a_yaw_is_read_back_from_a_box_and_from_a_tool(yaw_rad):
    assert yaw_of(box_on_table("a", CUBE_M, (0, 0), yaw_rad).pose) == pytest.approx(yaw_rad)
    assert yaw_of(pointing_down((0, 0, 1), yaw_rad)) == pytest.approx(yaw_rad)


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (lambda: box_on_table("a", CUBE_M, (0, 0), name="b"), "two objects have the role 'a'"),
        (lambda: box_on_table("b", CUBE_M, (0, 0), name="a"), "two objects have the name 'a'"),
        (lambda: box_on_table("drawer", CUBE_M, (0, 0)), "two objects have the role 'drawer'"),
        (lambda: box_on_table("b", CUBE_M, (math.nan, 0)), "the pose of b is not finite"),
        (lambda: box_on_table("b", (0.1, 0, 0.1), (0, 0)), "greater than 0"),
        (lambda: box_on_table("b", CUBE_M, (0, 0), mass_kg=-1), "greater than 0"),
    ],
)
def test_an_unsound_scene_is_refused(second, words):
    with pytest.raises(ValidationError, match=words):
        objects = (box_on_table("a", CUBE_M, (0, 0)), second())
        SceneSpec(objects=objects, cabinet=low_cabinet((0, 0)))


@pytest.mark.parametrize("task", list(TASKS))
def test_a_scene_comes_back_from_json_exactly(task):
    for scene in map(find_task(task).scene, range(50)):
        assert SceneSpec.model_validate_json(scene.model_dump_json()) == scene


def test_the_built_in_tasks_keep_their_order():
    names = ["stack_blocks_two", "stack_blocks_three", "handover_block", "put_object_cabinet"]
    assert [find_task(name.upper()).name for name in TASKS][:4] == names


def test_a_seed_names_one_layout_for_good():
    assert [box.pose.xyz_m[:2] for box in find_task("stack_blocks_two").scene(0).objects] == [
        (-0.13002430813546895, -0.1794268912276866),
        (-0.22788881712950249, -0.11028985490448624),
    ]
    assert (
        len({find_task("stack_blocks_three").scene(seed).objects[0].pose for seed in range(50)})
        == 50
    )


def block(x_m, z_m, speed_m_s=0.0):
    return ObjectState(
        role="",
        name="",
        pose=Pose(xyz_m=(x_m, 0, z_m)),
        linear_velocity_m_s=(0, 0, speed_m_s),
        angular_velocity_rad_s=(0, 0, 0),
    )


@pytest.mark.parametrize(
    ("green", "touched", "expected"),
    [
        (block(0.02, 0.815), False, True),
        (block(0.02, 0.815), True, False),
        (block(0.03, 0.815), False, False),
        (block(0, 0.83), False, False),
        (block(0, 0.815, -0.2), False, False),
        (block(0, 0.715), False, False),
    ],
)
def test_a_stack_counts_when_green_rests_on_red_and_is_let_go(green, touched, expected):
    state = SceneState({"block1": block(0, 0.765), "block2": green}, touched)
    assert find_task("stack_blocks_two").succeeded(state) is expected


@pytest.mark.parametrize(
    ("task", "episode", "words"),
    [("stack", 0, "stack_blocks_two"), ("handover_block", 50, "0 to 49")],
)
def test_an_unknown_episode_is_refused_with_the_valid_ones(task, episode, words):
    with pytest.raises(WspError, match=words):
        find_scripted_task(task, episode)


@pytest.mark.parametrize(
    ("xyz_m", "inside"),
    [
        ((0.05, 0.15, 0.031), True),
        ((0.05, 0.15, 0.02), False),  # On the table.
        ((0.05, 0.15, 0.105), False),  # On the cabinet.
        ((0.16, 0.15, 0.031), False),
        ((0.05, 0.03, 0.031), False),
    ],
)
def test_a_block_counts_only_on_the_drawers_floor(xyz_m, inside):
    assert rests_in_drawer(Pose(xyz_m=(0, 0, 0.045)), xyz_m, 0.04) is inside
