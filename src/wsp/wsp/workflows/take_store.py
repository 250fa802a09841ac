"""The takes in the bag folder, their exports and their review pages, for either console."""

import asyncio
import shutil
import tempfile
from pathlib import Path

from wsp.settings.configuration import audit_thresholds
from wsp.settings.models import Settings
from wsp.workflows.checking import validate
from wsp.workflows.sources import open_for
from wsp_console.services import Files
from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.library import ReviewChange
from wsp_core.takes import Review, TakeInfo
from wsp_data.bags.catalogue import CommonEnd, ListedTake, list_takes
from wsp_data.bags.folders import BIN_FOLDER, move_take
from wsp_data.bags.reader import Bag
from wsp_data.bags.reviews import change_review
from wsp_data.export.task3 import trace
from wsp_data.export.task3.export import export_take
from wsp_data.export.task3.live_keys import file_paths
from wsp_data.review.episode import ReviewEpisode
from wsp_data.review.site import Site
from wsp_data.sources.protocols import Reviewable

_KEPT_SITES = 4


class DiskTakeStore:
    """The console's `TakeStore`. Work on the disk is done in threads."""

    def __init__(self, settings: Settings, topic: str = topics.TAKE) -> None:
        """Only the takes whose bags open with `topic` are listed and found."""
        self._topic = topic
        self.output_root = Path(settings.output_root).expanduser().absolute()
        self._bag_root = Path(settings.bag_root).expanduser().absolute()
        self._allow_scripted = settings.allow_scripted
        self.thresholds = audit_thresholds(settings.audit_config)
        self._scratch = Path(tempfile.mkdtemp(prefix="wsp-review-"))
        self._sites: dict[str, Site] = {}

    def close(self) -> None:
        """Deletes the review pages' files."""
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _root(self, binned: bool) -> Path:
        return self._bag_root / BIN_FOLDER if binned else self._bag_root

    async def _listed(self, binned: bool) -> list[ListedTake]:
        takes = await asyncio.to_thread(list_takes, self._root(binned))
        return [take for take in takes if take.topic == self._topic]

    async def takes(self, *, binned: bool = False) -> list[Json]:
        """A row for each take, newest first. `valid` goes by the live verdicts."""
        takes = await self._listed(binned)
        return await asyncio.to_thread(lambda: list(filter(None, map(self._row, takes))))

    def _row(self, take: ListedTake) -> Json | None:
        info, end = take.info, take.end
        if not isinstance(info, TakeInfo) or isinstance(end, CommonEnd):
            return _humanoid_row(take)
        exported = (self.output_root / info.take_id / trace.TRACE_FILE).is_file()
        try:
            interrupted = end.state == "interrupted" if end else not Bag(take.folder).in_use()
        except (WspError, OSError):
            interrupted = False  # It has just been moved.
        return {
            "take_id": info.take_id,
            "episode_id": info.episode.episode_id,
            "frame_id": info.frame_id,
            "started_unix_s": info.started_unix_s,
            "state": end.state if end else "unclosed",
            "exported": exported,
            "resumable": interrupted and not exported and not info.on_hardware,
            **(end.tally.model_dump() if end else {}),
            "backend": info.backend,
            "mode": info.settings.mode,
            "undos": end.undos if end else 0,
            "source_type": end.tally.source_type if end else None,
            "valid": bool(end.tally.commands and not (end.failed or end.lost)) if end else None,
            "label": take.review.label,
            "note": take.review.note,
        }

    async def _find(self, take_id: str, *, binned: bool = False) -> Path:
        for take in await self._listed(binned):
            # The humanoid's page names a take by its folder.
            if take_id == (take.info.take_id if take.topic == topics.TAKE else take.folder.name):
                return take.folder
        raise WspError(f"{take_id} is not in {self._root(binned)}: it may have been moved")

    async def evaluate(self, take_id: str) -> Json:
        """The validation report. The take may be open."""
        return (await asyncio.to_thread(validate, await self._find(take_id))).as_json()

    async def export(self, take_id: str, *, brief: bool) -> Json:
        """Writes a Task 3 folder and describes it. `brief` leaves out the trace and row."""
        return await asyncio.to_thread(self._export, await self._find(take_id), brief)

    def _export(self, bag: Path, brief: bool) -> Json:
        exported = export_take(
            bag, self.output_root, allow_scripted=self._allow_scripted, thresholds=self.thresholds
        )
        folder = exported.folder
        reply = {
            "take_id": folder.name,
            **file_paths(folder),
            "sample": str(folder / trace.ROW_FILE),
            "valid": exported.valid,
            "source_type": exported.source_type,
            "audit": exported.audit,
            "failures": exported.report["failures"],
        }
        if not brief:
            reply["manifest"] = read_json_object(folder / trace.TRACE_FILE, "an intact take")
            reply["dataset_row"] = read_json_object(folder / trace.ROW_FILE, "an intact take")
        return reply

    async def review_files(self, take_id: str) -> Files:
        """The review page's data. Only the last few takes' files are kept."""
        bag = await self._find(take_id)
        key = f"{bag.name}-{Bag(bag).files[-1].stat().st_size}"
        if key not in self._sites:
            if len(self._sites) >= _KEPT_SITES:
                del self._sites[oldest := next(iter(self._sites))]
                shutil.rmtree(self._scratch / oldest, ignore_errors=True)
            (self._scratch / key).mkdir()
            episodes = [(take_id, lambda: _review_episode(bag))]  # Called later, in a thread.
            self._sites[key] = Site(self._scratch / key, take_id, episodes, [])
        return self._sites[key].file

    async def review(self, take_id: str, review: Review) -> None:
        """Saves a reviewer's label and note beside the bag."""
        change = ReviewChange(label=review.label, note=review.note, reviewer=review.reviewer)
        try:
            await asyncio.to_thread(change_review, await self._find(take_id), change)
        except OSError as error:
            raise WspError(f"cannot save the label ({error}): free some space") from error

    async def move(self, take_id: str, *, to_bin: bool) -> Path:
        """Discards a closed take or restores one, and returns its new folder."""
        folder = await self._find(take_id, binned=not to_bin)
        if Bag(folder).in_use():
            raise WspError(f"{take_id} is still being recorded: finish it first")
        return move_take(folder, self._root(to_bin))

    async def resumable_bag(self, take_id: str) -> Path:
        """The take's folder. Raises `WspError` if the take has been exported."""
        if (self.output_root / take_id).exists():
            raise WspError(f"{take_id} has been exported, so it cannot change: start a new take")
        return await self._find(take_id)


def _review_episode(bag: Path) -> ReviewEpisode:
    ((_, read),) = open_for(bag, Reviewable).review()
    return read()


def _humanoid_row(take: ListedTake) -> Json | None:
    """Its page lists only the takes that were closed."""
    if take.end is None:
        return None
    end = take.end.model_dump()
    facts = {"bag": take.folder.name, "started_unix_s": take.info.started_unix_s}
    return facts | {"duration_s": end.get("last_tick", 0) * TICK_S} | end
