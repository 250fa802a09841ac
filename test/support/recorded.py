"""The recorded data in test/data, which its README describes."""

from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "data"
STEPS = DATA / "bags" / "steps"
CONTINUOUS = DATA / "bags" / "continuous"
ROBOT = DATA / "bags" / "robot"
HUMANOID = DATA / "bags" / "humanoid"
CRASHED = DATA / "bags" / "crashed"
RELEASE = DATA / "release"
