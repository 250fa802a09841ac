"""Rollouts as rows to learn from. It keeps each frame once, and joins a history when asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wsp_core.clock import SAMPLE_S
from wsp_humanoid.control.policy import HISTORY
from wsp_humanoid.control.reference import STANDING
from wsp_humanoid.training.actor import Actor
from wsp_humanoid.training.labels import as_teacher_sees, padded
from wsp_humanoid.training.rollouts import Rollout

_DOOMED_STEPS = round(0.5 / SAMPLE_S)  # Before a fall. Not even the teacher knows what to do there.
_BATCH = 4096


@dataclass(frozen=True)
class Samples:
    """All but `frames` have a row for each control step, rollout after rollout."""

    frames: Tensor
    places: Tensor  # Of each step's own frame, among `frames`.
    labels: Tensor  # The teacher's.
    has_label: Tensor

    @classmethod
    def of(cls, rollouts: Sequence[Rollout], teacher: Actor) -> "Samples":
        """On the teacher's device."""

        def joined(tables: Sequence[Any]) -> Tensor:
            return torch.from_numpy(np.concatenate(tables)).to(teacher.mean.device)

        places, landings, has_label, first = [], [], [], HISTORY
        for rollout in rollouts:
            steps = np.arange(count := len(rollout.frames))
            lands = steps + rollout.delay_steps
            places.append(first + steps)
            landings.append(first + lands.clip(max=count - 1))
            has_label.append(lands < count - _DOOMED_STEPS * rollout.fell)
            first += count + HISTORY
        seen = joined([padded(as_teacher_sees(r.frames, r.delay_steps)) for r in rollouts])
        with torch.no_grad():
            labels = [teacher(_observations(seen, at)) for at in joined(landings).split(_BATCH)]
        frames = joined([padded(rollout.frames) for rollout in rollouts])
        return cls(frames, joined(places), torch.cat(labels), joined(has_label))

    def __len__(self) -> int:
        return len(self.places)

    def __add__(self, other: "Samples") -> "Samples":
        moved = vars(other) | {"places": other.places + len(self.frames)}
        return Samples(
            **{name: torch.cat([ours, moved[name]]) for name, ours in vars(self).items()}
        )

    def observations(self, rows: Tensor) -> Tensor:
        """The student's inputs at these steps."""
        return _observations(self.frames, self.places[rows])

    def batches(self) -> Sequence[Tensor]:
        """Every row, in order, in pieces that fit in memory."""
        return tuple(torch.arange(len(self), device=self.places.device).split(_BATCH))


def _observations(frames: Tensor, places: Tensor) -> Tensor:
    """As `TrackingPolicy` joins them: the frame, its history from the oldest, and its command."""
    offsets = torch.tensor([0, *range(-HISTORY, 0)], device=places.device)
    own = frames[places[:, None] + offsets].flatten(1)
    return torch.cat([own, own[:, : len(STANDING)]], 1)
