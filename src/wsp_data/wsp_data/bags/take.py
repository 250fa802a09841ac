"""The take in a bag, and what is missing from it."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS, TICK_NS
from wsp_core.errors import WspError
from wsp_core.records import Command, CommandResult, Telemetry
from wsp_core.takes import BAG_FORMAT_VERSION, TakeEnd, TakeInfo, Tally
from wsp_data.bags.reader import Bag, BagMessage


@dataclass
class RecordedTake:
    bag: Bag
    info: TakeInfo
    end: TakeEnd | None = None  # None if the recorder never closed the bag.
    commands: list[Command] = field(default_factory=list)
    results: list[CommandResult] = field(default_factory=list)
    first_telemetry: Telemetry | None = None
    frame_actions: dict[int, list[float]] = field(default_factory=dict)  # By tick.
    ticks: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # By topic.

    @property
    def executed(self) -> list[CommandResult]:
        return [result for result in self.results if not result.refusal]

    @property
    def last_tick(self) -> int:
        return self.results[-1].after.tick if self.results else 0

    @property
    def tally(self) -> Tally:
        tally = Tally.of(self.results)
        name = self.end.tally.operator_name if self.end else ""
        return tally.model_copy(update={"operator_name": name or tally.operator_name})

    def tick_of(self, message: BagMessage) -> int:
        return (message.stamp_ns - self.info.start_stamp_ns) // TICK_NS

    def jpegs(self, camera: str, every_ticks: int) -> Iterator[bytes]:
        topic = topics.image(camera)
        for message in self.bag.messages():
            tick = self.tick_of(message)
            if message.topic == topic and tick % every_ticks == 0 and tick <= self.last_tick:
                yield bytes(message.decode().data)

    def problems(self) -> list[str]:
        """Evidence that is missing. Any of it fails the take."""
        found = []
        if self.end is not None:
            found += [f"{count} messages of /{t} were lost" for t, count in self.end.lost.items()]
        if self.bag.damage and (self.end is not None or self.bag.was_closed):
            found.append(self.bag.damage)
        if [result.number for result in self.results] != list(range(1, len(self.results) + 1)):
            found.append(f"the numbers on /{topics.RESULTS} have gaps")
        if self.end is not None and self.end.state != "interrupted":
            expected = self.end.tally.commands + self.end.tally.refused
            if len(self.results) != expected:
                found.append(f"the bag has {len(self.results)} of {expected} command results")
        for topic, period in stream_periods(self.info).items():
            stored = [tick for tick in self.ticks[topic] if tick <= self.last_tick]
            grid = list(range(0, self.last_tick + 1, period))
            if stored != grid:
                found.append(f"/{topic} is off its grid: {len(stored)} messages for {len(grid)}")
        return found


def stream_periods(info: TakeInfo) -> dict[str, int]:
    """Ticks between messages, for each topic that lies on a grid."""
    sampled = (topics.JOINT_ACTIONS, topics.JOINT_STATES, topics.SCENE_STATE)
    framed = [topics.TELEMETRY, *(topics.image(camera.name) for camera in info.robot.cameras)]
    return dict.fromkeys(sampled, SAMPLE_TICKS) | dict.fromkeys(framed, info.frame_ticks)


def parse_take_message(message: Any, path: Path) -> tuple[TakeInfo, TakeEnd | None]:
    try:
        raw = json.loads(message.info_json)
        if raw["format_version"] > BAG_FORMAT_VERSION:
            raise WspError(f"{path} has bag format {raw['format_version']}: upgrade wsp to read it")
        end = TakeEnd.model_validate_json(message.end_json) if message.end_json else None
        return TakeInfo.model_validate(raw), end
    except (ValueError, KeyError, TypeError) as error:
        raise WspError(f"the take metadata in {path} is unreadable: restore the bag") from error


def load_take(path: Path) -> RecordedTake:
    """Everything but the pictures."""
    bag = Bag(path)
    first = next((m for m in bag.messages() if m.topic == topics.TAKE), None)
    if first is None:
        cause = bag.damage or f"it has no /{topics.TAKE}"
        raise WspError(f"{path} holds no take ({cause}): give a bag that wsp recorded")
    take = RecordedTake(bag, parse_take_message(first.decode(), path)[0])
    try:
        for message in bag.messages():
            _absorb(take, message)
    except ValidationError as error:
        raise WspError(f"{path} has a malformed message: restore the bag") from error

    if take.end is None or take.end.state == "interrupted":
        # Stopped from outside: a last command whose frames never arrived is not in the take.
        stored_to = min(max(take.ticks[t], default=-1) for t in stream_periods(take.info))
        if take.last_tick > stored_to:
            del take.commands[len(take.results) - 1 :]
            del take.results[-1:]
    return take


def _absorb(take: RecordedTake, message: BagMessage) -> None:
    topic, tick = message.topic, take.tick_of(message)
    take.ticks[topic].append(tick)
    if topic == topics.TAKE:
        take.end = parse_take_message(message.decode(), take.bag.folder)[1]
    elif topic == topics.COMMANDS:
        take.commands.append(Command.model_validate(message.decode()))
    elif topic == topics.RESULTS:
        take.results.append(CommandResult.model_validate(message.decode()))
    elif topic == topics.TELEMETRY and tick == 0:
        take.first_telemetry = Telemetry.model_validate(message.decode())
    elif topic == topics.JOINT_ACTIONS and tick % TASK3_FRAME_TICKS == 0:
        take.frame_actions[tick] = take.info.robot.to_action(message.decode().position)
