"""Each target gives sound inputs, and a function that may only return or raise `WspError`."""

import io
import json
import os
import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
from mcap.reader import NonSeekingReader
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2 import StoragePlugin

from support import foreign, images
from support.humanoid import bvh_text
from support.product import ROOT
from support.recorded import CRASHED, STEPS
from support.task_files import brick
from wsp.settings.configuration import read_robot_config
from wsp_console import protocol
from wsp_core.errors import WspError
from wsp_core.inputs.script import parse_script
from wsp_data.bags.reader import Bag
from wsp_data.bags.recovery import recover
from wsp_data.bags.unpacking import Unpacker, unpack
from wsp_data.media.images import decode_image
from wsp_humanoid.motions.bvh import parse_bvh
from wsp_sim.meshes.importing import MeshOptions, import_mesh
from wsp_sim.robots import find_robot
from wsp_sim.tasks import find_task

_READERS = (Unpacker.joint_state, Unpacker.pose_stamped, Unpacker.transforms, Unpacker.scene)


def _text(data):
    return data.decode(errors="replace")


def script(folder):
    text = b"# Stack them.\nleft lift\nright close 0.5\nleft yaw_neg 2\nright delift\n"
    return [(text, lambda data: parse_script(_text(data), ("left", "right"), "script"))]


def bvh(folder):
    def read(data):
        motion = parse_bvh(_text(data), "motion")
        assert all(np.isfinite(xyz).all() for xyz, _ in motion.poses(motion.rows))

    return [(bvh_text([{}, {}]).encode(), read)]


def console(folder):
    pose = [0.1, 1.6, -0.3, 0, 0, 0, 1]
    hand = {"side": "left", "kind": "hand", "pose": pose, "joints": [0.01 * n for n in range(75)]}
    xr = {"session": "a", "origin_m": [0, 1, 0], "heading_rad": 1, "head": pose, "hands": [hand]}
    messages = [
        {"type": "command", "command": "lift", "scale": 1.5, "request_id": "7", "sampled_ms": 1e12},
        {"type": "drive", "arms": [{"arm": "left", "linear": [1, 0, 0]}], "raw": {"keys": [1]}},
        {"type": "start_session", "task": "a", "episode": 3, "frame_id": 2, "note": "stop"},
        {"type": "tracking", "xr": xr, "human": True},
    ]

    def read(data):
        protocol.halt_in(_text(data))
        protocol.request_id_in(_text(data))
        request = protocol.parse_request(_text(data))
        assert request.sampled_ns >= 0
        if request.xr:
            request.tracking("take")

    return [(json.dumps(message).encode(), read) for message in messages]


def yaml(folder):
    def read(data):
        (folder / "robot.yaml").write_bytes(data)
        read_robot_config(folder / "robot.yaml")

    return [(path.read_bytes(), read) for path in sorted(ROOT.glob("config/robots/*.yaml"))]


def task(folder):
    def read(name, data):
        shutil.copy(ROOT / "config/tasks/chest.urdf", folder)
        (folder / "task.yaml").write_bytes(shipped)
        (folder / name).write_bytes(data)
        find_task(str(folder / "task.yaml")).scene(0)

    shipped = (ROOT / "config/tasks/pack_the_box.yaml").read_bytes()
    chest = (ROOT / "config/tasks/chest.urdf").read_bytes()
    tasks = (shipped, (ROOT / "examples/my_lab/my_lab/tasks/puck_to_goal.yaml").read_bytes())
    return [
        *((data, partial(read, "task.yaml")) for data in tasks),
        (chest, partial(read, "chest.urdf")),
    ]


def embodiment(folder):
    def read(name, data):
        shutil.copytree(robots, folder, dirs_exist_ok=True)
        (folder / name).write_bytes(data)
        find_robot(str(folder / "desk_arm.yaml"))

    robots = ROOT / "examples/my_lab/my_lab/robots"
    return [(path.read_bytes(), partial(read, path.name)) for path in sorted(robots.glob("*.*"))]


def mesh(folder):
    def read(kind, data):
        (folder / f"mesh.{kind}").write_bytes(data)
        with patch.dict(os.environ, XDG_CACHE_HOME=str(folder)):
            import_mesh(folder / f"mesh.{kind}", MeshOptions(collision="hull", sides_m=(0.004, 99)))

    files = {kind: brick().export(file_type=kind) for kind in ("obj", "stl", "glb")}
    return [(d.encode() if isinstance(d, str) else d, partial(read, k)) for k, d in files.items()]


def cdr(folder):
    def read(message, data):
        message = replace(message, cdr=data)
        for reader in _READERS:
            with suppress(WspError):
                unpack(message, reader)
        message.decode()

    messages = {message.described.type: message for message in Bag(STEPS).messages()}
    return [(message.cdr, partial(read, message)) for message in messages.values()]


def depth(folder):
    def read(image_format, data):
        decode_image(images.packed(image_format, data))

    png = images.compressed_depth(np.arange(64, dtype=np.uint16).reshape(8, 8))
    rvl = bytes(12) + bytes.fromhex("04000000020000002cf18d24ff3befa8000032ff")
    formats = {png.format: bytes(png.data), "16UC1; compressedDepth rvl": rvl}
    return [(data, partial(read, image_format)) for image_format, data in formats.items()]


def _without_checksums(path):
    """Or nearly all damage would stop at a chunk's checksum, and never reach the take."""
    writer = Writer(
        out := io.BytesIO(), use_chunking=False, compression=CompressionType.NONE, enable_crcs=False
    )
    writer.start("ros2")
    channels = {}
    with path.open("rb") as file, suppress(Exception):  # It ends where the recorder was killed.
        for schema, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
            if channel.id not in channels:
                kind = writer.register_schema(schema.name, schema.encoding, schema.data)
                channels[channel.id] = writer.register_channel(channel.topic, "cdr", kind)
            writer.add_message(channels[channel.id], message.log_time, message.data, 0)
    assert channels
    return out.getvalue()


def _recover(folder, name, data):
    shutil.rmtree(folder := folder / "recovery", ignore_errors=True)
    (folder / "bag").mkdir(parents=True)
    (folder / "bag" / name).write_bytes(data)
    copy = Bag(recover(folder / "bag", folder / "copy").folder)
    assert sum(1 for _ in copy.messages()) and not copy.damage


def mcap(folder):
    (path,) = CRASHED.glob("*.mcap")
    read = partial(_recover, folder, path.name)
    return [(path.read_bytes(), read), (_without_checksums(path), read)]


def sqlite(folder):
    topics = {topic: messages[:5] for topic, messages in foreign.sound_topics().items()}
    (path,) = foreign.write_bag(folder / "sqlite", topics, StoragePlugin.SQLITE3).glob("*.db3")
    return [(path.read_bytes(), partial(_recover, folder, path.name))]


TEXT = {target.__name__: target for target in (script, bvh, console, yaml, task, embodiment)}
TARGETS = TEXT | {target.__name__: target for target in (cdr, depth, mcap, sqlite, mesh)}
