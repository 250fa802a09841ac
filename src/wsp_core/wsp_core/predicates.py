"""The named conditions from which a task file says what success is."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Discriminator, Field, Tag

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose, Record
from wsp_core.shapes import Bounds, Positive
from wsp_core.spans import Span

TABLE = "table"

_BELOW_RIM_M = 0.003
_ENDS = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))


@dataclass(frozen=True)
class Body:
    """An object, or a link of an articulated one, at one moment."""

    pose: Pose
    bounds: Bounds
    touches: Set[str]  # The roles of other bodies, and `table`.
    travel: float = 0.0  # Of the joint that moves a link: 0 at its lower limit, 1 at its upper.

    @property
    def centre_m(self) -> Vec3:
        """In the world frame."""
        return self.pose.to_world(self.bounds.centre_m)

    @property
    def bottom_m(self) -> float:
        """The height of its lowest corner, in the world frame."""
        return min(z_m for _, _, z_m in self.bounds.corners(self.pose))

    def depth_m(self, point_m: Vec3) -> Vec3:
        """How far inside its bounds a point of the world is, along each of its own axes."""
        local_m = rotations.subtract(self.pose.to_local(point_m), self.bounds.centre_m)
        x_m, y_m, z_m = (s / 2 - abs(at) for s, at in zip(self.bounds.size_m, local_m, strict=True))
        return x_m, y_m, z_m

    def is_under(self, point_m: Vec3) -> bool:
        """Whether a plumb line through a point of the world passes through its bounds."""
        return min(self.depth_m((*point_m[:2], self.centre_m[2]))) >= 0


Bodies = Mapping[str, Body]  # By role.


def _is_borne(role: str, bearer: str, bodies: Bodies) -> bool:
    """Whether it lies on the bearer, or on things that do, and not on what the bearer stands on."""
    bottom_m = bodies[bearer].bottom_m
    ground = {TABLE, *(name for name, body in bodies.items() if body.centre_m[2] < bottom_m)}
    if role in ground or bodies[role].touches & ground:
        return False
    pile, reached = set[str](), {role}
    while reached:
        pile |= reached
        touched = {other for name in reached & bodies.keys() for other in bodies[name].touches}
        reached = touched - pile - ground
    return bearer in pile


class _Predicate(Record):
    """The first field has the predicate's name, and holds the roles that it is about."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    words: ClassVar[str]  # With {0} and {1} for the roles, and any other field by its name.

    @classmethod
    def key(cls) -> str:
        return next(iter(cls.model_fields))

    @property
    def roles(self) -> tuple[str, ...]:
        named = getattr(self, self.key())
        return tuple(role.lower() for role in ((named,) if isinstance(named, str) else named))

    def __str__(self) -> str:
        names = (role.replace("_", " ").replace("/", "'s ") for role in self.roles)
        return self.words.format(*names, **dict(self))


class OnTopOf(_Predicate):
    """The first lies on the second, with its centre over it."""

    words = "the {0} is on top of the {1}"
    on_top_of: tuple[str, str]

    def holds(self, bodies: Bodies) -> bool:
        """At this moment."""
        upper, lower = (bodies[role] for role in self.roles)
        is_on = self.roles[1] in upper.touches and lower.is_under(upper.centre_m)
        return is_on and _is_borne(self.roles[0], self.roles[1], bodies)


class Inside(_Predicate):
    """The second bears the first, whose centre is over it, with that or an end below the rim."""

    words = "the {0} is inside the {1}, and off the table"
    inside: tuple[str, str]

    def holds(self, bodies: Bodies) -> bool:
        """At this moment."""
        item, container = (bodies[role] for role in self.roles)
        points_m = [item.centre_m, *(item.bounds.point(end, item.pose) for end in _ENDS)]
        dips_in = any(min(container.depth_m(point)) > _BELOW_RIM_M for point in points_m)
        is_within = dips_in and container.is_under(item.centre_m)
        return is_within and _is_borne(self.roles[0], self.roles[1], bodies)


class Near(_Predicate):
    """The two centres are close, as seen from above."""

    words = "the {0} is within {within_m:g} m of the {1}"
    near: tuple[str, str]
    within_m: Positive = 0.05

    def holds(self, bodies: Bodies) -> bool:
        """At this moment."""
        first, second = (bodies[role].centre_m[:2] for role in self.roles)
        return math.dist(first, second) <= self.within_m


class InRegion(_Predicate):
    """Its centre is over a rectangle of the table."""

    words = (
        "the {0} is between x = {x_m[0]:g} and {x_m[1]:g} m, and y = {y_m[0]:g} and {y_m[1]:g} m"
    )
    in_region: str
    x_m: Span
    y_m: Span

    def holds(self, bodies: Bodies) -> bool:
        """At this moment."""
        x_m, y_m, _ = bodies[self.roles[0]].centre_m
        return self.x_m[0] <= x_m <= self.x_m[1] and self.y_m[0] <= y_m <= self.y_m[1]


class Upright(_Predicate):
    """Its z axis points up."""

    words = "the {0} is upright"
    upright: str
    within_deg: float = Field(15.0, gt=0, lt=180)

    def holds(self, bodies: Bodies) -> bool:
        """At this moment."""
        up = rotations.rotate(bodies[self.roles[0]].pose.quat_wxyz, (0, 0, 1))
        return up[2] >= math.cos(math.radians(self.within_deg))


class Opened(_Predicate):
    """The joint that moves a link is at least a share of the way to its upper limit."""

    words = "the {0} is open"
    opened: str
    at_least: float = Field(0.7, gt=0, le=1)

    def holds(self, bodies: Bodies) -> bool:
        """At this moment."""
        return bodies[self.roles[0]].travel >= self.at_least


class Closed(_Predicate):
    """The joint that moves a link is at most a share of the way from its lower limit."""

    words = "the {0} is closed"
    closed: str
    at_most: float = Field(0.05, ge=0, lt=1)

    def holds(self, bodies: Bodies) -> bool:
        """At this moment."""
        return bodies[self.roles[0]].travel <= self.at_most


PREDICATE_NAMES = [
    kind.key() for kind in (OnTopOf, Inside, Near, InRegion, Upright, Opened, Closed)
]


def _kind_of(value: Any) -> str | None:
    keys = value if isinstance(value, dict) else getattr(type(value), "model_fields", ())
    return next((f"<{name}>" for name in PREDICATE_NAMES if name in keys), None)


Predicate = Annotated[
    Annotated[OnTopOf, Tag("<on_top_of>")]
    | Annotated[Inside, Tag("<inside>")]
    | Annotated[Near, Tag("<near>")]
    | Annotated[InRegion, Tag("<in_region>")]
    | Annotated[Upright, Tag("<upright>")]
    | Annotated[Opened, Tag("<opened>")]
    | Annotated[Closed, Tag("<closed>")],
    Discriminator(
        _kind_of,
        custom_error_type="predicate",
        custom_error_message=f"that is no predicate: use one of {', '.join(PREDICATE_NAMES)}",
    ),
]
