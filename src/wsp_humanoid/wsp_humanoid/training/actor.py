"""TWIST2's actor in torch, with one more layer for the student, to and from its ONNX file."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from wsp_core.errors import WspError
from wsp_humanoid import g1
from wsp_humanoid.control.policy import FRAME_WIDTH, HISTORY, Network
from wsp_humanoid.control.reference import STANDING

_COMMAND = len(STANDING)
_PAST_END = (1 + HISTORY) * FRAME_WIDTH
# The history reaches the teacher's main layers only through 60 values. The student gets the newest
# frames directly too, as they hold the outputs that are still on their way.
RECENT = slice(_PAST_END - 4 * FRAME_WIDTH, _PAST_END)

_FIRST_LAYER = "actor.actor_backbone.0.weight"


def _layers(*widths: int, spare: int = 0) -> list[Any]:
    """Linear layers with SiLU between. `spare` places after each keep the numbers in the file."""
    between = [nn.SiLU(), *(nn.Identity() for _ in range(spare))]
    linear = map(nn.Linear, widths, widths[1:])
    return [part for layer in linear for part in (*between, layer)][len(between) :]


def _group(**parts: Any) -> Any:
    return nn.ModuleDict(
        {name: nn.Sequential(*p) if type(p) is list else p for name, p in parts.items()}
    )


class Actor(nn.Module):  # type: ignore[misc]
    """Its parameters are named as the file names them. A new one gives the teacher's outputs."""

    def __init__(self, teacher: Network) -> None:
        """Raises `WspError` if the teacher is another kind of network."""
        super().__init__()
        self.actor = _group(
            motion_encoder=_group(encoder=_layers(_COMMAND, 60), linear_output=nn.Linear(60, 128)),
            history_encoder=_group(
                encoder=_layers(FRAME_WIDTH, 60),
                conv_layers=[nn.Conv1d(60, 40, 4, 2), nn.SiLU(), nn.Conv1d(40, 20, 2), nn.SiLU()],
                linear_output=nn.Linear(60, 128),
            ),
            future_encoder=_group(encoder=_layers(_COMMAND - 1, 256, 128, 128, spare=1)),
            actor_backbone=[
                *_layers(FRAME_WIDTH + 3 * 128, 512, 512, 256, 128),
                *(nn.LayerNorm(128), nn.SiLU(), nn.Linear(128, len(g1.MOTORS))),
            ],
        )
        self.recent = nn.Linear(RECENT.stop - RECENT.start, 512, bias=False)
        nn.init.zeros_(self.recent.weight)
        self._teacher = teacher.path
        try:
            self._read(onnx.load(teacher.path).graph)
            is_alike = self._gives_the_outputs_of(teacher)
        except (KeyError, IndexError, ValueError, RuntimeError):
            is_alike = False
        if not is_alike:
            raise WspError(
                f"{teacher.path} does not have the layers of TWIST2's actor: give one of its files"
            )

    def _read(self, graph: Any) -> None:
        values = {v.name: torch.tensor(numpy_helper.to_array(v)) for v in graph.initializer}
        self.actor.load_state_dict({k: values[f"actor.{k}"] for k in self.actor.state_dict()})
        for name, node in zip(("mean", "deviation"), graph.node[:2], strict=True):
            self.register_buffer(name, values[node.input[1]])

    def _gives_the_outputs_of(self, network: Network) -> bool:
        noise = torch.randn(self.mean.shape, generator=torch.Generator().manual_seed(0))
        inputs = self.mean + self.deviation * noise
        ours = self(inputs[None])[0].detach().numpy()
        return np.allclose(ours, network(inputs.numpy()), atol=1e-4, rtol=1e-4)

    def normalised(self, observations: Tensor) -> Tensor:
        """By the teacher's statistics, which are never trained."""
        return (observations - self.mean) / self.deviation

    def forward(self, observations: Tensor) -> Tensor:
        """From (rows, 1432) to (rows, 29)."""
        inputs, parts = self.normalised(observations), self.actor
        motion, history = parts.motion_encoder, parts.history_encoder
        past = inputs[:, FRAME_WIDTH:_PAST_END].unflatten(1, (HISTORY, FRAME_WIDTH))
        past = history.conv_layers(nn.functional.silu(history.encoder(past)).transpose(1, 2))
        encoded = (
            inputs[:, :FRAME_WIDTH],
            motion.linear_output(nn.functional.silu(motion.encoder(inputs[:, :_COMMAND]))),
            history.linear_output(past.flatten(1)),
            parts.future_encoder.encoder(inputs[:, _PAST_END:-1]),
        )
        first = parts.actor_backbone[0](torch.cat(encoded, 1)) + self.recent(inputs[:, RECENT])
        return parts.actor_backbone[1:](first)

    def save_onnx(self, path: Path) -> None:
        """The teacher's graph with these weights, and three more nodes for the recent frames."""
        model = onnx.load(self._teacher)
        graph, values = model.graph, {k: v.cpu().numpy() for k, v in self.state_dict().items()}
        for stored in (v for v in graph.initializer if v.name in values):
            stored.CopyFrom(numpy_helper.from_array(values[stored.name], stored.name))
        bounds = {"recent.start": RECENT.start, "recent.stop": RECENT.stop, "recent.axis": 1}
        added = {name: np.array([value], np.int64) for name, value in bounds.items()}
        added["recent.weight"] = values["recent.weight"].T
        graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in added.items())
        at, first = next((n, v) for n, v in enumerate(graph.node) if _FIRST_LAYER in v.input)
        total, first.output[0] = first.output[0], "recent.without"
        nodes = (
            helper.make_node("Slice", [graph.node[1].output[0], *bounds], ["recent.frames"]),
            helper.make_node("MatMul", ["recent.frames", "recent.weight"], ["recent.output"]),
            helper.make_node("Add", ["recent.without", "recent.output"], [total]),
        )
        for offset, node in enumerate(nodes, 1):
            graph.node.insert(at + offset, node)
        path.write_bytes(model.SerializeToString())
