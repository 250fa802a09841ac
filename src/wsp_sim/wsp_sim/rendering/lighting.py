"""The lights of a scene, for each preset."""

from typing import Any

from wsp_core.geometry import rotations
from wsp_core.looks import Light, Look
from wsp_sim.rendering.cameras import FAST_SHADER, Preset

_FAST_KEY = Light(direction=(0.35, 0.4, -0.85), linear_rgb=(0.68, 0.68, 0.68))
_SHADOWED_KEY = _FAST_KEY.model_copy(update={"direction": (0.25, 0.3, -1.0)})
# SAPIEN's own shaders need stronger lights, for a picture as bright as the fast shader's.
_AMBIENT_GAIN, _LIGHT_GAIN = 0.4 / 0.3, 1.8 / 0.68


def light(scene: Any, preset: Preset = "fast", look: Look | None = None) -> str:
    """Adds the look's lights, or the preset's own, and returns the preset's shader."""
    look = look or Look()
    if preset == "fast":
        scene.set_ambient_light(look.ambient_rgb)
        for each in look.lights or [_FAST_KEY]:
            scene.add_directional_light(each.direction, each.linear_rgb)
        return FAST_SHADER
    scene.set_ambient_light(rotations.scaled(look.ambient_rgb, _AMBIENT_GAIN))
    for number, each in enumerate(look.lights or [_SHADOWED_KEY]):
        rgb = rotations.scaled(each.linear_rgb, _LIGHT_GAIN)
        scene.add_directional_light(
            each.direction, rgb, shadow=not number, shadow_scale=1.2, shadow_map_size=2048
        )
    return "rt" if preset == "rt" else "default"
