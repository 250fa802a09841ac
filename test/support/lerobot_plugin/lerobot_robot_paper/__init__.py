"""A made-up LeRobot plug-in: a follower, a leader and a pad, each of which lives in a JSON file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lerobot.robots import Robot, RobotConfig
from lerobot.teleoperators import Teleoperator, TeleoperatorConfig


@RobotConfig.register_subclass("paper_follower")
@dataclass
class PaperFollowerConfig(RobotConfig):
    port: str = ""


@TeleoperatorConfig.register_subclass("paper_leader")
@dataclass
class PaperLeaderConfig(TeleoperatorConfig):
    port: str = ""


class _Paper:
    """It reads the file at `port`, and logs what is done to it beside that."""

    name, is_connected = "paper", False

    def __init__(self, config):
        super().__init__(config)
        self.file = Path(config.port)

    def _read(self):
        return json.loads(self.file.read_text())

    def _log(self, event):
        with self.file.with_suffix(".log").open("a") as log:
            print(json.dumps(event), file=log)

    @property
    def action_features(self):
        return dict.fromkeys(self._read()["values"], float)

    observation_features = feedback_features = action_features

    @property
    def is_calibrated(self):
        return self._read().get("calibrated", True)

    def connect(self, calibrate=True):
        assert not calibrate, "it would wait on the terminal"
        self.values, self.is_connected = self._read()["values"], True

    def disconnect(self):
        self._log("disconnected")
        self.is_connected = False

    def configure(self, *_):
        pass

    calibrate = send_feedback = configure


class PaperFollower(_Paper, Robot):
    config_class = PaperFollowerConfig

    def get_observation(self):
        if self._read().get("unplugged"):
            raise ConnectionError("there is no status packet")
        return self.values | {"front": np.random.randint(0, 255, (48, 64, 3), np.uint8)}

    def send_action(self, action):
        self._log(action)
        self.values = dict(action)
        return action


class PaperLeader(_Paper, Teleoperator):
    config_class = PaperLeaderConfig

    def get_action(self):
        return self._read()["values"]
