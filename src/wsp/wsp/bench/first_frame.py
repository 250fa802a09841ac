"""`python first_frame.py FOLDER` draws the scene that `start` left there, with nothing of wsp."""

import json
import os
import sys
from pathlib import Path

import sapien

if __name__ == "__main__":
    sys.modules["trimesh"] = None  # type: ignore[assignment]  # wsp spares itself that import too.
    folder = Path(sys.argv[1])
    given = json.loads((folder / "scene.json").read_text())
    scene = sapien.Scene()
    for box in given["boxes"]:
        builder = scene.create_actor_builder()
        builder.add_box_collision(half_size=box["half_m"])
        builder.add_box_visual(half_size=box["half_m"], material=box["rgb"])
        builder.set_initial_pose(sapien.Pose(box["pose"])).build_static()
    scene.create_urdf_loader().load(str(folder / "robot.urdf")).set_qpos(given["joints"])
    scene.set_ambient_light(given["ambient_rgb"])
    scene.add_directional_light(*given["light"])
    sapien.render.set_camera_shader_dir(given["shader"])
    sapien.render.set_picture_format("Color", "r8g8b8a8unorm")
    camera = scene.add_camera("head", *given["lens"])
    camera.entity.set_pose(sapien.Pose(given["camera"]))
    scene.update_render()
    camera.take_picture()
    (folder / "frame.rgba").write_bytes(camera.get_picture("Color").tobytes())
    os._exit(0)  # SAPIEN can crash while the interpreter shuts down.
