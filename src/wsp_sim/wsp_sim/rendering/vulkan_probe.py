"""Run as a child of `vulkan`: draws a red box and prints the device's name."""

import os

from wsp_core.io.processes import end_with_parent


def _main() -> None:
    end_with_parent()
    import sapien

    from wsp_sim.rendering import cameras as rendering

    scene = sapien.Scene()
    builder = scene.create_actor_builder()
    builder.add_box_visual(sapien.Pose([0, 0, 2]), half_size=[0.5] * 3, material=[1, 0, 0])
    builder.build_static()
    camera = rendering.SceneCamera(scene, rendering.FAST_SHADER, (16, 16), 60)
    red, green, _ = camera.capture(sapien.Pose())[8, 8].tolist()
    if red < green + 30:
        raise SystemExit("it drew the wrong picture")
    print(scene.render_system.device.name, flush=True)
    os._exit(0)  # SAPIEN can crash while the interpreter shuts down.


if __name__ == "__main__":
    _main()
