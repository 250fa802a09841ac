"""Everyone who is connected, and which messages each of them gets."""

import json
from collections.abc import Callable
from functools import partial

from wsp_console.video.viewer import Viewer
from wsp_core.io.json_text import Json


class Clients:
    """The viewers. A page, which connects with `?detail`, gets every message.

    Any other program gets only Task 3's messages, in Task 3's order.
    """

    def __init__(self) -> None:
        self.viewers: set[Viewer] = set()
        self.main_camera = ""
        self._images: dict[str, bytes] = {}
        self._milestone: tuple[object, ...] = ()
        self._has_link = False
        self._carry: Callable[[Callable[[], None]], None] = lambda deliver: deliver()

    def take_over_main_camera(self, carry: Callable[[Callable[[], None]], None]) -> None:
        """Leaves the pages' main picture to a `ConsoleLink`. `carry` delays the rest alike."""
        self._has_link, self._carry = True, carry

    def _camera_of(self, viewer: Viewer) -> str:
        is_streamed = viewer.view == "stereo" or (viewer.view and self._has_link)
        return "" if is_streamed else viewer.camera or self.main_camera

    def send_newest_picture(self, viewer: Viewer) -> None:
        """Sends a viewer the last picture of its camera, if there has been one."""
        if jpeg := self._images.get(self._camera_of(viewer)):
            viewer.put(jpeg)

    def send_to_all(self, text: str) -> None:
        """Sends a message on every socket but those of single cameras."""
        for viewer in self.viewers:
            if viewer.camera is None:
                viewer.put(text)

    def send_to_pages(self, text: str) -> None:
        """Sends a message that is not one of Task 3's."""
        for viewer in self.viewers:
            if viewer.detailed:
                viewer.put(text)

    def send_status(self, status: Json) -> None:
        """Pages get every status. Programs get those with a new state, take or command."""
        milestone: tuple[object, ...] = (status["state"],)
        if status["state"] != "initializing":
            milestone += (status["take_id"], status["received"])
        is_new, self._milestone = milestone != self._milestone, milestone
        (self.send_to_all if is_new else self.send_to_pages)(json.dumps(status))

    def show_telemetry(self, text: str) -> None:
        """Sends the pages a telemetry message, with the same delay as the pictures."""
        self._carry(partial(self.send_to_pages, text))

    def show(self, camera: str, jpeg: bytes) -> None:
        """Sends a picture to the viewers of its camera, and keeps it for those who join."""
        self._carry(partial(self._show, camera, jpeg))

    def _show(self, camera: str, jpeg: bytes) -> None:
        self._images[camera] = jpeg
        for viewer in self.viewers:
            if camera == self._camera_of(viewer):
                viewer.put(jpeg)
