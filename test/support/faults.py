"""Plants a sensor's fault in a take, and leaves its stamps, counts and live verdicts as they were.

    sound = SoundTake(bag)
    planted = sound.plant(Fault("frozen", ("head_camera",), start_s=1, end_s=3))
    planted.write(folder), planted.bag(), planted.differs_s

It needs no ROS, and shares no code with the checks.
"""

import json
import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from support.bags import typestore_of
from wsp_core import topics
from wsp_core.geometry import rotations
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.records import Pose
from wsp_data.bags.reader import Bag
from wsp_data.bags.writer import McapBagWriter

CAMERA_FAULTS = ("frozen", "black", "cameras_swapped", "shifted")
JOINT_FAULTS = ("stuck", "flipped", "offset", "joints_swapped", "dead_gripper")

# What it takes for a planted stream to count as different from the sound one.
GREY_LEVELS, SHARE_OF_PIXELS = 16, 0.005
JOINT_RAD, SHARE_OF_TRAVEL = 0.01, 0.05

_IMAGES = topics.image("")


@dataclass(frozen=True)
class Fault:
    """`subjects` are the names of its cameras or joints, and its times are from the take's start.

    `size` is a shift in seconds (positive for late pictures), an offset in radians, or the grey
    level of a black picture. With `derived`, the transforms, tool poses, telemetry and results
    follow the wrong joints, as they do when the robot's own driver is at fault.
    """

    kind: str
    subjects: tuple[str, ...]
    start_s: float = 0.0
    end_s: float = math.inf
    size: float = 0.0
    derived: bool = False


@dataclass(frozen=True)
class Noise:
    """On every camera and joint, throughout the take.

    With `after_fault` it is added to the faulty streams, so a frozen picture or a stuck joint goes
    on trembling. Otherwise the fault repeats noisy values exactly.
    """

    seed: int = 0
    grey_levels: float = 3.0  # Standard deviation, in each pixel and channel.
    flicker: float = 0.03  # The most by which a frame's brightness is off, as a share.
    joint_rad: float = 2e-4  # Standard deviation. For a gripper, it is a share of the travel.
    after_fault: bool = False

    @classmethod
    def draw(cls, random):
        sizes = random.uniform((1, 0.005, 2e-5), (5, 0.05, 5e-4)).round(5).tolist()
        return cls(int(random.integers(2**31)), *sizes)


class Planted:
    """A changed take. `differs_s` is for how long the fault, without noise, changes its stream."""

    def __init__(self, sound, changed, differs_s):
        self._sound, self._changed, self.differs_s = sound, changed, differs_s

    def stored(self):
        for at, (topic, stamp_ns, cdr) in enumerate(self._sound.stored):
            yield topic, stamp_ns, self._changed.get(at, cdr)

    def bag(self):
        """As wsp would read it from disk, but from memory."""
        bag = Bag(self._sound.folder)
        bag.topics, bag._read_files = dict(self._sound.topics), self.stored
        return bag

    def write(self, folder: Path):
        writer = McapBagWriter(folder)
        for topic in self._sound.topics.values():
            writer.add_topic(topic)
        for topic, stamp_ns, cdr in self.stored():
            writer.write(topic.name, stamp_ns, cdr)
        writer.close()
        return folder


class SoundTake:
    """A closed bag of arms or of the humanoid, in memory."""

    def __init__(self, folder: Path):
        bag = Bag(folder)
        self.folder, self._store = folder, typestore_of(folder)
        self.stored = [(m.described, m.stamp_ns, m.cdr) for m in bag.messages()]
        self.topics, self._places = bag.topics, defaultdict(list)
        for at, (topic, _, _) in enumerate(self.stored):
            self._places[topic.name[1:]].append(at)
        info = json.loads(self._decode(0).info_json)
        self._start_ns = info["start_stamp_ns"]
        self.cameras = [t.removesuffix(_IMAGES) for t in self._places if t.endswith(_IMAGES)]

        states = self._states = [self._decode(at) for at in self._places[topics.JOINT_STATES]]
        self._names, self._times_s = list(states[0].name), self._times_of(topics.JOINT_STATES)
        self._positions = np.array([state.position for state in states])
        self._velocities = np.array([state.velocity for state in states])
        self.duration_s = float(self._times_s[-1])
        self._tree = TransformTree(self._decode(self._places[topics.ROBOT_DESCRIPTION][0]).data)

        robot = info["robot"] if isinstance(info.get("robot"), dict) else {}
        self._arms = {arm["name"]: arm for arm in robot.get("arms", ())}
        self.is_humanoid = not self._arms
        self._optical_frames = {c["name"]: c["optical_frame"] for c in robot.get("cameras", ())}
        self.joints = [j["name"] for a in self._arms.values() for j in a["joints"]] or self._names
        grippers = [a["gripper"] for a in self._arms.values() if a["gripper"].get("present", True)]
        self.grippers = {g["joint"]: abs(g["open_m"] - g["closed_m"]) for g in grippers}
        # One take serves many faults, which change little of it.
        for name in ("_picture", "_image_cdr", "_noisy_images", "_noisy_joints", "_chain"):
            setattr(self, name, cache(getattr(self, name)))

    def draw(self, kind, random, *, derived=False):
        """A fault at a random place and of a random size. None if the take lacks its subjects."""
        pool = self.cameras if kind in CAMERA_FAULTS else self.joints
        pool = list(self.grippers) if kind == "dead_gripper" else pool
        count = 2 if kind.endswith("swapped") else 1
        if len(pool) < count or (derived and self.is_humanoid):
            return None

        def spread(least, most):
            return math.exp(random.uniform(math.log(least), math.log(most)))

        subjects = tuple(random.choice(pool, count, replace=False).tolist())
        start_s, end_s = 0.0, math.inf
        if kind != "dead_gripper" and random.random() < 0.75:
            seconds = spread(0.2, self.duration_s)
            start_s = round(random.uniform(0, self.duration_s - seconds), 2)
            end_s = round(start_s + seconds, 2)
        sign = int(random.choice((-1, 1)))
        sizes = {
            "black": random.integers(7),
            "shifted": sign * random.integers(1, 11) / 10,
            "offset": sign * round(spread(0.005, 1), 4),
        }
        return Fault(kind, subjects, start_s, end_s, float(sizes.get(kind, 0)), derived)

    def plant(self, fault=None, noise=None):
        """Without a fault, the take stays sound."""
        changed, differs_s = {}, 0.0
        if noise:
            plain = Noise(noise.seed, noise.grey_levels, noise.flicker, noise.joint_rad)
            changed = self._noisy_images(plain) | self._noisy_joints(plain)
        if fault:
            change = self._plant_in_images if fault.kind in CAMERA_FAULTS else self._plant_in_joints
            faulty, differs_s = change(fault, noise and plain, bool(noise and noise.after_fault))
            changed |= faulty
        return Planted(self, changed, round(differs_s, 3))

    def _decode(self, at):
        topic, _, cdr = self.stored[at]
        return self._store.deserialize_cdr(cdr, topic.type)

    def _encode(self, message):
        return bytes(self._store.serialize_cdr(message, message.__msgtype__))

    def _times_of(self, topic):
        return np.array([self.stored[at][1] - self._start_ns for at in self._places[topic]]) / 1e9

    # Cameras. A picture is named by its message's place in the bag, or is ("grey", level).

    def _plant_in_images(self, fault, noise, after_fault):
        changed, differs_s = {}, 0.0
        for camera, other in zip(fault.subjects, reversed(fault.subjects), strict=True):
            places, times_s = self._places[camera + _IMAGES], self._times_of(camera + _IMAGES)
            others, other_times_s = self._places[other + _IMAGES], self._times_of(other + _IMAGES)
            within = np.flatnonzero(_within(fault, times_s))
            wanted_s = times_s[within]
            if fault.kind == "frozen":
                wanted_s = np.repeat(wanted_s[:1], len(within))
            elif fault.kind == "shifted":  # Mirrored at the ends, where holding would be a freeze.
                wanted_s = times_s[-1] - np.abs(times_s[-1] - np.abs(wanted_s - fault.size))
            differing = 0
            for row, time_s in zip(within, wanted_s, strict=True):
                at, source = places[row], others[np.abs(other_times_s - time_s).argmin()]
                shown = ("grey", fault.size) if fault.kind == "black" else source
                noisy_as = at if after_fault else source
                is_clean = fault.kind == "black" and not after_fault
                changed[at] = self._image_cdr(at, shown, None if is_clean else noise, noisy_as)
                gap = cv2.absdiff(self._picture(at), self._picture_for(at, shown))
                differing += (gap.max(axis=2) > GREY_LEVELS).mean() >= SHARE_OF_PIXELS
            differs_s = max(differs_s, differing * float(np.median(np.diff(times_s))))
        return changed, differs_s

    def _picture(self, at):
        return cv2.imdecode(self._decode(at).data, cv2.IMREAD_COLOR)

    def _picture_for(self, at, shown):
        own = self._picture(at)
        if isinstance(shown, tuple):
            return np.full_like(own, shown[1])
        return cv2.resize(self._picture(shown), own.shape[1::-1], interpolation=cv2.INTER_AREA)

    def _image_cdr(self, at, shown, noise, noisy_as):
        message = self._decode(at)
        is_stored = isinstance(shown, int) and self._picture(shown).shape == self._picture(at).shape
        if is_stored and not noise:
            message.data = self._decode(shown).data
        elif is_stored and noisy_as == shown != at:
            cdr = self._image_cdr(shown, shown, noise, shown)
            message.data = self._store.deserialize_cdr(cdr, message.__msgtype__).data
        else:
            picture = self._picture_for(at, shown)
            if noise:
                random = np.random.default_rng([noise.seed, noisy_as])
                gain = 1 + random.uniform(-noise.flicker, noise.flicker)
                grain = _grain(picture.size)[random.integers(_GRAINS) :][: picture.size]
                picture = cv2.addWeighted(
                    *(picture, gain, grain.reshape(picture.shape), noise.grey_levels, 0),
                    dtype=cv2.CV_8U,
                )
            message.data = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 90))[1].ravel()
        return self._encode(message)

    def _noisy_images(self, noise):
        places = (at for camera in self.cameras for at in self._places[camera + _IMAGES])
        return {at: self._image_cdr(at, at, noise, at) for at in places}

    # Joints.

    def _tremble(self, noise):
        if not noise or self.is_humanoid:  # The humanoid's closing message sums its exact joints.
            return 0.0
        scales = [self.grippers.get(name, float(name in self.joints)) for name in self._names]
        random = np.random.default_rng(noise.seed)
        return random.normal(0, noise.joint_rad, self._positions.shape) * scales

    def _noisy_joints(self, noise):
        positions, every = self._positions + self._tremble(noise), np.ones(len(self._times_s), bool)
        return self._joint_messages(
            positions, self._velocities, every, derived=not self.is_humanoid
        )

    def _plant_in_joints(self, fault, noise, after_fault):
        within, names = _within(fault, self._times_s), list(fault.subjects)
        if fault.kind == "dead_gripper":
            names += self._other_fingers(names[0])
        columns, tremble = [self._names.index(name) for name in names], self._tremble(noise)

        def spoiled(values, *, are_rates=False):
            values, part = values.copy(), np.ix_(within, columns)
            if fault.kind in ("stuck", "dead_gripper"):
                values[part] = 0 if are_rates else values[part][:1]
            elif fault.kind == "offset":
                values[part] += 0 if are_rates else fault.size
            else:
                values[part] = -values[part] if fault.kind == "flipped" else values[part][:, ::-1]
            return values

        clean = spoiled(self._positions)
        positions = clean + tremble if after_fault else spoiled(self._positions + tremble)
        least = (
            SHARE_OF_TRAVEL * self.grippers[names[0]] if names[0] in self.grippers else JOINT_RAD
        )
        differing = (np.abs(clean - self._positions)[:, columns[0]] > least).sum()
        velocities = spoiled(self._velocities, are_rates=True)
        changed = self._joint_messages(positions, velocities, within, derived=fault.derived)
        return changed, differing * float(np.median(np.diff(self._times_s)))

    def _other_fingers(self, gripper):
        hand = next(joint.origin[0] for joint in self._tree.joints if joint.name == gripper)
        return [
            joint.name
            for joint in self._tree.joints
            if joint.name != gripper and joint.name in self._names
            if joint.origin[0] == hand or (joint.mimic and joint.mimic[0] == gripper)
        ]

    def _joint_messages(self, positions, velocities, rows, *, derived):
        changed = {}
        for row in np.flatnonzero(rows):
            at = self._places[topics.JOINT_STATES][row]
            message = self._states[row]
            message.position, message.velocity = positions[row], velocities[row]
            changed[at] = self._encode(message)
        return changed | (self._derived_messages(positions, rows) if derived else {})

    def _derived_messages(self, positions, rows):
        @cache
        def readings(row):
            return [
                dict(zip(self._names, table[row].tolist(), strict=True))
                for table in (self._positions, positions)
            ]

        def row_of(message):
            stamp = message.header.stamp
            time_s = (stamp.sec * 10**9 + stamp.nanosec - self._start_ns) / 1e9
            return int(np.abs(self._times_s - time_s).argmin())

        @cache
        def link_poses(row, frame):
            chain = self._chain(frame)
            return [
                chain_to(frame, [j.at(r[j.name]) if j.name in r else j.origin for j in chain])
                for r in readings(row)
            ]

        def carry(pose, row, frame):
            """Moves a pose as the wrong joints move the link that it rides on."""
            (sound, wrong), old = link_poses(row, frame), Pose.model_validate(pose)
            turn = rotations.multiply(wrong.quat_wxyz, rotations.inverse(sound.quat_wxyz))
            arm_m = rotations.rotate(turn, rotations.subtract(old.xyz_m, sound.xyz_m))
            p, q = pose.position, pose.orientation
            p.x, p.y, p.z = rotations.add(wrong.xyz_m, arm_m)
            q.w, q.x, q.y, q.z = rotations.multiply(turn, old.quat_wxyz)

        def follow(telemetry):
            if not rows[row := row_of(telemetry)]:
                return False
            wrong = readings(row)[1]
            for state in telemetry.arms:
                arm = self._arms[state.name]
                state.joint_positions_rad = np.array([wrong[j["name"]] for j in arm["joints"]])
                if (gripper := arm["gripper"])["joint"] in self.grippers:
                    travel = gripper["open_m"] - gripper["closed_m"]
                    state.gripper_opening = (wrong[gripper["joint"]] - gripper["closed_m"]) / travel
                carry(state.tool_pose, row, arm["tool_frame"])
            for camera in telemetry.cameras:
                carry(camera.optical_pose, row, self._optical_frames[camera.name])
            return True

        def follow_transforms(message):
            if not rows[row := row_of(message.transforms[0])]:
                return False
            moved = {child: rest for _, child, *rest in self._tree.moving(readings(row)[1])}
            for item in (item for item in message.transforms if item.child_frame_id in moved):
                p, q = item.transform.translation, item.transform.rotation
                (p.x, p.y, p.z), (q.w, q.x, q.y, q.z) = moved[item.child_frame_id]
            return True

        def follow_tool(arm):
            def edit(message):
                if rows[row := row_of(message)]:
                    carry(message.pose, row, arm["tool_frame"])
                return rows[row]

            return edit

        edits = {
            topics.TF: follow_transforms,
            topics.TELEMETRY: follow,
            topics.RESULTS: lambda result: follow(result.before) | follow(result.after),
            **{topics.tool_pose(name): follow_tool(arm) for name, arm in self._arms.items()},
        }
        return {
            at: self._encode(message)
            for topic, edit in edits.items()
            for at in self._places.get(topic, ())
            if edit(message := self._decode(at))
        }

    def _chain(self, frame):
        above, chain = {joint.origin[1]: joint for joint in self._tree.joints}, []
        while frame in above:
            chain.append(above[frame])
            frame = above[frame].origin[0]
        return chain


_GRAINS = 1 << 20


@cache
def _grain(size):
    """A frame's noise is a stretch of this from a random start, which is quicker than new draws."""
    return np.random.default_rng(0).standard_normal(size + _GRAINS, np.float32)


def _within(fault, times_s):
    return (times_s >= fault.start_s - 1e-6) & (times_s <= fault.end_s + 1e-6)
