"""Runs a policy closed loop in many scenes. Each rollout is a take."""

import hashlib
import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from wsp.jobs.runner import Runner, RunnerOptions
from wsp.policies.addresses import CALLER
from wsp.session.session import Session, local_parts
from wsp.settings.logs import only_warnings
from wsp.settings.models import Settings
from wsp.workflows.rollouts import PLAN_FILE, REPORT_FILE, read_rollout, read_rollouts
from wsp_core import topics
from wsp_core.episodes import episode_id
from wsp_core.errors import WspError
from wsp_core.io.files import is_locked, locked, writable_folder, write_whole
from wsp_core.io.json_text import Json, read_json_object, to_json
from wsp_core.policies.records import PolicyError, PolicyUnusable
from wsp_core.policies.reports import Report, Rollout, reports_of
from wsp_core.records import Record
from wsp_data.bags import folders
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.take import parse_take_message

_log = logging.getLogger(__name__)

_FORMAT_VERSION = 1
_MOST_EPISODES = 100_000
_UNUSABLE_TRIES = 3  # If so many of the first rollouts cannot reach the policy, none will.
_KEPT = (
    "{} of the {} scenes are kept from an earlier run: "
    "if the policy has changed since, use another --out"
)

_sessions: dict[Settings, Session] = {}  # A worker keeps its own, as a policy is slow to load.


def seeds_of(first: int, episodes: int) -> range:
    """The scenes to try. Raises `WspError` unless both are in range."""
    if not isinstance(episodes, Integral) or not 1 <= episodes <= _MOST_EPISODES:
        raise WspError(f"episodes cannot be {episodes!r}: use 1 to {_MOST_EPISODES}")
    if not isinstance(first, Integral) or not 0 <= first <= 10**9 - episodes:
        raise WspError(f"seed cannot be {first!r}: use 0 to {10**9 - episodes}")
    return range(first, first + episodes)


@dataclass(frozen=True)
class _Trial:
    """A job. It gives a scene's rollout, and whether the policy could not be used at all."""

    settings: Settings
    folder: str  # Where the user ran wsp, and so where the policy's module may lie.

    def session(self) -> Session:
        if self.settings not in _sessions:
            if self.folder not in sys.path:
                sys.path.append(self.folder)
            _sessions[self.settings] = Session(parts=local_parts(self.settings))
        return _sessions[self.settings]

    def __call__(self, seed: int) -> tuple[Rollout, bool]:
        session, is_unusable = self.session(), False
        session.start(self.settings.task, seed=seed)
        try:
            session.run_policy()
        except PolicyError as error:
            is_unusable = isinstance(error, PolicyUnusable)
        with only_warnings("wsp.recording"):  # A line for each take would break the progress bar.
            bag = session.finish()
        if (rollout := read_rollout(bag)) is None:
            raise WspError(f"{bag} was not recorded whole: check the disk, and run this again")
        return rollout, is_unusable


def evaluate(settings: Settings, seeds: range, out: Path, workers: RunnerOptions) -> Report:
    """Tries the scenes that `out` lacks, or has only an error for. Raises `WspError`."""
    if settings.robot:
        raise WspError(
            "this runs in a simulator: on a robot, use wsp teleop --policy and wsp report"
        )
    if settings.policy.strip() in ("", CALLER) or settings.policy.lower().endswith(".onnx"):
        raise WspError(f"{settings.policy!r} is no policy for arms: see wsp eval --help")
    out, is_new = out.expanduser().absolute(), not out.expanduser().exists()
    if is_locked(writable_folder(out, "--out")):
        raise WspError(f"another wsp is at work in {out}: wait for it, or choose another --out")
    trial = _Trial(_portable(settings, out), str(Path.cwd()))
    try:
        with locked(out), redirect_stdout(sys.stderr), trial.session() as session:
            plan = _plan(session, trial.settings, seeds[0])
            if session.parts.policy and session.parts.policy.address.is_shared:
                workers = replace(workers, workers=1)  # Its server has one memory for all clients.
            with workers.open(out) as runner:
                done = _go_on_from(out, plan, seeds, runner)
                if kept := sum(seed in done for seed in seeds):
                    _log.warning(_KEPT.format(kept, len(seeds)))
                done |= _run(trial, [seed for seed in seeds if seed not in done], runner)
            _put_unfinished_away(out)
            (report,) = reports_of(done[seed] for seed in seeds)
            write_whole(out / REPORT_FILE, to_json(report.model_dump(mode="json")))
    finally:
        _sessions.pop(trial.settings, None)
        if is_new and not any(out.iterdir()):
            out.rmdir()
    return report


def _portable(settings: Settings, out: Path) -> Settings:
    """With whole paths, as a cluster's workers start in other folders."""
    is_path = dict.fromkeys(("task", "embodiment", "guard_config"), Path.is_file)
    is_path |= dict.fromkeys(("policy", "policy_dataset", "robotwin_root"), Path.is_dir)
    whole: dict[str, Any] = {
        name: str(path.absolute())
        for name, exists in is_path.items()
        if (text := getattr(settings, name)) and exists(path := Path(text).expanduser())
    }
    return replace(settings, bag_root=str(out), **whole)


def _plan(session: Session, settings: Settings, seed: int) -> Json:
    """What all the rollouts of one folder share. Making it checks the policy against a scene."""
    setup = session.set_up_scene(settings.task, seed)
    setup.world.close()
    info, policy, backend = setup.info, setup.info.policy, session.parts.backend
    assert policy is not None
    # Always scene 0, as a later run may begin at another seed.
    first = backend.start(episode_id(info.episode.task, 0)) if backend.can.any_seed else None
    limits = info.settings.limits.model_dump(mode="json")
    return {
        "format_version": _FORMAT_VERSION,
        "task": info.episode.task,
        "robot": info.robot.name,
        "backend": info.backend,
        "task config": info.episode.config,
        "task hash": _short_hash(first.scene if first else None),
        "robot hash": _short_hash(info.embodiment),
        "renderer": info.renderer.partition(" on ")[0],
        "jpeg_quality": settings.jpeg_quality,
        "camera_fps": settings.camera_fps,
        "camera sizes": {camera.name: list(camera.size_px) for camera in info.robot.cameras},
        "guard_steps": info.settings.guard_steps,
        "policy_max_seconds": settings.policy_max_seconds,
        **{f"policy {key}": value for key, value in policy.model_dump(mode="json").items()},
        **{f"limit {key}": value for key, value in limits.items()},
    }


def _short_hash(record: Record | None) -> str:
    """Without defaults, so that a field which is added later leaves it as it is."""
    if record is None:
        return "none"
    return hashlib.sha256(record.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:12]


def _go_on_from(out: Path, plan: Json, seeds: range, runner: Runner) -> dict[int, Rollout]:
    """The rollouts that stand. Those of these scenes that ended in an error go to the bin."""
    if not (out / PLAN_FILE).is_file() and folders.bag_names(out):
        raise WspError(f"{out} holds something other than an evaluation: choose another --out")
    _put_unfinished_away(out)
    found = list(filter(None, read_rollouts(out, runner).values()))
    done = {r.seed: r for r in found if not r.error and not r.taken_over}
    if done:
        before = read_json_object(out / PLAN_FILE, "an evaluation's plan")
        # An earlier version's plan has fewer keys.
        if key := next((key for key in plan if key in before and before[key] != plan[key]), ""):
            change = f"has the {key} {before[key]}, not {plan[key]}"
            if key.endswith(" hash"):
                change = f"was run before the {key.split()[0]}'s file or meshes changed"
            raise WspError(f"{out} {change}: use another --out")
    write_whole(out / PLAN_FILE, to_json(plan))
    if again := [r for r in found if r.error and (r.seed in seeds or not done)]:
        _log.info(
            f"{len(again)} earlier rollouts ended in an error, and go to {folders.BIN_FOLDER}"
        )
    for rollout in again:
        folders.move_take(Path(rollout.bag), out / folders.BIN_FOLDER)
    return done


def _run(trial: _Trial, seeds: Sequence[int], runner: Runner) -> dict[int, Rollout]:
    done, unusable = {}, 0
    for rollout, is_unusable in runner.map(trial, seeds, "episode"):
        done[rollout.seed], unusable = rollout, unusable + is_unusable
        if unusable == len(done) == min(len(seeds), _UNUSABLE_TRIES):
            raise WspError(rollout.error)
        if rollout.error and not is_unusable:
            _log.warning(f"{rollout.episode_id}: {rollout.error}")
    return done


def _put_unfinished_away(out: Path) -> None:
    """What Ctrl-C, a kill or a worker's death has left half recorded is no trial."""
    for name in folders.bag_names(out):
        if is_bag(folder := out / name) and not (bag := Bag(folder)).in_use():
            last = bag.last(topics.TAKE) if bag.was_closed else None
            if last is None or (last.state == "interrupted" and not _is_fork(last, folder)):
                folders.move_take(folder, out / folders.BIN_FOLDER)


def _is_fork(message: Any, folder: Path) -> bool:
    return parse_take_message(message, folder)[0].fork is not None
