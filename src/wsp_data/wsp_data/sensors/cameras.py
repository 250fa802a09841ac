"""Checks a recorded take's cameras."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.errors import WspError
from wsp_core.geometry.stereo import EYES, Lens, eye_poses
from wsp_core.records import Telemetry
from wsp_core.robot import Camera, Vector
from wsp_core.takes import TakeInfo
from wsp_data.bags.reader import BagMessage
from wsp_data.bags.take import RecordedTake
from wsp_data.bags.unpacking import SceneReading, Unpacker, unpack
from wsp_data.media.images import is_depth
from wsp_data.sensors.film import Film, shrink_message
from wsp_data.sensors.pictures import check_views
from wsp_data.sensors.report import SensorFinding, SensorReport
from wsp_data.sensors.views import REAL_LATENCY_S, Body, View, project

_CLEAR_TURN_RAD = 0.03
_CLEAR_GRIP = 0.1
_CLEAR_POSE = (0.01,) * 3 + (0.05,) * 4  # Metres, and then a quaternion.
_TOOL_HALF_SIDE_M = 0.035
_OBJECT_HALF_SIDE_M = 0.06  # For an object whose shape the take does not give.
_CABINET_HALF_SIDE_M = 0.2
_ROBOT_DETAIL_PX = 4.0  # Any robot's tool may be a bare rod, which looks the same as it spins.
_WRIST_REACH_M, _WRIST_PLAY_M = 0.3, 0.01


@dataclass
class Reel:
    """Makes a film of one camera's messages. The first picture that does not decode fails."""

    film: Film
    report: SensorReport = field(default_factory=SensorReport)

    def add(self, time_s: float, message: BagMessage) -> None:
        """Decodes the picture only if the film wants it."""
        if not self.film.wants(time_s):
            return
        try:
            image = message.decode()
            self.film.add(time_s, shrink_message(image))
            self.film.is_depth = self.film.is_depth or (len(self.film) == 1 and is_depth(image))
        except WspError as error:
            name = self.film.name
            text = f"{name} has a picture at {time_s:.1f} s that does not decode: {error}"
            first = SensorFinding("camera_unreadable", name, time_s, time_s, text)
            self.report = SensorReport(failures=self.report.failures or (first,))


@dataclass
class _Footage:
    reels: dict[str, Reel]
    states: "array[float]" = field(default_factory=lambda: array("d"))  # Rows from `_row`.
    gazes: "array[float]" = field(default_factory=lambda: array("d"))  # Time, yaw and pitch.
    eyes: dict[str, Lens] = field(default_factory=dict)  # The simulator's stereo head.


def check_cameras(take: RecordedTake) -> SensorReport:
    """What the raw streams show of each camera, from one pass over the bag."""
    footage = _read(take)
    films = [reel.film for reel in footage.reels.values()]
    report = sum((reel.report for reel in footage.reels.values()), SensorReport())
    return report + check_views(films, _views(take, footage))


def _row(tick: int, scene: SceneReading) -> list[float]:
    placements = (*(arm.tool for arm in scene.arms), *scene.objects, *scene.cameras)
    measured = [value for arm in scene.arms for value in arm.measured]
    return [tick * TICK_S, *measured, *(v for xyz_m, turn in placements for v in (*xyz_m, *turn))]


def _row_width(state: Telemetry) -> int:
    poses = len(state.arms) + len(state.objects) + len(state.cameras)
    return 1 + sum(len(arm.measured) for arm in state.arms) + 7 * poses


def _read(take: RecordedTake) -> _Footage:
    names = [camera.name for camera in take.info.robot.cameras]
    eyes = [eye for eye in EYES if eye not in names and take.ticks.get(topics.image(eye))]
    footage = _Footage({name: Reel(Film(name)) for name in (*names, *eyes)})
    reels = {topics.image(name): reel for name, reel in footage.reels.items()}
    lenses = {topics.camera_info(eye): eye for eye in eyes}
    width = _row_width(take.first_telemetry) if take.first_telemetry else 0
    for message in take.messages(topics.TELEMETRY, topics.GAZE, *reels, *lenses):
        time_s = (message.stamp_ns - take.info.start_stamp_ns) / 1e9
        if message.topic in reels:
            reels[message.topic].add(time_s, message)
        elif message.topic == topics.GAZE:
            footage.gazes.extend([time_s, *message.decode().measured_rad])
        elif message.topic == topics.TELEMETRY:
            row = _row(take.info.tick_at(message.stamp_ns), unpack(message, Unpacker.scene))
            is_later = not footage.states or row[0] > footage.states[-width]
            if len(row) == width and is_later and np.isfinite(row).all():
                footage.states.extend(row)
        elif lenses[message.topic] not in footage.eyes:
            footage.eyes[lenses[message.topic]] = Lens.model_validate(message.decode())
    return footage


def _half_sides_m(info: TakeInfo, state: Telemetry) -> list[Vector]:
    boxes = {  # About each body's origin, which for a link is not the centre of its bounds.
        role: np.add(bounds.size_m, 2 * np.abs(bounds.centre_m))
        for role, bounds in (info.scene.bounds if info.scene else {}).items()
    }
    found = []
    for item in state.objects:
        is_large = item.joint_positions or item.role in ("cabinet", "drawer")
        guess_m = np.full(3, _CABINET_HALF_SIDE_M if is_large else _OBJECT_HALF_SIDE_M)
        found.append(np.divide(boxes[item.role], 2) if item.role in boxes else guess_m)
    return found


def _eye_mounts(
    eyes: dict[str, Lens], head: Vector, gazes_rad: Vector
) -> dict[str, tuple[Camera, Vector]]:
    """The simulator's eyes, which turn about the place of its first camera."""
    if len(eyes) < len(EYES):
        return {}
    rows = zip(head[:, :3].tolist(), gazes_rad.tolist(), strict=True)
    baseline_m = eyes[EYES[1]].baseline_m
    poses = np.array([[eye.as_list() for eye in eye_poses(*row, baseline_m)] for row in rows])
    mounts = {}
    for n, name in enumerate(EYES):
        lens = eyes[name]
        fovy_deg = math.degrees(2 * math.atan2(lens.height / 2, lens.k[4]))
        camera = Camera.of(name, name, (lens.width, lens.height), fovy_deg)
        mounts[name] = camera, poses[:, n]
    return mounts


def _carrier(mount: Vector, tools: Sequence[Body]) -> int | None:
    """The number of the arm that a camera rides on, if it stays beside one tool."""
    for n, tool in enumerate(tools):
        reach_m = np.linalg.norm(tool.poses[:, :3] - mount[:, :3], axis=1)
        if reach_m.max() < _WRIST_REACH_M and np.ptp(reach_m) < _WRIST_PLAY_M:
            return n
    return None


def _views(take: RecordedTake, footage: _Footage) -> dict[str, View]:
    info, first, robot = take.info, take.first_telemetry, take.info.robot
    if first is None or len(footage.states) < 2 * _row_width(first):
        return dict.fromkeys(footage.reels, View.of_nothing())
    rows = np.reshape(footage.states, (-1, _row_width(first)))
    times_s, (joints, poses) = rows[:, 0], np.split(rows[:, 1:], [len(robot.joint_names)], axis=1)
    tracks = iter(poses.reshape(len(rows), -1, 7).transpose(1, 0, 2))
    detail_px = _ROBOT_DETAIL_PX if info.on_hardware else 0.0
    tools, parts = [], []  # The parts are each arm and its gripper, and then the stereo head.
    for at in map(robot.joint_slice, robot.arms):
        half_m, is_unknown = np.full(3, _TOOL_HALF_SIDE_M), info.embodiment is not None
        tools.append(Body(next(tracks), half_m, joints[:, at.stop], detail_px, is_unknown))
        parts += [joints[:, at] / _CLEAR_TURN_RAD, joints[:, at.stop, None] / _CLEAR_GRIP]
    objects = [Body(next(tracks), half_m) for half_m in _half_sides_m(info, first)]
    placed = {camera.name: next(tracks) for camera in first.cameras}
    mounts = {c.name: (c, placed[c.name]) for c in robot.cameras if c.posed and c.name in placed}
    if len(gazes := np.reshape(footage.gazes, (-1, 3))):
        gazes_rad = np.transpose([np.interp(times_s, gazes[:, 0], row) for row in gazes.T[1:]])
        parts.append(gazes_rad / _CLEAR_TURN_RAD)
        mounts |= _eye_mounts(footage.eyes, placed[robot.cameras[0].name], gazes_rad)

    movers = np.hstack([*parts, *(item.poses / _CLEAR_POSE for item in objects)])
    steps = [np.linalg.norm(np.diff(part, axis=0, prepend=part[:1]), axis=1) for part in parts]
    part_paths, views = np.cumsum(steps, axis=1).T, {}
    for name in footage.reels:
        paths, marks, rides = part_paths, None, False
        if name in mounts:
            camera, mount = mounts[name]
            seen, marks = project(camera, mount, [*tools, *objects])
            rides = bool(np.ptp(mount, axis=0).max() > _WRIST_PLAY_M / 10)
            # All else that changes a wrist camera's picture is among what is seen.
            arm = _carrier(mount, tools)
            paths = np.hstack([seen, paths if arm is None else paths[:, 2 * arm + 1, None]])
        latency_s = REAL_LATENCY_S if info.on_hardware or name in EYES else 0.0
        views[name] = View(times_s, movers, paths, marks, latency_s, info.origin == "robot", rides)
    return views
