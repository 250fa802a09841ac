"""A `sensor_msgs/Joy` mapping: which axes and buttons do what."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict, Field, NonNegativeInt

from wsp_core.errors import Refusal
from wsp_core.inputs.intents import Intent, in_axes
from wsp_core.records import Record
from wsp_core.takes import TakeSettings

Channel = Literal["forward", "left", "up", "roll", "pitch", "yaw", "open"]


class Binding(Record):
    model_config = ConfigDict(extra="forbid")

    axis: NonNegativeInt | None = None
    button: NonNegativeInt | None = None
    scale: float = 1.0


class JoyMapping(Record):
    """The bindings of a channel are added up."""

    model_config = ConfigDict(extra="forbid")

    frame: Literal["world", "camera", "tool"] = "world"
    deadzone: float = Field(default=0.1, ge=0, lt=1)
    enable_button: NonNegativeInt | None = None
    switch_arm_button: NonNegativeInt | None = None
    stop_button: NonNegativeInt | None = None
    channels: dict[Channel, tuple[Binding, ...]]


class Joystick:
    def __init__(self, mapping: JoyMapping) -> None:
        self._mapping = mapping
        self._switches = 0
        self._was_switching = False

    def stops(self, buttons: Sequence[int]) -> bool:
        return _pressed(buttons, self._mapping.stop_button)

    def read(
        self,
        axes: Sequence[float],
        buttons: Sequence[int],
        arms: Sequence[str],
        settings: TakeSettings,
        human: bool,
    ) -> list[Intent]:
        mapping = self._mapping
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
            human=human,
            frame=mapping.frame,
            linear_m_s=in_axes(mapping.frame, [value(c, settings.linear_speed) for c in moves]),
            angular_rad_s=in_axes(mapping.frame, [value(c, settings.angular_speed) for c in turns]),
            gripper_per_s=value("open", 1.0),
        )
        return [driven, *(Intent(arm, "joy") for arm in arms if arm != driven.arm)]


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
