"""Task files: their scenes, their meshes, and the mistakes that people make in them."""

import itertools
import math
import shutil

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation

from support.product import ROOT
from support.task_files import CUBE, CUBE_START, brick, write_task
from wsp_core import assets
from wsp_core.errors import WspError
from wsp_core.scene import SceneSpec
from wsp_sim.tasks import find_task, instruction_of, scene_of

AS_MESH = (CUBE, "mesh: brick.obj\n    scale: 0.001")
AS_CHEST = (CUBE, "urdf: chest.urdf")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    brick().export(tmp_path / "brick.obj")
    shutil.copy(ROOT / "config/tasks/chest.urdf", tmp_path)


def scene(folder, *changes, seed=0):
    return scene_of(find_task(str(write_task(folder, *changes))), seed)


def test_a_seed_always_gives_the_same_scene_and_it_survives_json(tmp_path):
    first = scene(tmp_path, seed=123456789)
    assert first.objects[0].pose.xyz_m == pytest.approx((-0.1754, -0.0976, 0.76), abs=1e-4)
    assert first.objects[1].pose.xyz_m == pytest.approx((0.05, -0.1, 0.745))
    assert (first.objects[0].mass_kg, first.objects[1].mass_kg) == (0.05, None)
    assert first != scene(tmp_path, seed=1)
    assert SceneSpec.model_validate_json(first.model_dump_json()) == first


def test_objects_that_share_a_region_are_drawn_within_it_and_apart(tmp_path):
    same = (
        "cylinder: {radius_m: 0.05, height_m: 0.01}",
        CUBE,
        "{x_m: 0.05, y_m: -0.1}",
        CUBE_START,
    )
    task = find_task(str(write_task(tmp_path, *same)))
    rim = np.array(list(itertools.product(np.linspace(-0.02, 0.02, 21), repeat=2)))

    @given(st.integers(0, 999_999_999))
    def check(seed):
        outlines = []
        for item in task.scene(seed).objects:
            turn = Rotation.from_quat(item.pose.quat_wxyz, scalar_first=True)
            x_m, y_m, _ = item.pose.xyz_m
            assert -0.2 <= x_m <= -0.1 and -0.15 <= y_m <= -0.05
            assert turn.magnitude() <= math.radians(30)
            outlines.append(rim @ turn.as_matrix()[:2, :2].T + (x_m, y_m))
        assert np.linalg.norm(outlines[0][:, None] - outlines[1], axis=2).min() >= 0.03

    check()


def test_an_object_stands_on_an_earlier_one(tmp_path):
    cube, mat = scene(tmp_path, "{x_m: 0.05, y_m: -0.1}", "{on: Cube, x_m: 0.01}").objects
    assert np.subtract(mat.pose.xyz_m, cube.pose.xyz_m) == pytest.approx((0.01, 0, 0.025))


def test_the_seeds_go_round_the_wordings(tmp_path):
    task = find_task(str(write_task(tmp_path, "Put the cube on the mat.", "[One., 2, No]")))
    assert [instruction_of(task, seed) for seed in range(4)] == ["One.", "2", "No", "One."]


def test_names_and_keys_may_be_in_any_case(tmp_path):
    changes = (
        "  cube:",
        "  Cube:",
        "on_top_of: [cube",
        "On_Top_Of: [CUBE",
        "name: two",
        "Name: Two",
    )
    found = scene(tmp_path, *changes)
    assert found.objects == scene(tmp_path).objects
    assert str(found.success[0]) == "the cube is on top of the mat"


@pytest.mark.parametrize(
    ("changes", "line", "words"),
    [
        (("fixed:", "fixd:"), 9, "did you mean fixed"),
        (("radius_m", "radius"), 8, "did you mean radius_m"),
        (("[cube, mat]", "[cub, mat]"), 12, "unknown object 'cub' .did you mean cube"),
        (("[cube, mat]", "[cube]"), 12, "too short"),
        (("[cube, mat]", "[cube, cube]"), 12, "one object twice"),
        (("on_top_of", "atop"), 12, "use one of on_top_of, inside"),
        (("on_top_of: [cube, mat]", "closed: cube"), 12, "unknown moving link 'cube'"),
        ((CUBE, "mass_kg: 1"), 4, "no shape: give exactly one of box"),
        ((CUBE, f"{CUBE}\n    sphere: {{radius_m: 0.1}}"), 4, "it has box and sphere"),
        ((CUBE, f"{CUBE}\n    scale: 2"), 6, "scale is not for a box"),
        ((CUBE, f"{CUBE}\n    color: [255, 0, 0]"), 6, "divide by 255"),
        ((CUBE, f"{CUBE}\n    texture: oak"), 6, "give a picture, or one of wood"),
        ((CUBE, f"{CUBE}\n    texture: brick.obj"), 6, "cannot be read as a picture"),
        (("0.04, 0.04, 0.04", "40, 40, 40"), 5, "40 m long, so its units are wrong"),
        (("0.04, 0.04, 0.04", "0.04, 0, 0.04"), 5, "greater than 0"),
        (("x_m: 0.05", "x_m: [1, 2, 3]"), 10, "one number, or a range"),
        (("x_m: 0.05", "x_m: .nan"), 10, "finite"),
        (("x_m: 0.05", "on: shelf"), 10, "unknown earlier object 'shelf'"),
        (("    start: {x_m: 0.05, y_m: -0.1}\n", ""), 7, "start is missing: add it"),
        (("mat", "table"), 7, "the room has one of that name"),
        (("two_blocks", "two__blocks"), 1, "single _"),
        (("two_blocks", "handover_block"), 1, "a built-in task has that name"),
        ((CUBE, "mesh: absent.obj"), 5, "there is no file .*absent.obj"),
        ((CUBE, "mesh: chest.urdf"), 5, "save it as .obj"),
        ((CUBE, "mesh: brick.obj"), 4, "60 m long.*in millimetres, set scale: 0.001"),
        ((CUBE, "mesh: brick.obj\n    scale: 0.000001"), 6, "set scale: 0.001"),
        ((CUBE, "urdf: brick.obj"), 5, "not valid XML"),
        ((*AS_CHEST, "yaw_deg: [-30, 30]", "joints: {hing: 1}"), 6, "did you mean hinge"),
        ((*AS_CHEST, "yaw_deg: [-30, 30]", "joints: {hinge: 90}"), 6, "use 0 to 1.9"),
        ((*AS_CHEST, "on_top_of: [cube, mat]", "opened: cube/top"), 12, "use one of cube/lid"),
        (
            (*AS_CHEST, "success:", "subtasks: [{push: mat, relative_to: cube/top}]\nsuccess:"),
            11,
            "unknown object 'cube/top'.* cube/lid",
        ),
        ((*AS_CHEST, "success:", "subtasks: [{release: cube/lid}]\nsuccess:"), 11, "write grasp"),
        (("success:", "cameras: {top: {fovy_deg: 40}}\nsuccess:"), 11, "optical_pose is missing"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_line(tmp_path, changes, line, words):
    with pytest.raises(WspError, match=f"^{tmp_path}/task.yaml, line {line}: .*{words}"):
        scene(tmp_path, *changes)


def test_a_subtask_names_a_link_in_any_case(tmp_path):
    listed = "subtasks: [{push: Cube/Lid, relative_to: cube/LID}]\nsuccess:"
    (subtask,) = scene(tmp_path, *AS_CHEST, "success:", listed).recipe.subtasks
    assert (subtask.event, subtask.relative_to) == (("push", "cube/lid"), "cube/lid")


@pytest.mark.parametrize(
    ("name", "more", "size_m"),
    [
        ("brick.obj", "", (0.02, 0.04, 0.06)),
        ("BRICK 1.STL", "", (0.02, 0.04, 0.06)),
        ("brick.glb", "", (0.02, 0.06, 0.04)),  # glTF's y is up.
        ("brick.glb", "\n    up: z", (0.02, 0.04, 0.06)),
        ("brick.obj", "\n    up: y", (0.02, 0.06, 0.04)),
    ],
)
def test_a_mesh_is_scaled_turned_upright_and_set_on_the_table(tmp_path, name, more, size_m):
    brick().export(tmp_path / name, name[-3:].lower())
    item = scene(tmp_path, CUBE, f"mesh: {name}\n    scale: 0.001{more}").objects[0]
    assert item.mesh.size_m == pytest.approx(size_m, abs=1e-6)
    assert item.pose.xyz_m[2] == pytest.approx(0.74 + size_m[2] / 2)
    assert trimesh.load_mesh(assets.cached(item.mesh.hulls)).volume == pytest.approx(48e-6, 1e-3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_obj_file_from_windows_gives_the_same_mesh(tmp_path, encoding):
    clean, path = scene(tmp_path, *AS_MESH), tmp_path / "brick.obj"
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    path.write_bytes("\r\n".join([*lines, "# Würfel"]).encode(encoding))
    assert scene(tmp_path, *AS_MESH) == clean


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no triangles"),
        (b"v 0 0 0\nv 9 0 0\nv 0 9 0\n", "no triangles"),
        (b"v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n", "is flat"),
        (b"v 0 0 0\nv 9 0 0\nv 0 nan 9\nf 1 2 3\n", "not finite"),
        (b"v 0 0 0\nf 1 2 3\n", "cannot be read|missing"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
)
def test_a_mesh_that_is_no_solid_is_refused(tmp_path, content, words):
    (tmp_path / "brick.obj").write_bytes(content)
    with pytest.raises(WspError, match=f"line 5: objects.cube.mesh: .*({words})"):
        scene(tmp_path, *AS_MESH)


def test_a_mesh_is_read_again_only_when_it_or_its_texture_changes(tmp_path, monkeypatch):
    painted = brick()
    painted.visual = trimesh.visual.TextureVisuals(np.zeros((8, 2)), image=Image.new("RGB", (4, 4)))
    painted.export(tmp_path / "brick.obj")
    first = scene(tmp_path, *AS_MESH).objects[0].mesh
    with monkeypatch.context() as patch:
        patch.setattr("wsp_core.extras.find_spec", lambda module: None)
        assert first.coloured and scene(tmp_path, *AS_MESH).objects[0].mesh == first
        Image.new("RGB", (4, 4), "red").save(next(tmp_path.glob("*.png")))
        with pytest.raises(WspError, match="pip install coacd"):
            scene(tmp_path, *AS_MESH)
    again = scene(tmp_path, *AS_MESH).objects[0].mesh
    (drawn,) = trimesh.load_scene(assets.cached(again.visual)).geometry.values()
    assert drawn.visual.material.baseColorTexture.convert("RGB").getpixel((0, 0)) == (255, 0, 0)


def test_an_articulated_object_has_a_role_and_bounds_for_each_moving_link(tmp_path):
    found = scene(tmp_path, *AS_CHEST, CUBE_START, "{x_m: -0.2, joints: {hinge: [1, 1.5]}}")
    body, lid = found.links
    assert (body.role, lid.role, lid.joint, lid.limits) == ("cube", "cube/lid", "hinge", (0, 1.9))
    assert body.bounds.size_m == pytest.approx((0.14, 0.12, 0.044))
    assert lid.bounds.centre_m == pytest.approx((-0.07, 0, 0.002))
    assert 1 < lid.start < 1.5
    assert found.articulated[0].pose.xyz_m == pytest.approx((-0.2, 0, 0.74))


def test_a_dae_is_read_in_the_unit_that_it_states(tmp_path):
    text = brick().export(file_type="dae").decode()
    (tmp_path / "brick.dae").write_text(
        text.replace("<asset>", '<asset><unit name="mm" meter="0.001"/>')
    )
    (item, _) = scene(tmp_path, CUBE, "mesh: brick.dae").objects
    assert item.mesh.size_m == pytest.approx((0.02, 0.04, 0.06), abs=1e-6)


def test_a_missing_material_is_warned_of(tmp_path, caplog):
    path = tmp_path / "brick.obj"
    path.write_text(f"mtllib gone.mtl\n{path.read_text()}")
    scene(tmp_path, *AS_MESH)
    assert "brick.obj names gone.mtl, which is missing" in caplog.text


def test_a_texture_of_16_bit_grey_keeps_its_shade(tmp_path):
    Image.fromarray(np.full((4, 4), 0x4000, np.uint16)).save(tmp_path / "grey.png")
    (item, _) = scene(tmp_path, CUBE, f"{CUBE}\n    texture: grey.png").objects
    assert Image.open(assets.cached(item.texture)).getpixel((0, 0)) == (64, 64, 64)
