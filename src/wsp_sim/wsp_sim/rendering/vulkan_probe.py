"""Run as a child of `vulkan`: draws a red box and prints the device's name."""

import os

from wsp_core.io.processes import end_with_parent


def draw_test_frame(shader: str | None = None) -> str:
    """Returns the device's name. Raises `SystemExit` if the picture is wrong, and may crash."""
    import sapien

    from wsp_sim.rendering import cameras as rendering

    scene = sapien.Scene()
    scene.set_ambient_light([0.8] * 3)
    builder = scene.create_actor_builder()
    builder.add_box_visual(sapien.Pose([0, 0, 2]), half_size=[0.5] * 3, material=[1, 0, 0])
    builder.build_static()
    camera = rendering.SceneCamera(scene, shader or rendering.FAST_SHADER, (16, 16), 60)
    red, green, _ = camera.capture(sapien.Pose())[8, 8].tolist()
    if red < green + 30:
        raise SystemExit("it drew the wrong picture")
    return str(scene.render_system.device.name)


if __name__ == "__main__":
    end_with_parent()
    print(draw_test_frame(), flush=True)
    os._exit(0)  # SAPIEN can crash while the interpreter shuts down.
