"""The humanoid's closed takes in the bag folder, for its console."""

import tempfile
import threading
from functools import lru_cache, partial
from pathlib import Path

from wsp_console.server.review import Files
from wsp_console.services import Json
from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.errors import WspError
from wsp_data.bags.reader import Bag
from wsp_data.review.episode import ReviewEpisode
from wsp_data.review.site import Site
from wsp_humanoid.data.review import review_humanoid_take
from wsp_humanoid.data.take import load_humanoid_take
from wsp_humanoid.takes import parse_take


class HumanoidTakeStore:
    def __init__(self, bag_root: Path) -> None:
        self._root = bag_root
        self._scratch = tempfile.TemporaryDirectory(prefix="wsp-review-")
        self._sites: dict[str, Site] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._scratch.cleanup()

    def takes(self) -> list[Json]:
        """Newest first."""
        rows = (_row(path.parent) for path in self._root.glob("humanoid__*/metadata.yaml"))
        return sorted(filter(None, rows), key=lambda row: -row["started_unix_s"])

    def review_files(self, name: str) -> Files:
        with self._lock:
            if name not in self._sites:
                if name not in (row["bag"] for row in self.takes()):
                    raise WspError(f"{name} is not in {self._root}: it may have been moved")
                (folder := Path(self._scratch.name, name)).mkdir()
                reel = partial(_reel, self._root / name)
                self._sites[name] = Site(folder, name, [(name, reel)], [])
            return self._sites[name].file


def _reel(folder: Path) -> ReviewEpisode:
    return review_humanoid_take(load_humanoid_take(Bag(folder)))


@lru_cache(maxsize=16384)
def _row(folder: Path) -> Json | None:
    try:
        if (message := Bag(folder).last(topics.HUMANOID_TAKE)) is None:
            return None
        info, end = parse_take(message.info_json, message.end_json, folder)
    except (WspError, OSError):
        return None
    if end is None:
        return None
    return {
        "bag": folder.name,
        "started_unix_s": info.started_unix_s,
        "duration_s": end.last_tick * TICK_S,
        **end.model_dump(),
    }
