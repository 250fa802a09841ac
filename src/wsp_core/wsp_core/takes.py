"""A take's metadata, stored in its bag as JSON."""

import time
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from wsp_core.assets import Asset, named_in
from wsp_core.clock import EPISODE_ROW_TICKS, TICK_NS
from wsp_core.control.commands import StepSizes
from wsp_core.embodiment import Embodiment
from wsp_core.episodes import Episode
from wsp_core.inputs.operator_link import Injection
from wsp_core.policies.records import POLICY_SOURCE, Fork, PolicyInfo
from wsp_core.records import CommandResult, Record
from wsp_core.robot import Robot
from wsp_core.safety.limits import Limits
from wsp_core.scene import SceneSpec

BAG_FORMAT_VERSION = 1

ExecutionMode = Literal["physical_drive_target", "force_qpos"]
SourceType = Literal["human_teleoperation", "scripted", "policy_checkpoint", "mixed"]
EndState = Literal["finished", "interrupted", "discarded"]
TakeStatus = Literal["recording", "interrupted", "passed", "failed"]
TakeOrigin = Literal["simulator", "mock", "robot"]
Label = Literal["", "good", "unsure", "bad"]


class TakeSettings(StepSizes, Injection):
    """The settings that decide how inputs move the robot. Most are named as parameters."""

    runtime_execution_mode: ExecutionMode = "physical_drive_target"
    screen_step_px: float = 24.0
    down_sample: int = 3
    prefix_replay_steps_per_action: int = EPISODE_ROW_TICKS
    move_frame: Literal["world", "screen"] = "world"
    control_mode: Literal["calibrated", "fixed_delta"] = "calibrated"
    fixed_delta_source: str = ""
    fixed_deltas_rad: dict[str, tuple[float, ...]] = Field(default_factory=dict)  # By command.
    show_video_overlay: bool = False
    mode: Literal["step", "continuous"] = "step"
    linear_speed: float = 0.15
    angular_speed: float = 0.8
    limits: Limits = Field(default_factory=Limits)
    guard_steps: bool = False


class TakeInfo(Record):
    """What is known when a take opens, which is enough to build its world again."""

    format_version: int = BAG_FORMAT_VERSION
    take_id: str
    backend: str
    episode: Episode
    frame_id: int
    start_row: int
    prefix_actions: tuple[tuple[float, ...], ...]  # The episode's rows up to the start row.
    first_row_measured: tuple[float, ...]
    started_unix_s: float
    start_stamp_ns: int  # The stamp of tick 0.
    frame_ticks: int
    robot: Robot
    table_height_m: float
    renderer: str
    settings: TakeSettings
    versions: dict[str, str]
    scene: SceneSpec | None = None  # Without one, the backend rebuilds it from the task and seed.
    embodiment: Embodiment | None = None  # Without one, the backend knows the robot by its name.
    policy: PolicyInfo | None = None
    fork: Fork | None = None

    @property
    def assets(self) -> list[Asset]:
        """The meshes and textures of its scene and robot, which its bag holds."""
        return named_in(self.model_dump_json(include={"scene", "embodiment"}))

    @property
    def on_hardware(self) -> bool:
        """Whether it is of a real or mock robot, which has free-running cameras and no replay."""
        return self.backend == "robot"

    @property
    def origin(self) -> TakeOrigin:
        """What moved: a simulated robot, the mock that stands in for a real one, or a real one."""
        if not self.on_hardware:
            return "simulator"
        return "mock" if self.versions.get("robot") == "mock" else "robot"

    def tick_at(self, stamp_ns: int) -> int:
        """The tick that a message's stamp falls in."""
        return (stamp_ns - self.start_stamp_ns) // TICK_NS

    def stamp_ns(self, tick: int) -> int:
        """The stamp of a tick, in nanoseconds since 1970."""
        return self.start_stamp_ns + tick * TICK_NS


class Started(Record):
    """The answer to a request for a take."""

    take_id: str
    annotation: str = ""
    annotation_created: bool = False


class Tally(Record):
    """The running totals of a take's commands."""

    commands: int = 0
    refused: int = 0
    scripted: int = 0  # Refused ones included.
    with_policy: int = 0  # Windows that a policy had a part in,
    policy_alone: int = 0  # and those that nobody else had.
    operator_name: str = ""
    success: bool | None = None

    @classmethod
    def of(cls, results: Iterable[CommandResult]) -> "Tally":
        """The totals of these results."""
        tally = cls()
        for result in results:
            tally = tally.plus(result)
        return tally

    def plus(self, result: CommandResult) -> "Tally":
        """The totals after one more result."""
        sources = result.command.source.split("+") if result.is_window else []
        return Tally(
            commands=self.commands + (not result.refusal),
            refused=self.refused + bool(result.refusal),
            scripted=self.scripted + (not result.human),
            with_policy=self.with_policy + (POLICY_SOURCE in sources),
            policy_alone=self.policy_alone + (sources == [POLICY_SOURCE]),
            operator_name=result.command.operator_name or self.operator_name,
            success=result.after.outcome,
        )

    @property
    def source_type(self) -> SourceType:
        """Human only if there were commands, and every one came from an operator's device."""
        if self.with_policy:
            return "policy_checkpoint" if self.policy_alone == self.commands else "mixed"
        return "human_teleoperation" if self.commands and not self.scripted else "scripted"


class TakeEnd(Record):
    """What is known when a take closes."""

    state: EndState
    ended_unix_s: float
    tally: Tally
    failed: int  # Commands whose live verdict was a failure.
    sent: dict[str, int]  # Messages by topic. Empty if the sender never said.
    stored: dict[str, int]
    undos: int = 0
    cause: str = ""  # Why an interrupted take stopped, where that is known.

    @property
    def lost(self) -> dict[str, int]:
        """How many messages were sent but not stored, for each topic that lost any."""
        missing = {topic: sent - self.stored.get(topic, 0) for topic, sent in self.sent.items()}
        return {topic: count for topic, count in missing.items() if count > 0}


class Review(Record):
    """A reviewer's label and note. They lie beside the bag's files, as those never change."""

    format_version: int = 1
    label: Label = ""
    note: str = ""
    reviewer: str = ""
    success: bool | None = None  # The operator's word, for a robot's take, which nothing judges.


def status_of(state: str, *, valid: bool) -> TakeStatus:
    """A take's one status, which every list, page and export shows.

    `state` is an `EndState`, or `recording`, or `unclosed` for a bag that a crash left open.
    `valid` says that validation found no failure.
    """
    if state == "recording":
        return "recording"
    if state in ("interrupted", "unclosed"):
        return "interrupted"
    return "passed" if valid else "failed"


def new_take_id(episode_id: str, unix_ns: int) -> str:
    """Task 3's folder name: the episode, then the local date, time and nanoseconds."""
    seconds, nanoseconds = divmod(unix_ns, 1_000_000_000)
    local = time.strftime("%Y%m%d_%H%M%S", time.localtime(seconds))
    return f"{episode_id}_{local}_{nanoseconds:09d}"
