"""Where the simulator gets its worlds and their original episodes."""

from pathlib import Path
from typing import Protocol

from wsp_core.episodes import Episode, TaskListing
from wsp_core.robot import Vector
from wsp_core.world import World


class Backend(Protocol):
    name: str
    renderer: str

    def tasks(self) -> list[TaskListing]: ...

    def episode(self, episode_id: str) -> tuple[Episode, Path]:
        """An episode and its video."""

    def actions(self, episode: Episode) -> Vector:
        """One action for each of the episode's rows."""

    def build(self, episode: Episode) -> World:
        """A fresh world, at rest at the episode's first row."""
