"""Plays a demonstration again, to find its subtasks and the order that its arms must keep."""

from wsp.releases.scenes import Simulation, embodiment_of, guards_of, scene_of, spec_of
from wsp_core.augmenting.subtasks import Moment, find_subtasks
from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.order import find_order
from wsp_core.retiming.schedule import Order


def moments_of(source: Controls) -> tuple[list[Moment], Simulation]:
    """One for each of its frames, and the scene that it has ended in."""
    scene = scene_of(source.about.origin, source.stored)

    def moment(tick: int) -> Moment:
        state = scene.survey()
        return Moment.of(tick, state.tool_poses, state.holding, scene.sample().objects)

    moments = [moment(0)]
    for tick in range(1, source.ticks + 1):
        scene.drive(source.positions[tick], source.velocities[tick - 1])
        if tick % EPISODE_ROW_TICKS == 0:
            moments.append(moment(tick))
    return moments, scene


def order_of(source: Controls) -> Order:
    """Where each of its two arms must wait for the other, when one is shifted."""
    moments, scene = moments_of(source)
    subtasks = find_subtasks(moments, spec_of(source.about.origin, source.stored))
    guards = guards_of(scene, embodiment_of(source.stored).limits)
    return find_order(source, subtasks, moments, guards)
