"""Runs one checkpoint under LeRobot's Python. It imports nothing of wsp's.

Each request is a JSON object, followed by the bytes of each array that it lists.
"""

import json
import sys
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any


class _Loaded:
    def __init__(self, folder: str, robot_type: str) -> None:
        import torch
        from lerobot.configs.policies import PreTrainedConfig
        from lerobot.policies.factory import get_policy_class, make_pre_post_processors
        from lerobot.utils.import_utils import register_third_party_plugins

        register_third_party_plugins()
        config = PreTrainedConfig.from_pretrained(folder)  # It picks a device that is present.
        self._policy = get_policy_class(config.type).from_pretrained(folder, config=config)
        here = {"device_processor": {"device": str(config.device)}}
        self._before, self._after = make_pre_post_processors(
            config, pretrained_path=folder, preprocessor_overrides=here
        )
        self._device, self._robot_type = torch.device(config.device), robot_type
        # Its queue of actions ignores what it is shown, unless it keeps a history of that.
        self._rows = getattr(config, "n_action_steps", 1) if config.n_obs_steps == 1 else 1

    def reset(self) -> None:
        import torch

        torch.manual_seed(0)  # A policy that samples then repeats its rollouts.
        for part in (self._policy, self._before, self._after):
            part.reset()

    def infer(self, observation: dict[str, Any], task: str) -> list[list[float]]:
        import torch
        from lerobot.policies.utils import prepare_observation_for_inference

        with torch.inference_mode():
            seen = self._before(
                prepare_observation_for_inference(observation, self._device, task, self._robot_type)
            )
            rows = (self._after(self._policy.select_action(seen)) for _ in range(self._rows))
            return [row[0].tolist() for row in rows]


def _answer(connection: Connection, loaded: Any) -> dict[str, Any]:
    request = json.loads(connection.recv_bytes())
    forms = request.get("arrays", {})
    data = {key: bytearray(connection.recv_bytes()) for key in forms}
    try:
        import numpy as np

        if "reset" in request:
            loaded().reset()
            return {}
        arrays = {k: np.frombuffer(data[k], kind).reshape(s) for k, (kind, s) in forms.items()}
        return {"actions": loaded().infer(arrays, request["task"])}
    except Exception as error:  # noqa: BLE001 - whatever it is, wsp shows it to the user.
        return {"kind": type(error).__name__, "error": str(error)}


def main() -> None:
    """Answers until wsp closes the connection."""
    if str(Path(__file__).parent) in sys.path:
        sys.path.remove(str(Path(__file__).parent))  # Its neighbours must not hide other modules.
    connection, loaded = Connection(int(sys.argv[1])), cache(lambda: _Loaded(*sys.argv[2:]))
    try:
        while True:
            connection.send_bytes(json.dumps(_answer(connection, loaded)).encode())
    except (EOFError, OSError):
        return


if __name__ == "__main__":
    main()
