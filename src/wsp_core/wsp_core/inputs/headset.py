"""A VR headset's controllers and bare hands as intents, with the checks of their tracking."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from wsp_core.geometry import rotations
from wsp_core.inputs.intents import Intent, in_axes
from wsp_core.inputs.tracking import Hand, Tracking, is_pose
from wsp_core.records import Pose

LOST = "tracking lost"
IMPLAUSIBLE = "implausible tracking"
LATE = "late tracking"
RECLUTCH = "press the clutch again"

SOURCES = {"controller": "vr_controller", "hand": "vr_hand"}

# WebXR's joints.
_LANDMARKS = 25
_THUMB_TIP, _INDEX_TIP, _MIDDLE_KNUCKLE = 4, 9, 11
_CLUTCH_TIPS = (14, 19, 24)

_PINCH_M = (0.02, 0.08)  # Shut and open.
_CURL = (1.0, 1.7)  # The fingertips' reach in palm lengths, curled and straight.
_CLUTCH_IN, _CLUTCH_OUT = 0.6, 0.4
_REACH_M = 1.5
_TAKEOVER = 0.1


@dataclass
class _Grip:
    barred: str = RECLUTCH  # Why the clutch must be seen open before it counts.
    driving: bool = False
    interrupted: bool = False
    last_gap: float | None = None  # Between the trigger and the gripper, until they have met.
    has_gripper: bool = False


@dataclass
class HeadsetInput:
    """What one tracking sample asks of the arms."""

    intents: list[Intent] = field(default_factory=list)
    holds: dict[str, str] = field(default_factory=dict)  # Why, by arm.
    hands: list[Hand] = field(default_factory=list)  # With what was made of each.


class Headset:
    """The state of both clutches in one take.

    Each hand drives the arm on its side. On a robot with one arm, either hand can.
    """

    def __init__(self) -> None:
        self._session = ""
        self._grips = {side: _Grip() for side in ("left", "right")}

    def read(
        self, tracking: Tracking, openings: Mapping[str, float], *, human: bool, late: bool = False
    ) -> HeadsetInput:
        """Judges a sample. `openings` are the grippers' targets by arm, from 0 (shut) to 1."""
        reading, given = HeadsetInput(), {hand.side: hand for hand in tracking.hands}
        is_new, self._session = tracking.session != self._session, tracking.session
        for side, grip in self._grips.items():
            hand = given.get(side) or Hand(side=side)
            arm = side if len(openings) > 1 else next(iter(openings))
            shared = len(openings) == 1 and any(
                other.driving for other in self._grips.values() if other is not grip
            )
            fault = LATE if late else _fault_in(hand, tracking)
            if fault or is_new or shared:
                grip.interrupted |= grip.driving
                grip.barred, grip.driving = fault or RECLUTCH, False
            was_in = grip.driving or grip.barred
            pressed = not fault and _clutch(hand) > (_CLUTCH_OUT if was_in else _CLUTCH_IN)
            if not fault and not pressed:
                grip = self._grips[side] = _Grip(barred="")
            if arm in openings and not shared:
                if not grip.barred:
                    grip.driving = pressed
                    reading.intents.append(
                        _intent(hand, grip, arm, openings[arm], tracking.scale, human)
                    )
                elif pressed or grip.interrupted or hand.squeeze > _CLUTCH_IN:
                    why = fault or grip.barred
                    reading.holds[arm] = why if fault or why == RECLUTCH else f"{why}: {RECLUTCH}"
            reading.hands.append(hand.model_copy(update={"driving": grip.driving, "fault": fault}))
        return reading


def _fault_in(hand: Hand, tracking: Tracking) -> str:
    if not hand.tracked or not tracking.head_tracked:
        return LOST
    numbers = (hand.squeeze, hand.trigger, tracking.scale, *hand.landmarks_m)
    is_sound = (
        hand.kind in SOURCES
        and tracking.has_head
        and is_pose(hand.pose)
        and all(map(math.isfinite, numbers))
        and any(hand.pose.xyz_m)  # Runtimes give the origin for a hand that they have not found.
        and math.dist(hand.pose.xyz_m, tracking.head.xyz_m) < _REACH_M
    )
    if is_sound and hand.kind == "hand":
        is_sound = len(hand.landmarks_m) == 3 * _LANDMARKS and _span_m(hand, 0, _MIDDLE_KNUCKLE) > 0
    return "" if is_sound else IMPLAUSIBLE


def _span_m(hand: Hand, first: int, second: int) -> float:
    return math.dist(*(hand.landmarks_m[3 * at : 3 * at + 3] for at in (first, second)))


def _share(value: float, span: tuple[float, float]) -> float:
    return min(1.0, max(0.0, (value - span[0]) / (span[1] - span[0])))


def _clutch(hand: Hand) -> float:
    """A bare hand curls its last three fingers, as it would round a controller's grip."""
    if hand.kind != "hand":
        return hand.squeeze
    reach_m = sum(_span_m(hand, 0, tip) for tip in _CLUTCH_TIPS) / len(_CLUTCH_TIPS)
    return 1 - _share(reach_m / _span_m(hand, 0, _MIDDLE_KNUCKLE), _CURL)


def _opening(hand: Hand) -> float:
    if hand.kind == "hand":
        return _share(_span_m(hand, _THUMB_TIP, _INDEX_TIP), _PINCH_M)
    return 1 - _share(hand.trigger, (0, 1))


def _intent(hand: Hand, grip: _Grip, arm: str, opening: float, scale: float, human: bool) -> Intent:
    source = SOURCES[hand.kind]
    if not grip.driving:
        return Intent(arm, source, human)
    # The gripper follows only once the fingers have met it, or a new clutch would drop its load.
    asked = _opening(hand)
    gap = asked - opening
    grip.has_gripper |= abs(gap) < _TAKEOVER or gap * (grip.last_gap or gap) < 0
    grip.last_gap = gap
    w, *axis = rotations.normalised(hand.pose.quat_wxyz)
    pose = Pose(
        xyz_m=in_axes("world", rotations.scaled(hand.pose.xyz_m, scale)),
        quat_wxyz=(w, *in_axes("world", axis)),
    )
    return Intent(arm, source, human, pose=pose, gripper=asked if grip.has_gripper else None)
