"""The answers to numbered requests, so that none is lost with a link and none runs twice."""

import json
from collections.abc import Collection

from wsp_console.protocol import Request
from wsp_console.video.viewer import Viewer
from wsp_core.io.json_text import Json

_MOST_KEPT = 1000
_MOST_KEPT_BYTES = 100_000  # A whole trace is too large to keep.
_UNKNOWN = "it did not reach wsp, or wsp has restarted since"


class Answers:
    """A request without a `request_id` is answered on its own socket, and then forgotten."""

    def __init__(self, viewers: Collection[Viewer]) -> None:
        self._viewers = viewers
        self._kept: dict[tuple[str, str], str] = {}  # Empty text while it is being carried out.

    def is_new(self, viewer: Viewer, request: Request) -> bool:
        """Notes a request. If it has come before, its answer is sent again instead."""
        if (answer := self._kept.get((viewer.name, request.request_id))) is None:
            self.note(viewer, request)
        elif answer:
            viewer.put(answer)
        return answer is None

    def note(self, viewer: Viewer, request: Request) -> None:
        """Notes that it is being carried out, so that its answer is kept."""
        if request.request_id:
            self._kept[viewer.name, request.request_id] = ""
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]

    def recall(self, viewer: Viewer, request: Request) -> None:
        """Says what became of a request. One that has not come yet will then never run."""
        if self.is_new(viewer, request):
            self.give(viewer, request, {"type": "error", "message": _UNKNOWN, "unsent": True})

    def give(self, viewer: Viewer, request: Request, reply: Json | None) -> None:
        """Sends the answer to the asker's tab, on whichever socket it has by now."""
        if not request.request_id:
            if reply:
                viewer.put(json.dumps(reply))
            return
        done = {"type": "done", "request_id": request.request_id}
        answer = json.dumps(done | (reply or {}))
        if (key := (viewer.name, request.request_id)) in self._kept:
            self._kept[key] = answer if len(answer) < _MOST_KEPT_BYTES else json.dumps(done)
        for other in self._viewers:
            if other.name == viewer.name:
                other.put(answer)

    def refuse(self, viewer: Viewer, request: Request, why: object) -> None:
        """Answers with an `error` message."""
        self.give(viewer, request, {"type": "error", "message": str(why)})
