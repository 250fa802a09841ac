"""The console's held keys, gamepad and mouse drags, which arrive as `wsp_msgs/Drive`."""

import json
from typing import Any

from typing_extensions import override

from wsp_core import topics
from wsp_core.inputs.devices import InputOptions, InputSource, ParsedInput, raw_json
from wsp_core.inputs.intents import intents_of_drive
from wsp_core.records import Drive
from wsp_core.takes import TakeInfo


class BrowserInput(InputSource):
    """Each message says for itself whether a person sent it."""

    def __init__(self, _options: InputOptions) -> None:
        self.topics = {topics.DRIVE: "wsp_msgs/msg/Drive"}

    @override
    def read(self, topic: str, message: Any, take: TakeInfo) -> ParsedInput:
        drive = Drive.model_validate(message)
        values = drive.model_dump(include={"frame", "arms", "hold"})
        return ParsedInput(
            list(intents_of_drive(drive, take.take_id)),
            raw_json(message, **values, device=_parsed(drive.raw_json)),
            {"": drive.hold[:40]} if drive.hold else {},
            drive.operator_name,
        )


def _parsed(text: str) -> Any:
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return text
