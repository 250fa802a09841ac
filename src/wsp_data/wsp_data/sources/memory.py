"""What exports have learnt of a source, so that a later one need not open it."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from wsp_core.errors import WspError
from wsp_data.bags.catalogue import has_policy, read_take_id
from wsp_data.library import memos
from wsp_data.sensors.report import SensorReport
from wsp_data.sources.registry import is_stored_recording

_SENSORS = "sensor report"


class Memory:
    """Of a bag or an episode file as it is now. Without a usable cache, it recalls nothing.

    No other source is remembered, as only its plug-in knows which files it reads.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._stamp = path, ""
        with suppress(OSError):
            if is_stored_recording(path):
                self._stamp = memos.stamp_of(path)

    def recall(self, question: str) -> Any:
        """What `keep` was given, or None."""
        with suppress(WspError, OSError):
            if self._stamp and (found := memos.recalled(self._path, question)):
                return json.loads(found)
        return None

    def keep(self, question: str, answer: object) -> None:
        """Keeps JSON, unless the source has changed since this object was made."""
        with suppress(WspError, OSError):
            if self._stamp and self._stamp == memos.stamp_of(self._path):
                memos.remembered(self._path, question, json.dumps(answer).encode)

    def sensor_report(self) -> SensorReport | None:
        """What the checks of its sensors found when the take was listed, if it has been."""
        found = self.recall(_SENSORS)
        return TypeAdapter(SensorReport).validate_python(found) if found else None

    def keep_sensor_report(self, report: SensorReport) -> None:
        """For the exports that follow."""
        self.keep(_SENSORS, asdict(report))

    def has_policy(self) -> bool:
        """Whether it holds a take of arms that had a policy."""
        if (found := self.recall("has a policy")) is None:
            self.keep("has a policy", found := has_policy(self._path))
        return bool(found)

    def take_id(self) -> str:
        """Of the take that it holds. Empty if it holds none, or cannot be read."""
        if (found := self.recall("take id")) is None:
            try:
                self.keep("take id", found := read_take_id(self._path))
            except OSError:
                return ""
        return str(found)
