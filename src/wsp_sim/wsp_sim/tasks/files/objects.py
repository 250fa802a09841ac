"""A task file's objects, each made once and at the origin, with its meshes and textures read."""

from contextlib import suppress
from pathlib import Path
from typing import NoReturn, get_args

from wsp_core.errors import Mistake, WspError
from wsp_core.io.documents import under
from wsp_core.records import Pose
from wsp_core.scene import ArticulatedObject, Pattern, SceneObject, Surface
from wsp_core.shapes import Mesh
from wsp_sim.meshes.importing import MeshOptions, WrongSize, import_mesh
from wsp_sim.meshes.textures import import_texture
from wsp_sim.tasks.files.articulated import read_articulated
from wsp_sim.tasks.files.schema import ObjectSection, SurfaceSection

_SIDES_M = (0.004, 1.5)  # An object's longest side is between these, or its units are wrong.
_GREY = (0.7, 0.7, 0.7)
_UNITS = {0.001: "millimetres", 0.01: "centimetres", 0.0254: "inches", 1.0: "metres"}


def make_object(name: str, item: ObjectSection, folder: Path) -> SceneObject | ArticulatedObject:
    """`folder` is the task file's. Raises `Mistake`, with its place in the object's section."""
    return _articulated(name, item, folder) if item.urdf else _rigid(name, item, folder)


def make_surface(section: SurfaceSection, folder: Path) -> Surface:
    """Raises `Mistake` if its texture is neither a pattern nor a picture."""
    red, green, blue = (share**2.2 for share in section.color or _GREY)
    texture = section.texture.lower() or None
    if texture and texture not in (patterns := get_args(Pattern)):
        if not (path := _file(folder, section.texture)).is_file():
            fix = f"give a picture, or one of {', '.join(patterns)}"
            raise Mistake(f"there is no file {path}: {fix}", "texture")
        with under("texture"):
            texture = import_texture(path)
    return Surface(linear_rgb=(red, green, blue), texture=texture)


def _file(folder: Path, name: str) -> Path:
    return folder / Path(name.replace("\\", "/")).expanduser()


def _articulated(name: str, item: ObjectSection, folder: Path) -> ArticulatedObject:
    made = read_articulated(name, _file(folder, item.urdf), item.start.joints)
    _check_size(max(side_m for link in made.links for side_m in link.bounds.size_m), "urdf")
    return made


def _rigid(name: str, item: ObjectSection, folder: Path) -> SceneObject:
    for key in ("box", "cylinder", "sphere"):
        if shape := getattr(item, key):
            _check_size(max(shape.size_m), key)
    return SceneObject(
        role=name,
        name=name,
        pose=Pose(),
        **dict(make_surface(item, folder)),
        mass_kg=None if item.fixed else item.mass_kg,
        box=item.box,
        cylinder=item.cylinder,
        sphere=item.sphere,
        mesh=_mesh(item, _file(folder, item.mesh)) if item.mesh else None,
    )


def _check_size(longest_m: float, key: str) -> None:
    if not _SIDES_M[0] <= longest_m <= _SIDES_M[1]:
        raise Mistake(f"it is {longest_m:.3g} m long, so its units are wrong: use metres", key)


def _mesh(item: ObjectSection, path: Path) -> Mesh:
    options = MeshOptions(
        scale=(item.scale, item.scale, item.scale),
        y_up=item.up == "y" if item.up else path.suffix.lower() == ".glb",
        collision="hull" if item.convex else "fine",
        sides_m=_SIDES_M,
    )
    try:
        mesh = import_mesh(path, options)
    except WrongSize as error:
        _refuse_scale(error, item.scale)
    except WspError as error:
        raise Mistake(str(error), "mesh") from error
    return mesh.model_copy(update={"coloured": False}) if item.color or item.texture else mesh


def _refuse_scale(error: WrongSize, scale: float) -> NoReturn:
    fix, length = "set scale to the size of its unit in metres", error.longest_m / scale
    with suppress(StopIteration):
        likely = next(unit for unit in _UNITS if 0.02 <= length * unit <= _SIDES_M[1])
        fix = f"if the file is in {_UNITS[likely]}, set scale: {likely:g}"
    raise Mistake(f"{error}, so its units are wrong: {fix}", "scale") from error
