"""A dataset being written. New episodes wait in a hidden folder, so a crash harms no old one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.copies import listed
from wsp_core.io.files import link_or_copy, sha256, write_whole
from wsp_core.io.json_text import Json, read_json_object, to_json
from wsp_data.export.evidence import changed_files
from wsp_data.export.lerobot import layout
from wsp_data.export.lerobot.assembly import Assembly
from wsp_data.export.lerobot.episode import Encoded, encode, write_episode
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.lerobot.metadata import write_metadata
from wsp_data.export.swapping import settle, swapped
from wsp_data.quality.fingerprints import FINGERPRINT
from wsp_data.sources.episode_data import INTERVENTION, EpisodeData, Sampling
from wsp_data.sources.observations import OBJECT_POSES

_PENDING = ".pending"
_PLAN_FILE = "plan.json"
_HELD_KEYS = ("take_id", "recording_state", "interrupted_at", FINGERPRINT)


@dataclass(frozen=True)
class Held:
    """An episode of a dataset, by which its source is found again."""

    index: int
    key: str
    source: str
    frames: int
    is_pending: bool  # It waits to join the dataset.
    provenance: Json  # Only what says which take it is, and how far that had got.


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
    if any(path.name not in (_PENDING, "lost+found") for path in listed(root)):
        raise WspError(f"{root} is not empty, and wsp did not write it: choose another --out")
    return None


def settled(sampling: Sampling, encoded: Encoded) -> Sampling:
    """The sampling with what it left to the source filled in from this episode."""
    episode, cameras = encoded.episode, encoded.cameras or tuple(encoded.videos)
    layers = {name for camera in cameras for name in sampling.layers_of(camera).values()}
    cameras = tuple(camera for camera in cameras if camera not in layers)
    gaze = bool(episode.extras.keys() - {INTERVENTION, OBJECT_POSES})
    return sampling.model_copy(update={"fps": str(episode.fps), "cameras": cameras, "gaze": gaze})


class Dataset:
    """The `DatasetWriter` of LeRobot's format. It appends to what an earlier export wrote."""

    def __init__(self, out: Path, plan: DatasetPlan | None = None, *, packs: bool = True) -> None:
        """Without a `plan` it keeps the folder's own, and refuses a folder of other files.

        Unless it `packs`, each episode keeps files of its own.
        """
        self._root, self._pending, self._packs = out, out / _PENDING, packs
        settle(out, layout.FOLDERS)
        self._base = sha256(path) if (path := out / layout.EXPORT_FILE).is_file() else ""
        self._clear_pending_if_spent()
        if self._base:
            self._require_unchanged()
        fixed = plan or _existing_plan(out)
        self.plan, self._is_fixed = fixed or DatasetPlan(), fixed is not None
        self.held: dict[str, Held] = {}  # By key. An episode replaces an earlier one of its key.
        self.episodes = self.frames = 0  # Until `finish`, with those that it will leave out.
        self._tasks: dict[str, int] = {}
        self._shape: Json = {}
        for episode in self._evidence():
            self._count(episode)

    def _clear_pending_if_spent(self) -> None:
        """Waiting episodes are numbered for the dataset as it was, and may have joined it since."""
        path = self._pending / _PLAN_FILE
        if not path.is_file() or read_evidence(path).get("base", self._base) != self._base:
            self._clear_pending()

    def _require_unchanged(self) -> None:
        """The metadata is written anew from the evidence, so an edit of either would be lost."""
        waiting = self._pending / _PLAN_FILE
        if waiting.is_file() and "base" not in read_evidence(waiting):
            return  # Version 0.1.0 was interrupted here, and it changed a dataset file by file.
        hashes = read_evidence(self._root / layout.EXPORT_FILE)["sha256"]
        evidence_folder = Path(layout.EXPORT_FILE).parent
        needed = {
            name: digest
            for name, digest in hashes.items()
            if Path(name).parent == evidence_folder or (self._root / name).exists()
        }
        if change := next(changed_files(self._root, needed), None):
            raise WspError(
                f"in {self._root}, {change}, so an export there could lose episodes or edits: "
                "restore that file, or use another --out"
            )

    def _clear_pending(self) -> None:
        (self._pending / _PLAN_FILE).unlink(missing_ok=True)  # First, as it vouches for the rest.
        if self._pending.exists():
            shutil.rmtree(self._pending)

    @property
    def is_new(self) -> bool:
        """Whether its plan is still open."""
        return not self._is_fixed

    def request(self, encoding: Json, sampling: Sampling) -> None:
        """Sets those fields of the plan, and those given to `sampling`.

        Raises `WspError` if the dataset was begun with others. Only the mapping may change.
        """
        asked = {
            key: getattr(sampling, key) for key in sorted(sampling.model_fields_set - {"mapping"})
        }
        if not self._is_fixed:
            crf = 30 if encoding.get("codec") == "av1" else self.plan.crf
            self.plan = DatasetPlan(**{"crf": crf, **encoding, "cut": {"gaze": True, **asked}})
        for key, value in (encoding | asked).items():
            if (have := getattr(self.plan if key in encoding else self.plan.cut, key)) != value:
                raise WspError(
                    f"the dataset's {key} is {have or 'unset'}, and holds for all that is added "
                    "to it: use another --out"
                )
        if sampling.mapping:
            mapped = self.plan.cut.model_copy(update={"mapping": sampling.mapping})
            self.plan = self.plan.model_copy(update={"cut": mapped})

    def _place(self, name: str) -> Path:
        return waiting if (waiting := self._pending / name).is_file() else self._root / name

    def _evidence(self) -> Iterator[Json]:
        for index in count():
            if not (path := self._place(layout.evidence_file(index))).is_file():
                return
            yield read_evidence(path)

    def _count(self, episode: Json) -> None:
        index, key, provenance = self.episodes, episode["key"], episode["provenance"]
        is_pending = (self._pending / layout.evidence_file(index)).is_file()
        said = {name: provenance[name] for name in _HELD_KEYS if name in provenance}
        self.held[key] = Held(index, key, episode["source"], episode["frames"], is_pending, said)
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
                fix = "export it by itself to another --out"
                fix += ", or export them all with one --size" if name == "camera sizes" else ""
                raise WspError(f"its {name} is {theirs}, but the dataset's is {ours}: {fix}")
        source = encoded.source.name if encoded.source.is_absolute() else str(encoded.source)
        evidence |= {"key": encoded.key, "source": source}
        evidence["cut"] = sampling.model_dump(mode="json")
        stated = {
            "format_version": layout.EVIDENCE_FORMAT_VERSION,
            "plan": plan.model_dump(mode="json"),
            "base": self._base,
        }
        write_whole(self._pending / _PLAN_FILE, to_json(stated))
        path = self._pending / layout.evidence_file(self.episodes)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, to_json(evidence))
        self.plan = plan
        self._count(evidence)

    def drop(self, key: str) -> None:
        """Has `finish` leave an episode out, and renumber those after it."""
        del self.held[key]

    def finish(self) -> None:
        """Changes the dataset in one step. If that is interrupted, new episodes go on waiting."""
        for scratch in self._pending.glob("encoded-*"):
            shutil.rmtree(scratch, ignore_errors=True)  # Its room may be needed.
        has_new = (self._pending / _PLAN_FILE).is_file() and self.episodes
        if has_new or len(self.held) != self.episodes:
            carried: dict[str, str] = {}
            with swapped(self._root, layout.FOLDERS, carried) as new:
                carried |= self._assemble(new)
        self.episodes, self.frames = len(self.held), sum(h.frames for h in self.held.values())
        self._clear_pending()

    def _assemble(self, new: Path) -> dict[str, str]:
        """Writes all but the videos that stay whole. Returns those, and the user's files."""
        assembly, carried = Assembly(self.plan, self._evidence, self._place), {}
        kept = {held.index for held in self.held.values()}
        for name, path in assembly.write(new, kept, together=self._packs).items():
            if not name.startswith("videos/"):  # The metadata is made from these.
                (new / name).parent.mkdir(parents=True, exist_ok=True)
                link_or_copy(path, new / name)
            elif os.path.lexists(path):
                carried[name] = str(path.relative_to(self._root))
        paths = [new / layout.evidence_file(number) for number in range(len(kept))]
        write_metadata(new, self.plan, lambda: map(read_evidence, paths))
        ours = {layout.EXPORT_FILE, *assembly.old_names}
        if self._base:
            ours |= read_evidence(self._root / layout.EXPORT_FILE)["sha256"].keys()
        for name in _files_in(self._root):
            if name not in ours and name not in carried and not (new / name).exists():
                carried[name] = name
        return carried


def _files_in(root: Path) -> Iterator[str]:
    """Those of a dataset's own folders, with links, and without what a kill left half written."""
    for top in layout.FOLDERS:
        for path in (root / top).rglob("*"):
            if (path.is_symlink() or not path.is_dir()) and not path.name.startswith(".partial-"):
                yield str(path.relative_to(root))
