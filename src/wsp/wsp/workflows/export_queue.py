"""The exports that curators order from a page. They run one at a time, and outlive the page."""

import re
import threading
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path

from wsp.jobs.background import run_apart
from wsp.jobs.runner import RunnerOptions
from wsp.settings.configuration import audit_thresholds
from wsp.settings.models import Settings
from wsp_console.protocol import ExportOrder
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json

_DATASETS_FOLDER = "datasets"
_MOST_KEPT = 20


class ExportQueue:
    """Task 3 folders go in the output root, and each LeRobot dataset in `datasets/` under it."""

    def __init__(self, settings: Settings, output_root: Path) -> None:
        self._settings, self._root = settings, output_root
        self._jobs: dict[str, Json] = {}
        self._adding, self._running = threading.Lock(), threading.Lock()

    def jobs(self) -> list[Json]:
        """The latest ones, oldest first. Each is `running`, `done` or `failed`."""
        return list(self._jobs.values())[-_MOST_KEPT:]

    def add(self, order: ExportOrder, bags: list[Path]) -> Json:
        """Starts an export, unless one with that id has been. Raises `WspError` for a bad name."""
        if not re.fullmatch(r"\w[\w .-]*", order.dataset):
            raise WspError(f"a dataset cannot be named {order.dataset!r}: use letters and digits")
        out = (
            self._root if order.format == "task3" else self._root / _DATASETS_FOLDER / order.dataset
        )
        job = {"id": order.id, "format": order.format, "out": str(out), "takes": len(bags)}
        with self._adding:
            if order.id not in self._jobs:
                self._jobs[order.id] = job | {"state": "running"}
                work = partial(_export, bags, out, order.format, self._settings)
                threading.Thread(target=self._run, args=(job, work), daemon=True).start()
        return self._jobs[order.id]

    def _run(self, job: Json, work: "partial[Json]") -> None:
        with self._running:
            try:
                outcome = {"state": "done", **run_apart(work)}
            except (WspError, OSError) as error:
                outcome = {"state": "failed", "message": str(error)}
        self._jobs[job["id"]] = job | outcome


def _export(bags: list[Path], out: Path, kind: str, settings: Settings) -> Json:
    from wsp.workflows.export_options import DatasetOptions, Selection
    from wsp.workflows.exporting import ExportResult, export_dataset
    from wsp.workflows.task3_export import Task3Options, export_task3
    from wsp_data.sources.episode_data import Sampling

    thresholds, runner = audit_thresholds(settings.audit_config), RunnerOptions(workers=1)
    if kind == "task3":
        task3 = Task3Options(settings, thresholds, settings.allow_scripted, runner=runner)
        result: ExportResult = export_task3(bags, out, task3)
    else:
        options = DatasetOptions(settings, Selection(thresholds), Sampling(), runner=runner)
        result = export_dataset(bags, out, options)
    return asdict(ExportResult(**{f.name: getattr(result, f.name) for f in fields(ExportResult)}))
