"""Reference frames, and a small BVH skeleton and ONNX policies that are written without wsp."""

import math

import numpy as np

from support.commands import wsp
from support.product import shared
from wsp_core.records import Pose
from wsp_humanoid import g1
from wsp_humanoid.control.reference import ReferenceFrame

# Name, parent and offset in centimetres, with y up and z forward. The names are CMU's.
SKELETON = [("Hips", None, (0, 0, 0)), ("Spine1", "Hips", (0, 25, 0))]
for side, x in (("Left", 1), ("Right", -1)):
    SKELETON += [
        (f"{side}UpLeg", "Hips", (9 * x, -5, 0)),
        (f"{side}Leg", f"{side}UpLeg", (0, -42, 0)),
        (f"{side}Foot", f"{side}Leg", (0, -42, 0)),
        (f"{side}Arm", "Spine1", (18 * x, 22, 0)),
        (f"{side}ForeArm", f"{side}Arm", (28 * x, 0, 0)),
        (f"{side}Hand", f"{side}ForeArm", (25 * x, 0, 0)),
    ]


def bvh_text(frames, *, scale=1.0, offsets=None, frame_s=1 / 120):
    """A frame maps joints to z, x and y angles in degrees, and "at" to the root's position."""
    order = []

    def joint(name, offset):
        order.append(name)
        numbers = " ".join(str(scale * v) for v in (offsets or {}).get(name, offset))
        kind, more = (
            ("ROOT", "6 Xposition Yposition Zposition") if len(order) == 1 else ("JOINT", 3)
        )
        inside = "".join(joint(n, o) for n, parent, o in SKELETON if parent == name)
        inside = inside or "End Site\n{\nOFFSET 0 0 1\n}\n"
        channels = f"CHANNELS {more} Zrotation Xrotation Yrotation"
        return f"{kind} {name}\n{{\nOFFSET {numbers}\n{channels}\n{inside}}}\n"

    text = f"HIERARCHY\n{joint('Hips', (0, 0, 0))}MOTION\n"
    text += f"Frames: {len(frames)}\nFrame Time: {frame_s:.7f}\n"
    for frame in frames:
        values = [scale * v for v in frame.get("at", (0, 96, 0))]
        values += [angle for name in order for angle in frame.get(name, (0, 0, 0))]
        text += " ".join(map(str, values)) + "\n"
    return text


def frame(number, x_m=0.0, z_m=0.8, yaw_rad=0.0, joints_rad=g1.DEFAULT_POSE_RAD):
    turn = (math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2))
    return ReferenceFrame(
        number * 20_000_000, Pose(xyz_m=(x_m, 0, z_m), quat_wxyz=turn), joints_rad
    )


def call(*arguments):
    """A command's exit status and JSON, in this process."""
    done = wsp(*arguments, "--json")
    return done.returncode, done.json


def policy():
    return shared("humanoid/twist2_1017_20k.onnx")


def _field(number, value):
    """Protocol buffers: an integer, or bytes."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def linear_policy(path, weights):
    """An ONNX model that multiplies its input by the weights."""

    def tensor(name, width):
        shape = b"".join(_field(1, _field(1, size)) for size in (1, width))
        return _field(1, name) + _field(2, _field(1, _field(1, 1) + _field(2, shape)))

    inputs, outputs = weights.shape
    node = _field(1, b"x") + _field(1, b"w") + _field(2, b"y") + _field(4, b"MatMul")
    stored = _field(1, inputs) + _field(1, outputs) + _field(2, 1) + _field(8, b"w")
    stored += _field(9, np.asarray(weights, "<f4").tobytes())
    graph = _field(1, node) + _field(2, b"g") + _field(5, stored)
    graph += _field(11, tensor(b"x", inputs)) + _field(12, tensor(b"y", outputs))
    path.write_bytes(_field(1, 8) + _field(7, graph) + _field(8, _field(2, 13)))
    return path
