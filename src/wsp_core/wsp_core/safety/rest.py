"""Bars an input that was caught asking for motion, until it has been seen at rest."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from wsp_core.inputs.intents import Intent
from wsp_core.safety import guards

# Each arm has its own of these. Any other source is one input, whichever arm it drives.
_ONE_PER_ARM = frozenset({"twist", "pose", "joints", "drag", "vr_controller", "vr_hand"})
# These may be silent while they are held, so only their own word counts as rest.
_HELD = frozenset({"keyboard", "gamepad", "drag", "joy"})

_STREAMING_S = 0.5  # Any other input that has been silent for longer is asking for nothing.
_REPEATING_S = 2.0  # The same for a gripper's opening that is being repeated.
_NEAR_RAD = 0.05
_NEAR_OPENING = 0.05


@dataclass(frozen=True)
class Standing:
    """An arm's present targets. `opening` runs from 0 (shut) to 1 (open)."""

    joints_rad: Sequence[float]
    opening: float


@dataclass
class _Motion:
    barred: bool = False
    asked_s: dict[str, float] = field(default_factory=dict)  # By arm, until it lets go of that.

    def arms(self, now_s: float, within_s: float) -> set[str]:
        return {arm for arm, asked_s in self.asked_s.items() if now_s - asked_s <= within_s}


@dataclass
class _Grip:
    barred: bool
    opening: float
    asked_s: float


class RestGate:
    """What each input last asked for, across takes. Times are seconds on one steady clock."""

    def __init__(self) -> None:
        self._motions: dict[tuple[str, str], _Motion] = defaultdict(_Motion)
        self._grips: dict[tuple[str, str], _Grip] = {}
        self._halts = 0

    def note_halts(self, count: int, now_s: float) -> None:
        """Bars every input that is under way, if the robot's `count` of halts has grown."""
        if count != self._halts:
            self._halts = count
            self.bar_held()
            for motion in self._motions.values():
                motion.barred |= bool(motion.arms(now_s, _STREAMING_S))

    def bar_held(self) -> None:
        """Bars the inputs that may be under way without being heard just now."""
        for (source, _), motion in self._motions.items():
            motion.barred |= source in _HELD and bool(motion.asked_s)
        for grip in self._grips.values():
            grip.barred = True

    def admit(
        self,
        intents: Sequence[Intent],
        standing: Mapping[str, Standing],
        now_s: float,
        *,
        blocked: bool,
    ) -> tuple[list[Intent], dict[str, str]]:
        """One message's intents without what may not move, and by arm why anything was left out.

        While `blocked`, nothing is let through, and whatever is not at rest is barred. `standing`
        is by arm, and is empty between takes.
        """
        inputs: dict[tuple[str, str], list[Intent]] = defaultdict(list)
        for intent in intents:
            inputs[_input_of(intent)].append(intent)
        for key, parts in inputs.items():
            _hear_motion(self._motions[key], parts, standing, now_s, blocked)

        admitted, withheld = [], {}
        for intent in intents:
            may_grip = self._hear_grip(intent, standing.get(intent.arm), now_s, blocked)
            if blocked or self._motions[_input_of(intent)].barred:
                admitted.append(Intent(intent.arm, intent.source, intent.human))
                if not intent.is_neutral:
                    withheld[intent.arm] = guards.RELEASE
            elif may_grip:
                admitted.append(intent)
            else:
                admitted.append(replace(intent, gripper=None))
                withheld[intent.arm] = guards.MATCH_GRIPPER
        return admitted, {} if blocked else withheld

    def _hear_grip(
        self, intent: Intent, standing: Standing | None, now_s: float, blocked: bool
    ) -> bool:
        """An opening has no neutral. It is at rest once it meets or passes the gripper's."""
        key = intent.source, intent.arm
        if intent.gripper is None:
            if intent.is_neutral:
                self._grips.pop(key, None)
            return True
        opening, last = min(1.0, max(0.0, intent.gripper)), self._grips.get(key)
        if last and now_s - last.asked_s > (
            _REPEATING_S if opening == last.opening else _STREAMING_S
        ):
            last = None  # This is a new command, and no part of a stream.
        barred = blocked or bool(last and last.barred)
        if standing and barred:
            gap = opening - standing.opening
            passed = last and not blocked and gap * (last.opening - standing.opening) <= 0
            barred = not (abs(gap) < _NEAR_OPENING or passed)
        self._grips[key] = _Grip(barred, opening, now_s)
        return not barred


def _input_of(intent: Intent) -> tuple[str, str]:
    return intent.source, intent.arm if intent.source in _ONE_PER_ARM else ""


def _hear_motion(
    motion: _Motion,
    parts: Sequence[Intent],
    standing: Mapping[str, Standing],
    now_s: float,
    blocked: bool,
) -> None:
    """`parts` are what one input says in one message."""
    is_held = parts[0].source in _HELD
    before = motion.arms(now_s, math.inf if is_held else _STREAMING_S)
    named, asking = {part.arm for part in parts}, {p.arm for p in parts if not p.is_neutral}
    unnamed = motion.arms(now_s, _STREAMING_S) - named
    motion.asked_s = {arm: motion.asked_s[arm] for arm in unnamed} | dict.fromkeys(asking, now_s)
    if all(_is_at_rest(part, standing.get(part.arm)) for part in parts):
        motion.barred &= bool(unnamed)
    else:
        # A program has no chosen arm, and may well end one arm's move as it begins the other's.
        changed_arm = bool(asking - before and before & named - asking)
        motion.barred |= blocked or (changed_arm and (is_held or any(p.human for p in parts)))


def _is_at_rest(intent: Intent, standing: Standing | None) -> bool:
    """Joint targets have no neutral. They are at rest where the robot is."""
    if intent.joints_rad is None or standing is None:
        return intent.is_neutral
    pairs = zip(intent.joints_rad, standing.joints_rad, strict=False)
    return all(abs(asked - target) < _NEAR_RAD for asked, target in pairs)
