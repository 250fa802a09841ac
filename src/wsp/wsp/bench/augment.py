"""Attempts of `wsp augment` without pictures, over the same scenes and ticks of bare physics.

The two take turns, each in this one process. The source is cut into segments beforehand.
"""

from pathlib import Path

from wsp.bench.timing import Comparison, of_medians, seconds
from wsp.releases.augmenting import SceneProposal, prepare_source
from wsp.releases.demonstrations import ExpertEpisode
from wsp.releases.new_scenes import Scenes
from wsp.releases.scenes import scene_of
from wsp.releases.trials import TrialCache
from wsp_core.errors import WspError
from wsp_core.retiming.controls import Controls
from wsp_data.export.releases.records import Rows

_TASK = "stack_blocks_two"


def measure(folder: Path, *, quick: bool) -> Comparison:
    """An attempt plans, hashes, stores and qualifies an episode, and keeps its measured rows."""
    cache = TrialCache(folder, None, Rows(fps="10", convention="measured", object_poses=True))
    scenes, pairs = Scenes(_TASK, None, None), []
    if isinstance(source := prepare_source(cache, scenes, ExpertEpisode(_TASK, 0)), str):
        raise WspError(f"the expert's episode cannot be used ({source}): run wsp doctor")
    for seed in range(1, 2 if quick else 12):
        proposal = SceneProposal((source,), scenes, seed, 0.0, {"seed": 0, "proposal": seed})
        attempt_s = seconds(cache.attempt, proposal)
        if sha256 := cache.attempt(proposal).control_sha256:  # Or else it had no physics.
            pairs.append((attempt_s, seconds(_bare, cache.load(sha256))))
    return of_medians(pairs, 3, {"attempts": len(pairs)})


def _bare(controls: Controls) -> None:
    scene = scene_of(controls.about.origin)
    for positions, velocities in zip(controls.positions[1:], controls.velocities, strict=True):
        scene.drive(positions, velocities)
