"""The file that `--mapping` names."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from wsp_core.io.documents import read_document
from wsp_core.io.json_text import Json
from wsp_core.sections import Name, Section

DRAFT_INSTRUCTION = "Describe the task here."


class Signal(Section):
    """Some columns of the state or the action, and the topic that they come from."""

    topic: str
    names: tuple[str, ...] = Field(min_length=1)
    field: str = ""  # A dotted path. Without it, the joints' positions, or else the whole message.


class TopicMapping(Section):
    """Which topics of a bag hold the state, the action and the frames."""

    instruction: str
    robot_type: str | None = None
    time: Literal["header", "log"] = "header"
    state: tuple[Signal, ...] = Field(min_length=1)
    action: tuple[Signal, ...] = Field(min_length=1)
    cameras: dict[Name, str] = Field(default_factory=dict)
    definitions: dict[str, str] = Field(default_factory=dict)  # `.msg` texts, by type.


def read_mapping(path: Path) -> Json:
    """As `Sampling.mapping` holds it. Raises `WspError`, naming the file's first mistake."""
    return read_document(path, TopicMapping, "instruction: Pick it up.").model_dump(mode="json")
