"""A task file as a `Task`."""

from functools import cached_property
from pathlib import Path

from wsp_core.errors import Mistake, WspError, unknown_name
from wsp_core.io.documents import located, read_document, under
from wsp_core.predicates import Closed, Opened
from wsp_core.recipes import Recipe
from wsp_core.scene import ArticulatedObject, SceneObject, SceneSpec, SceneState, Surface
from wsp_core.topics import WORLD_FRAME
from wsp_sim.tasks.files.objects import make_object, make_surface
from wsp_sim.tasks.files.placing import Prop, drawn_again
from wsp_sim.tasks.files.schema import TaskFile


class FileTask:
    """Making one reads only the file. Its meshes are read for the first scene."""

    def __init__(self, path: Path) -> None:
        """Raises `WspError`, with the file, the line and the fix."""
        self.path = path
        self.file = read_document(path, TaskFile, "name: my_task")
        self.name = self.file.name.lower()
        self.label = self.file.label or self.name.replace("_", " ").capitalize()
        self.wordings = [" ".join(wording.split()) for wording in self.file.instruction]
        self.instruction = self.wordings[0]

    def scene(self, seed: int) -> SceneSpec:
        """It holds the file's predicates and cameras. Raises `WspError` for a faulty object."""
        props = self._props.values()
        cameras = (
            camera.spec(name, mount.link or WORLD_FRAME, mount.pose)
            for name, camera in self.file.cameras.items()
            if (mount := camera.optical_pose)
        )
        starts = {name: item.start for name, item in self.file.objects.items()}
        unplaced = SceneSpec(
            objects=[prop for prop in props if isinstance(prop, SceneObject)],
            articulated=[prop for prop in props if isinstance(prop, ArticulatedObject)],
            table=self._table,
            cameras=list(cameras),
            success=self.file.success,
            recipe=Recipe(
                task=self.name, wordings=self.wordings, starts=starts, subtasks=self.file.subtasks
            ),
        )
        return drawn_again(unplaced, seed)

    def succeeded(self, state: SceneState) -> bool:
        """Never called: a scene with predicates is judged by them, so its bag needs no file."""
        raise WspError(f"{self.name} is judged by its scene's predicates: ask the world")

    def faults(self) -> list[str]:
        """A line for each object that cannot be made, where `scene` raises only the first."""
        found = []
        for name in self.file.objects:
            try:
                self._prop(name)
            except WspError as error:
                found.append(str(error))
        return found

    def _prop(self, name: str) -> Prop:
        with located(self.path), under("objects", name):
            return make_object(name, self.file.objects[name], self.path.parent)

    @cached_property
    def _props(self) -> dict[str, Prop]:
        props = {name: self._prop(name) for name in self.file.objects}
        articulated = (prop for prop in props.values() if isinstance(prop, ArticulatedObject))
        moving = [link.role for prop in articulated for link in prop.links[1:]]
        with located(self.path):
            for at, predicate in enumerate(self.file.success):
                needs_joint = isinstance(predicate, Opened | Closed)
                known = moving if needs_joint else [*props, *moving]
                for role in set(predicate.roles) - set(known):
                    kind = "moving link" if needs_joint else "object"
                    raise Mistake(unknown_name(kind, role, known or ["a urdf's"]), "success", at)
            for at, subtask in enumerate(self.file.subtasks):
                for role in subtask.roles - {*props, *moving}:
                    raise Mistake(unknown_name("object", role, [*props, *moving]), "subtasks", at)
        return props

    @cached_property
    def _table(self) -> Surface | None:
        with located(self.path), under("table"):
            return make_surface(self.file.table, self.path.parent) if self.file.table else None
