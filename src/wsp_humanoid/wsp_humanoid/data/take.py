"""The humanoid take in a bag, and what is missing from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.records import Pose
from wsp_core.takes import SourceType
from wsp_core.world import RgbImage
from wsp_data.bags.reader import Bag, BagMessage
from wsp_data.bags.storage import DAMAGE
from wsp_data.media.video import decode_jpeg
from wsp_data.sensors.report import SensorReport
from wsp_humanoid import g1
from wsp_humanoid.control.tracking import Score, Step
from wsp_humanoid.streams import OUTPUTS
from wsp_humanoid.takes import HumanoidEnd, HumanoidInfo, parse_take, source_type_of

_SAMPLED = [stream.topic for stream in OUTPUTS if stream.grid == "sample"]


@dataclass
class HumanoidTake:
    """What a bag holds of a humanoid's take. The pictures stay on disk until asked for."""

    bag: Bag
    info: HumanoidInfo
    end: HumanoidEnd | None = None  # None if the bag was never closed.
    steps: list[Step] = field(default_factory=list)
    image_stamps_ns: list[int] = field(default_factory=list)
    headset: list[BagMessage] = field(default_factory=list)  # For the audit, still encoded.
    sensor_report: SensorReport | None = None  # Kept here by `check_humanoid_sensors`.

    @property
    def last_tick(self) -> int:
        """The tick of the last step that is whole in the bag."""
        return self.steps[-1].tick

    @property
    def source_type(self) -> SourceType:
        """Human only if every reference frame came from a person."""
        return source_type_of(self.steps[-1].human)

    @property
    def recording_state(self) -> str:
        """How the take ended. One that was never closed counts as interrupted."""
        return self.end.state if self.end else "interrupted"

    def score(self) -> dict[str, Any]:
        """`Score.as_json`, worked out from the steps and not taken from the closing message."""
        score = Score()
        for step in self.steps:
            score.add(step)
        return score.as_json()

    def pictures(self, every_ticks: int) -> Iterator[RgbImage]:
        """The recorded frames, one every so many ticks from tick 0."""
        topic, wanted = topics.image(self.info.camera.name), set(self._grid_ns(every_ticks))
        for message in self.bag.messages(topic):
            if message.stamp_ns in wanted:
                yield decode_jpeg(bytes(message.decode().data))

    def _grid_ns(self, every_ticks: int) -> list[int]:
        return [self.info.stamp_ns(t) for t in range(0, self.last_tick + 1, every_ticks)]

    def gaps(self) -> list[str]:
        """A sentence for each stream that lacks messages."""
        found, grid_ns = [], self._grid_ns(self.info.frame_ticks)
        last_tick = self.end.last_tick if self.end else self.last_tick
        if [step.tick for step in self.steps] != list(range(0, last_tick + 1, SAMPLE_TICKS)):
            found.append(f"it has {len(self.steps)} of {last_tick // SAMPLE_TICKS + 1} steps")
        if self.image_stamps_ns[: len(grid_ns)] != grid_ns:
            found.append(f"it has {len(self.image_stamps_ns)} of {len(grid_ns)} pictures")
        return found

    def problems(self) -> list[str]:
        """Evidence that is missing. What a crash cut off was never part of the take."""
        is_damaged = self.bag.damage and (self.end or self.bag.was_closed)
        return [*([str(self.bag.damage)] if is_damaged else []), *self.gaps()]

    def require_whole(self) -> None:
        """Raises `WspError` if a stream has gaps."""
        if gaps := self.gaps():
            raise WspError(f"{self.bag.folder} has gaps ({gaps[0]}): record the take again")


def load_humanoid_take(bag: Bag) -> HumanoidTake:
    """Reads everything but the pictures. Raises `WspError` if the bag has no whole step."""
    path, take = bag.folder, None
    sampled: dict[str, Any] = {}
    try:
        for message in bag.messages():
            if message.topic == topics.HUMANOID_TAKE:
                info, end = parse_take(message.decode(), path)
                take = take or HumanoidTake(bag, info)
                take.end = end
            elif take and message.topic == topics.image(take.info.camera.name):
                take.image_stamps_ns.append(message.stamp_ns)
            elif take and message.topic == topics.HEADSET:
                take.headset.append(message)
            elif take and message.topic in _SAMPLED:
                sampled[message.topic] = message
                if [m.stamp_ns for m in sampled.values()] == [message.stamp_ns] * len(_SAMPLED):
                    take.steps.append(_step_of(*(sampled[topic].decode() for topic in _SAMPLED)))
    except DAMAGE as error:
        raise WspError(f"{path} has a malformed message: restore the bag") from error
    if take is None or not take.steps:
        raise WspError(f"{path} holds no step of a humanoid: record the take again")
    return take


def _step_of(actions: Any, joints: Any, found: Any) -> Step:
    return Step(
        tick=found.tick,
        state=g1.State(
            root=Pose.model_validate(found.root),
            linear_velocity_m_s=tuple(found.linear_velocity_m_s),
            angular_velocity_rad_s=tuple(found.angular_velocity_rad_s),
            joints_rad=np.array(joints.position),
            joints_rad_s=np.array(joints.velocity),
        ),
        targets_rad=np.array(actions.position),
        hand_forces_n=np.reshape(found.hand_forces_n, (-1, 3)),
        command=np.array(found.command),
        mode=found.mode,
        live_rad=np.array(found.live_joints_rad) if found.live_joints_rad else None,
        received_rad=np.array(found.received_joints_rad) if found.received_joints_rad else None,
        frames_used=found.frames_used,
        frames_skipped=found.frames_skipped,
        human=found.human,
    )
