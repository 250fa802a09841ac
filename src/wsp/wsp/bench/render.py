"""The fast preset at 320x240, over SAPIEN's `default` shader with the full meshes and no shadow."""

from pathlib import Path

from wsp.bench.bare import BareLoop
from wsp.bench.timing import Comparison, of_medians, seconds


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of 99 frames, and reports how well the robot's outlines agree."""
    fast, full = (
        BareLoop(render_preset=preset, head_camera_size="320x240", cameras="head_camera").world
        for preset in ("fast", "shadows")
    )
    for entity in full.scene.entities:  # A light's shadow cannot be turned off once it is made.
        if any(hasattr(part, "shadow") for part in entity.components):
            full.scene.remove_entity(entity)
    full.scene.add_directional_light([0.25, 0.3, -1], [1.8, 1.8, 1.8], shadow=False)
    pairs = [
        [seconds(world.render, "head_camera") for world in (fast, full)]
        for _ in range(3 if quick else 100)
    ]
    masks = [world.layers("head_camera")[0] for world in (fast, full)]
    overlap = float((masks[0] & masks[1]).sum() / (masks[0] | masks[1]).sum())
    return of_medians(pairs[1:], 0.5, {"overlap of the robot's masks": round(overlap, 3)})
