"""A bag folder's library, its exports and its review pages, for the consoles and `wsp view`."""

import asyncio
import logging
import math
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from wsp.settings.configuration import audit_thresholds
from wsp.settings.models import Settings
from wsp.workflows.checking import validate
from wsp.workflows.export_queue import ExportQueue
from wsp_console.protocol import ExportOrder
from wsp_console.services import Files
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.io.queues import Entry
from wsp_core.library import ListedTake, ReviewChange, TakeQuery
from wsp_core.policies.reports import reports_of
from wsp_core.quality.summary import queue_text, summarise
from wsp_data.export.task3 import trace
from wsp_data.export.task3.export import export_take
from wsp_data.export.task3.live_keys import file_paths
from wsp_data.library.library import Library
from wsp_data.library.memos import stamp_of
from wsp_data.library.thumbnails import thumbnail
from wsp_data.review.episode import ReviewList
from wsp_data.review.site import Site

_log = logging.getLogger(__name__)

_KEPT_SITES = 8
_SLICE_S = 1.0  # Of indexing, after which a page gets what there is.
# How often every folder is checked for changes: while someone looks at the list, and otherwise.
_WATCHED_SWEEP_S, _SWEEP_S = 10.0, 120.0
_REST_FACTOR = 20  # Work on all of a task's takes waits this many times as long as it last took.


class DiskTakeStore:
    """The console's `TakeStore`, whose docstrings say what each method does.

    What is slow to import is imported on first use, as the first frame would wait for it.
    """

    def __init__(self, settings: Settings, kind: str | None = None) -> None:
        """With a `kind`, such as `arm_bag`, it lists only those takes."""
        self.library = Library(Path(settings.bag_root).expanduser().absolute())
        self.output_root = Path(settings.output_root).expanduser().absolute()
        self.thresholds = audit_thresholds(settings.audit_config)
        self.is_busy: Callable[[], bool] = lambda: False  # While it is, `follow` reads no bag.
        self._kind, self._allow_scripted = kind, settings.allow_scripted
        self._settings = settings
        self._exports = ExportQueue(settings, self.output_root)
        self._scratch = Path(tempfile.mkdtemp(prefix="wsp-review-"))
        self._sites: dict[str, Site] = {}
        self._making_site = threading.Lock()
        self._looked_s = self._compare_from_s = -math.inf
        self._quality: tuple[TakeQuery, int, float, Json] | None = None

    def close(self) -> None:
        """Deletes the review pages' files."""
        shutil.rmtree(self._scratch, ignore_errors=True)

    async def follow(self) -> None:
        """Works through the index's backlog, and now and then checks every folder."""
        swept_s = -math.inf
        while True:
            await asyncio.sleep(0.01 if self.library.backlog and not self.is_busy() else 1.0)
            now_s = time.monotonic()
            period_s = _WATCHED_SWEEP_S if self._looked_s > swept_s else _SWEEP_S
            if self.is_busy():
                continue
            try:
                if now_s > swept_s + period_s:
                    swept_s = now_s
                    await asyncio.to_thread(self.library.sync, most_s=_SLICE_S)
                else:
                    await asyncio.to_thread(self.library.catch_up, _SLICE_S)
                if not self.library.backlog and now_s > self._compare_from_s:
                    await asyncio.to_thread(self._compare)
            except (WspError, OSError) as error:
                _log.warning(f"the list of takes may be out of date: {error}")
                await asyncio.sleep(_SWEEP_S)

    def _compare(self) -> None:
        start_s = time.thread_time()
        self.library.compare()
        self._compare_from_s = time.monotonic() + _REST_FACTOR * (time.thread_time() - start_s)

    def _fresh(self, query: TakeQuery) -> TakeQuery:
        if not self.library.backlog:  # If there is one, `follow` is at work on it.
            self.library.catch_up(_SLICE_S)
        return query.model_copy(update={"kind": query.kind or self._kind})

    def page(self, query: TakeQuery) -> Json:
        """Only a search, or a range of dates, looks at the takes on other pages."""
        self._looked_s, query = time.monotonic(), self._fresh(query)
        takes = self.library.takes(query)
        is_all = not query.offset and len(takes) != query.limit
        return {
            "takes": [self.row(take) for take in takes],
            "total": len(takes) if is_all else self.library.index.count(query),
            "indexing": self.library.backlog,
        }

    def names(self, query: TakeQuery) -> list[str]:
        """In the query's order."""
        return [take.bag.name for _, take in self.library.index.select(self._fresh(query))]

    def summary(self, query: TakeQuery) -> Json:
        """Of the takes that the query chooses."""
        index = self.library.index
        totals = index.totals(self._fresh(query))
        rows: Json = {key: [asdict(row) for row in found] for key, found in totals.items()}
        return rows | {"skipped": index.skipped()}

    def quality(self, query: TakeQuery) -> Json:
        """A page asks again and again, so the last answer is kept until the index changes."""
        from wsp.workflows.assessing import recordable_scenes

        query, revision = self._fresh(query), self.library.revision
        kept = self._quality
        if kept and kept[0] == query and (kept[1] == revision or time.monotonic() < kept[2]):
            return kept[3]
        start_s = time.thread_time()
        found = summarise(*self.library.index.assessments(query), recordable_scenes)
        found["queue"] = queue_text(found)
        good_until_s = time.monotonic() + _REST_FACTOR * (time.thread_time() - start_s)
        self._quality = (query, revision, good_until_s, found)
        return found

    def rollouts(self, query: TakeQuery) -> Json:
        """Whatever outcome the query asks for, as a rate needs both."""
        found = self.library.index.rollouts(self._fresh(query).model_copy(update={"success": None}))
        reports = [report.model_dump(mode="json") for report in reports_of(found)]
        return {"reports": reports}

    def fork(self, name: str, seconds: float) -> Path:
        """It lies beside the take, as an interrupted one."""
        from wsp.recording.forking import fork_take

        if not (take := self.find(name)).can_correct:
            raise WspError(f"{take.id} is no finished take of a policy in a simulator: choose one")
        return fork_take(take.bag, seconds, self._settings)

    def collected(self, query: TakeQuery) -> Counter[Entry]:
        """Of the takes that the query chooses."""
        return self.library.index.collected(self._fresh(query))

    def find(self, name: str) -> ListedTake:
        """Its bag is read first, if the index does not have it as it is now."""
        return self.library.find(name)

    def row(self, take: ListedTake) -> Json:
        """Its `bag` is its folder's name, by which a page asks for it."""
        row = take.model_dump(mode="json")
        exported = (self.output_root / take.id / trace.TRACE_FILE).is_file()
        more = {"take_id": take.id, "bag": take.bag.name, "resumable": take.can_continue}
        more |= {"correctable": take.can_correct} if take.can_correct else {}
        if rollout := row["details"].pop("rollout", None):  # Its many figures are for the report.
            more["policy_error"] = rollout["error"]
        return {**row.pop("details"), **row, **more, "exported": exported}

    def thumbnail(self, name: str) -> bytes:
        """It is kept in the index."""
        return thumbnail(self.find(name))

    def review(self, name: str, change: ReviewChange) -> ListedTake:
        """It is on disk when this returns."""
        return self.library.review(name, change)

    def move(self, name: str, *, to_bin: bool) -> ListedTake:
        """One that is there already stays."""
        return self.library.move(name, to_bin=to_bin)

    def review_files(self, name: str) -> Files:
        """Only the last few takes' files are kept."""
        from wsp.workflows.review_episodes import review_of

        take = self.find(name)
        if take.status == "recording":
            raise WspError(f"{take.id} is still being recorded: review it once it is finished")
        key = (
            f"{stamp_of(take.bag)}-{take.discarded}-{take.bag.name}"[:180]
            + f"-{hash(take.flags):x}"
        )
        with self._making_site:
            if key not in self._sites:
                if len(self._sites) >= _KEPT_SITES:
                    del self._sites[oldest := next(iter(self._sites))]
                    shutil.rmtree(self._scratch / oldest, ignore_errors=True)
                (self._scratch / key).mkdir()
                episodes: ReviewList = [(take.id, partial(review_of, take))]
                self._sites[key] = Site(self._scratch / key, take.id, episodes, [])
            return self._sites[key].file

    def start_export(self, order: ExportOrder) -> Json:
        """It runs in another process."""
        return self._exports.add(order, [self.find(name).bag for name in order.takes])

    def exports(self) -> list[Json]:
        """Oldest first."""
        return self._exports.jobs()

    def evaluate(self, name: str) -> Json:
        """As `wsp validate --json` prints it."""
        return validate(self.find(name).bag).as_json()

    def export(self, name: str, *, brief: bool) -> Json:
        """In this process, as the operator waits for it."""
        take = self.find(name)
        exported = export_take(
            take.bag,
            self.output_root,
            allow_scripted=self._allow_scripted,
            thresholds=self.thresholds,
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
            **take.model_dump(include={"status", "origin"}),
        }
        if not brief:
            reply["manifest"] = read_json_object(folder / trace.TRACE_FILE, "an intact take")
            reply["dataset_row"] = read_json_object(folder / trace.ROW_FILE, "an intact take")
        return reply
