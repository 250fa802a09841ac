"""Motion files as frames: a person's from BVH, or the robot's own from a retargeted clip."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from wsp_core.errors import WspError
from wsp_core.io.text import read_text
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.bodies import BODY_NAMES, BodyFrame
from wsp_humanoid.control.reference import ReferenceFrame
from wsp_humanoid.motions.bvh import parse_bvh
from wsp_humanoid.motions.skeletons import Skeleton, body_poses

MotionFrame = ReferenceFrame | BodyFrame

_MOST_HZ = 120
_MOST_BVH_BYTES = 512 << 20
_CLIP_WIDTHS = {"root_pos": 3, "root_rot": 4, "dof_pos": len(g1.MOTORS)}


@dataclass(frozen=True)
class Motion:
    """Poses at a fixed rate. Each is a position in metres and a wxyz quaternion."""

    name: str
    frame_s: float
    rows: Vector  # (frames, bodies, 7) for a person. (frames, 7 + 29) for the robot.

    @property
    def is_of_person(self) -> bool:
        """Whether it needs retargeting."""
        return self.rows.ndim == 3

    @property
    def duration_s(self) -> float:
        """From the first frame to the last."""
        return (len(self.rows) - 1) * self.frame_s

    def frames(self, start_ns: int = 0) -> Iterator[MotionFrame]:
        """Each frame, with the first one stamped `start_ns`."""
        for number, row in enumerate(self.rows):
            stamp_ns = start_ns + round(number * self.frame_s * 1e9)
            if self.is_of_person:
                yield BodyFrame(stamp_ns, dict(zip(BODY_NAMES, map(_pose, row), strict=True)))
            else:
                yield ReferenceFrame(stamp_ns, _pose(row), row[7:])


def _pose(row: Vector) -> Pose:
    return Pose(xyz_m=row[:3].tolist(), quat_wxyz=row[3:7].tolist())


def read_motion(
    path: Path, skeleton: Callable[[], Skeleton], from_s: float = 0.0, to_s: float = 0.0
) -> Motion:
    """Reads a BVH or npz file from `from_s` to `to_s`, where 0 is the end, at 120 Hz at most.

    `skeleton` is called only for a BVH file. Raises `WspError` if the file is unfit.
    """
    if not path.is_file():
        raise WspError(f"there is no motion at {path}: give a .bvh or an .npz file")
    if path.suffix.lower() == ".npz":
        return Motion(path.stem, *_excerpt(path, *_read_clip(path), from_s, to_s))
    if path.suffix.lower() != ".bvh":
        raise WspError(f"{path} is no motion that wsp reads: give a .bvh or an .npz file")
    bvh = parse_bvh(read_text(path, _MOST_BVH_BYTES), str(path))
    frame_s, rows = _excerpt(path, bvh.frame_s, bvh.rows, from_s, to_s)
    return Motion(path.stem, frame_s, body_poses(bvh, rows, skeleton(), str(path)))


def _excerpt(
    path: Path, frame_s: float, rows: Vector, from_s: float, to_s: float
) -> tuple[float, Vector]:
    every = math.ceil(1 / frame_s / _MOST_HZ - 0.01)  # A rounded Frame Time is still 120 Hz.
    chosen = rows[round(from_s / frame_s) : round(to_s / frame_s) if to_s else None : every or 1]
    if len(chosen) < 2:
        raise WspError(
            f"{path} lasts {len(rows) * frame_s:.2f} s, with no motion in the stretch asked for: "
            "check --motion-from and --motion-to"
        )
    return frame_s * (every or 1), chosen


def _read_clip(path: Path) -> tuple[float, Vector]:
    try:
        with np.load(path, allow_pickle=False) as file:
            if missing := [key for key in ("fps", *_CLIP_WIDTHS) if key not in file]:
                raise WspError(
                    f"{path} lacks {', '.join(missing)}: see docs/guides/humanoid.md for clips"
                )
            fps = float(file["fps"].item())
            tables = {key: file[key].astype(np.float64) for key in _CLIP_WIDTHS}
    except (ValueError, TypeError, EOFError, BadZipFile, zlib.error) as error:
        raise WspError(f"{path} is not an npz file of numbers: save it with numpy.savez") from error
    if not 4 <= fps <= 10_000:
        raise WspError(f"{path} has an fps of {fps:g}: use 4 or more")
    for key, width in _CLIP_WIDTHS.items():
        if (shape := tables[key].shape) != (*tables["root_pos"].shape[:1], width) or len(shape) < 2:
            raise WspError(f"{path} has {key} of shape {shape}: give it frames x {width}")
    position, xyzw, joints = tables.values()
    return 1 / fps, np.hstack([position, xyzw[:, [3, 0, 1, 2]], joints])
