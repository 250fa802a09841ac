"""A dataset being written. New episodes wait in a hidden folder, so a crash harms no old one."""

import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import write_whole
from wsp_core.io.json_text import Json, read_json_object, to_json
from wsp_data.export.lerobot import layout
from wsp_data.export.lerobot.episode import Encoded, encode, write_episode
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.lerobot.metadata import write_metadata
from wsp_data.sources.episode_data import EpisodeData, Sampling

_PENDING = ".pending"
_PLAN_FILE = "plan.json"


def read_evidence(path: Path) -> Json:
    """Raises `WspError` if it is unreadable, or of another format version."""
    document = read_json_object(path, "the export's evidence")
    if document.get("format_version") != layout.EVIDENCE_FORMAT_VERSION:
        raise WspError(f"{path} has another format version: upgrade wsp to read it")
    return document


def _existing_plan(root: Path) -> DatasetPlan | None:
    if (root / layout.LINEAGE_FILE).is_file():
        raise WspError(f"{root} is a release, which never changes: choose another --out")
    for path in (root / layout.EXPORT_FILE, root / _PENDING / _PLAN_FILE):
        if path.is_file():
            return DatasetPlan.model_validate({"depth_as_grey": True} | read_evidence(path)["plan"])
    if any(path.name != _PENDING for path in root.glob("*")):
        raise WspError(f"{root} is not empty, and wsp did not write it: choose another --out")
    return None


def settled(sampling: Sampling, encoded: Encoded) -> Sampling:
    """The sampling with what it left to the source filled in from this episode."""
    episode, cameras = encoded.episode, encoded.cameras or tuple(encoded.videos)
    return sampling.model_copy(
        update={"fps": str(episode.fps), "cameras": cameras, "gaze": bool(episode.extras)}
    )


class Dataset:
    """The `DatasetWriter` of LeRobot's format. It appends to what an earlier export wrote."""

    def __init__(self, out: Path, plan: DatasetPlan | None = None) -> None:
        """Without a `plan` it keeps the folder's own, and refuses a folder of other files."""
        fixed = plan or _existing_plan(out)
        self.plan, self._is_fixed = fixed or DatasetPlan(), fixed is not None
        self.keys: set[str] = set()
        self.episodes = self.frames = 0
        self._root, self._pending = out, out / _PENDING
        self._tasks: dict[str, int] = {}
        self._shape: Json = {}
        for episode in self._evidence():
            self._count(episode)

    def request(self, encoding: Json, sampling: Sampling) -> None:
        """Sets those fields of the plan, and those given to `sampling`.

        Raises `WspError` if the dataset was begun with others. Only the mapping may change.
        """
        asked = sampling.model_dump(exclude_unset=True, exclude={"mapping"})
        if not self._is_fixed:
            crf = 30 if encoding.get("codec") == "av1" else self.plan.crf
            self.plan = DatasetPlan(**{"crf": crf, **encoding, "cut": {"gaze": True, **asked}})
        for key, value in (encoding | asked).items():
            if (have := getattr(self.plan if key in encoding else self.plan.cut, key)) != value:
                raise WspError(f"the dataset's {key} is {have or 'unset'}: use another --out")
        if sampling.mapping:
            mapped = self.plan.cut.model_copy(update={"mapping": sampling.mapping})
            self.plan = self.plan.model_copy(update={"cut": mapped})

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

    def scratch(self) -> Path:
        """A new folder to encode in, which `finish` removes."""
        self._pending.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="encoded-", dir=self._pending))

    def add(self, episode: EpisodeData | Encoded) -> None:
        """The first settles what the plan left open. Raises `WspError` if a later one differs."""
        encoded = (
            episode if isinstance(episode, Encoded) else encode(self.scratch(), episode, self.plan)
        )
        sampling = settled(self.plan.cut, encoded)
        plan = self.plan if self.episodes else self.plan.model_copy(update={"cut": sampling})
        if self.plan.cut.fps not in ("", sampling.fps):
            raise WspError(f"it has {sampling.fps} fps, not {self.plan.cut.fps}: export it apart")
        task_index = self._tasks.get(encoded.episode.instruction, len(self._tasks))
        evidence = write_episode(
            self._pending, encoded, plan, self.episodes, self.frames, task_index
        )
        for name, ours in self._shape.items():
            theirs = evidence["shape"][name]
            if theirs != ours and None not in (theirs, ours):
                raise WspError(
                    f"its {name} is {theirs}, but the dataset's is {ours}: use another --out"
                )
        evidence |= {"key": encoded.key, "source": str(encoded.source)}
        evidence["cut"] = sampling.model_dump(mode="json")
        stated = {
            "format_version": layout.EVIDENCE_FORMAT_VERSION,
            "plan": plan.model_dump(mode="json"),
        }
        write_whole(self._pending / _PLAN_FILE, to_json(stated))
        path = self._pending / layout.evidence_file(self.episodes)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, to_json(evidence))
        self.plan = plan
        self._count(evidence)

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
