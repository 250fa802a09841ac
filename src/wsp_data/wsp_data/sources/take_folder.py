"""A take in Task 3's format: its folder, or its trace alone. wsp or WorldSimProbe wrote it."""

import os
from functools import cached_property, partial
from pathlib import Path

from wsp_core.io.json_text import Json
from wsp_data.export.task3.report import typed_report, validate_trace
from wsp_data.export.task3.trace import ROW_FILE, TRACE_FILE, origin_of, read_trace
from wsp_data.export.task3.validation import validate_folder
from wsp_data.review.episode import ReviewList
from wsp_data.review.takes import review_take_folder
from wsp_data.sources.finished_export import FinishedExport
from wsp_data.sources.protocols import Summary, ValidationReport


class TraceFile(FinishedExport):
    """A `teleoperation_trace.json`, under any name."""

    _KIND = "trace_file"

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it is named as JSON or begins as a JSON object does. A pipe may be one too."""
        if not path.is_file() or not os.access(path, os.R_OK):
            return not path.is_dir()
        with path.open("rb") as file:
            return path.suffix.lower() == ".json" or file.read(64).lstrip().startswith(b"{")

    @cached_property
    def _trace(self) -> Json:
        return read_trace(self.path)

    def summary(self) -> Summary:
        """As the trace states it."""
        trace = self._trace
        return Summary(
            str(trace.get("take_id") or self.path.resolve().name),
            self._KIND,
            str(trace.get("task") or ""),
            str(trace.get("source_type") or "unknown"),
            trace.get("task_success"),
            origin=origin_of(trace),
        )

    def validate(self) -> ValidationReport:
        """Judges each command in the trace."""
        return typed_report(validate_trace(self._trace), self.path)


class TakeFolder(TraceFile):
    """A trace with its videos."""

    _KIND = "take_folder"

    @classmethod
    def matches(cls, path: Path) -> bool:
        """Whether it holds a trace, or the dataset row that lists one."""
        return any((path / name).is_file() for name in (TRACE_FILE, ROW_FILE))

    def validate(self) -> ValidationReport:
        """Judges the trace, and checks that the videos are the ones that it describes."""
        return typed_report(validate_folder(self.path, self._trace), self.path)

    def review(self) -> ReviewList:
        """Its one episode, under the folder's name."""
        return [(self.path.resolve().name, partial(review_take_folder, self.path))]
