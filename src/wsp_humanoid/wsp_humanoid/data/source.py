"""A humanoid's bag as a source, so that every command accepts it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS, TICK_S
from wsp_core.library import TakeFacts
from wsp_core.quality.records import Assessment
from wsp_data.audit.labels import AuditThresholds, Metrics
from wsp_data.audit.takes import LinkLog
from wsp_data.bags.reader import first_topic
from wsp_data.bags.reviews import read_review
from wsp_data.quality.fingerprints import fingerprint_of
from wsp_data.review.episode import ReviewList
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.protocols import Summary, ValidationReport
from wsp_humanoid import g1
from wsp_humanoid.data.audit import audit_metrics
from wsp_humanoid.data.episode_data import sample_take
from wsp_humanoid.data.quality import assess_humanoid_take
from wsp_humanoid.data.review import review_humanoid_take
from wsp_humanoid.data.take import HumanoidTake, load_humanoid_take
from wsp_humanoid.data.validation import validate_humanoid_take
from wsp_humanoid.sim.startup import build_world, check_render_preset, prepare_renderer
from wsp_humanoid.takes import follow_camera, parse_take, source_type_of
from wsp_sim.rendering.states import RecordedScene


class HumanoidSource(AnyBag):
    """An `EpisodeSource` that can also be inspected, validated, reviewed, audited and drawn."""

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it is a bag that opens with a humanoid's take."""
        return first_topic(path) == topics.HUMANOID_TAKE

    @cached_property
    def take(self) -> HumanoidTake:
        """Its steps, which are read on first use."""
        return load_humanoid_take(self._bag)

    def summary(self) -> Summary:
        """From the closing message. A bag that has none is read through."""
        message = self._bag.last(topics.HUMANOID_TAKE) or next(self._bag.messages()).decode()
        info, end = parse_take(message, self._path)
        source_type = source_type_of(end.human) if end else self.take.source_type
        label = read_review(self._bag.folder).label
        return Summary(
            info.take_id, "humanoid_bag", source_type=source_type, label=label, origin="simulator"
        )

    def episodes(self, sampling: Sampling) -> Iterator[EpisodeData]:
        """Its one episode. Frames that the bag lacks are drawn when they are asked for."""
        check_render_preset(sampling.render_preset)
        yield sample_take(
            self.take, sampling, lambda: self.scene((), sampling.size), self.validate().passed
        )

    def inspect(self) -> dict[str, Any]:
        """The bag's topics, and the take's figures as its steps give them."""
        found, take = super().inspect(), self.take
        problems = found.pop("problems")
        return found | {
            "take_id": take.info.take_id,
            "state": take.recording_state,
            "status": self.validate().status,
            "origin": "simulator",
            "source_type": take.source_type,
            **take.score(),
            "problems": [*dict.fromkeys(problems + take.problems())],
        }

    def validate(self) -> ValidationReport:
        """See `validate_humanoid_take`."""
        report, end = validate_humanoid_take(self.take, self._path), self.take.end
        return self._with_ending(report, end.state if end else None, end.cause if end else "")

    def facts(self) -> TakeFacts:
        """Its details are the figures of `HumanoidTake.score`."""
        take, report = self.take, self.validate()
        return TakeFacts(
            id=take.info.take_id,
            kind="humanoid_bag",
            task="humanoid",
            instruction=take.info.instruction,
            operator_name=take.end.operator_name if take.end else "",
            started_unix_s=take.info.started_unix_s,
            duration_s=take.last_tick * TICK_S,
            mode="continuous",
            backend="humanoid",
            origin="simulator",
            source_type=take.source_type,
            status=report.status,
            valid=report.passed,
            reasons=report.reasons,
            camera=take.info.camera.name,
            details={"state": take.recording_state, **take.score()},
        )

    def assess(self) -> Assessment:
        """From its 50 Hz steps, and from what validation saw in its pictures."""
        valid = self.validate().passed
        return assess_humanoid_take(self.take, self.recording_fingerprint(), valid=valid)

    def recording_fingerprint(self) -> str:
        """Of its commands, and of when it began."""
        commands = [step.command for step in self.take.steps]
        return fingerprint_of(commands, [self.take.info.started_unix_s])

    def review(self) -> ReviewList:
        """Its one episode, under the bag's name."""
        return [(self._path.stem, lambda: review_humanoid_take(self.take))]

    def audit(self, thresholds: AuditThresholds) -> tuple[Metrics, LinkLog]:
        """The log is empty, as the humanoid's page does not time its pictures."""
        return audit_metrics(self.take, thresholds), LinkLog()

    def scene(self, cameras: Sequence[str], size: str) -> RecordedScene[g1.State]:
        """The only camera is the one that follows the robot. It keeps its size unless given one."""
        take = self.take
        take.require_whole()
        camera = follow_camera(size) if size else take.info.camera
        renderer = self._prepare_renderer()
        world = build_world(g1.DEFAULT_POSE_RAD, camera)
        return RecordedScene(
            world,
            renderer,
            [camera],
            take.last_tick,
            lambda ticks: (step.state for step in take.steps[:: ticks // SAMPLE_TICKS]),
            world.optical_pose,
        )

    def _prepare_renderer(self) -> str:
        return prepare_renderer()
