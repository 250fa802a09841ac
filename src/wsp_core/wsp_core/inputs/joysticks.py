"""A joystick, which arrives as `sensor_msgs/Joy`, and the file that says what its controls do."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import ConfigDict, Field, NonNegativeInt
from typing_extensions import override

from wsp_core import topics
from wsp_core.errors import Refusal
from wsp_core.inputs.devices import InputOptions, InputSource, ParsedInput, raw_json
from wsp_core.inputs.intents import Intent, in_axes
from wsp_core.io.documents import read_document
from wsp_core.records import Record
from wsp_core.takes import TakeInfo

Channel = Literal["forward", "left", "up", "roll", "pitch", "yaw", "open"]


class Binding(Record):
    """An axis or a button, by its index in the message, times a factor.

    `rest` is what the axis reads when it is let go of, which counts as 0.
    """

    model_config = ConfigDict(extra="forbid")

    axis: NonNegativeInt | None = None
    button: NonNegativeInt | None = None
    scale: float = 1.0
    rest: float = Field(default=0.0, ge=-1, le=1)


class JoyMapping(Record):
    """Which axes and buttons do what. The bindings of one channel are added up."""

    model_config = ConfigDict(extra="forbid")

    frame: Literal["world", "camera", "tool"] = "world"
    deadzone: float = Field(default=0.1, ge=0, lt=1)
    enable_button: NonNegativeInt | None = None
    switch_arm_button: NonNegativeInt | None = None
    stop_button: NonNegativeInt | None = None
    channels: dict[Channel, tuple[Binding, ...]]


class JoyInput(InputSource):
    """A gamepad or a SpaceMouse. It drives one arm at a time, and a button changes which."""

    def __init__(self, options: InputOptions) -> None:
        self.topics = {topics.JOY: "sensor_msgs/msg/Joy"}
        self._mapping = read_document(options.joy_mapping, JoyMapping, "deadzone: 0.1")
        self._human = "joy" in options.human
        self._switches = 0
        self._was_switching = False
        self._axes: Sequence[float] = ()
        self._untouched: set[int] = set()  # Axes that read 0 in place of their `rest`.
        self._has_rested = False

    def stops(self, buttons: Sequence[int]) -> bool:
        """Whether the emergency stop's button is pressed."""
        return _pressed(buttons, self._mapping.stop_button)

    @override
    def observe(self, topic: str, message: Any) -> None:
        with suppress(Refusal):
            self._shares(message)

    def _shares(self, message: Any) -> dict[Channel, float]:
        """Each channel from -1 to 1. It notes what is at rest, and may read a message twice."""
        mapping, axes, before = self._mapping, list(message.axes), self._axes
        if len(axes) != len(before):  # Another device.
            before, self._has_rested = [0.0] * len(axes), False
            self._untouched = set(range(len(axes)))
        # A driver reports 0 for a trigger until it is first moved, and again after a restart.
        rests = {b.axis: b.rest for bindings in mapping.channels.values() for b in bindings}
        self._axes, self._untouched = (
            axes,
            {
                n
                for n, value in enumerate(axes)
                if value == 0 and (n in self._untouched or before[n] == rests.get(n))
            },
        )
        moved = [rests.get(n, 0.0) if n in self._untouched else v for n, v in enumerate(axes)]
        shares = {
            channel: _share(
                sum(_read(b, moved, message.buttons) for b in bindings), mapping.deadzone
            )
            for channel, bindings in mapping.channels.items()
        }
        self._has_rested |= not any(shares.values())
        return shares

    @override
    def read(self, topic: str, message: Any, take: TakeInfo) -> ParsedInput:
        axes, buttons, shares = list(message.axes), list(message.buttons), self._shares(message)
        if not self._has_rested:  # Its axes may be in another order, with a trigger for a stick.
            pushed = ", ".join(channel for channel, share in shares.items() if share)
            raise Refusal(
                f"joy has not been at rest yet (it asks for {pushed}): "
                "let go of it, or choose another --joy-config"
            )
        mapping, settings, arms = self._mapping, take.settings, [a.name for a in take.robot.arms]
        switching = _pressed(buttons, mapping.switch_arm_button)
        self._switches += switching and not self._was_switching
        self._was_switching = switching
        enabled = mapping.enable_button is None or _pressed(buttons, mapping.enable_button)

        def value(channel: Channel, speed: float) -> float:
            return shares.get(channel, 0.0) * speed * enabled

        moves: list[Channel] = ["forward", "left", "up"]
        turns: list[Channel] = ["roll", "pitch", "yaw"]
        driven = Intent(
            arm=arms[self._switches % len(arms)],
            source="joy",
            human=self._human,
            frame=mapping.frame,
            linear_m_s=in_axes(mapping.frame, [value(c, settings.linear_speed) for c in moves]),
            angular_rad_s=in_axes(mapping.frame, [value(c, settings.angular_speed) for c in turns]),
            gripper_per_s=value("open", 1.0),
        )
        idle = (Intent(arm, "joy") for arm in arms if arm != driven.arm)
        return ParsedInput([driven, *idle], raw_json(message, axes=axes, buttons=buttons))


def _pressed(buttons: Sequence[int], index: int | None) -> bool:
    return index is not None and index < len(buttons) and bool(buttons[index])


def _share(total: float, deadzone: float) -> float:
    if not math.isfinite(total):
        return total  # For the guards to refuse.
    return math.copysign(max(0.0, min(1.0, abs(total)) - deadzone) / (1 - deadzone), total)


def _read(binding: Binding, axes: Sequence[float], buttons: Sequence[int]) -> float:
    try:
        value = axes[binding.axis] - binding.rest if binding.axis is not None else 0.0
        return (
            value + (buttons[binding.button] if binding.button is not None else 0)
        ) * binding.scale
    except IndexError:
        raise Refusal(
            f"joy has {len(axes)} axes and {len(buttons)} buttons, too few for its mapping: "
            "choose another --joy-config, such as game_controller"
        ) from None
