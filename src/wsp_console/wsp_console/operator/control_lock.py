"""Who may give commands. Everyone else watches."""

import json
import time
from collections.abc import Iterable

from wsp_console.video.viewer import Viewer
from wsp_core.errors import WspError

# Someone who has done nothing for this long has walked away, and cannot be asked.
IDLE_S = 30.0


class ControlLock:
    """Gives control to one viewer at a time, and tells every page who has it."""

    def __init__(self, viewers: Iterable[Viewer]) -> None:
        self.holder: Viewer | None = None  # The viewer that has control, if any has.
        self._viewers = viewers
        self._asker: Viewer | None = None
        self._used_s = 0.0

    def arrive(self, viewer: Viewer) -> None:
        """A page gets control if it is free, or if it had it before a reload or a lost link."""
        holder = self.holder
        if viewer.detailed and (holder is None or (viewer.tab and viewer.tab == holder.tab)):
            self._give(viewer)
        else:
            self._announce()

    def leave(self, viewer: Viewer) -> None:
        """A viewer has disconnected. If it had control, whoever asked for it gets it."""
        if viewer is self.holder:
            self._give(self._asker)
        elif viewer is self._asker:
            self._asker = None
            self._announce()

    def require(self, viewer: Viewer) -> None:
        """Gives the viewer control if it is free. Raises `WspError` if another has it."""
        if self.holder is None:
            self._give(viewer)
        if viewer is not self.holder:
            raise WspError("someone else has control: ask for it, or close their page")
        self._used_s = time.monotonic()

    def ask(self, viewer: Viewer) -> None:
        """Takes control if it is free or its holder is idle, and otherwise asks the holder."""
        if self.holder in (None, viewer) or time.monotonic() > self._used_s + IDLE_S:
            self._give(viewer)
        else:
            self._asker = viewer
            self._announce()

    def release(self, viewer: Viewer) -> None:
        """The holder gives control up, to whoever asked if anyone did."""
        self.require(viewer)
        self._give(self._asker)

    def _give(self, viewer: Viewer | None) -> None:
        self.holder, self._asker, self._used_s = viewer, None, time.monotonic()
        self._announce()

    def message(self, viewer: Viewer) -> str:
        """The `control` message, as JSON, from this viewer's point of view."""
        holder = "nobody" if self.holder is None else "you" if viewer is self.holder else "other"
        asker = "nobody" if self._asker is None else "you" if viewer is self._asker else "other"
        return json.dumps({"type": "control", "holder": holder, "asker": asker})

    def _announce(self) -> None:
        for viewer in self._viewers:
            if viewer.detailed:
                viewer.put(self.message(viewer))
