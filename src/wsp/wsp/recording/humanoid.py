"""The earlier form of `HumanoidRecorder`."""

from typing import Any

from wsp.recording.humanoid_recorder import HumanoidRecorder


class HumanoidRecording(HumanoidRecorder):
    def __init__(self, info: Any, settings: Any) -> None:
        super().__init__(settings)
        self.open(info)

    def ending(self, state: Any, skipped: Any, cause: str) -> Any:
        return state, skipped, "", cause

    def close(self, given: Any) -> Any:  # type: ignore[override]
        return super().close(*given)
