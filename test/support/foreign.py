"""Other people's bags, written by rosbags, with faults of their own.

In a sound one, which lasts 4 s, the joints are at `joints_at(t)` and frame n spells n.
"""

import json
from dataclasses import dataclass

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from support import datasets
from support.commands import wsp

STORE = get_typestore(Stores.ROS2_JAZZY)
NAMES = ["shoulder", "elbow", "wrist"]
STATES, COMMANDS, CAMERA = "/joint_states", "/arm/commands", "/camera/image_raw/compressed"
MAPPING = {
    "instruction": "Pick the cup up.",
    "state": [{"topic": STATES, "names": NAMES}],
    "action": [{"topic": COMMANDS, "field": "data", "names": NAMES}],
    "cameras": {"top": CAMERA},
}

_START_NS = 1_700_000_000 * 10**9


def make(kind, *values, **fields):
    package, name = kind.split("/")
    return STORE.types[f"{package}/msg/{name}"](*values, **fields)


def header(time_s):
    """A time of None is a stamp of 0."""
    stamp_ns = 0 if time_s is None else _START_NS + round(time_s * 1e9)
    return make("std_msgs/Header", make("builtin_interfaces/Time", *divmod(stamp_ns, 10**9)), "")


def joints_at(time_s):
    return np.array([0.5 + 0.1 * time_s, -0.2 * time_s, 1.0])


def joint_state(time_s, names=NAMES, positions=None):
    positions = joints_at(time_s)[[*map(NAMES.index, names)]] if positions is None else positions
    return make(
        "sensor_msgs/JointState",
        header(time_s),
        names,
        np.array(positions, float),
        *np.zeros((2, 0)),
    )


def numbers(values):
    layout = make("std_msgs/MultiArrayLayout", [], 0)
    return make("std_msgs/Float64MultiArray", layout, np.array(values, float))


def picture(time_s, number):
    jpeg = cv2.imencode(".jpg", datasets.numbered(number))[1].ravel()
    return make("sensor_msgs/CompressedImage", header(time_s), "jpeg", jpeg)


def trajectory(stamp_s, names, *points):
    """Each point is its seconds from the start, its positions, and perhaps its velocities."""
    made = []
    for due_s, *values in points:
        due = make("builtin_interfaces/Duration", *divmod(round(due_s * 1e9), 10**9))
        arrays = (np.array(v, float) for v in [*values, [], [], []][:4])
        made.append(make("trajectory_msgs/JointTrajectoryPoint", *arrays, due))
    return make("trajectory_msgs/JointTrajectory", header(stamp_s), names, made)


def sound_topics(camera_hz=30):
    """For each topic, pairs of a log time in seconds and a message."""
    times_s = np.arange(201) / 50
    return {
        STATES: [(t, joint_state(t)) for t in times_s],
        COMMANDS: [(t, numbers(joints_at(t))) for t in times_s],
        # Rounded down, as the rows' times are.
        CAMERA: [
            (t := n * 10**9 // camera_hz / 1e9, picture(t, n)) for n in range(4 * camera_hz + 1)
        ],
    }


def write_bag(folder, topics, storage=StoragePlugin.MCAP):
    """A message may also be its bytes."""
    with Writer(folder, version=9, storage_plugin=storage) as writer:
        stored = []
        for topic, messages in topics.items():
            kind = messages[-1][1].__msgtype__
            connection = writer.add_connection(topic, kind, typestore=STORE)
            for time_s, message in messages:
                cdr = message if isinstance(message, bytes) else STORE.serialize_cdr(message, kind)
                stored.append((connection, _START_NS + round(time_s * 1e9), bytes(cdr)))
        for item in sorted(stored, key=lambda item: item[1]):
            writer.write(*item)
    return folder


@dataclass
class Exported:
    warnings: list
    state: np.ndarray
    action: np.ndarray
    pictures: list


def run_export(bag, *flags, **changes):
    """With the mapping changed so. The dataset goes beside the bag, to `out`."""
    (mapping := bag.parent / "mapping.yaml").write_text(json.dumps(MAPPING | changes))
    flags = ("--mapping", mapping, "--out", bag.parent / "out", "--workers", 1, *flags)
    return wsp("export", "lerobot", bag, *flags, "--json")


def read_export(done, out):
    """Holds the warnings in the dataset's evidence to those in the JSON."""
    assert done.returncode == 0, done.stderr
    warnings, rows = [note["message"] for note in done.json["warnings"]], datasets.table(out)
    evidence = json.loads((out / "meta/wsp/episode_000000.json").read_text())
    assert evidence["provenance"]["warnings"] == warnings
    pictures = [frame for path in out.rglob("*.mp4") for frame in datasets.frames(path)]
    return Exported(
        warnings, np.array(rows["observation.state"]), np.array(rows["action"]), pictures
    )


def export(folder, topics, *flags, **changes):
    bag = write_bag(folder / "bag", topics)
    return read_export(run_export(bag, *flags, **changes), folder / "out")


def refusal(folder, topics, **changes):
    done = run_export(write_bag(folder / "bag", topics), **changes)
    assert done.returncode == 2, done.stdout
    return done.json["errors"][0]["message"]
