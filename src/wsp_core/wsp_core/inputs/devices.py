"""What an input device is, and the registry that finds them all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from wsp_core.errors import WspError
from wsp_core.inputs.intents import Intent
from wsp_core.io.documents import read_document
from wsp_core.io.json_text import one_line
from wsp_core.lerobot_config import DeviceConfig
from wsp_core.plugins import FileRegistry, Registry
from wsp_core.takes import TakeInfo


@dataclass(frozen=True)
class InputOptions:
    """The user's settings that concern input devices."""

    joy_mapping: Path  # The file that says what a joystick's axes and buttons do.
    human: frozenset[str]  # The sources that the user says a person works.


@dataclass(frozen=True)
class ParsedInput:
    """What one message from a device asks for."""

    intents: Sequence[Intent]
    raw_json: str = ""  # The device's own values. Unless it is empty, the take records it.
    holds: Mapping[str, str] = field(default_factory=dict)  # Why, by arm, or by "" for all.
    operator_name: str = ""


class InputSource(Protocol):
    """A device that drives the arms in continuous mode, through messages on ROS topics.

    An entry point in `wsp.inputs` names a subclass, which is made with one `InputOptions`. Whatever
    it asks for passes the same guards as every other input, and lapses if the device falls silent.
    """

    topics: Mapping[str, str]  # Each to listen to, with its type, such as sensor_msgs/msg/Joy.

    def read(self, topic: str, message: Any, take: TakeInfo) -> ParsedInput:
        """What a message asks for in the open take. Raise `WspError` to refuse it."""

    def observe(self, topic: str, message: Any) -> None:
        """Optional. Gets every message first, even while no continuous take is open."""
        return


INPUTS = Registry[Callable[[InputOptions], InputSource]](
    "input",
    {
        "browser": "wsp_core.inputs.browser:BrowserInput",
        "joy": "wsp_core.inputs.joysticks:JoyInput",
        "joints": "wsp_core.inputs.joint_targets:JointInput",
        "cartesian": "wsp_core.inputs.cartesian:CartesianInput",
    },
)

DEVICES: FileRegistry[Path] = FileRegistry("device", {})  # LeRobot's teleoperators.


def read_device(name: str) -> tuple[DeviceConfig, Path]:
    """By its name or file, with that file. Raises `WspError`, naming the line and the fix."""
    if not isinstance(path := DEVICES.find(name), Path):
        raise WspError(f"the device {name} is no file: make its entry point name its package")
    return read_document(path, DeviceConfig, "type: so101_leader"), path


def raw_json(message: Any, **values: object) -> str:
    """A message's header and these values, for `ParsedInput.raw_json`."""
    stamp, frame_id = message.header.stamp, message.header.frame_id
    return one_line({"stamp_ns": stamp.sec * 10**9 + stamp.nanosec, "frame_id": frame_id, **values})
