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
from wsp_data.task3 import trace
from wsp_data.task3.export import export_take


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

    async def export(self, take_id: str) -> Json:
        return await asyncio.to_thread(self._export, take_id)

    def _export(self, take_id: str) -> Json:
        bag = next(
            (t.folder for t in list_takes(self._bag_root) if t.info.take_id == take_id), None
        )
        if bag is None:
            raise WspError(f"{take_id} is not in {self._bag_root}: it may have been discarded")
        exported = export_take(bag, self.output_root, allow_scripted=self._allow_scripted)
        folder = exported.folder
        return {
            "take_id": take_id,
            "output_dir": str(folder),
            "video": str(folder / trace.VIDEO_FILE),
            "valid": exported.valid,
            "source_type": exported.source_type,
            "failures": exported.report["failures"],
        }
