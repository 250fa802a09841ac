"""Sends a script's commands through the graph, one at a time."""

import asyncio
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from wsp_msgs import msg

from wsp.ros.client import GraphClient
from wsp.ros.runtime import LATCHED_QOS, Runtime
from wsp.settings.configuration import robot_choice
from wsp.settings.models import Settings
from wsp_core import topics
from wsp_core.clock import SAMPLE_S
from wsp_core.control.commands import COMMANDS, StepSizes
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.records import ArmDrive, Command, Drive

_GLIDE_S = 0.8  # What each line takes in continuous mode.

Script = Sequence[tuple[int, Command]]


def _print(text: str) -> None:
    """With no prefix, as scripts read these lines to follow progress."""
    print(text, file=sys.stderr, flush=True)


class _Progress:
    """The graph's latest word on safety and saving."""

    def __init__(self, client: GraphClient) -> None:
        self.recorder = msg.RecorderStatus()
        self.safety = msg.Safety()
        self._changed = asyncio.Event()
        for name, kind, topic in (
            ("recorder", msg.RecorderStatus, topics.RECORDER_STATUS),
            ("safety", msg.Safety, topics.SAFETY),
        ):
            client.subscribe(kind, topic, partial(self._on_message, name), LATCHED_QOS)

    def _on_message(self, name: str, message: Any) -> None:
        setattr(self, name, message)
        self._changed.set()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            if self.recorder.error:
                raise WspError(self.recorder.error)
            self._changed.clear()
            await self._changed.wait()

    async def until_saved(self, number: int) -> None:
        await self.until(lambda: self.recorder.saved >= number)


async def drive(namespace: str, script: Script, settings: Settings) -> Path:
    """Records a script as one take on a running graph, and returns its bag."""
    name, in_steps = settings.operator_name, settings.mode == "step"
    with closing(Runtime("script", namespace)) as runtime, closing(GraphClient(runtime)) as client:
        progress = _Progress(client)
        client.subscribe(
            msg.Verdict, topics.VERDICTS, partial(_print_verdict, script if in_steps else ())
        )
        await client.connected()
        if settings.robot:
            await _arm(
                client, progress, is_mock=robot_choice(settings.robot)[1], namespace=namespace
            )
        take_id = (await client.start(settings.episode_id, settings.frame_id)).take_id
        await progress.until(lambda: progress.recorder.take_id == take_id)
        _print(f"recording {progress.recorder.bag}")
        for number, (_, command) in enumerate(script, start=1):
            command = command.model_copy(update={"take_id": take_id, "operator_name": name})
            if in_steps:
                client.send(command)
                await progress.until_saved(number)
                _print(f"saved {number}")
            else:
                await _glide(client, command, StepSizes.model_validate(settings))
        if (bag := await client.end(name)) is None:
            raise WspError("nothing moved, so no take was kept: see the messages above")
        return bag


async def _arm(client: GraphClient, progress: _Progress, *, is_mock: bool, namespace: str) -> None:
    if is_mock:
        await client.set_safety("arm")
    else:
        call = f"{namespace.rstrip('/')}/{topics.SET_SAFETY} wsp_msgs/srv/SetSafety"
        _print(f"waiting for you to arm the robot: ros2 service call {call} '{{action: arm}}'")
    await progress.until(lambda: progress.safety.armed)


async def _glide(client: GraphClient, command: Command, sizes: StepSizes) -> None:
    """The step's distance, as a steady velocity."""
    motion = COMMANDS[command.name]
    x, y, z = rotations.scaled(motion.axis, sizes.of(motion) * command.scale / _GLIDE_S)
    fields: dict[str, Any] = {"linear_m_s": (y, -x, z)}
    if motion.family in ("rotation", "gripper"):
        fields = (
            {"angular_rad_s": (x, y, z)} if motion.family == "rotation" else {"gripper_per_s": x}
        )
    frame, end_s = "tool" if motion.family == "rotation" else "world", time.monotonic() + _GLIDE_S
    while True:
        moving = time.monotonic() < end_s
        part = ArmDrive(arm=command.arm, source="script", **(fields if moving else {}))
        client.drive(Drive(frame=frame, arms=(part,), operator_name=command.operator_name))
        if not moving:
            return
        await asyncio.sleep(SAMPLE_S)


def _print_verdict(script: Script, verdict: Any) -> None:
    if verdict.status != "pass":
        what = f"window {verdict.number}"
        if 1 <= verdict.number <= len(script):
            line, command = script[verdict.number - 1]
            what = f"line {line}, {command.arm} {command.name}"
        _print(f"{verdict.status}: {what}: {verdict.messages[0]}")
