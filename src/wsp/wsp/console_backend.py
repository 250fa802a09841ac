"""The console's `Backend`: the graph for the live take, and the disk for finished ones."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wsp.ros.client import GraphClient
from wsp.ros.runtime import Runtime
from wsp_console.backend import Json
from wsp_core.errors import WspError
from wsp_data.bags.catalogue import ListedTake, list_takes
from wsp_data.json_text import read_json_object
from wsp_data.task3 import trace
from wsp_data.task3.export import export_take
from wsp_data.task3.live_keys import file_paths
from wsp_data.task3.validation import validate_path


class ConsoleBackend(GraphClient):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        values: Mapping[str, Any] = runtime.values
        self.output_root = Path(values["output_root"]).expanduser().absolute()
        self._bag_root = Path(values["bag_root"]).expanduser().absolute()
        self._allow_scripted = values["allow_scripted"]

    async def takes(self) -> list[Json]:
        return await asyncio.to_thread(lambda: [self._row(t) for t in list_takes(self._bag_root)])

    def _row(self, take: ListedTake) -> Json:
        info, end = take.info, take.end
        video = f"{info.take_id}/{trace.VIDEO_FILE}"
        return {
            "take_id": info.take_id,
            "episode_id": info.episode.episode_id,
            "frame_id": info.frame_id,
            "started_unix_s": info.started_unix_s,
            "state": end.state if end else "unclosed",
            "video": video if (self.output_root / video).is_file() else None,
            **(end.tally.model_dump() if end else {}),
            "source_type": end.tally.source_type if end else None,
            "valid": bool(end.tally.commands and not (end.failed or end.lost)) if end else None,
        }

    def _find(self, take_id: str) -> Path:
        for take in list_takes(self._bag_root):
            if take.info.take_id == take_id:
                return take.folder
        raise WspError(f"{take_id} is not in {self._bag_root}: it may have been discarded")

    async def evaluate(self, take_id: str) -> Json:
        return await asyncio.to_thread(lambda: validate_path(self._find(take_id)))

    async def export(self, take_id: str, *, brief: bool) -> Json:
        return await asyncio.to_thread(self._export, take_id, brief)

    def _export(self, take_id: str, brief: bool) -> Json:
        bag = self._find(take_id)
        exported = export_take(bag, self.output_root, allow_scripted=self._allow_scripted)
        folder = exported.folder
        reply = {
            "take_id": take_id,
            **file_paths(folder),
            "sample": str(folder / trace.ROW_FILE),
            "valid": exported.valid,
            "source_type": exported.source_type,
            "failures": exported.report["failures"],
        }
        if not brief:
            reply["manifest"] = read_json_object(folder / trace.TRACE_FILE, "an intact take")
            reply["dataset_row"] = read_json_object(folder / trace.ROW_FILE, "an intact take")
        return reply
