"""The made-up plug-in, under the real LeRobot where there is one, or else under a stand-in."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from support.product import ROOT

HAS_LEROBOT = pytest.mark.skipif(
    "LEROBOT_PYTHON" not in os.environ, reason="LEROBOT_PYTHON names no LeRobot"
)
HOME = {
    "shoulder_pan.pos": 0.0,
    "shoulder_lift.pos": -45.0,
    "elbow_flex.pos": 35.0,
    "wrist_flex.pos": 75.0,
    "wrist_roll.pos": -87.0,
    "gripper.pos": 80.0,
}

_ROLE = """
import sys

class {Role}:
    def __init__(self, config): pass

class {Role}Config:
    known = {{}}
    get_known_choices = known.keys
    get_choice_class = known.get

    @classmethod
    def register_subclass(cls, name):
        return lambda config: cls.known.setdefault(name, config)

def make_{role}_from_config(config):
    return getattr(sys.modules[config.__module__], type(config).__name__[:-6])(config)
"""
_STAND_IN = {
    "draccus.py": "def decode(kind, options): return kind(**options)",
    "lerobot/__init__.py": "__version__ = 'stand-in'",
    "lerobot/cameras/__init__.py": "",
    "lerobot/robots/__init__.py": _ROLE.format(Role="Robot", role="robot"),
    "lerobot/teleoperators/__init__.py": _ROLE.format(Role="Teleoperator", role="teleoperator"),
    "lerobot/utils/import_utils.py": "def register_third_party_plugins():\n"
    "    import lerobot_robot_paper",
}


class Paper:
    """Devices and their files in a folder. `env` makes wsp find them."""

    def __init__(self, folder, *, real):
        self.folder = folder
        site = shutil.copytree(Path(__file__).with_name("lerobot_plugin"), folder / "site")
        metadata = "Metadata-Version: 2.1\nName: lerobot_robot_paper\nVersion: 1\n"
        files = {"lerobot_robot_paper-1.dist-info/METADATA": metadata} | ({} if real else _STAND_IN)
        for name, text in files.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(text)
        self.python = os.environ["LEROBOT_PYTHON"] if real else sys.executable
        self.env = {
            "PYTHONPATH": str(site),
            "LEROBOT_PYTHON": self.python,
            "HF_LEROBOT_HOME": str(folder / "home"),
            "HF_HUB_OFFLINE": "1",
        }
        self.set("follower", HOME)
        self.set("leader", HOME)

    def set(self, device, values, **more):
        (new := self.folder / "new.json").write_text(json.dumps({"values": values, **more}))
        new.replace(self.folder / f"{device}.json")

    def log(self, device):
        path = self.folder / f"{device}.log"
        return list(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else []

    def _section(self, device):
        return {"type": f"paper_{device}", "options": {"port": str(self.folder / f"{device}.json")}}

    def robot_file(self, **changes):
        config = yaml.safe_load((ROOT / "config/robots/so101.yaml").read_text())
        config["lerobot"] |= self._section("follower") | changes
        config["limits"] |= {"stale_state_s": 1.5, "input_timeout_s": 1.0}  # For a busy machine.
        (path := self.folder / "robot.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return path

    def leader_file(self, **changes):
        config = yaml.safe_load((ROOT / "config/devices/so101_leader.yaml").read_text())
        config |= self._section("leader") | changes
        (path := self.folder / "leader.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        return path
