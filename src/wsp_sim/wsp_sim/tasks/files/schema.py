"""What a task file may say."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from wsp_core.errors import Mistake, unknown_name
from wsp_core.predicates import Predicate
from wsp_core.recipes import StartSection, SubtaskSection
from wsp_core.sections import CameraSection, Name, Section
from wsp_core.shapes import Box, Cylinder, Positive, Sphere

_SHAPES = ("box", "cylinder", "sphere", "mesh", "urdf")
_ROOM = ("table", "floor", "wall")
_MOST_OBJECTS = 50


def _share(value: Any) -> Any:
    if isinstance(value, int | float) and not 0 <= value <= 1:
        raise ValueError("a colour runs from 0 to 1: divide by 255")
    return value


_Share = Annotated[float, BeforeValidator(_share)]
_Wording = Annotated[str, Field(min_length=1, max_length=1000)]


class SurfaceSection(Section):
    """A colour in sRGB, and a pattern's name or a picture's file."""

    color: tuple[_Share, _Share, _Share] | None = None
    texture: str = ""


class ObjectSection(SurfaceSection):
    """One object, which has exactly one shape."""

    box: Box | None = None
    cylinder: Cylinder | None = None
    sphere: Sphere | None = None
    mesh: str = ""
    urdf: str = ""  # For an object with joints. Its base is fixed.
    scale: Positive = 1.0  # From a mesh's units to metres.
    up: Literal["y", "z"] | None = None  # A mesh's upward axis: y for GLB, as glTF says, else z.
    convex: bool = False  # Whether a mesh collides as its hull, so that it need not be split.
    mass_kg: float = Field(0.05, ge=0.001, le=1000)
    fixed: bool = False
    start: StartSection

    @model_validator(mode="after")
    def _has_one_shape(self) -> "ObjectSection":
        if len(shapes := [key for key in _SHAPES if getattr(self, key)]) != 1:
            problem = f"it has {' and '.join(shapes) or 'no shape'}"
            raise Mistake(f"{problem}: give exactly one of {', '.join(_SHAPES)}")
        unused = set() if self.mesh else {"scale", "up", "convex"}
        unused |= {"color", "texture", "mass_kg"} if self.urdf else set()
        for key in sorted(unused & self.model_fields_set):
            raise Mistake(f"is not for a {shapes[0]}: remove it", key)
        if self.start.joints and not self.urdf:
            raise Mistake("is only for a urdf: remove it", "start", "joints")
        return self


class TaskFile(Section):
    """The whole file. Objects are known by their names in lower case."""

    name: Name
    label: str = ""  # For the console's list.
    instruction: tuple[_Wording, ...] = Field(min_length=1)
    objects: dict[Name, ObjectSection] = Field(min_length=1, max_length=_MOST_OBJECTS)
    success: tuple[Predicate, ...] = Field(min_length=1)
    subtasks: tuple[SubtaskSection, ...] = ()
    table: SurfaceSection | None = None
    cameras: dict[Name, CameraSection] = Field(default_factory=dict)

    @field_validator("instruction", "success", mode="before")
    @classmethod
    def _one_or_more(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    @field_validator("objects")
    @classmethod
    def _in_lower_case(cls, objects: dict[str, ObjectSection]) -> dict[str, ObjectSection]:
        return {name.lower(): item for name, item in objects.items()}

    @model_validator(mode="after")
    def _names_are_sound(self) -> "TaskFile":
        if "__" in self.name or self.name.endswith("_"):
            raise Mistake("episode ids put __ after it: use single _ between words", "name")
        for at, (name, item) in enumerate(self.objects.items()):
            if name in _ROOM:
                raise Mistake("the room has one of that name: choose another", "objects", name)
            earlier = list(self.objects)[:at]
            if item.start.on and item.start.on.lower() not in earlier:
                problem = unknown_name("earlier object", item.start.on, earlier or ["none yet"])
                raise Mistake(problem, "objects", name, "start", "on")
        for at, predicate in enumerate(self.success):
            for role in predicate.roles:
                if (name := role.partition("/")[0]) not in self.objects:
                    raise Mistake(unknown_name("object", name, self.objects), "success", at)
            if len(set(predicate.roles)) < len(predicate.roles):
                raise Mistake("it names one object twice: name two", "success", at)
        for at, subtask in enumerate(self.subtasks):
            for role in subtask.roles:
                if (name := role.partition("/")[0]) not in self.objects:
                    raise Mistake(unknown_name("object", name, self.objects), "subtasks", at)
        for name, camera in self.cameras.items():
            if camera.optical_pose is None:
                raise Mistake("is missing: add it", "cameras", name, "optical_pose")
        return self
