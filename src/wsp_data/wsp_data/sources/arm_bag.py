"""The bag of a take of arms, as the recorder writes it."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.errors import WspError
from wsp_core.library import TakeFacts
from wsp_core.quality.records import Assessment
from wsp_core.scene import SceneSpec
from wsp_core.takes import TakeInfo
from wsp_data.bags.reader import first_topic
from wsp_data.bags.reviews import read_review
from wsp_data.bags.rollouts import rollout_of
from wsp_data.bags.summary import summarise_bag
from wsp_data.bags.take import RecordedTake, load_take, parse_take_message
from wsp_data.quality.fingerprints import take_fingerprint
from wsp_data.review.episode import ReviewEpisode, ReviewList
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.memory import Memory
from wsp_data.sources.protocols import Summary, ValidationReport

if TYPE_CHECKING:
    from wsp_data.audit.labels import AuditThresholds, Metrics
    from wsp_data.audit.takes import LinkLog
    from wsp_data.sources.arm_sampling import DrawnCamera


class ArmBag(AnyBag):
    """All that needs no simulator. The registry lists a subclass that can draw and replay.

    Each ability imports its own modules, so that a command waits only for the one that it uses.
    """

    _recalls = False

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it is a bag whose first message opens a take of arms."""
        return first_topic(path) == topics.TAKE

    @cached_property
    def take(self) -> RecordedTake:
        """Its commands and results, which are read on first use."""
        take = load_take(self._bag)
        if self._recalls:
            take.sensor_report = Memory(self._path).sensor_report()
        return take

    def spool(self) -> None:
        """Has an export read its files once, and not repeat the sensor checks of its listing."""
        super().spool()
        self._recalls = True

    def summary(self) -> Summary:
        """From the closing message, unless there is none or the take has been read already."""
        closing = None if "take" in vars(self) else self._bag.last(topics.TAKE)
        info, end = parse_take_message(closing, self._path) if closing else (self.take.info, None)
        tally = end.tally if end and end.state != "interrupted" else self.take.tally
        review = read_review(self._bag.folder)
        success = review.success if info.on_hardware else tally.success
        named = (info.take_id, "arm_bag", info.episode.task)
        return Summary(*named, tally.source_type, success, review.label, info.origin)

    def inspect(self) -> dict[str, Any]:
        """The bag's topics, and the take's outcome, origin and status."""
        found = summarise_bag(self._path, self.take)
        problems = found.pop("problems")
        return found | {"status": self.validate().status, "problems": problems}

    def episodes(self, sampling: Sampling) -> Iterator[EpisodeData]:
        """Its one episode, without what was undone, or else each of its corrections."""
        from wsp_data.sources.arm_sampling import sample_take
        from wsp_data.sources.interventions import corrections, flagged

        take = self.take
        episode = sample_take(take, sampling, self._drawn_camera, valid=self.validate().passed)
        if take.info.on_hardware:
            # An export says so of an unreadable review, and verify need not.
            with suppress(WspError):
                episode.provenance["success"] = read_review(self._bag.folder).success
        if sampling.intervention or sampling.corrections_only:
            episode = flagged(episode, take)
        yield from corrections(episode) if sampling.corrections_only else [episode]

    def _drawn_camera(self, name: str, sampling: Sampling) -> "DrawnCamera":
        raise WspError(f"{self._path} lacks those frames of {name}: open it with wsp.open")

    @cached_property
    def _report(self) -> ValidationReport:
        from wsp_data.export.task3.report import typed_report, validate_take

        report, end = typed_report(validate_take(self.take), self._path), self.take.end
        return self._with_ending(report, end.state if end else None, end.cause if end else "")

    def validate(self) -> ValidationReport:
        """Judges each command, and checks that no message is missing."""
        return self._report

    def facts(self) -> TakeFacts:
        """Counted from its results, and not taken from the closing message."""
        memory, take, report = Memory(self._path), self.take, self.validate()
        if take.sensor_report and take.end:
            memory.keep_sensor_report(take.sensor_report)
        info, tally, rollout = take.info, take.tally, rollout_of(take)
        return TakeFacts(
            id=info.take_id,
            kind="arm_bag",
            task=info.episode.task,
            episode_id=info.episode.episode_id,
            frame_id=info.frame_id,
            instruction=info.episode.instruction,
            operator_name=tally.operator_name,
            started_unix_s=info.started_unix_s,
            duration_s=take.last_tick * TICK_S,
            mode=info.settings.mode,
            commands=tally.commands,
            undos=take.undos,
            backend=info.backend,
            robot=info.robot.name,
            origin=info.origin,
            source_type=tally.source_type,
            status=report.status,
            valid=report.passed,
            reasons=report.reasons,
            success=tally.success,
            camera=info.robot.cameras[0].name,
            details={
                "state": take.end.state if take.end else "unclosed",
                **tally.model_dump(include={"refused", "scripted"}),
                **({"policy": info.policy.name} if info.policy else {}),
                **({"rollout": rollout.model_dump(mode="json")} if rollout else {}),
            },
        )

    def assess(self) -> Assessment:
        """From its 50 Hz samples, and from what validation saw in its pictures."""
        from wsp_data.quality.takes import assess_take

        return assess_take(self.take, valid=self.validate().passed)

    def recording_fingerprint(self) -> str:
        """Of its commands' results, and the times at which they arrived."""
        return take_fingerprint(self.take)

    def review(self) -> ReviewList:
        """Its one episode, which is read only while the page shows it."""
        from wsp_data.review.takes import review_take

        def episode() -> ReviewEpisode:
            return review_take(take := load_take(self._path), self._unstored_scene(take.info))

        return [(self._path.stem, episode)]

    def _unstored_scene(self, info: TakeInfo) -> SceneSpec | None:
        return None

    def audit(self, thresholds: "AuditThresholds") -> tuple["Metrics", "LinkLog"]:
        """From the timings that the console recorded of the operator's link."""
        from wsp_data.audit.takes import LinkLog, metrics_of

        log = LinkLog.of(self.take)
        return metrics_of(self.take, log, thresholds), log
