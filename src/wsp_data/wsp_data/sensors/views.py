"""What a camera had to show: how the robot moved, and where known things were in its picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.robot import Camera, Vector
from wsp_data.sensors.film import HEIGHT_PX, WIDTH_PX, Grey

# A real camera's picture may be this much older than its stamp.
REAL_LATENCY_S = 0.2

_SIZE_PX = np.array([WIDTH_PX, HEIGHT_PX])
_NEAREST_M = 0.03
_BORDER_PX = 1.0
LARGE_PX = HEIGHT_PX / 3
_LARGEST_PX = HEIGHT_PX * 2 / 3  # A larger object may fill the picture, and then show no edge.
_IN_HAND_M = 0.25
_FINGER_TRAVEL_M = 0.04
_TYPICAL_DEPTH_M = 0.3
_CLEAR_SHARE = 0.1  # Of a joint's range in the take, where its unit is not known.
_LEAST_CLEAR_SHARE = 0.003  # Of the widest range.
_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)


@dataclass(frozen=True)
class Body:
    """A tool or an object, as a box. `poses` has rows of x, y, z, qw, qx, qy, qz in the world."""

    poses: Vector
    half_sides_m: Vector
    openings: Vector | None = None  # A tool's gripper, from 0 to 1.
    # From this radius in the picture, a tool is sure to show its turning and its gripping.
    detail_px: float = 0.0
    may_hide_jaw: bool = False  # Behind the other one, from any camera but its own wrist's.


@dataclass(frozen=True)
class Marks:
    """Where each body was in a small picture. Every array begins with (time, body)."""

    places_px: Vector  # Its column and row, and for a tool how it is turned and how far open.
    radii_px: Vector
    in_sight: NDArray[np.bool_]  # Inside the picture, and for a tool behind no other body.
    may_be_hidden: NDArray[np.bool_]
    is_tool: Sequence[bool]  # By body alone.

    def patch(self, picture: NDArray[Any], row: int, body: int) -> NDArray[Any]:
        """The part of a picture around where the body was."""
        centre_px, reach_px = self.places_px[row, body, :2], self.radii_px[row, body] + 1
        left, top = (centre_px - reach_px).clip(0).astype(int)
        right, bottom = (centre_px + reach_px + 1).astype(int)
        return picture[top:bottom, left:right]

    def is_large(self, row: int, body: int) -> bool:
        """Whether it is an object that may reach from one edge of the picture to the other."""
        return not self.is_tool[body] and bool(self.radii_px[row, body] >= LARGE_PX)

    def contrast(self, picture: Grey, row: int, body: int) -> float:
        """By how many grey levels it stands out. A tool's middle is the gap between its fingers."""
        if self.is_tool[body]:
            return float(np.ptp(self.patch(picture, row, body)))
        column, line = self.places_px[row, body, :2].astype(int)
        level, patch = float(picture[line, column]), self.patch(picture, row, body)
        if self.is_large(row, body):
            return abs(level - float(np.median(picture)))
        if not self.may_be_hidden[row, body]:
            return abs(level - float(np.median(patch)))
        # An arm or a finger would reach out of the patch, so what stands free is the object.
        return float(np.abs(np.r_[patch[0], patch[-1], patch[:, 0], patch[:, -1]] - level).min())


@dataclass(frozen=True)
class View:
    """The motion that one camera's pictures are held against, in rows at `times_s`."""

    times_s: Vector
    joints: Vector  # Everything that can move, each column scaled so that 1 is a clear move.
    paths: Vector  # How far each thing that may change the picture has gone so far.
    marks: Marks | None = None  # Only if the camera's pose is known.
    latency_s: float = REAL_LATENCY_S
    is_real: bool = False  # A real sensor never gives one picture twice, and its pose may be wrong.
    rides: bool = False  # Whether it is known to move.
    sees_all: bool = False  # Whether the whole robot is always in the picture.

    @classmethod
    def of_nothing(cls) -> "View":
        """For a take in which nothing is known to have moved."""
        return cls(np.array([0.0, 1.0]), np.zeros((2, 0)), np.zeros((2, 0)))

    def joints_at(self, times_s: Vector) -> Vector:
        """The rows of `joints` at these times."""
        return _rows_at(times_s, self.times_s, self.joints)

    def travel(self, times_s: Vector) -> Vector:
        """How far each column of `paths` went from each of these times to the next."""
        return np.diff(_rows_at(times_s, self.times_s, self.paths), axis=-2)

    def rows(self, times_s: Vector) -> NDArray[np.intp]:
        """The nearest row to each time."""
        return np.searchsorted(self._halfway_s, times_s)

    def rows_within(self, start_s: float, end_s: float) -> NDArray[np.intp]:
        """The rows from one time to another, and at least one."""
        first, stop = np.searchsorted(self.times_s, (start_s - 1e-6, end_s + 1e-6))
        return np.arange(first, max(stop, first + 1)).clip(max=len(self.times_s) - 1)

    @cached_property
    def _halfway_s(self) -> Vector:
        return (self.times_s[1:] + self.times_s[:-1]) / 2


def _rows_at(wanted_s: Vector, times_s: Vector, rows: Vector) -> Vector:
    after = np.searchsorted(times_s, wanted_s).clip(1, len(times_s) - 1)
    share = (wanted_s - times_s[after - 1]) / (times_s[after] - times_s[after - 1])
    return np.asarray(
        rows[after - 1] + share.clip(0, 1)[..., None] * (rows[after] - rows[after - 1])
    )


def _summed(steps: Vector) -> Vector:
    return np.vstack([np.zeros_like(steps[:1]), np.cumsum(steps, axis=0)])


def blind_view(times_s: Vector, joints: Vector, latency_s: float = REAL_LATENCY_S) -> View:
    """For a camera that may see any of these joints, or none. Their units do not matter."""
    is_finite = np.isfinite(joints).all(axis=1) & np.isfinite(times_s)
    times_s, rows = np.unique(times_s[is_finite], return_index=True)
    if len(rows) < 2:
        return View.of_nothing()
    joints = joints[is_finite][rows].astype(float)
    ranges, steps = np.ptp(joints, axis=0), np.abs(np.diff(joints, axis=0))
    # A reading that only jitters crosses its whole range in a few rows.
    moving = ranges > 8 * np.median(steps, axis=0)
    # Nor is the sagging of an idle arm to be made large.
    clear = np.maximum(_CLEAR_SHARE * ranges, _LEAST_CLEAR_SHARE * ranges.max(initial=0))
    scaled = joints / np.where(moving, clear, np.inf)
    return View(times_s, scaled, _summed(np.abs(np.diff(scaled, axis=0))), latency_s=latency_s)


def _matrices(poses: Vector) -> Vector:
    w, x, y, z = poses[:, 3:].T
    halves = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return np.asarray(2 * np.array(halves)).transpose(2, 0, 1)


def project(camera: Camera, poses: Vector, bodies: Sequence[Body]) -> tuple[Vector, Marks]:
    """A `View`'s paths and marks, for a camera whose optical frame had these poses."""
    fx, _, cx, _, fy, cy, *_ = camera.intrinsics
    shrink = _SIZE_PX / camera.size_px
    focal_px, centre_px, turns = shrink * (fx, fy), shrink * (cx, cy), _matrices(poses)

    def pixels(world_m: Vector) -> tuple[Vector, Vector]:
        local_m = (world_m - poses[:, None, :3]) @ turns
        depths_m = local_m[..., 2]
        scale = focal_px / depths_m.clip(_NEAREST_M)[..., None]
        return centre_px + local_m[..., :2] * scale, depths_m

    centres_m = np.stack([body.poses[:, :3] for body in bodies], axis=1)
    centres_px, depths_m = pixels(centres_m)
    px_per_m = focal_px.mean() / depths_m.clip(_NEAREST_M)
    radii_m = np.array([np.linalg.norm(body.half_sides_m) for body in bodies])
    radii_px, is_tool = px_per_m * radii_m, [body.openings is not None for body in bodies]
    in_sight = (_outside_px(centres_px) < -_BORDER_PX) & (depths_m > _NEAREST_M)
    may_be_hidden = _hidden(centres_m - poses[:, None, :3], radii_m)
    # Nothing gets between a wrist camera and its fingers.
    in_sight &= np.where(is_tool, ~may_be_hidden | (depths_m < _IN_HAND_M), radii_px < _LARGEST_PX)
    shapes_px, steps = np.zeros((*depths_m.shape, 5)), np.zeros((len(poses) - 1, 4))
    for n, body in enumerate(bodies):
        offsets_m = (_CORNERS * body.half_sides_m) @ _matrices(body.poses).transpose(0, 2, 1)
        corners_px, corner_depths_m = pixels(body.poses[:, None, :3] + offsets_m)
        size_px = radii_px[:, n, None].clip(1, HEIGHT_PX / 2)
        shown = (1 - _outside_px(corners_px) / size_px).clip(0, 1) * (corner_depths_m > _NEAREST_M)
        weights = shown * size_px
        weights = (weights[1:] + weights[:-1]) / 2
        # Once a thing has moved by its own size, the picture changes no further.
        moved_px = np.minimum(np.linalg.norm(np.diff(corners_px, axis=0), axis=2), 2 * size_px[1:])
        steps[:, int(body.openings is None)] += (weights * moved_px).mean(axis=1)
        if body.openings is not None:
            travel_px = _FINGER_TRAVEL_M * px_per_m[:, n]
            if not body.may_hide_jaw or depths_m[:, n].max() < _IN_HAND_M:
                shapes_px[:, n, 0] = body.openings * np.median(travel_px) / 2
            shapes_px[:, n, 1:] = (corners_px[:, :2] - centres_px[:, n, None]).reshape(-1, 4) / 2
            shapes_px[:, n] *= np.median(radii_px[:, n]) >= body.detail_px
            steps[:, 2] += weights.mean(axis=1) * np.abs(np.diff(body.openings)) * travel_px[1:]
    turned_rad = np.linalg.norm(np.diff(turns, axis=0), axis=(1, 2)) / np.sqrt(2)
    shifted_m = np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1)
    steps[:, 3] = focal_px.mean() * (turned_rad + shifted_m / _TYPICAL_DEPTH_M)
    places_px = np.dstack([centres_px, shapes_px])
    return _summed(steps), Marks(places_px, radii_px, in_sight, may_be_hidden, is_tool)


def _hidden(rays_m: Vector, radii_m: Vector) -> NDArray[np.bool_]:
    """Whether the line from the camera to each body passes through the ball around a nearer one."""
    squares = np.square(rays_m).sum(axis=2) + 1e-12
    hidden = np.zeros(squares.shape, bool)
    for n, radius_m in enumerate(radii_m):
        along = ((rays_m * rays_m[:, n, None]).sum(axis=2) / squares).clip(0)
        misses_m = np.linalg.norm(along[..., None] * rays_m - rays_m[:, n, None], axis=2)
        hidden |= (misses_m < radius_m) & (along < 1 - 1e-6)
    return hidden


def _outside_px(places_px: Vector) -> Vector:
    """How far beyond the picture's nearest edge each place is, and so negative inside it."""
    return np.asarray((np.abs(places_px - _SIZE_PX / 2) - _SIZE_PX / 2).max(axis=-1))
