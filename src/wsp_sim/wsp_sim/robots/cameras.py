"""Puts cameras on a simulated robot, or in the world around it."""

import math
from collections.abc import Sequence
from xml.etree import ElementTree as ET

from wsp_core.cameras import CameraSpec
from wsp_core.embodiment import Embodiment
from wsp_core.errors import WspError, unknown_name
from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.topics import WORLD_FRAME
from wsp_sim.robots.urdf import add_frame, moving_link_of

# For a robot that has no camera: it looks across the table, from above the arms' right.
HEAD_CAMERA = CameraSpec(
    name="head_camera",
    pose=Pose(
        xyz_m=(0.3, -0.62, 1.25),
        quat_wxyz=rotations.from_roll_pitch_yaw((math.radians(-130), 0, math.radians(28))),
    ),
    fovy_deg=50.0,
)


def fixed_in_world(embodiment: Embodiment) -> dict[str, bool]:
    """For each of its cameras, whether no joint moves it."""
    model = ET.fromstring(embodiment.urdf)
    return {c.name: moving_link_of(model, c.link) == WORLD_FRAME for c in embodiment.cameras}


def with_cameras(embodiment: Embodiment, added: Sequence[CameraSpec]) -> Embodiment:
    """Each replaces its namesake, or comes last. Raises `WspError` for a link that it lacks.

    On any robot, the link `left_tool` or `right_tool` is that arm's tool.
    """
    if not added:
        return embodiment
    model, cameras = ET.fromstring(embodiment.urdf), {c.name: c for c in embodiment.cameras}
    links = {f"{a.arm.name}_tool": a.arm.tool_frame for a in embodiment.arms}
    links |= {name: name for name in (link.attrib["name"] for link in model.iterfind("link"))}
    for camera in added:
        if camera.link not in links:
            problem = unknown_name("link", camera.link, links)
            raise WspError(f"{camera.name} cannot go on {embodiment.name}: {problem}")
        frame = f"wsp_added_{camera.name}_optical_frame"
        # An added camera that is replaced gives up its frame.
        model[:] = [part for part in model if part.get("name") not in (frame, f"{frame}_mount")]
        add_frame(model, frame, links[camera.link], camera.pose or Pose())
        cameras[camera.name] = camera.model_copy(update={"link": frame, "pose": None})
    urdf = ET.tostring(model, encoding="unicode")
    return embodiment.model_copy(update={"urdf": urdf, "cameras": tuple(cameras.values())})
