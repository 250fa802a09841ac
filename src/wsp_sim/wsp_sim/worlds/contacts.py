"""Works out what each arm touches and holds."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from wsp_core.geometry import rotations
from wsp_core.records import CameraState, Contact, Pose
from wsp_core.world import FrameState
from wsp_sim.worlds.pushes import LEAST_FORCE_N, Push


@dataclass(frozen=True)
class ArmBodies:
    """Where an arm's tool and fingers are at one moment, and which links are its own."""

    tool_pose: Pose
    links: Sequence[str]  # From the base outwards.
    finger_opening_axes: Mapping[str, rotations.Vec3]  # World frame, by link.


def frame_state(
    arms: Mapping[str, ArmBodies],
    pushes: Iterable[Push],
    movable: Collection[str],
    optical_poses: Mapping[str, Pose],
    success: bool | None,
) -> FrameState:
    """Sorts a world's pushes by arm. An arm holds a `movable` body that two fingers squeeze."""
    pairs = _both_sides(pushes)
    found = {name: _arm_contacts(pairs, arm, movable) for name, arm in arms.items()}
    return FrameState(
        tool_poses={name: arm.tool_pose for name, arm in arms.items()},
        holding={name: held for name, (held, _) in found.items()},
        contacts={name: contacts for name, (_, contacts) in found.items()},
        cameras=tuple(CameraState(name=n, optical_pose=p) for n, p in optical_poses.items()),
        success=success,
    )


def _both_sides(pushes: Iterable[Push]) -> list[Contact]:
    """Each push, seen from both sides."""
    return [
        Contact(body=body, other=other, point_m=point_m, force_n=rotations.scaled(force_n, sign))
        for first, second, point_m, force_n in pushes
        for body, other, sign in ((first, second, 1), (second, first, -1))
    ]


def _arm_contacts(
    pairs: list[Contact], arm: ArmBodies, movable: Collection[str]
) -> tuple[str, tuple[Contact, ...]]:
    """The object that the arm holds, or "", and the contacts on the arm and on that object."""
    own = []
    for pair in pairs:
        # Where the arm touches itself, it is the outer link that is held back.
        if pair.body in arm.links and pair.other not in arm.links[arm.links.index(pair.body) :]:
            if axis := arm.finger_opening_axes.get(pair.body):
                opening_n = rotations.dot(pair.force_n, axis)
                pair = pair.model_copy(update={"opening_force_n": opening_n, "on_finger": True})
            own.append(pair)

    def pinched(name: str) -> bool:
        squeezing = {c.body for c in own if c.other == name and c.opening_force_n > LEAST_FORCE_N}
        return len(squeezing) >= 2

    held = next((name for name in movable if pinched(name)), "")
    own = [c.model_copy(update={"grip": True}) if c.other == held else c for c in own]
    return held, (*own, *(p for p in pairs if held and p.body == held and p.other not in arm.links))
