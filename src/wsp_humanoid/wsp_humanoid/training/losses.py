"""The terms of TWIST's loss, for policies that are Gaussians with one fixed deviation."""

import numpy as np
import torch
from torch import Tensor

from wsp_humanoid.training.rollouts import Table

DEVIATION = 0.15  # Of each output, about its mean.

_CLIP, _DISCOUNT, _GAE = 0.2, 0.99, 0.95


def kl_divergence(means: Tensor, teacher_means: Tensor) -> Tensor:
    """For each row, as a mean over the joints."""
    return (means - teacher_means).square().mean(-1) / (2 * DEVIATION**2)


def log_density(outputs: Tensor, means: Tensor) -> Tensor:
    """For each row, less a constant."""
    return -(outputs - means).square().sum(-1) / (2 * DEVIATION**2)


def clipped_surrogate(log_ratios: Tensor, advantages: Tensor) -> Tensor:
    """PPO's, for each row, as a loss."""
    ratios = log_ratios.clamp(max=3).exp()  # One stale sample must not swamp a batch.
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - _CLIP, 1 + _CLIP) * advantages)


def kl_weight(first: float, share: float) -> float:
    """It falls on a cosine from `first` to half of that, as `share` goes from 0 to 1."""
    return float(first * (3 + np.cos(np.pi * share)) / 4)


def advantages_of(rewards: Table, values: Table, *, fell: bool) -> Table:
    """The generalised estimate. An episode that just ended would have gone on as it was."""
    following = np.append(values[1:], 0.0 if fell else values[-1])
    advantages: Table = (rewards + _DISCOUNT * following - values).astype(np.float32)
    for step in reversed(range(len(advantages) - 1)):
        advantages[step] += _DISCOUNT * _GAE * advantages[step + 1]
    return advantages
