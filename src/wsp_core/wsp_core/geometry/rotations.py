"""Vectors and scalar-first quaternions as plain tuples.

The validator handles a few numbers at a time, where NumPy's call overhead would dominate.
"""

import math
from collections.abc import Sequence

Vec3 = tuple[float, float, float]
QuatWxyz = tuple[float, float, float, float]


def add(a: Sequence[float], b: Sequence[float]) -> Vec3:
    """`a + b`. Like the other vector functions, it reads only the first three values."""
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a: Sequence[float], b: Sequence[float]) -> Vec3:
    """`a - b`."""
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scaled(a: Sequence[float], factor: float) -> Vec3:
    """`a * factor`."""
    return (a[0] * factor, a[1] * factor, a[2] * factor)


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    """The scalar product."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Sequence[float], b: Sequence[float]) -> Vec3:
    """The right-handed vector product, `a` × `b`."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def split_along(delta: Sequence[float], unit_axis: Sequence[float]) -> tuple[float, float]:
    """The signed part of `delta` along an axis, and the length of the rest."""
    along = dot(delta, unit_axis)
    return along, math.hypot(*subtract(delta, scaled(unit_axis, along)))


def normalised(q: Sequence[float]) -> QuatWxyz:
    """The quaternion scaled to length 1. It must not be zero."""
    length = math.hypot(*q)
    return (q[0] / length, q[1] / length, q[2] / length, q[3] / length)


def inverse(q: Sequence[float]) -> QuatWxyz:
    """The opposite rotation of a unit quaternion."""
    return (q[0], -q[1], -q[2], -q[3])


def multiply(a: Sequence[float], b: Sequence[float]) -> QuatWxyz:
    """The rotation `b` followed by the rotation `a`."""
    aw, ax, ay, az = a
    bw, bx, by, bz = b
    return (
        aw * bw - ax * bx - ay * by - az * bz,
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
    )


def rotate(q: Sequence[float], v: Sequence[float]) -> Vec3:
    """The vector `v` turned by the unit quaternion `q`."""
    twice = scaled(cross(q[1:], v), 2.0)
    return add(add(v, scaled(twice, q[0])), cross(q[1:], twice))


def from_rotation_vector(v_rad: Sequence[float]) -> QuatWxyz:
    """The rotation about a vector's direction, by its length in radians."""
    angle_rad = math.hypot(*v_rad)
    if angle_rad == 0.0:
        return (1.0, 0.0, 0.0, 0.0)
    return (math.cos(angle_rad / 2), *scaled(v_rad, math.sin(angle_rad / 2) / angle_rad))


def turn_between(before: Sequence[float], after: Sequence[float]) -> Vec3:
    """The shortest turn between two orientations, as a rotation vector in their parent frame."""
    w, *axis = multiply(after, inverse(before))
    sine = math.hypot(*axis)
    if sine == 0.0:
        return (0.0, 0.0, 0.0)
    return scaled(axis, math.copysign(2 * math.atan2(sine, abs(w)) / sine, w))


def from_roll_pitch_yaw(rpy_rad: Sequence[float]) -> QuatWxyz:
    """The rotation by these angles about the fixed x, y and z axes in turn, as in URDF."""
    roll, pitch, yaw = rpy_rad
    tilt = multiply(from_rotation_vector((0, pitch, 0)), from_rotation_vector((roll, 0, 0)))
    return multiply(from_rotation_vector((0, 0, yaw)), tilt)


def to_roll_pitch_yaw(q: Sequence[float]) -> Vec3:
    """The inverse of `from_roll_pitch_yaw`, in radians, with pitch within a quarter turn."""
    x_axis, y_axis = rotate(q, (1, 0, 0)), rotate(q, (0, 1, 0))
    level = math.hypot(x_axis[0], x_axis[1])
    pitch = math.atan2(-x_axis[2], level)
    if level < 1e-7:  # Roll and yaw share an axis here, so yaw takes it all.
        return (0.0, pitch, math.atan2(-y_axis[0], y_axis[1]))
    z_axis = cross(x_axis, y_axis)
    return (math.atan2(y_axis[2], z_axis[2]), pitch, math.atan2(x_axis[1], x_axis[0]))
