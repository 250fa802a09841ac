"""New episodes made by moving a demonstration's segments into another scene."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from wsp.releases.demonstrations import (
    Demonstration,
    ExpertEpisode,
    open_demonstration,
    without_paths,
)
from wsp.releases.moments import moments_of
from wsp.releases.new_scenes import Scenes
from wsp.releases.qualification import qualify
from wsp.releases.scenes import Simulation, embodiment_of, guards_of, scene_of
from wsp.releases.trials import TrialCache
from wsp_core.assets import take_from_bag
from wsp_core.augmenting.assignments import Assigner, Assignment
from wsp_core.augmenting.layout import Bodies, Poses, apart
from wsp_core.augmenting.reach import Reach
from wsp_core.augmenting.routes import Router
from wsp_core.augmenting.segments import Segment, cut_segments
from wsp_core.augmenting.subtasks import find_subtasks
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.retiming.controls import Controls, of_samples
from wsp_core.retiming.records import (
    PLANNER_VERSION,
    About,
    MovedSegment,
    Origin,
    Placement,
    Rejected,
)
from wsp_core.safety.guards import ARMS
from wsp_core.safety.limits import Limits
from wsp_core.safety.review import bounds_broken
from wsp_data.bags.catalogue import read_take_info

_NEAREST = 3  # An attempt begins with one of so many sources, whose objects stood most alike.
_MOST_ROUTES = 4  # That one attempt builds, before it gives up.
_RAD_AS_M = 0.05  # What a radian of an object's yaw counts for in that likeness.
_NAMES_AN_ARM = re.compile(r"\b(left|right)[ -](arm|hand|gripper)", re.IGNORECASE)


@dataclass(frozen=True)
class SegmentedSource:
    """A demonstration that qualified as it was recorded."""

    origin: Origin
    segments: tuple[Segment, ...]
    starts: Poses
    limits: Limits
    waived: tuple[str, ...]  # The guards whose bounds it passed itself.


_SOURCE = TypeAdapter(SegmentedSource)


@dataclass(frozen=True)
class Prepared:
    """By which the cache knows a `SegmentedSource`."""

    sha256: str  # Of its controls.
    scenes_sha256: str

    @property
    def key(self) -> tuple[object, ...]:
        """For the cache."""
        return "segments", self.sha256, self.scenes_sha256, PLANNER_VERSION


def prepare_source(cache: TrialCache, scenes: Scenes, item: Demonstration) -> Prepared | str:
    """Cuts a demonstration into segments. If it cannot be used, the text says why."""
    try:
        source = open_demonstration(item, good_only=True)
        if (origin := source.about.origin).task != scenes.task:
            return f"its task is {origin.task or 'unknown'}"
        if (source.stored and source.stored.embodiment) != scenes.embodiment:
            return "its robot is not that of the newest take"
        info = read_take_info(item) if isinstance(item, Path) else None
        limits = info.settings.limits if info else embodiment_of(source.stored).limits
        prepared = Prepared(source.sha256(), scenes.sha256)
        cache.remembered(
            prepared.key, lambda: _SOURCE.dump_json(_cut(source, scenes, limits)).decode()
        )
    except WspError as error:
        return without_paths(error, item)
    return prepared


def _cut(source: Controls, scenes: Scenes, limits: Limits) -> SegmentedSource:
    if reasons := qualify(source, None)[0].reasons:
        raise WspError(f"as recorded, {reasons[0].message}")
    (moments, scene), spec = moments_of(source), scenes.spec(0)
    if moments[0].poses.keys() != Bodies.of(spec).bounds.keys():
        raise WspError("its objects are not those that the task has now")
    if not (subtasks := find_subtasks(moments, spec)):
        raise WspError("nothing is grasped or pushed in it")
    segments = cut_segments(subtasks, moments, source.positions, scene.robot, scene.kinematics)
    guards = guards_of(scene, limits)
    passed: set[str] = set()
    for segment in segments:
        subtask, rows = segment.subtask, source.positions[[0, *range(*segment.ticks, SAMPLE_TICKS)]]
        arms = map(scene.robot.arm, subtask.arms)
        broken = {
            guard for arm in arms for row in rows for guard in bounds_broken(guards, arm, row)
        }
        busy = {*subtask.arms, *(a for a, held in moments[subtask.start].holding.items() if held)}
        passed |= broken - {ARMS} if len(busy) == 1 else broken  # An idle arm will stand aside.
    waived = tuple(sorted(passed))
    return SegmentedSource(source.about.origin, tuple(segments), moments[0].poses, limits, waived)


@lru_cache(1024)
def segmented(cache: TrialCache, prepared: Prepared) -> SegmentedSource:
    """As `prepare_source` left it in the cache."""
    return _SOURCE.validate_json(cache.recall(prepared.key))


@dataclass(frozen=True)
class SceneProposal:
    """The `Proposal` of one new scene, for whichever source can be moved into it."""

    sources: tuple[Prepared, ...]
    scenes: Scenes
    scene_seed: int
    pick: float  # From 0 to 1. It chooses among the nearest sources.
    labels: dict[str, Any]

    @property
    def key(self) -> tuple[object, ...]:
        """The sources, the scene and the pick."""
        return *(source.key for source in self.sources), self.scene_seed, self.pick

    def about(self, cache: TrialCache) -> About:
        """With the source that was tried first, and no segments."""
        return self._about(self._ranked(cache)[0], [])

    def controls(self, cache: TrialCache) -> Controls:
        """Needs no feedback, as each body ends where the source left it, moved with its segment."""
        sources, stored = self._ranked(cache), self.scenes.stored(self.scene_seed)
        take_from_bag(stored.assets if stored else (), cache.folder)  # On another machine.
        scene = scene_of(self._about(sources[0], []).origin, stored)
        bodies, refusals = Bodies.of(self.scenes.spec(self.scene_seed)), list[Rejected]()
        for source, reach, plan in islice(
            self._plans(sources, scene, bodies, refusals), _MOST_ROUTES
        ):
            router = Router(reach, bodies)
            try:
                spans = [router.add(assignment) for assignment in plan]
            except Rejected as error:
                refusals.insert(0, error)
                continue
            moved = [
                _recorded(assignment, source, *(router.route.sample_of(n) for n in span))
                for assignment, span in zip(plan, spans, strict=True)
            ]
            return of_samples(self._about(source, moved), router.route.samples(), stored)
        raise refusals[0]

    def _ranked(self, cache: TrialCache) -> list[SegmentedSource]:
        starts = {item.role: item.pose for item in self.scenes.spec(self.scene_seed).objects}

        def unlikeness(source: SegmentedSource) -> float:
            gaps = [apart(pose, source.starts[role]) for role, pose in starts.items()]
            return float(np.sum(np.reshape(gaps, (-1, 2)) @ (1.0, _RAD_AS_M)))

        ranked = sorted((segmented(cache, prepared) for prepared in self.sources), key=unlikeness)
        return [ranked.pop(int(self.pick * min(_NEAREST, len(ranked)))), *ranked]

    def _plans(
        self,
        sources: Sequence[SegmentedSource],
        scene: Simulation,
        bodies: Bodies,
        refusals: list[Rejected],
    ) -> Iterator[tuple[SegmentedSource, Reach, list[Assignment]]]:
        """Those within reach. A relay, which no source has shown, is the last resort."""
        poses = {item.role: item.pose for item in scene.sample().objects}
        may_swap = not _NAMES_AN_ARM.search(self.scenes.instruction(self.scene_seed))
        for relay in (False, True)[: 1 + may_swap]:
            for source in sources:
                reach = Reach(guards_of(scene, source.limits), scene.home, source.waived)
                try:
                    plan = Assigner(reach, bodies, may_swap).assign(
                        source.segments, poses, relay=relay
                    )
                except Rejected as error:
                    refusals.append(error)
                    continue
                if relay == any(assignment.is_relay for assignment in plan):
                    yield source, reach, plan

    def _about(self, source: SegmentedSource, moved: Sequence[MovedSegment]) -> About:
        stored = self.scenes.stored(self.scene_seed)
        here = {"seed": self.scene_seed, "scene_sha256": stored and stored.sha256()}
        placement = Placement(
            segments=moved, limits=source.limits.model_dump(mode="json"), waived=source.waived
        )
        origin = source.origin.model_copy(update=here)
        starts = [0] * len(origin.arms)
        return About.of(
            source_type="derived", origin=origin, start_ticks=starts, placement=placement
        )


@dataclass(frozen=True)
class ExpertProposal:
    """The `Proposal` of one new scene for the task's own script, to compare the others with."""

    episode: ExpertEpisode
    labels: dict[str, Any]

    @property
    def key(self) -> tuple[object, ...]:
        """The episode's id."""
        return (self.episode.name,)

    def controls(self, cache: TrialCache) -> Controls:
        """As the expert makes them."""
        return open_demonstration(self.episode)

    def about(self, cache: TrialCache) -> About:
        """Of those controls."""
        return self.controls(cache).about


def _recorded(
    assignment: Assignment, source: SegmentedSource, first: int, last: int
) -> MovedSegment:
    subtask = assignment.segment.subtask
    return MovedSegment(
        kind="relay" if assignment.is_relay else subtask.kind,
        arms=assignment.arms,
        object=subtask.object,
        reference=subtask.reference,
        source=source.origin.name,
        source_arms=subtask.arms,
        source_ticks=assignment.segment.ticks,
        ticks=(first * SAMPLE_TICKS, last * SAMPLE_TICKS),
        motion=assignment.motion,
    )
