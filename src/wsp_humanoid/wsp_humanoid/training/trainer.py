"""Runs the rounds of a training run. After each, its folder holds all that it needs to go on."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from wsp_core.clock import SAMPLE_S
from wsp_core.io.files import sha256, staged, write_whole
from wsp_humanoid.motions.files import Motion
from wsp_humanoid.training import losses
from wsp_humanoid.training.actor import Actor
from wsp_humanoid.training.episodes import LONGEST_S, Episode, draw_episode
from wsp_humanoid.training.labels import as_if_delayed
from wsp_humanoid.training.learning import Reinforcement, imitate
from wsp_humanoid.training.records import Round, Stage, TrainingRecord, Trial
from wsp_humanoid.training.rollouts import Rollout, roll_out
from wsp_humanoid.training.samples import Samples

_log = logging.getLogger(__name__)

RECORD_FILE = "record.json"

# Runs a job for each episode, wherever there are workers, and gives the results in order.
Mapper = Callable[[Callable[[Episode], Rollout], Sequence[Episode]], Iterator[Rollout]]

_EPISODE_STEPS = round(LONGEST_S / SAMPLE_S)
_CLONE_NOISE, _DAGGER_NOISE = 0.1, 0.05
_ITERATIONS = 4  # Of PPO, in a round.
_TRIAL_SHARE = 0.15  # The steps of a trial, over those of a round.


class Trainer:
    """`folder` is its own, and every worker must see it. It goes on from the `record`."""

    def __init__(
        self,
        record: TrainingRecord,
        teacher: Actor,
        clips: Sequence[Motion],
        folder: Path,
        mapper: Mapper,
    ) -> None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
        name = torch.cuda.get_device_name() if device == "cuda" else device
        self.record = record.model_copy(update={"device": name})
        self._plan, self._clips, self._folder, self._map = record.plan, clips, folder, mapper
        torch.manual_seed(record.plan.seed)
        self._teacher, self._student = teacher.to(device), deepcopy(teacher)
        self._reinforcement, self._device = Reinforcement(self._student), device
        self._samples: Samples | None = None

    def run(self) -> Path:
        """Does the rounds that are left, and returns the ONNX file of the best."""
        if self.record.teacher_trial is None:
            self._note(teacher_trial=self._trial(self._teacher))
        rounds = list(self._plan.rounds())
        for index, (stage, number, of) in islice(enumerate(rounds), len(self.record.rounds), None):
            if index:  # A stage starts from the best so far, and a round from the one before.
                self._load(index - 1 if number else self.record.best)
            found = self._round(index, stage, number, of)
            self._save(
                f"{index}.pt", [self._student.state_dict(), self._reinforcement.state_dict()]
            )
            self._note(rounds=(*self.record.rounds, found))
            trial = found.trial
            _log.info(
                f"round {index + 1} of {len(rounds)} ({stage}) took {found.seconds:.0f} s: "
                f"{trial.falls} of {trial.episodes} fell, with {trial.joint_error_rad:.3f} rad"
            )
        self._load(self.record.best)
        return self._file_of(self._student)

    def _round(self, index: int, stage: Stage, number: int, of: int) -> Round:
        began_s, steps = time.monotonic(), self._plan.steps[stage] // of
        torch.manual_seed(int(np.random.default_rng([self._plan.seed, index]).integers(2**31)))
        if stage == "rl":
            rollouts, kl = self._reinforce(index, number, of, steps)
        else:
            rollouts = self._collect(stage, (index,), steps)
            new = Samples.of(rollouts, self._teacher)
            self._save(f"{index}-samples.pt", vars(new))
            kl = imitate(self._student, self._with_earlier(index, new), len(new))
        rewards = np.concatenate([rollout.rewards for rollout in rollouts])
        return Round(
            stage=stage,
            steps=len(rewards),
            falls=sum(rollout.fell for rollout in rollouts),
            reward=float(rewards.mean()),
            kl=kl,
            trial=self._trial(self._student),
            seconds=round(time.monotonic() - began_s, 1),
        )

    def _reinforce(
        self, index: int, number: int, of: int, steps: int
    ) -> tuple[list[Rollout], float]:
        self._samples, rollouts, kls = None, [], []
        for iteration in range(_ITERATIONS):
            done = number * _ITERATIONS + iteration
            weight = losses.kl_weight(self._plan.kl_weight, done / (of * _ITERATIONS))
            rollouts += (own := self._collect("rl", (index, iteration), steps // _ITERATIONS))
            samples = Samples.of(own, self._teacher)
            for _ in range(0 if done else 5):  # A new critic's advantages would be noise.
                self._reinforcement.improve(self._student, own, samples, None)
            kls.append(self._reinforcement.improve(self._student, own, samples, weight))
        return rollouts, fmean(kls)

    def _with_earlier(self, index: int, new: Samples) -> Samples:
        if self._samples is None and index:
            first, *others = (Samples(**self._read(f"{n}-samples.pt")) for n in range(index))
            self._samples = sum(others, first)
        self._samples = self._samples + new if self._samples else new
        return self._samples

    def _collect(self, stage: Stage, key: tuple[int, ...], steps: int) -> list[Rollout]:
        """At least so many steps. Every other episode has the longest delay."""
        most, numbers, rollouts = self._plan.most_delay_steps, count(), list[Rollout]()
        noise = {"clone": _CLONE_NOISE, "dagger": _DAGGER_NOISE, "rl": losses.DEVIATION}[stage]
        job = partial(roll_out, self._file_of(self._teacher if stage == "clone" else self._student))
        while (done := sum(len(rollout.rewards) for rollout in rollouts)) < max(1, steps):
            length = done / len(rollouts) if rollouts else _EPISODE_STEPS
            batch = list(islice(numbers, int((steps - done) / length) + 1))
            delays = [n // 2 % most if n % 2 else most for n in batch]
            episodes = [
                draw_episode(
                    self._clips, 0 if stage == "clone" else d, (1, self._plan.seed, *key, n), noise
                )
                for n, d in zip(batch, delays, strict=True)
            ]
            for rollout, delay in zip(self._map(job, episodes), delays, strict=True):
                if stage == "clone":
                    frames = as_if_delayed(rollout.frames, delay)
                    rollout = replace(rollout, frames=frames, delay_steps=delay)
                rollouts.append(rollout)
        return rollouts

    def _trial(self, actor: Actor) -> Trial:
        """Without noise. A quarter of its episodes have no delay, and the rest have the longest."""
        plan = self._plan
        delays = [plan.most_delay_steps] * 3 + [0]
        numbers = range(max(1, round(_TRIAL_SHARE * plan.round_steps / _EPISODE_STEPS)))
        episodes = [draw_episode(self._clips, delays[n % 4], (0, plan.seed, n)) for n in numbers]
        rollouts = list(self._map(partial(roll_out, self._file_of(actor)), episodes))
        return Trial(
            episodes=len(rollouts),
            falls=sum(rollout.fell for rollout in rollouts),
            joint_error_rad=fmean(rollout.joint_error_rad for rollout in rollouts),
        )

    def _file_of(self, actor: Actor) -> Path:
        """Named by its content, so that no worker takes it for one that it has open."""
        for earlier in self._folder.glob("*.onnx"):
            earlier.unlink()
        actor.save_onnx(path := self._folder / "new.onnx")
        return path.replace(path.with_stem(sha256(path)))

    def _load(self, index: int) -> None:
        student, reinforcement = self._read(f"{index}.pt")
        self._student.load_state_dict(student)
        self._reinforcement.load_state_dict(reinforcement)

    def _read(self, name: str) -> Any:
        return torch.load(self._folder / name, self._device, weights_only=True)

    def _save(self, name: str, tensors: object) -> None:
        with staged(self._folder / name) as partial_path:
            torch.save(tensors, partial_path)

    def _note(self, **changes: object) -> None:
        self.record = self.record.model_copy(update=changes)
        write_whole(self._folder / RECORD_FILE, self.record.model_dump_json(indent=1))
