"""The messages that a page or a program sends to the console."""

import json
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, TypeAdapter, ValidationError

from wsp_console.operator.webxr import XrSample
from wsp_core.control.commands import COMMANDS
from wsp_core.errors import WspError
from wsp_core.inputs.tracking import Tracking
from wsp_core.library import MOST_NOTE_CHARACTERS, ReviewChange
from wsp_core.records import ArmDrive
from wsp_core.takes import Label

MAX_MESSAGE_BYTES = 16 * 1024

_Body = TypeVar("_Body", bound=BaseModel)

_OBJECT = TypeAdapter(dict[str, object])
_BY_KEY = {
    spelling.lower(): name
    for name, motion in COMMANDS.items()
    for code in motion.key_codes
    for spelling in (code, code.removeprefix("Key"))
}


class Shown(BaseModel):
    """A page's report of when it received and showed a picture, on the console's clock."""

    model_config = ConfigDict(allow_inf_nan=False)

    sequence: int
    received_ms: float
    displayed_ms: float | None  # None if it could not be decoded.
    offset_ms: float
    uncertainty_ms: float


class Request(BaseModel):
    """Any message. Each type uses only the fields that it needs."""

    model_config = ConfigDict(frozen=True, str_max_length=200, allow_inf_nan=False)

    type: Literal[
        "command", "keydown", "drive", "undo", "redo", "stop", "reset_stop", "arm", "disarm",
        "start_session", "reset", "next", "continue", "finish", "discard",
        "export_trace", "evaluate_trace", "label", "restore",
        "take_control", "release_control", "withdraw", "recall", "name",
        "pause", "hand_back", "correct", "predict",
        "playback", "ping", "shown", "tracking",
    ]  # fmt: skip
    request_id: str = ""  # With one, a request always gets an answer, and runs only once.
    episode_id: str | None = None
    task: str | None = None
    episode: int | None = Field(default=None, ge=0, lt=10**9)
    client_session_id: str | int | None = None
    brief: bool = False
    only_one: bool = False
    frame_id: int | None = Field(default=None, gt=-(2**31), lt=2**31)
    take_id: str | None = None
    operator_name: str = ""
    command: str = ""
    code: str = ""
    key: str = ""
    arm: str | None = None
    active_arm: str | None = None
    scale: float = 1.0
    source: str = "button"
    human: bool = Field(default=False, strict=True)
    client_time_ms: float | None = None
    sampled_ms: float | None = Field(default=None, ge=0, lt=2e12)  # On the console's clock.
    shown: Shown | None = None
    xr: XrSample | None = None
    mode: Literal["", "step", "continuous"] = ""
    frame: Literal["world", "camera", "tool"] = "world"
    arms: tuple[ArmDrive, ...] = Field(default=(), max_length=8)
    hold: str = ""
    raw: JsonValue = None
    label: Label | None = None
    note: str | None = Field(default=None, max_length=MOST_NOTE_CHARACTERS)
    success: Literal["yes", "no", ""] | None = None
    model: str | None = None
    paused: bool = False
    rate: float = 1.0
    seek_s: float | None = Field(default=None, ge=0)

    @property
    def sampled_ns(self) -> int:
        """When the input was made, in Unix nanoseconds, or 0 if that is not known."""
        return round((self.sampled_ms or 0) * 1e6)

    def tracking(self, take_id: str, default_operator: str = "") -> Tracking:
        """The headset sample in `xr`, in the robot's axes and with who sent it."""
        assert self.xr is not None
        name = self.operator_name or default_operator
        sender = {"human": self.human, "take_id": take_id, "operator_name": name}
        return self.xr.tracking().model_copy(update=sender)

    @property
    def command_name(self) -> str | None:
        """The command that was named, or that the key is bound to. None for an unbound key."""
        if self.type == "keydown":
            return _BY_KEY.get(self.code.lower()) or _BY_KEY.get(self.key.lower())
        return self.command.strip().lower()


class Selection(BaseModel):
    """The takes that a request of the list is about, by their folders' names or their ids."""

    takes: tuple[str, ...]


class ReviewOrder(Selection):
    """An edit to make to each of those takes' reviews."""

    change: ReviewChange


class ExportOrder(Selection):
    """An export of those takes. One whose `id` has come before is not run again."""

    id: str = Field(max_length=100)
    format: Literal["task3", "lerobot"]
    dataset: str = Field(default="dataset", max_length=100)  # For LeRobot, its folder's name.


def parse_body(text: bytes, model: type[_Body]) -> _Body:
    """Reads an HTTP request's JSON, or raises `WspError` that names the faulty field."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        raise _unacceptable(error) from error


def _unacceptable(error: ValidationError) -> WspError:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"])) or "the message"
    return WspError(f"{where} is not acceptable: {first['msg']}")


def parse_request(text: str | bytes, kind: str | None = None) -> Request:
    """Reads JSON, or raises `WspError` that names the faulty field.

    An HTTP route gives the request's type as `kind`, and its body may then be empty.
    """
    if len(text.encode(errors="replace") if isinstance(text, str) else text) > MAX_MESSAGE_BYTES:
        raise WspError(f"the message is over the limit of {MAX_MESSAGE_BYTES} bytes")
    try:
        if kind is None:
            return Request.model_validate_json(text)
        return Request.model_validate(_OBJECT.validate_json(text or "{}") | {"type": kind})
    except ValidationError as error:
        raise _unacceptable(error) from error


def halt_in(text: str) -> Request | None:
    """The `stop` or `disarm` in a message, whatever else is wrong with it."""
    if '"stop"' not in text and '"disarm"' not in text:
        return None
    try:
        kind = _OBJECT.validate_json(text).get("type")
    except ValidationError:
        return None
    if kind not in ("stop", "disarm"):
        return None
    return Request.model_validate({"type": kind, "request_id": request_id_in(text)})


def request_id_in(text: str) -> str:
    """The `request_id` of a message that may be faulty, so that it can still be answered."""
    try:
        found = _OBJECT.validate_json(text).get("request_id")
    except ValidationError:
        return ""
    return found[:200] if isinstance(found, str) else ""


def key_bindings() -> str:
    """A JSON object from each browser key code to its command."""
    return json.dumps({code: name for name, m in COMMANDS.items() for code in m.key_codes})
