"""A LeRobot dataset, whoever wrote it, and a release, which is one with more beside it."""

from collections import Counter
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.io.json_text import Json, read_json_object
from wsp_data.export.lerobot.checks import all_problems, lfs_problem
from wsp_data.export.lerobot.layout import EXPORT_FILE, INFO_FILE
from wsp_data.export.lerobot.reader import StoredDataset
from wsp_data.export.releases.folder import is_release
from wsp_data.review.datasets import Pairing, review_dataset_episode
from wsp_data.review.episode import ReviewList
from wsp_data.sources.finished_export import FinishedExport
from wsp_data.sources.protocols import Summary


def _provenance(path: Path) -> Json:
    with suppress(WspError, KeyError):  # `wsp verify` is the one to say that it is damaged.
        said = read_json_object(path, "the export's evidence")["provenance"]
        return {key: said[key] for key in ("origin", "status") if key in said}
    return {}


class LeRobotDataset(FinishedExport):
    """Of version 2.x or 3.0."""

    _KIND = "lerobot_dataset"

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it has LeRobot's info file, or the evidence of wsp's export."""
        return any((path / name).is_file() for name in (INFO_FILE, EXPORT_FILE))

    @cached_property
    def stored(self) -> StoredDataset:
        """Its tables, which are listed on first use."""
        return StoredDataset(self.path)

    def summary(self) -> Summary:
        """Its id is the hash of its info file."""
        if not (self.path / INFO_FILE).is_file():
            raise WspError(f"{self.path} has no {INFO_FILE}: run the command that made it again")
        return Summary(sha256(self.path / INFO_FILE), self._KIND)

    def inspect(self) -> Json:
        """What is there, whatever its metadata claims. wsp's own has its takes counted too."""
        stored, paths = self.stored, sorted(self.path.glob("meta/wsp/episode_*.json"))
        found: Json = {
            "kind": "lerobot",
            "version": stored.version,
            "robot_type": stored.info.get("robot_type"),
            "fps": stored.fps,
            "episodes": len(stored.episodes),
            "frames": sum(episode.rows for episode in stored.episodes.values()),
            "features": [
                {"name": key, "dtype": feature.get("dtype"), "shape": feature.get("shape")}
                for key, feature in stored.features.items()
            ],
        }
        said = [_provenance(path) for path in paths]
        for key, name in (("origins", "origin"), ("statuses", "status")) if paths else ():
            found[key] = dict(Counter(str(episode.get(name, "unknown")) for episode in said))
        return found | {"problems": all_problems(stored)}

    def require_episodes(self) -> None:
        """Raises `WspError` if not one of them can be read."""
        if not self.stored.episodes:
            cause = lfs_problem(self.stored) or "see wsp inspect"
            raise WspError(f"{self.path} has no readable episode: {cause}")

    def review(self, pairing: Pairing | None = None) -> ReviewList:
        """`pairing` says which states and actions share a plot."""
        self.require_episodes()
        return [
            (f"Episode {index}", partial(review_dataset_episode, self.stored, episode, pairing))
            for index, episode in sorted(self.stored.episodes.items())
        ]


class ReleaseFolder(LeRobotDataset):
    """What `wsp release` writes."""

    _KIND = "release"

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it has a release's records, finished or not."""
        return is_release(path)
