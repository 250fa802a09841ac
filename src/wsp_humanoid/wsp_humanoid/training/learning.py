"""The gradient steps: imitation of the labels, and PPO with the labels as a second term."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wsp_humanoid.control.policy import FRAME_WIDTH
from wsp_humanoid.training import losses
from wsp_humanoid.training.actor import RECENT, Actor
from wsp_humanoid.training.rollouts import Rollout
from wsp_humanoid.training.samples import Samples

_BATCH, _RATE, _PASSES = 512, 4e-4, 10  # Passes are counted over a round's new rows.
_PPO_BATCH, _PPO_RATE, _PPO_EPOCHS, _CRITIC_RATE = 2048, 3e-5, 4, 1e-3
_REWARD_SCALE = 0.01  # So that the value of a good state is about 6.


def _descend(optimiser: Any, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 1.0)
    optimiser.step()


def _adam(parameters: Iterable[Tensor], rate: float) -> Any:
    return torch.optim.Adam(parameters, rate, fused=True)


def imitate(student: Actor, samples: Samples, new_rows: int) -> float:
    """Fits the labels, half of each batch being from the last `new_rows`. Returns the final KL."""
    labelled = samples.has_label.nonzero()[:, 0]
    newest = labelled[labelled >= len(samples) - new_rows]
    count = -(-_PASSES * new_rows // _BATCH)
    optimiser, kls = _adam(student.parameters(), _RATE), []
    for step in range(count if len(newest) else 0):
        optimiser.param_groups[0]["lr"] = _RATE * min((step + 1) / 50, 1 - step / count)
        rows = torch.cat([of[torch.randint(len(of), (_BATCH // 2,))] for of in (labelled, newest)])
        kl = losses.kl_divergence(student(samples.observations(rows)), samples.labels[rows])
        _descend(optimiser, kl.mean())
        kls.append(kl.mean().detach())
    return float(torch.stack(kls[-100:]).mean()) if kls else 0.0


class Reinforcement(nn.Module):  # type: ignore[misc]
    """PPO's critic. Beside the recent frames it sees the delay and the root's velocity."""

    def __init__(self, student: Actor) -> None:
        super().__init__()
        width = FRAME_WIDTH + RECENT.stop - RECENT.start + 3
        layers = (
            nn.Linear(width, 256),
            nn.SiLU(),
            nn.Linear(256, 128),
            nn.SiLU(),
            nn.Linear(128, 1),
        )
        self.critic = nn.Sequential(*layers).to(student.mean.device)

    def improve(
        self,
        student: Actor,
        rollouts: Sequence[Rollout],
        samples: Samples,
        kl_weight: float | None,
    ) -> float:
        """One iteration on the student's own rollouts. Returns the KL to the teacher.

        With no `kl_weight` only the critic learns.
        """

        def joined(tables: Iterable[Any]) -> Tensor:
            return torch.tensor(np.concatenate(list(tables)), dtype=torch.float32).to(device)

        def values_at(rows: Tensor, observations: Tensor) -> Tensor:
            inputs = student.normalised(observations).clamp(-10, 10)
            seen = (inputs[:, :FRAME_WIDTH], inputs[:, RECENT], privileged[rows])
            return 5 + self.critic(torch.cat(seen, 1))[:, 0]

        device = student.mean.device
        outputs = joined(rollout.outputs for rollout in rollouts)
        privileged = joined(np.insert(r.root_m_s, 0, r.delay_steps - 2, axis=1) for r in rollouts)
        with torch.no_grad():
            means = torch.cat([student(samples.observations(at)) for at in samples.batches()])
            values = torch.cat(
                [values_at(at, samples.observations(at)) for at in samples.batches()]
            )
        by_rollout = values.cpu().split([len(rollout.rewards) for rollout in rollouts])
        advantages = joined(
            losses.advantages_of(_REWARD_SCALE * r.rewards, own.numpy(), fell=r.fell)
            for r, own in zip(rollouts, by_rollout, strict=True)
        )
        returns, before = values + advantages, losses.log_density(outputs, means)
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)

        of_critic = _adam(self.parameters(), _CRITIC_RATE)
        of_student = _adam(student.parameters(), _PPO_RATE)
        for _ in range(_PPO_EPOCHS):
            for rows in torch.randperm(len(samples)).to(device).split(_PPO_BATCH):
                observations = samples.observations(rows)
                _descend(of_critic, (values_at(rows, observations) - returns[rows]).square().mean())
                if kl_weight is not None:
                    now = student(observations)
                    log_ratios = losses.log_density(outputs[rows], now) - before[rows]
                    kl = losses.kl_divergence(now, samples.labels[rows]) * samples.has_label[rows]
                    surrogate = losses.clipped_surrogate(log_ratios, advantages[rows])
                    _descend(of_student, (surrogate + kl_weight * kl).mean())
        kl = losses.kl_divergence(means, samples.labels)[samples.has_label]
        return float(kl.mean()) if len(kl) else 0.0
