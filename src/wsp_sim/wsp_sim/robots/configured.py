"""A robot's config and URDF as a `Robot`, with frames for the world, the tools and the cameras."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree as ET

from wsp_core.errors import Mistake, WspError, unknown_name
from wsp_core.geometry.transforms import TransformTree
from wsp_core.io.documents import under
from wsp_core.io.text import read_text
from wsp_core.robot import Arm, Camera, Gripper, Joint, Robot
from wsp_core.robot_config import ArmConfig, PartConfig, RobotConfig
from wsp_core.sections import Mount
from wsp_core.topics import WORLD_FRAME
from wsp_sim.meshes.urdf_files import find_file
from wsp_sim.robots import find_robot, widowx
from wsp_sim.robots.urdf import add_frame, add_joint, joints_above, links_below, root_links

_BUILT_IN = "builtin:"
_LIMITS = ("lower", "upper", "effort", "velocity")


def read_urdf(name: str, config_file: Path) -> str:
    """`name` is a path from the config, a `package://` address, or `builtin:` and a robot."""
    if name == _BUILT_IN + widowx.ONE_ARM:
        return widowx.one_arm_urdf()
    if name.startswith(_BUILT_IN):
        return find_robot(name.removeprefix(_BUILT_IN)).urdf
    return read_text(find_file(name, config_file.parent))


def whole_urdf(config: RobotConfig, config_file: Path, read_topic: Callable[[str], str]) -> str:
    """The config's URDF, or its parts' joined into one. `read_topic` gives a published one."""

    def read(source: RobotConfig | PartConfig) -> str:
        if source.urdf:
            return read_urdf(source.urdf, config_file)
        return read_topic(source.description_topic)

    if not config.parts:
        return read(config)
    return joined_urdf(config.name, [(part, read(part)) for part in config.parts])


def local_urdf(config: RobotConfig, config_file: Path, *, find_meshes: bool = True) -> str:
    """The whole URDF from files alone, for the simulator or the mock.

    With `find_meshes`, each mesh that is at hand gets its absolute path, which is not to be stored.
    Raises `Mistake` if the config names no such file, or one that cannot be read.
    """

    def read(name: str, *place: str | int) -> str:
        if not name:
            raise Mistake("is missing: name a URDF file, which a simulation needs", *place)
        with under(*place):
            model, _ = parse(read_urdf(name, config_file))
        for mesh in model.iter("mesh") if find_meshes and not name.startswith(_BUILT_IN) else ():
            with suppress(WspError):
                folder = find_file(name, config_file.parent).absolute().parent
                mesh.set("filename", str(find_file(mesh.get("filename", ""), folder)))
        return ET.tostring(model, encoding="unicode")

    if config.urdf:
        return read(config.urdf, "urdf")
    if config.simulated.urdf or not config.parts:
        return read(config.simulated.urdf, config.simulated_key, "urdf")
    parts = [(part, read(part.urdf, "parts", at, "urdf")) for at, part in enumerate(config.parts)]
    return joined_urdf(config.name, parts)


def joined_urdf(name: str, parts: Sequence[tuple[PartConfig, str]]) -> str:
    """One URDF from several, each fixed at its `base`. Raises `WspError` if their names clash."""
    whole = ET.Element("robot", name=name)
    ET.SubElement(whole, "link", name=WORLD_FRAME)
    for number, (part, urdf) in enumerate(parts, start=1):
        model, _ = parse(urdf)
        named = [*model.iterfind("link"), *model.iterfind("joint")]
        for element in (*named, *model.iterfind("joint/*")):
            for key in {"name", "link", "joint"} & set(element.attrib):
                old = element.attrib[key]
                element.set(
                    key, f"part_{number}_world" if old == WORLD_FRAME else part.prefix + old
                )
        known = {material.get("name") for material in whole.iterfind("material")}
        whole.extend(
            [*(m for m in model.iterfind("material") if m.get("name") not in known), *named]
        )
        (root,) = root_links(model)
        add_joint(whole, f"wsp_part_{number}", "fixed", WORLD_FRAME, root, part.base.pose)
    uses = Counter((e.tag, e.get("name")) for e in whole if e.tag != "material")
    if shared := [key for key, count in uses.items() if count > 1]:
        raise Mistake("two have the {} {}: give each part a prefix".format(*shared[0]), "parts")
    return ET.tostring(whole, encoding="unicode")


def parse(urdf: str) -> tuple[ET.Element, str]:
    """The model and its root link. Raises `WspError` if it is not one robot's XML."""
    try:
        model = ET.fromstring(urdf.strip())
    except ET.ParseError as error:
        raise WspError(f"the URDF is not valid XML ({error}): give xacro's output") from error
    if len(roots := root_links(model)) != 1:
        raise WspError(f"the URDF has {len(roots)} root links: give xacro's output for one robot")
    links, joints = [link.get("name") for link in model.iterfind("link")], model.findall("joint")
    children = [child.get("link") for child in model.iterfind("joint/child")]
    for joint in joints:
        if not _is_sound(joint, links):
            name = joint.get("name", "with no name")
            raise WspError(f"the URDF's joint {name} is malformed: give xacro's output")
    is_tree = len(set(children)) == len(children) and len(links_below(model, roots[0])) == len(
        links
    )
    if not is_tree:
        raise WspError("the URDF's links do not form one tree: give each link one parent")
    return model, roots[0]


def _is_sound(joint: ET.Element, links: Sequence[str | None]) -> bool:
    """Whether it joins two of the links, and its numbers are numbers."""
    try:
        (read,) = TransformTree(f"<robot>{ET.tostring(joint, encoding='unicode')}</robot>").joints
        limits = [float(limit.get(key, 0)) for limit in joint.iterfind("limit") for key in _LIMITS]
    except (KeyError, ValueError):
        return False
    parent, child, xyz_m, _ = read.origin
    return (
        {parent, child} <= set(links)
        and all(map(math.isfinite, xyz_m))
        and not any(map(math.isnan, limits))
    )


def tool_frame(arm: str) -> str:
    """The link that wsp adds to someone else's URDF for an arm's tool."""
    return f"wsp_{arm}_tool"


def optical_frame(camera: str) -> str:
    """The link that wsp adds for a camera. The URDF may already have one of the plain name."""
    return f"wsp_{camera}_optical_frame"


def framed_urdf(config: RobotConfig, urdf: str) -> str:
    """The URDF, rooted at the world, with the config's tool and camera frames added.

    Raises `WspError` if it is not one robot's XML, or lacks a link that the config names.
    """
    model, root = parse(urdf)
    links = [link.get("name", "") for link in model.iterfind("link")]
    if root != WORLD_FRAME or config.base != Mount():
        for element in (*model.iter("link"), *model.iter("parent"), *model.iter("child")):
            for key in ("name", "link"):
                if element.get(key) == WORLD_FRAME:
                    element.set(key, "model_world")
        ET.SubElement(model, "link", name=WORLD_FRAME)
        root = "model_world" if root == WORLD_FRAME else root
        add_joint(model, "wsp_base", "fixed", WORLD_FRAME, root, config.base.pose)

    mounts: list[tuple[str, Mount, tuple[str, ...]]] = [
        (tool_frame(n), arm.tool, ("arms", n, "tool")) for n, arm in config.arms.items()
    ]
    mounts += [
        (optical_frame(name), camera.optical_pose, ("cameras", name, "optical_pose"))
        for name, camera in config.cameras.items()
        if camera.optical_pose
    ]
    parents = {"": WORLD_FRAME} | {name: name for name in links}
    for frame, mount, place in mounts:
        if mount.link not in parents:
            raise Mistake(f"in the URDF, {unknown_name('link', mount.link, links)}", *place, "link")
        add_frame(model, frame, parents[mount.link], mount.pose)
        if place[0] == "arms":  # A camera can name it, as it can in a task file.
            parents.setdefault(f"{place[1]}_tool", frame)
    return ET.tostring(model, encoding="unicode")


def describe(config: RobotConfig, framed: str, cameras: Sequence[Camera]) -> Robot:
    """`framed` is from `framed_urdf`. Raises `WspError` if the config's joints do not fit it."""
    model = ET.fromstring(framed)
    moving = [j.attrib["name"] for j in model.iterfind("joint") if j.get("type") != "fixed"]
    for name in config.measured_joints:
        if name not in moving:
            arms = (n for n, arm in config.arms.items() if name in arm.joint_names)
            place = next((("arms", arm) for arm in arms), ("head",))
            raise Mistake(f"in the URDF, {unknown_name('joint', name, moving)}", *place)
    described = [_arm(name, config.arms[name], config, model) for name in sorted(config.arms)]
    return Robot(name=config.name, arms=tuple(described), cameras=tuple(cameras))


def _arm(name: str, arm: ArmConfig, config: RobotConfig, model: ET.Element) -> Arm:
    above = joints_above(model, tool_frame(name))
    chain = {j.attrib["name"]: j for j in reversed(list(above)) if j.get("type") != "fixed"}
    if tuple(chain) != arm.joints:
        raise Mistake(
            f"the {name} arm's joints are not those that lead to {arm.tool.link or 'its tool'}: "
            f"list {', '.join(chain) or 'a tool link that they move'}",
            *("arms", name, "joints"),
        )

    def described(joint: ET.Element) -> Joint:
        limit = next((element.attrib for element in joint.iterfind("limit")), {})
        bounded = joint.get("type") != "continuous"
        fastest_rad_s = config.limits.max_joint_speed_rad_s
        return Joint(
            name=joint.attrib["name"],
            lower_rad=float(limit.get("lower", 0)) if bounded else -4 * math.pi,
            upper_rad=float(limit.get("upper", 0)) if bounded else 4 * math.pi,
            max_speed_rad_s=min(fastest_rad_s, float(limit.get("velocity", 0)) or fastest_rad_s),
        )

    gripper = Gripper(joint=f"{name}_no_gripper", closed_m=0, open_m=1, present=False)
    if given := arm.gripper:
        gripper = Gripper(joint=given.joint, closed_m=given.closed, open_m=given.open)
    joints = tuple(map(described, chain.values()))
    return Arm(name=name, joints=joints, gripper=gripper, tool_frame=tool_frame(name))
