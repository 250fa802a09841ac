"""A dataset being written. New episodes wait in a hidden folder, so a crash harms no old one."""

import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import write_whole
from wsp_core.io.json_text import read_json_object, to_json
from wsp_data.export.evidence import Json
from wsp_data.export.lerobot import layout
from wsp_data.export.lerobot.episode import Encoded, encode, write_episode
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.lerobot.metadata import write_metadata
from wsp_data.sources.episode_data import EpisodeData, Sampling

_PENDING = ".pending"
_PLAN_FILE = "plan.json"


def read_evidence(path: Path) -> Json:
    document = read_json_object(path, "the export's evidence")
    if document.get("format_version") != layout.EVIDENCE_FORMAT_VERSION:
        raise WspError(f"{path} has another format version: upgrade wsp to read it")
    return document


def existing_plan(root: Path) -> DatasetPlan | None:
    if (root / layout.LINEAGE_FILE).is_file():
        raise WspError(f"{root} is a release, which never changes: choose another --out")
    for path in (root / layout.EXPORT_FILE, root / _PENDING / _PLAN_FILE):
        if path.is_file():
            return DatasetPlan.model_validate(read_evidence(path)["plan"])
    if any(path.name != _PENDING for path in root.glob("*")):
        raise WspError(f"{root} is not empty, and wsp did not write it: choose another --out")
    return None


def settled(cut: Sampling, encoded: Encoded) -> Sampling:
    """With what it left to the source filled in."""
    clip, cameras = encoded.clip, tuple(encoded.videos)
    return cut.model_copy(
        update={"fps": str(clip.fps), "cameras": cameras, "gaze": bool(clip.extras)}
    )


class Dataset:
    """Hold the folder's lock."""

    def __init__(self, root: Path, plan: DatasetPlan) -> None:
        self.plan = plan
        self.keys: set[str] = set()
        self.episodes = self.frames = 0
        self._root, self._pending = root, root / _PENDING
        self._tasks: dict[str, int] = {}
        self._shape: Json = {}
        for episode in self._evidence():
            self._count(episode)

    def _evidence(self) -> Iterator[Json]:
        for index in count():
            paths = (folder / layout.evidence_file(index) for folder in (self._pending, self._root))
            if (path := next(filter(Path.is_file, paths), None)) is None:
                return
            yield read_evidence(path)

    def _count(self, episode: Json) -> None:
        self.keys.add(episode["key"])
        self.episodes += 1
        self.frames += episode["frames"]
        self._tasks.setdefault(episode["instruction"], len(self._tasks))
        self._shape = episode["shape"] | {key: value for key, value in self._shape.items() if value}

    def add(self, clip: EpisodeData, key: str, source: Path) -> Json:
        return self.adopt(encode(self.scratch() / "clip", clip, self.plan), key, source)

    def scratch(self) -> Path:
        """A new folder to encode in, which `finish` removes."""
        self._pending.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="encoded-", dir=self._pending))

    def adopt(self, encoded: Encoded, key: str, source: Path) -> Json:
        """The first episode settles what the plan left open."""
        clip, cut = encoded.clip, settled(self.plan.cut, encoded)
        plan = self.plan if self.episodes else self.plan.model_copy(update={"cut": cut})
        task_index = self._tasks.get(clip.instruction, len(self._tasks))
        episode = write_episode(
            self._pending, encoded, plan, self.episodes, self.frames, task_index
        )
        for name, ours in self._shape.items():
            theirs = episode["shape"][name]
            if theirs != ours and None not in (theirs, ours):
                raise WspError(
                    f"its {name} is {theirs}, but the dataset's is {ours}: use another --out"
                )
        episode |= {"key": key, "source": str(source), "cut": cut.model_dump(mode="json")}
        stated = {
            "format_version": layout.EVIDENCE_FORMAT_VERSION,
            "plan": plan.model_dump(mode="json"),
        }
        write_whole(self._pending / _PLAN_FILE, to_json(stated))
        path = self._pending / layout.evidence_file(self.episodes)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, to_json(episode))
        self.plan = plan
        self._count(episode)
        return episode

    def finish(self) -> None:
        """Moves the waiting episodes in. It can be interrupted, and run again."""
        if (self._pending / _PLAN_FILE).is_file() and self.episodes:
            for episode in self._evidence():
                for name in (*episode["sha256"], layout.evidence_file(episode["episode_index"])):
                    if (self._pending / name).is_file():
                        (self._root / name).parent.mkdir(parents=True, exist_ok=True)
                        (self._pending / name).replace(self._root / name)
            write_metadata(self._root, self.plan, self._evidence)
        shutil.rmtree(self._pending, ignore_errors=True)
