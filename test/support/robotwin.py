"""Builds the stand-in RoboTwin checkout: its embodiments, configs and episodes."""

import json
import shutil
from fractions import Fraction
from pathlib import Path

import cv2
import h5py
import numpy as np
import yaml

from support.physics import MODEL, expert_actions
from wsp.backends import open_backend
from wsp.settings.configuration import resolve
from wsp_data.media.video import write_video
from wsp_sim.robots import widowx
from wsp_sim.tasks import find_task
from wsp_sim.tasks.expert import yaw_of

SEED = 7  # Episode 0's. Episode 1's is unstable.
SEVEN_HOME_RAD = [0.0, 0.1, 0.0, 1.9, 0.0, 1.14, 0.0]
INSTRUCTION = "Put the <green> block on the red one, s'il vous plaît."

_IDENTITY = np.eye(3).tolist()
_QUICK_SHADER = """
import sapien

from wsp_sim.rendering.cameras import FAST_SHADER

_set = sapien.render.set_camera_shader_dir
sapien.render.set_camera_shader_dir = lambda name: _set(FAST_SHADER if name == "default" else name)
"""


def backend(root=None, config="pair_clean", **values):
    if root:
        values = {"annotation_root": root / "annotations", **values}
        values |= {"robotwin_root": root, "task_config": config}
    return open_backend(resolve(None, values))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content), "utf-8")


def build_checkout(root, *, newer=False, real_shader=False):
    """`pair_clean` is one model with six joints an arm, and `seven_clean` two models of seven.

    With `real_shader` it draws as RoboTwin does, which costs each process 10 s or more on a CPU.
    """
    shutil.copytree(Path(__file__).parent / "checkout", root)
    if not real_shader:
        write(root / "envs/__init__.py", _QUICK_SHADER)
    configs = "env_cfg/task_config" if newer else "task_config"
    write(root / "envs/_GLOBAL_CONFIGS.py", f'CONFIGS_PATH = ROOT_PATH + "{configs}/"\n')
    table = {name: {"file_path": f"./assets/embodiments/{name}/"} for name in ("pair", "seven")}
    write(root / configs / "_embodiment_config.yml", table)
    for name, embodiment in (("pair", ["pair"]), ("seven", ["seven", "seven", 0.6])):
        config = {"render_freq": 10, "embodiment": embodiment, "save_path": "./data"}
        write(root / configs / f"{name}_clean.yml", config)
    poses = [block.pose for block in find_task("stack_blocks_two").scene(0).objects]
    blocks = [(*pose.xyz_m[:2], yaw_of(pose)) for pose in poses]
    write(root / "assets/objects/layouts.json", json.dumps({SEED: blocks}))

    expert = expert_actions("stack_blocks_two", 0)
    _write_pair(root / "assets/embodiments/pair", expert[0].tolist())
    _write_seven(root / "assets/embodiments/seven")
    sway = np.tile([*SEVEN_HOME_RAD, 0.8] * 2, (31, 1))
    sway[:, 0] = np.linspace(0, -0.2, 31)
    for name, rows in (("pair", expert), ("seven", sway)):
        for task, index in (("stack_blocks_two", 0), ("stack_blocks_two", 1), ("sort_beads", 0)):
            if newer:
                _write_newer_episode(root / f"data/{name}_clean/{task}/{name}", index, rows)
            else:
                write_episode(root / f"data/{task}/{name}_clean", index, rows)
    return root


def _frames(count):
    """A red square, on a grey that counts the rows."""
    for row in range(count):
        rgb = np.full((48, 64, 3), row, np.uint8)
        rgb[16:32, 24:40] = (220, 0, 0)
        yield rgb


def _swapped_jpegs(count):
    return np.array([cv2.imencode(".jpg", rgb)[1].tobytes() for rgb in _frames(count)])


def write_episode(folder, index, rows):
    write(folder / "seed.txt", f"{SEED} 13 ")
    write(folder / f"instructions/episode{index}.json", json.dumps({"seen": [INSTRUCTION, "no"]}))
    for name in ("data", "video"):
        (folder / name).mkdir(exist_ok=True)
    with h5py.File(folder / f"data/episode{index}.hdf5", "w") as file:
        file["joint_action/vector"] = rows
        file["observation/head_camera/rgb"] = _swapped_jpegs(len(rows))
    write_video(folder / f"video/episode{index}.mp4", _frames(len(rows)), Fraction(30))


def _write_newer_episode(folder, index, rows):
    """With no video file, and with marked JPEGs in true colours."""
    stem = f"episode_{index:07d}"
    write(folder / "seed.txt", f"{SEED} 13 ")
    write(folder / f"instruction/{stem}.json", json.dumps({"seen": [INSTRUCTION]}))
    (folder / "data").mkdir(exist_ok=True)
    plain = (cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes() for rgb in _frames(len(rows)))
    with h5py.File(folder / f"data/{stem}.hdf5", "w") as file:
        for group, table in (("state", rows), ("action", np.roll(rows, -1, axis=0))):
            for side, half in zip(("left", "right"), np.hsplit(table, 2), strict=True):
                file[f"{group}/{side}_arm_joint_states"] = half[:, :-1].astype(np.float32)
                file[f"{group}/{side}_ee_joint_states"] = half[:, -1:].astype(np.float32)
        marked = [jpeg[:2] + b"\xff\xfe\x00\x0aXPL-RGB1" + jpeg[2:] for jpeg in plain]
        file["vision/cam_head/colors"] = np.array(marked)


def _write_embodiment(folder, urdf, **config):
    write(folder / "robot.urdf", urdf)
    turns = {"global_trans_matrix": _IDENTITY, "delta_matrix": _IDENTITY}
    write(folder / "config.yml", {"urdf_path": "robot.urdf", **turns, **config})


def _write_pair(folder, home):
    sides = ("left", "right")
    _write_embodiment(
        folder,
        MODEL.urdf.replace(widowx.MESH_URI, f"{widowx.assets_folder()}/"),
        robot_pose=[[0, 0, 0, 1, 0, 0, 0]],
        arm_joints_name=[[f"{side}_joint_{n}" for n in range(6)] for side in sides],
        ee_joints=[f"{side}_tool_mount" for side in sides],
        gripper_name=[
            {"base": f"{s}_left_carriage_joint", "mimic": [[f"{s}_right_carriage_joint", 1, 0]]}
            for s in sides
        ],
        gripper_bias=0.0,
        gripper_scale=[0.0, 0.044],
        homestate=[home[:6], home[7:13]],
    )


def _write_seven(folder):
    """Like aloha-agilex, it declares limits of 10 rad and a gripper scale that goes past shut."""

    def part(name, parent, kind, z_m, axis="0 0 1", limits=(-10, 10), size="0.04 0.04 0.06"):
        shape = f'<geometry><box size="{size}"/></geometry>'
        inertia = 'ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"'
        return f"""
          <link name="{name}"><visual>{shape}</visual><collision>{shape}</collision>
            <inertial><mass value="1"/><inertia {inertia}/></inertial></link>
          <joint name="to_{name}" type="{kind}"><parent link="{parent}"/><child link="{name}"/>
            <origin xyz="0 0 {z_m}"/><axis xyz="{axis}"/>
            <limit lower="{limits[0]}" upper="{limits[1]}" effort="100" velocity="1000"/></joint>"""

    parts = [
        part(f"link{n + 1}", f"link{n}", "revolute", z_m, "0 1 0" if n % 2 else "0 0 1")
        for n, z_m in enumerate((0.1, 0.15, 0.17, 0.18, 0.17, 0.18, 0.08))
    ]
    parts += [
        part(f"finger{n}", "link7", "prismatic", 0.07, f"0 {sign} 0", (0, 0.04), "0.02 0.004 0.06")
        for n, sign in enumerate((1, -1))
    ]
    parts.append(part("camera", "link7", "fixed", 0, size="0.01 0.01 0.01"))
    _write_embodiment(
        folder,
        f'<robot name="seven"><link name="link0"/>{"".join(parts)}</robot>',
        robot_pose=[[0, -0.5, 0.74, 0.5**0.5, 0, 0, 0.5**0.5]],
        arm_joints_name=[[f"to_link{n}" for n in range(1, 8)] for _ in range(2)],
        ee_joints=["to_link7"] * 2,
        gripper_name=[{"base": "to_finger0", "mimic": [["to_finger1", 1, 0]]} for _ in range(2)],
        gripper_bias=0.1,
        gripper_scale=[-0.01, 0.04],
        homestate=[list(SEVEN_HOME_RAD) for _ in range(2)],
    )
