"""The export of another program's bag of ten times the usual length, over ten times a usual one.

Its memory must stay level too.
"""

import json
import math
from pathlib import Path

import numpy as np
from mcap_ros2.writer import Writer

from wsp.bench.timing import Comparison, timed_command
from wsp_data.media.video import encode_jpeg

_MOST_GROWTH = 1.25
_JOINT_HZ, _CAMERA_HZ = 100, 30
_JOINTS = [f"joint_{n}" for n in range(7)]
_MAPPING = {
    "instruction": "Wave.",
    "state": [{"topic": "/joint_states", "names": _JOINTS}],
    "action": [{"topic": "/commands", "names": _JOINTS}],
    "cameras": {"top": "/image/compressed"},
}
_FIELDS = {
    "JointState": "string[] name\nfloat64[] position\nfloat64[] velocity\nfloat64[] effort",
    "CompressedImage": "string format\nuint8[] data",
}
_HEADER = f"\n{'=' * 80}\nMSG: std_msgs/Header\nbuiltin_interfaces/Time stamp\nstring frame_id\n"


def _write_bag(path: Path, duration_s: int) -> None:
    """Seven joints and their commands swing, and a 320x240 picture slides along with them."""
    scene = np.random.default_rng(0).integers(0, 255, (15, 20, 3), np.uint8)
    scene = scene.repeat(16, axis=0).repeat(16, axis=1)
    with Writer(str(path)) as writer:
        joints, picture = (
            writer.register_msgdef(
                f"sensor_msgs/msg/{name}", f"std_msgs/Header header\n{fields}{_HEADER}"
            )
            for name, fields in _FIELDS.items()
        )
        for tick in range(duration_s * _JOINT_HZ * _CAMERA_HZ):
            time_ns = 10**18 + tick * 10**9 // (_JOINT_HZ * _CAMERA_HZ)
            header = {"stamp": dict(zip(("sec", "nanosec"), divmod(time_ns, 10**9), strict=True))}
            swing = math.sin(tick / (_JOINT_HZ * _CAMERA_HZ))
            if tick % _CAMERA_HZ == 0:
                message = {"header": header, "name": _JOINTS, "position": [swing] * len(_JOINTS)}
                for topic in ("/joint_states", "/commands"):
                    writer.write_message(topic, joints, message, time_ns)
            if tick % _JOINT_HZ == 0:
                jpeg = encode_jpeg(np.roll(scene, round(100 * swing), axis=1), 90)
                message = {"header": header, "format": "jpeg", "data": jpeg}
                writer.write_message("/image/compressed", picture, message, time_ns)


def _export(folder: Path, duration_s: int) -> tuple[float, int]:
    """Seconds, and peak memory in MB."""
    _write_bag(bag := folder / f"{duration_s}.mcap", duration_s)
    (mapping := folder / "mapping.yaml").write_text(json.dumps(_MAPPING), "utf-8")
    line = ["export", "lerobot", bag, "--mapping", mapping, "--out", folder / str(duration_s)]
    time_s, peak_mb, _ = timed_command(line, "wsp export lerobot failed: see the message above")
    return round(time_s, 2), peak_mb


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Exports bags of one and of ten minutes, each in a process of its own."""
    usual_s = 1 if quick else 60
    short, long = (_export(folder, duration_s) for duration_s in (usual_s, 10 * usual_s))
    details = {f"s and MB for bags of {usual_s} and {10 * usual_s} s": [short, long]}
    return Comparison(long[0], 10 * short[0], 1.1, details, long[1] <= _MOST_GROWTH * short[1])
