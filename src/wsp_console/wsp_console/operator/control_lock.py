"""Who may give commands. Everyone else watches, and control changes hands only when asked for."""

import asyncio
import json
import logging
import time
from collections.abc import Collection
from pathlib import Path

from pydantic import ValidationError

from wsp_console.video.viewer import Viewer
from wsp_core.errors import WspError
from wsp_core.io.files import write_whole
from wsp_core.records import Record

_log = logging.getLogger(__name__)

# Someone who has done nothing for this long has walked away, and cannot be asked.
IDLE_S = 30.0
ASK_S = 30.0  # How long a request for control stands.


class Lease(Record):
    """The page that control belongs to, whether or not it is connected."""

    tab: str
    browser: str


class ControlLock:
    """Gives control to one viewer at a time, and tells every page who has it.

    A page holds a `Lease`. A program has control only while it is connected, and then a page's
    lease is in force again.
    """

    def __init__(self, viewers: Collection[Viewer]) -> None:
        self.holder: Viewer | None = None  # None while control is free, or its page is away.
        self._viewers = viewers
        self._lease: Lease | None = None
        self._file: Path | None = None
        self._asker: Viewer | None = None
        self._expiry: asyncio.TimerHandle | None = None
        self._latecomers: set[Viewer] = set()  # They came after the lease's page had left.
        self._used_s = 0.0

    def keep_in(self, file: Path) -> None:
        """Takes up the lease that an earlier run left in a file, and keeps it there from now on."""
        self._file = file
        try:
            self._lease = Lease.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            self._lease = None

    def arrive(self, viewer: Viewer) -> None:
        """A page gets control if it has the lease, or is new and would take it from nobody."""
        lease, holder = self._lease, self.holder
        if lease and viewer.tab == lease.tab:
            is_due = holder is None or holder.tab == lease.tab
        else:
            is_ours = lease is None or (viewer.browser and viewer.browser == lease.browser)
            is_due = holder is None and viewer.detailed and viewer.is_new and bool(is_ours)
        if is_due:
            self._hand_to(viewer)
        elif holder is None:
            self._latecomers.add(viewer)
        self._announce()

    def leave(self, viewer: Viewer) -> None:
        """A viewer has disconnected. Nobody gains control by that."""
        self._latecomers.discard(viewer)
        if viewer is self.holder:
            tab = self._lease.tab if self._lease and not viewer.tab else None
            self.holder = next((other for other in self._viewers if other.tab == tab), None)
        if viewer is self._asker:
            self._set_asker(None)
        self._announce()

    def require(self, viewer: Viewer) -> None:
        """Raises `WspError` unless the viewer has control. A program's request asks for it."""
        is_open_to_it = self._lease is None or viewer in self._latecomers
        if self.holder is None and not viewer.detailed and is_open_to_it:
            self._give(viewer)
        if viewer is not self.holder:
            who = "someone else has" if self.holder or self._lease else "nobody has"
            how = "press Take control" if viewer.detailed else "send take_control"
            raise WspError(f"{who} control, and you are watching: {how}")
        self._used_s = time.monotonic()

    def ask(self, viewer: Viewer) -> None:
        """Takes control if its holder is absent or idle, and otherwise asks the holder."""
        if self.holder in (None, viewer) or time.monotonic() > self._used_s + IDLE_S:
            self._give(viewer)
        else:
            self._set_asker(viewer)
            self._announce()

    def release(self, viewer: Viewer) -> None:
        """The holder gives control up, to whoever asks for it. One who asks stops asking."""
        if viewer is self.holder and self._asker:
            self._give(self._asker)
        elif viewer is self.holder:
            if viewer.tab:
                self._store(None)
            self.leave(viewer)
        else:
            self.withdraw(viewer)

    def withdraw(self, viewer: Viewer) -> None:
        """Ends this viewer's request for control, if it has one."""
        if viewer is self._asker:
            self._set_asker(None)
            self._announce()

    def _give(self, viewer: Viewer) -> None:
        self._set_asker(None)
        self._hand_to(viewer)
        self._announce()

    def _hand_to(self, viewer: Viewer) -> None:
        self.holder, self._used_s = viewer, time.monotonic()
        self._latecomers.clear()
        if viewer.tab:
            self._store(Lease(tab=viewer.tab, browser=viewer.browser))

    def _set_asker(self, viewer: Viewer | None) -> None:
        if self._expiry:
            self._expiry.cancel()
        self._asker = viewer
        if viewer:
            self._expiry = asyncio.get_running_loop().call_later(ASK_S, self.withdraw, viewer)

    def _store(self, lease: Lease | None) -> None:
        before, self._lease = self._lease, lease
        if self._file and lease != before:
            try:
                self._file.parent.mkdir(parents=True, exist_ok=True)
                write_whole(self._file, lease.model_dump_json() if lease else "")
            except OSError as error:
                _log.warning(f"after a restart, someone must take control again: {error}")

    def message(self, viewer: Viewer) -> dict[str, object]:
        """The `control` message, from this viewer's point of view."""
        is_away = self.holder is None and self._lease is not None
        holder = "other" if is_away else _seen_by(viewer, self.holder)
        asker = _seen_by(viewer, self._asker)
        return {"type": "control", "holder": holder, "asker": asker, "away": is_away}

    def _announce(self) -> None:
        for viewer in self._viewers:
            if viewer.detailed:
                viewer.put(json.dumps(self.message(viewer)))


def _seen_by(viewer: Viewer, other: Viewer | None) -> str:
    return "nobody" if other is None else "you" if other is viewer else "other"
