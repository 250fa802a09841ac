"""A joystick, which arrives as `sensor_msgs/Joy`, and the file that says what its controls do."""

import math
from collections.abc import Sequence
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
    """An axis or a button, by its index in the message, times a factor."""

    model_config = ConfigDict(extra="forbid")

    axis: NonNegativeInt | None = None
    button: NonNegativeInt | None = None
    scale: float = 1.0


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

    def stops(self, buttons: Sequence[int]) -> bool:
        """Whether the emergency stop's button is pressed."""
        return _pressed(buttons, self._mapping.stop_button)

    @override
    def read(self, topic: str, message: Any, take: TakeInfo) -> ParsedInput:
        axes, buttons = list(message.axes), list(message.buttons)
        mapping, settings, arms = self._mapping, take.settings, [a.name for a in take.robot.arms]
        switching = _pressed(buttons, mapping.switch_arm_button)
        self._switches += switching and not self._was_switching
        self._was_switching = switching
        enabled = mapping.enable_button is None or _pressed(buttons, mapping.enable_button)

        def value(channel: Channel, speed: float) -> float:
            total = sum(
                _read(binding, axes, buttons) for binding in mapping.channels.get(channel, ())
            )
            if not math.isfinite(total):
                return total  # For the guards to refuse.
            share = max(0.0, min(1.0, abs(total)) - mapping.deadzone) / (1 - mapping.deadzone)
            return math.copysign(share, total) * speed * enabled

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


def _read(binding: Binding, axes: Sequence[float], buttons: Sequence[int]) -> float:
    try:
        value = axes[binding.axis] if binding.axis is not None else 0.0
        return (
            value + (buttons[binding.button] if binding.button is not None else 0)
        ) * binding.scale
    except IndexError:
        raise Refusal(
            f"joy has {len(axes)} axes and {len(buttons)} buttons, too few for its mapping: "
            "choose another --joy-config"
        ) from None
