"""Robot files for the simulator: their place at the table, their cameras and their mistakes."""

import shutil
from xml.etree import ElementTree as ET

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support.product import ROOT
from wsp_core.cameras import CameraChoice, CameraSpec
from wsp_core.errors import WspError
from wsp_core.geometry.transforms import TransformTree
from wsp_core.records import Pose
from wsp_core.sections import CameraMount, CameraSection
from wsp_sim.meshes.urdf_files import find_file
from wsp_sim.robots import find_robot
from wsp_sim.robots.cameras import with_cameras

HOME = "  home: {shoulder: -1.1, elbow: 1.45, wrist: 1.2208}\n"


def desk_arm(folder, *changes, in_urdf=()):
    shutil.copytree(ROOT / "examples/my_lab/my_lab/robots", folder, dirs_exist_ok=True)
    for name, pairs in (("desk_arm.yaml", changes), ("desk_arm.urdf", in_urdf)):
        text = (folder / name).read_text()
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        (folder / name).write_text(text)
    return find_robot(str(folder / "desk_arm.yaml"))


def tool_at_home(robot):
    (simulated,) = robot.arms
    names = [joint.name for joint in simulated.arm.joints]
    home = dict(zip(names, simulated.home_rad, strict=True))
    return TransformTree(robot.urdf).pose_of(simulated.arm.tool_frame, home).xyz_m


def test_the_tool_starts_over_the_objects_unless_the_file_places_the_robot(tmp_path):
    out_m = 0.24 * np.cos(1.1) + 0.24 * np.cos(0.35)
    up_m = 0.18 + 0.24 * np.sin(1.1) - 0.24 * np.sin(0.35) - 0.135
    assert tool_at_home(desk_arm(tmp_path)) == pytest.approx((0, -0.14, 0.74 + up_m), abs=1e-3)
    changes = (
        HOME,
        f"{HOME}  origin_m: [0.1, -0.5]\n",
        "limits: {",
        "limits: {workspace_max_m: [1, 1, 1], ",
    )
    placed = desk_arm(tmp_path, *changes, "table_height_m: 0.0", "table_height_m: -0.02")
    assert tool_at_home(placed) == pytest.approx((0.1, out_m - 0.5, 0.76 + up_m), abs=1e-3)
    assert placed.limits.workspace_max_m == pytest.approx((1.1, 0.5, 1.76))


def test_the_fingers_are_found_with_the_way_that_each_opens(tmp_path):
    axes = desk_arm(tmp_path).arms[0].finger_axes
    assert axes.keys() == {"left_finger", "right_finger"}
    assert [*axes["left_finger"], *axes["right_finger"]] == pytest.approx([0, 1, 0, 0, -1, 0])


def test_a_tasks_head_camera_replaces_the_one_that_a_robot_without_cameras_gets(tmp_path):
    overhead = CameraSpec(name="head_camera", pose=Pose(xyz_m=(0, 0, 2)), fovy_deg=40)
    robot = with_cameras(desk_arm(tmp_path), [overhead])
    names = [(part.tag, part.get("name")) for part in ET.fromstring(robot.urdf)]
    assert len(names) == len(set(names))
    (camera,) = robot.cameras
    assert TransformTree(robot.urdf).pose_of(camera.link, {}) == overhead.pose


@pytest.mark.parametrize(
    ("changes", "in_urdf", "line", "words"),
    [
        (("urdf: desk_arm.urdf", "urdf: other.urdf"), (), 3, "cannot read .*other.urdf"),
        (("link: hand", "link: hands"), (), 9, "did you mean hand"),
        (("waist, shoulder", "shoulder, waist"), (), 8, "list waist, shoulder"),
        (("joint: finger", "joint: fingr"), (), 7, "did you mean finger"),
        (("open: 0.04", "open: 40"), (), 10, "gripper.open is 40.*use 0 to 0.04 metres"),
        (("link: hand,", "link: hand, rpy_rad: [0, -90, 0],"), (), 9, "for degrees, write -1.5708"),
        (("elbow: 1.45", "elbow: 83"), (), 13, "use -2.6 to 2.6 radians"),
        (("elbow: 1.45", "elbw: 1.45"), (), 13, "did you mean elbow"),
        (("shoulder: -1.1", "shoulder: 0.5"), (), 13, "under the table"),
        ((HOME, "  grip_force_n: 5\n"), (), 12, "home is missing"),
        ((HOME, f"{HOME}mock: {{}}\n"), (), 14, "another name for simulation"),
        ((), ('xyz="0 0 0.08"', 'xyz="0 0 ${h}"'), 3, "joint waist is malformed: give xacro's"),
        ((), ('<box size="0.1 0.1 0.08"/>', '<mesh filename="a.stl"/>'), 3, "no file .*/a.stl"),
        (
            (),
            ('<box size="0.1 0.1 0.08"/>', '<mesh filename="package://p/a.stl"/>'),
            3,
            "source its",
        ),
        (
            (),
            ('<box size="0.1 0.1 0.08"/>', '<mesh filename="a.stl" scale="${mm}"/>'),
            3,
            "scale of a.stl is .*: give three numbers",
        ),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, changes, in_urdf, line, words):
    with pytest.raises(WspError, match=f"desk_arm.yaml, line {line}: .*{words}"):
        desk_arm(tmp_path, *changes, in_urdf=in_urdf)


def test_a_gripper_whose_ends_are_swapped_is_warned_of(tmp_path, caplog):
    desk_arm(tmp_path)
    assert "swap" not in caplog.text
    desk_arm(tmp_path, "closed: 0.0, open: 0.04", "closed: 0.04, open: 0.0")
    assert "swap closed and open" in caplog.text


def test_intrinsics_of_a_larger_picture_are_refused():
    with pytest.raises(ValueError, match="outside a picture of 424x240"):
        CameraSection(size_px=(424, 240), intrinsics={"fx": 900, "fy": 900, "cx": 640, "cy": 360})


def test_a_model_that_is_not_installed_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [])
    with pytest.raises(WspError, match=r"pip install .* example-robot-data"):
        find_file("package://example-robot-data/robots/panda.urdf", tmp_path)


def test_a_package_is_found_above_the_urdf_whatever_its_folder_is_called(tmp_path):
    (mesh := tmp_path / "clone-main/meshes/a.stl").parent.mkdir(parents=True)
    mesh.touch()
    assert find_file("package://arm_description/meshes/a.stl", tmp_path / "clone-main/urdf") == mesh


@given(st.tuples(*[st.floats(-2, 2)] * 3).filter(lambda point: np.linalg.norm(point) > 0.01))
def test_a_camera_looks_at_its_point_and_is_level(offset_m):
    mount = CameraMount(xyz_m=(1, 2, 3), look_at_m=tuple(np.add((1, 2, 3), offset_m)))
    right, down, ahead = Rotation.from_quat(mount.pose.quat_wxyz, scalar_first=True).as_matrix().T
    assert ahead == pytest.approx(np.divide(offset_m, np.linalg.norm(offset_m)), abs=1e-9)
    assert abs(right[2]) < 1e-9 and down[2] < 1e-9


def test_a_camera_keeps_its_own_size_and_its_intrinsics_follow_any_other():
    lens = {"size_px": (400, 200), "intrinsics": {"fx": 300, "fy": 310, "cx": 190, "cy": 105}}
    specs = [CameraSection().spec("a", "", None), CameraSection(**lens).spec("b", "", None)]
    head, own = CameraChoice().choose(specs)
    assert (head.size_px, own.size_px) == ((640, 480), (400, 200))
    assert own.calibrated_px == (300, 310, 190, 105)
    _, square = CameraChoice(wrist_size_px=(100, 100)).choose(specs)
    assert square.calibrated_px == (150, 155, 45, 52.5)
    assert [camera.name for camera in CameraChoice(names=()).choose(specs)] == ["a"]
