"""The take in a bag, and what is missing from it."""

import json
import math
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS, TICK_S
from wsp_core.errors import WspError
from wsp_core.io.progress import progress
from wsp_core.io.read_ahead import read_ahead
from wsp_core.records import Command, CommandResult, ObjectState, Telemetry, Verdict
from wsp_core.robot import Vector
from wsp_core.streams import periods, session_streams
from wsp_core.takes import BAG_FORMAT_VERSION, TakeEnd, TakeInfo, Tally
from wsp_core.world import RgbImage, Sample
from wsp_data.bags.pace import Pace
from wsp_data.bags.reader import Bag, BagMessage
from wsp_data.bags.sequences import Mapped, SpillingList
from wsp_data.bags.storage import DAMAGE
from wsp_data.media.alignment import align, slow_spells
from wsp_data.media.depth import as_rgb
from wsp_data.media.images import decode_images, is_depth
from wsp_data.sensors.report import SensorReport

if TYPE_CHECKING:
    from wsp_data.sensors.joint_streams import JointStreams

_OLDEST_FRAME_S = 1.0
_PER_COMMAND = (topics.COMMANDS, topics.RESULTS, topics.VERDICTS)
_SAMPLED = (topics.JOINT_ACTIONS, topics.JOINT_STATES, topics.SCENE_STATE)


class NoTake(WspError):
    """The bag is not one that wsp recorded of arms."""


@dataclass(frozen=True)
class Rewind:
    """Of the messages before this position in the bag, the later ones are void."""

    position: int
    tick: int
    number: int


@dataclass
class RecordedTake:
    """One clean timeline, whatever was undone or left half-written."""

    bag: Bag
    info: TakeInfo
    info_json: str
    end: TakeEnd | None = None  # None if the recorder never closed the bag.
    undos: int = 0
    commands: SpillingList[Command] = field(default_factory=SpillingList)
    results: SpillingList[CommandResult] = field(default_factory=SpillingList)
    verdicts: SpillingList[Verdict] = field(default_factory=SpillingList)
    first_telemetry: Telemetry | None = None
    frame_actions: dict[int, "array[float]"] = field(default_factory=dict)  # By tick.
    ticks: dict[str, "array[int]"] = field(default_factory=lambda: defaultdict(lambda: array("q")))
    # By camera, and only on hardware.
    image_stamps_ns: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    rewinds: list[Rewind] = field(default_factory=list)
    robot_events: list[tuple[int, str]] = field(default_factory=list)  # Each with its tick.
    joint_streams: "JointStreams | None" = None  # Kept here by `read_joint_streams`.
    sensor_report: SensorReport | None = None  # Kept here by `check_sensors`.

    @cached_property
    def executed(self) -> Sequence[CommandResult]:
        """The results of the commands that were not refused."""
        places = array("q", (n for n, result in enumerate(self.results) if not result.refusal))
        return Mapped(self.results.__getitem__, places)

    @property
    def link(self) -> Sequence[BagMessage]:
        """The messages about the operator's link, still encoded. Each call reads them anew."""
        return SpillingList(self.messages(topics.LINK, topics.INPUT_TIMINGS, topics.TRACKING))

    @property
    def last_tick(self) -> int:
        """Where the last command ended."""
        return self.results[-1].after.tick if self.results else 0

    @property
    def tally(self) -> Tally:
        """Counted from the results, and not taken from the closing message."""
        name = self.end.tally.operator_name if self.end else ""
        return self._counted.model_copy(update={"operator_name": name} if name else {})

    @cached_property
    def _counted(self) -> Tally:
        return Tally.of(self.results)

    @property
    def pace(self) -> Pace:
        """A simulator's world waits for the take's clock, so only a real robot can lose time."""
        return Pace.of(self.executed if self.info.on_hardware else ())

    def rewind(self, rewind: Rewind) -> None:
        """Forgets what came after its tick and its command's number."""
        self.rewinds.append(rewind)
        self.joint_streams = self.sensor_report = None
        for derived in ("executed", "_counted"):
            vars(self).pop(derived, None)
        for records in (self.commands, self.results, self.verdicts):
            records.truncate(rewind.number)
        for ticks in self.ticks.values():
            while ticks and ticks[-1] > rewind.tick:
                ticks.pop()

    def messages(self, *wanted: str) -> Iterator[BagMessage]:
        """Those of these topics, or of all, that were not undone, in the order written."""
        limits: list[Rewind] = []  # The strictest of each rewind and all later ones, last first.
        for rewind in reversed(self.rewinds):
            later = limits[-1] if limits else rewind
            tick, number = min(rewind.tick, later.tick), min(rewind.number, later.number)
            limits.append(Rewind(rewind.position, tick, number))
        kept: Counter[str] = Counter()
        for position, message in self.bag.numbered(*wanted):
            while limits and limits[-1].position < position:
                limits.pop()
            topic = message.topic
            if topic == topics.UNDOS:
                continue
            if limits and topic in _PER_COMMAND and kept[topic] >= limits[-1].number:
                continue
            if limits and self.info.tick_at(message.stamp_ns) > limits[-1].tick:
                continue
            kept[topic] += 1
            yield message

    def jpegs(self, camera: str, every_ticks: int) -> Iterator[bytes]:
        """A camera's frames from tick 0 to the last, as they are stored."""
        return (bytes(image.data) for image in self._images_at(camera, self._grid_ns(every_ticks)))

    def frames(self, camera: str, every_ticks: int) -> Iterator[RgbImage]:
        """The same frames as RGB, with depth in grey. Raises `WspError` at a bad one."""
        return map(as_rgb, self.pixels_at(camera, self._grid_ns(every_ticks)))

    def pixels_at(self, camera: str, grid_ns: Iterable[int]) -> Iterator[NDArray[Any]]:
        """A camera's newest frame at each of these times, as RGB or as depth in millimetres."""
        return read_ahead(decode_images(self._images_at(camera, grid_ns), camera))

    def is_depth(self, camera: str) -> bool:
        """Whether a camera's frames are depth images, as only a real robot's can be."""
        first = next(self.messages(topics.image(camera)), None) if self.info.on_hardware else None
        return first is not None and is_depth(first.decode())

    def _grid_ns(self, every_ticks: int) -> Iterator[int]:
        return map(self.info.stamp_ns, range(0, self.last_tick + 1, every_ticks))

    def _images_at(self, camera: str, grid_ns: Iterable[int]) -> Iterator[Any]:
        stamped = ((m.stamp_ns, m) for m in self.messages(topics.image(camera)))
        return (message.decode() for message, _ in align(stamped, grid_ns))

    def calibration(self, camera: str) -> dict[str, Any]:
        """From its first CameraInfo. Empty if it has none."""
        found = next(self.messages(topics.camera_info(camera)), None)
        return calibration_of(found.decode()) if found else {}

    def frame_ages_s(self, camera: str, times_s: Iterable[float]) -> list[float]:
        """How old a real camera's newest frame was at each of these times into the take."""
        stamped = ((stamp_ns, None) for stamp_ns in self.image_stamps_ns[camera])
        grid_ns = (self.info.start_stamp_ns + round(time_s * 1e9) for time_s in times_s)
        return [age_ns / 1e9 for _, age_ns in align(stamped, grid_ns)]

    def warnings(self) -> list[str]:
        """What went wrong with a real robot's take or its cameras, though not enough to fail it."""
        pace = self.pace
        found = [pace.describe()] if pace.is_behind and not pace.is_too_far_behind else []
        found += [f"at {tick * TICK_S:.1f} s, {text}" for tick, text in self.robot_events]
        return found + [
            f"{camera} ran at {fps:.1f} fps for {(end_ns - start_ns) / 1e9:.1f} s, "
            f"from {(start_ns - self.info.start_stamp_ns) / 1e9:.1f} s"
            for camera, stamps_ns in self.image_stamps_ns.items()
            for start_ns, end_ns, fps in slow_spells(stamps_ns)
        ]

    def samples(
        self, every_ticks: int = SAMPLE_TICKS, *, objects: bool = True
    ) -> Iterator[tuple[int, Vector, Sample]]:
        """Each tick with its targets and its measured state. The `objects` are slow to read."""
        if gaps := [problem for problem in self._gaps() if any(t in problem for t in _SAMPLED)]:
            raise WspError(f"{self.bag.folder} has gaps ({gaps[0]}): record the take again")
        waiting: dict[str, deque[Any]] = {t: deque() for t in _SAMPLED[: 3 if objects else 2]}
        for message in self.messages(*waiting):
            if (tick := self.info.tick_at(message.stamp_ns)) % every_ticks == 0:
                waiting[message.topic].append(message.decode())
                if all(waiting.values()):  # So this message is the last of its tick to come.
                    action, state, *scene = (queue.popleft() for queue in waiting.values())
                    found = tuple(ObjectState.model_validate(o) for s in scene for o in s.objects)
                    sample = Sample(state.name, list(state.position), list(state.velocity), found)
                    yield tick, np.array(action.position), sample

    def problems(self) -> list[str]:
        """Evidence that is missing, or time that was lost. Any of it fails the take."""
        found = [pace.describe()] if (pace := self.pace).is_too_far_behind else []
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
        times_s = [tick * TICK_S for tick in range(0, self.last_tick + 1, self.info.frame_ticks)]
        for camera in self.info.robot.cameras if self.info.on_hardware else ():
            age_s = max(self.frame_ages_s(camera.name, times_s), default=math.inf)
            if age_s > _OLDEST_FRAME_S:
                found.append(f"{camera.name} gave no frame for {min(age_s, times_s[-1]):.1f} s")
        return [*found, *self._gaps()]

    def _gaps(self) -> Iterator[str]:
        for topic, period in _stream_periods(self.info).items():
            stored, grid = self.ticks[topic], array("q", range(0, self.last_tick + 1, period))
            if stored != grid:
                yield f"/{topic} is off its grid: {len(stored)} messages for {len(grid)}"


def calibration_of(camera_info: Any) -> dict[str, Any]:
    """A CameraInfo message as JSON, with its matrices row by row."""
    return {
        "intrinsics": list(camera_info.k),
        "distortion_model": camera_info.distortion_model,
        "distortion": list(camera_info.d),
        "projection": list(camera_info.p),
    }


def _stream_periods(info: TakeInfo) -> dict[str, int]:
    return periods(session_streams(info), info.frame_ticks)


def parse_take_message(message: Any, path: Path) -> tuple[TakeInfo, TakeEnd | None]:
    """Raises `WspError`, naming `path`, if it is malformed or from a newer wsp."""
    try:
        raw = json.loads(message.info_json)
        if raw["format_version"] > BAG_FORMAT_VERSION:
            raise WspError(f"{path} has bag format {raw['format_version']}: upgrade wsp to read it")
        end = TakeEnd.model_validate_json(message.end_json) if message.end_json else None
        return TakeInfo.model_validate(raw), end
    except (ValueError, KeyError, TypeError) as error:
        raise WspError(f"the take metadata in {path} is unreadable: restore the bag") from error


def load_take(source: Path | Bag) -> RecordedTake:
    """Reads all but the frames and samples. Raises `WspError` if it holds no readable take."""
    bag, path = (source, source.folder) if isinstance(source, Bag) else (Bag(source), source)
    first = next(bag.messages(topics.TAKE), None)
    if first is None:
        cause = bag.damage or f"it has no /{topics.TAKE}"
        raise NoTake(f"{path} holds no take ({cause}): give a bag that wsp recorded of arms")
    opening = first.decode()
    take = RecordedTake(bag, parse_take_message(opening, path)[0], opening.info_json)
    position = 0
    try:
        for position, message in progress(bag.numbered(), bag.count, "message"):
            _absorb(take, position, message)
    except (ValidationError, IndexError, AttributeError, *DAMAGE) as error:
        raise WspError(f"{path} has a malformed message: restore the bag") from error

    if take.end is None or take.end.state == "interrupted":
        _drop_unsaved(take, position)
    return take


def _drop_unsaved(take: RecordedTake, last_position: int) -> None:
    """A command whose frames or verdict never arrived was not shown as saved."""
    stored_to = min(max(take.ticks[t], default=-1) for t in _stream_periods(take.info))
    ends = (result.after.tick for result in take.results[: len(take.verdicts)])
    whole = [tick for tick in ends if tick <= stored_to]
    tick = whole[-1] if whole else 0
    surplus = max(len(take.commands), len(take.results), len(take.verdicts)) > len(whole)
    if surplus or any(ticks and ticks[-1] > tick for ticks in take.ticks.values()):
        take.rewind(Rewind(last_position, tick, len(whole)))


def _absorb(take: RecordedTake, position: int, message: BagMessage) -> None:
    topic, tick = message.topic, take.info.tick_at(message.stamp_ns)
    take.ticks[topic].append(tick)
    if topic == topics.TAKE:
        take.end = parse_take_message(message.decode(), take.bag.folder)[1]
        take.undos = take.end.undos if take.end else 0
    elif topic == topics.UNDOS:
        undo = message.decode()
        take.undos = undo.undos
        take.rewind(Rewind(position, tick, undo.number))
    elif topic == topics.ROBOT_EVENTS:
        take.robot_events.append((tick, message.decode().text))
    elif topic == topics.COMMANDS:
        take.commands.append(Command.model_validate(message.decode()))
    elif topic == topics.RESULTS:
        take.results.append(CommandResult.model_validate(message.decode()))
    elif topic == topics.VERDICTS:
        take.verdicts.append(Verdict.model_validate(message.decode()))
    elif take.info.on_hardware and topic.endswith(topics.image("")):
        take.image_stamps_ns[topic.removesuffix(topics.image(""))].append(message.stamp_ns)
    elif topic == topics.TELEMETRY and tick == 0:
        take.first_telemetry = Telemetry.model_validate(message.decode())
    elif topic == topics.JOINT_ACTIONS and tick % TASK3_FRAME_TICKS == 0:
        take.frame_actions[tick] = array("d", take.info.robot.to_action(message.decode().position))
