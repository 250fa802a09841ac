"""A small network that reads joints and object poses, not pictures, and gives the next actions.

It learns from a LeRobot dataset's files, and `wsp eval` runs it as `policy:Network`.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import torch
from torch import nn

INPUTS = ("observation.state", "observation.environment_state")
FILE_VARIABLE = "TEN_DEMONSTRATIONS_POLICY"  # It names the file that `Network` loads.

CHUNK_ROWS, PLAYED_ROWS = 12, 6  # It predicts so many rows, and is asked again after so many.
WIDTH, BATCH, RATE = 256, 256, 2e-3
NOISE = 0.08  # On the inputs while it learns, as a share of their spread.


class Model(nn.Module):
    """From rows of inputs to chunks of actions, as changes from the measured joints."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, inputs: int, joints: int) -> None:
        super().__init__()
        self.joints = joints
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.first, self.last = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, CHUNK_ROWS * joints)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH)
            )
            for _ in range(2)
        )

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Gives the shape (rows, `CHUNK_ROWS`, joints)."""
        hidden = self.first((inputs - self.centre) / self.spread)
        for block in self.blocks:
            hidden = hidden + block(hidden)
        changes: torch.Tensor = self.last(hidden).view(-1, CHUNK_ROWS, self.joints)
        return inputs[:, None, : self.joints] + 0.2 * changes


def read_rows(dataset: Path) -> tuple[torch.Tensor, torch.Tensor]:
    """Each row's inputs, and the chunk that follows it. An episode's last action is repeated."""
    table = pq.read_table(dataset / "data").sort_by("index")
    inputs = np.hstack([np.stack(table[key].to_numpy()) for key in INPUTS])
    episodes = table["episode_index"].to_numpy()
    last_rows = np.searchsorted(episodes, episodes, side="right") - 1
    ahead = np.minimum(np.arange(len(table))[:, None] + np.arange(CHUNK_ROWS), last_rows[:, None])
    return torch.tensor(inputs), torch.tensor(np.stack(table["action"].to_numpy())[ahead])


def train(dataset: Path, file: Path, seed: int, steps: int) -> None:
    """Clones the dataset's actions, on one core, and saves the last weights."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    inputs, chunks = read_rows(dataset)
    model = Model(inputs.shape[1], chunks.shape[2])
    model.centre, model.spread = inputs.mean(0), inputs.std(0).clamp(min=0.03)
    optimiser = torch.optim.AdamW(model.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.05)
    for _ in range(steps):
        rows = torch.randint(len(inputs), (BATCH,))
        noisy = inputs[rows] + NOISE * model.spread * torch.randn(BATCH, inputs.shape[1])
        optimiser.zero_grad()
        (model(noisy) - chunks[rows]).abs().mean().backward()
        optimiser.step()
        schedule.step()
    torch.save(model.state_dict(), partial := file.with_suffix(".partial"))
    partial.replace(file)


class Network:
    """The trained model, as a `wsp.Policy`."""

    def __init__(self) -> None:
        torch.set_num_threads(1)
        weights = torch.load(os.environ[FILE_VARIABLE], weights_only=True)
        self.model = Model(len(weights["centre"]), len(weights["last.bias"]) // CHUNK_ROWS)
        self.model.load_state_dict(weights)

    def infer(self, observation: dict[str, Any]) -> Any:
        """The next `PLAYED_ROWS` actions."""
        inputs = torch.tensor(np.hstack([observation[key] for key in INPUTS]))
        with torch.no_grad():
            return self.model(inputs[None])[0, :PLAYED_ROWS].numpy()
