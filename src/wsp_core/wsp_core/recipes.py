"""What a task file says of its scenes. A take stores it, so that more scenes can be drawn."""

from pydantic import Field, field_validator, model_validator

from wsp_core.errors import Mistake
from wsp_core.records import Record
from wsp_core.sections import Section
from wsp_core.spans import Span

TABLE = "table"

_EVENTS = ("grasp", "release", "push")


class StartSection(Section):
    """Where the centre of an object's bounds starts. Each is a number, or a range to draw from."""

    x_m: Span = (0.0, 0.0)
    y_m: Span = (0.0, 0.0)
    yaw_deg: Span = (0.0, 0.0)
    height_m: Span = (0.0, 0.0)  # Of its underside, above what it stands on.
    on: str = ""  # An earlier object to stand on. Then x and y are from that one's centre.
    joints: dict[str, Span] = Field(default_factory=dict)  # In radians or metres.


class SubtaskSection(Section):
    """One subtask of a demonstration, and what to use in place of what wsp would find for it."""

    grasp: str = ""
    release: str = ""
    push: str = ""
    relative_to: str | None = None  # The object that it moves with, or `table`.
    radius_m: float | None = Field(None, gt=0, le=2)  # The tool's path within this is kept.

    @field_validator(*_EVENTS, "relative_to")
    @classmethod
    def _in_lower_case(cls, role: str | None) -> str | None:
        return role and role.lower()

    @model_validator(mode="after")
    def _has_one_event(self) -> "SubtaskSection":
        if sum(bool(getattr(self, kind)) for kind in _EVENTS) != 1:
            raise Mistake(f"give exactly one of {', '.join(_EVENTS)}, with its object")
        if "/" in self.release:
            raise Mistake("a link is grasped, moved and let go in one subtask: write grasp")
        return self

    @property
    def event(self) -> tuple[str, str]:
        """Its kind, and the role of its object."""
        return next((kind, role) for kind in _EVENTS if (role := getattr(self, kind)))

    @property
    def roles(self) -> set[str]:
        """The objects and links that it names."""
        return {self.event[1], self.relative_to or TABLE} - {TABLE}


class Recipe(Record):
    """With the shapes of any one of a task's scenes, it gives all the others."""

    task: str
    wordings: tuple[str, ...]
    starts: dict[str, StartSection]  # By object, in the order in which they are drawn.
    subtasks: tuple[SubtaskSection, ...] = ()
