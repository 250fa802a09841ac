"""The shapes of a scene's bodies, and the boxes that bound them."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Annotated

from pydantic import ConfigDict, Field

from wsp_core.assets import Asset
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose, Record

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Bounds(Record):
    """The least box that holds a body, along the axes of the body's own frame."""

    size_m: Vec3
    centre_m: Vec3 = (0.0, 0.0, 0.0)

    @classmethod
    def around(cls, points_m: Iterable[Sequence[float]]) -> "Bounds":
        """Of one or more points."""
        low, high = zip(*((min(a), max(a)) for a in zip(*points_m, strict=True)), strict=True)
        centre_m = rotations.scaled(rotations.add(low, high), 0.5)
        return cls(size_m=rotations.subtract(high, low), centre_m=centre_m)

    def point(self, shares: Sequence[float], pose: Pose) -> Vec3:
        """Where a point of it is when the body is at `pose`. Shares of 1 and -1 are its faces."""
        offset_m = [share * side / 2 for share, side in zip(shares, self.size_m, strict=True)]
        return pose.to_world(rotations.add(self.centre_m, offset_m))

    def corners(self, pose: Pose) -> list[Vec3]:
        """Its eight corners, when the body is at `pose`."""
        return [self.point(shares, pose) for shares in product((-1, 1), repeat=3)]


class _Primitive(Record):
    model_config = ConfigDict(extra="forbid")  # People type these, in task files.


class Box(_Primitive):
    """A cuboid about its object's origin. `size_m` holds whole sides, not halves."""

    size_m: tuple[Positive, Positive, Positive]


class Cylinder(_Primitive):
    """About its object's origin, with its axis along z."""

    radius_m: Positive
    height_m: Positive

    @property
    def size_m(self) -> Vec3:
        """The sides of its bounds."""
        return (2 * self.radius_m, 2 * self.radius_m, self.height_m)


class Sphere(_Primitive):
    """About its object's origin."""

    radius_m: Positive

    @property
    def size_m(self) -> Vec3:
        """The sides of its bounds."""
        return (2 * self.radius_m, 2 * self.radius_m, 2 * self.radius_m)


class Mesh(Record):
    """Triangles in metres, with z up. An object has the centre of their `bounds` as its origin."""

    visual: Asset
    hulls: Asset  # The convex parts that collide.
    hull_count: int
    volume_m3: Positive  # Of those parts.
    bounds: Bounds  # In the frame of the two files.
    coloured: bool  # Whether it is drawn in its own colours, and not in its object's.

    @property
    def size_m(self) -> Vec3:
        """The sides of its bounds."""
        return self.bounds.size_m
