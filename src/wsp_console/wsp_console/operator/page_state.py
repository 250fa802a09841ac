"""What the arms' page and the humanoid's have in common."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Callable

from wsp_console.operator.clients import Clients
from wsp_console.operator.control_lock import ControlLock
from wsp_console.operator.idle_watch import IdleWatch
from wsp_console.video.operator_link import ConsoleLink
from wsp_console.video.viewer import Viewer
from wsp_core.io.json_text import Json
from wsp_core.records import Playback


class PageState(ABC):
    """A status that the graph's messages keep up to date, and the viewers who are shown it."""

    page_file: str  # Under static/, like the next.
    headset_file: str

    def __init__(self) -> None:
        self.clients = Clients()
        self.control = ControlLock(self.clients.viewers)
        self.idle = IdleWatch()
        self.ended_because = ""  # Why the console finished the last take by itself, if it did.
        self.link: ConsoleLink | None = None  # Set where the page times its pictures.
        self.activity: str | None = "Starting the simulator"  # What the page is waiting for.
        self.notes: Json = {}  # Further keys for the status.
        self._changed = asyncio.Event()

    @property
    @abstractmethod
    def has_picture(self) -> bool:
        """Whether a picture of the current take has arrived."""

    @abstractmethod
    def status(self) -> Json:
        """The `status` message, which `/status` also returns."""

    def join(self, viewer: Viewer) -> None:
        """Adds a viewer, and sends it the present state."""
        if viewer.camera is None:
            viewer.put(json.dumps(self.status()))
        self._catch_up(viewer)
        self.clients.viewers.add(viewer)
        if self.link:
            self.link.join(viewer)
        self.control.arrive(viewer)
        self._changed.set()

    def _catch_up(self, viewer: Viewer) -> None:
        self.clients.send_newest_picture(viewer)

    def announce(self) -> None:
        """Sends the status to the viewers, and wakes whatever waits in `until`."""
        self._changed.set()
        self._send_status()

    def _send_status(self) -> None:
        self.clients.send_to_all(json.dumps(self.status()))

    async def until(self, condition: Callable[[], object]) -> None:
        """Waits for a condition of this state to become true."""
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def on_playback(self, playback: Playback) -> None:
        """Shows where the player is in its bag."""
        self.notes = {"playback": playback.model_dump()}
        self.announce()
