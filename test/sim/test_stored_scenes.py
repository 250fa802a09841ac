"""Takes that start with no expert, and that are rebuilt from the scene in their bag."""

import json
import shutil
import sys

import pytest

from support.commands import wsp
from support.lab import FAULTY_TASK_POINTS, PUSH, lab_installed
from support.physics import BUILT_IN_TASKS, BlindBackend, Rig
from support.recorded import ROBOT, STEPS
from wsp import Session
from wsp.backends import backend_of_take, open_backend, world_of_take
from wsp.settings.models import Settings
from wsp_core.cameras import CameraChoice
from wsp_core.errors import WspError
from wsp_core.scene import SceneSpec
from wsp_data.bags.take import load_take
from wsp_sim.robots.widowx import MESH_URI
from wsp_sim.tasks import TASKS, find_task
from wsp_sim.worlds.articulations import with_files

SMALL = {"cameras": "head_camera", "head_camera_size": "64x48"}


def commanded(rig):
    rig.do("left", "delift")
    rig.do("right", "close")
    return [(tick, targets.tobytes(), sample) for tick, targets, sample in rig.samples]


@pytest.mark.parametrize("task", BUILT_IN_TASKS)
def test_a_take_with_no_reference_is_the_same_as_one_from_frame_0(task):
    bare, usual = Rig(task, 3, reference=False), Rig(task, 3)
    assert (bare.info.episode.rows, bare.info.episode.video) == (1, "")
    assert bare.info.prefix_actions == usual.info.prefix_actions
    assert commanded(bare) == commanded(usual)


def test_any_seed_starts_and_no_file_is_made(tmp_path):
    backend = open_backend(Settings(episode_root=str(tmp_path)), pictures=False)
    rig = Rig("handover_block", 999_999_999, backend=backend, reference=False)
    assert rig.info.scene == find_task("handover_block").scene(999_999_999)
    assert rig.now.outcome is False and not list(tmp_path.iterdir())
    with pytest.raises(WspError, match="use 0 to 0"):
        Rig(backend=backend, frame=1, reference=False)


@pytest.mark.parametrize(
    ("mode", "size", "expected_px"),
    [
        ("step", "auto", (640, 480)),
        ("continuous", "auto", (320, 240)),
        ("continuous", "64x48", (64, 48)),
    ],
)
def test_the_head_camera_is_smaller_in_real_time_unless_its_size_is_given(mode, size, expected_px):
    backend = open_backend(Settings(head_camera_size=size), pictures=False)
    assert (
        Rig(backend=backend, reference=False, mode=mode).info.robot.cameras[0].size_px
        == expected_px
    )


def test_the_next_episode_is_made_ahead_only_in_a_run_of_scripted_ones(tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr("subprocess.Popen", lambda line, **_: started.append(line[-1]))
    backend = open_backend(Settings(episode_root=str(tmp_path)), pictures=False)
    episode = BlindBackend().reference("").episode
    for index, scripted in ((4, True), (9, True), (10, True), (11, False), (48, True), (49, True)):
        backend.prefetch_after(episode.model_copy(update={"index": index, "scripted": scripted}))
    assert started == ["stack_blocks_two__000011"]


@pytest.fixture(scope="module")
def pushed(tmp_path_factory):
    """An interrupted take of a task that is no longer installed."""
    folder = tmp_path_factory.mktemp("pushed")
    with lab_installed(folder):
        session = Session("push_cube", seed=1234, bag_root=folder / "bags", **SMALL)
        assert [session.step(*step).after.outcome for step in PUSH] == [False, False, False, True]
        return session.end_take("interrupted")


def test_a_take_whose_task_is_gone_replays_and_renders(pushed, tmp_path):
    assert "push_cube" not in TASKS
    assert wsp("replay", pushed, "--json").json["identical"]
    done = wsp("render", pushed, "--out", tmp_path / "out", "--size", "64x48")
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "out/render.json").read_text())["frames"] > 1


@pytest.mark.parametrize(("side_m", "outcome"), [(0.05, True), (0.03, None), (0, None)])
def test_resume_and_undo_use_the_stored_scene_and_only_its_own_task_judges_it(
    pushed, tmp_path, side_m, outcome
):
    bag = shutil.copytree(pushed, tmp_path / "bags" / pushed.name)
    last = load_take(bag).results[-1].after
    with lab_installed(tmp_path), Session(bag_root=bag.parent, **SMALL) as session:
        type(find_task("push_cube")).side_m = side_m
        session.resume_take(bag)
        session.undo()
        again = session.step(*PUSH[-1]).after
    assert (again.objects, again.outcome) == (last.objects, outcome)


def test_a_bag_never_chooses_code_to_import(pushed):
    info = load_take(pushed).info
    named = info.model_copy(update={"episode": info.episode.model_copy(update={"task": "this:s"})})
    assert world_of_take(BlindBackend(), named).survey().success is None
    for key, value in (
        ("backend", "this:s"),
        ("robot", info.robot.model_copy(update={"name": "this:s"})),
    ):
        with pytest.raises(WspError, match=f"unknown {key} 'this:s'"):
            backend_of_take(info.model_copy(update={key: value}), Settings(), pictures=False)
    assert "this" not in sys.modules


@pytest.mark.parametrize("name", ["../__init__.py", __file__, "absent.stl"])
def test_a_stored_urdf_names_no_mesh_but_wsps_own(name):
    with pytest.raises(WspError, match="is no mesh that this wsp knows"):
        with_files(f'<robot><link><mesh filename="{MESH_URI}{name}"/></link></robot>', "shadows")


def test_a_stored_urdf_names_no_texture():
    urdf = f'<robot><material name="a"><texture filename="{__file__}"/></material></robot>'
    assert with_files(urdf, "fast").find(".//texture") is None


def test_a_shape_from_a_later_version_is_read_but_not_built(pushed):
    info = load_take(pushed).info
    later = info.scene.model_dump_json().replace('"box":', '"torus":')
    info = info.model_copy(update={"scene": SceneSpec.model_validate_json(later)})
    with pytest.raises(WspError, match="cube has no shape that this wsp knows"):
        world_of_take(BlindBackend(), info)


def test_an_old_bag_is_rebuilt_from_its_task_and_seed_with_any_cameras():
    info = load_take(STEPS).info
    assert info.scene is None
    assert world_of_take(BlindBackend(), info).robot == info.robot
    world = world_of_take(BlindBackend(), info, CameraChoice(["left_camera"], (32, 24), (16, 12)))
    assert [camera.size_px for camera in world.robot.cameras] == [(32, 24), (16, 12)]
    assert world.survey().success is False


def test_a_real_robots_take_has_no_world_to_rebuild():
    with pytest.raises(WspError, match=r"not simulated \(robot\): use wsp play"):
        backend_of_take(load_take(ROBOT).info, Settings(), pictures=False)


def test_a_start_pose_out_of_reach_is_named(tmp_path):
    with (
        lab_installed(tmp_path, FAULTY_TASK_POINTS),
        pytest.raises(WspError, match="the left arm has no start pose in reach"),
    ):
        BlindBackend().start("far__0")


def test_a_labs_backend_and_robot_run_a_take_and_are_found_again_from_it(tmp_path):
    with lab_installed(tmp_path):
        rig = Rig(backend=open_backend(Settings(), "twin"), reference=False)
        assert (rig.info.backend, rig.info.robot.name) == ("twin", "soft_pair")
        assert commanded(rig) != commanded(Rig(reference=False))  # Its drives are softer.
        assert backend_of_take(rig.info, Settings(), pictures=False).name == "twin"
        embedded = rig.info.model_copy(update={"backend": "embedded"})
        backend = backend_of_take(embedded, Settings(), pictures=False)
        assert world_of_take(backend, embedded).robot.name == "soft_pair"
