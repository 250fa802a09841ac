"""Everyone who is connected, and which messages each of them gets."""

import json
from collections.abc import Callable
from functools import partial

from wsp_console.services import Json
from wsp_console.video.viewer import Viewer


class Clients:
    """A plain viewer gets Task 3's messages alone, in Task 3's order. A detailed one gets all."""

    def __init__(self) -> None:
        self.viewers: set[Viewer] = set()
        self.main_camera = ""
        self._images: dict[str, bytes] = {}
        self._milestone: tuple[object, ...] = ()
        self._has_link = False
        self._carry: Callable[[Callable[[], None]], None] = lambda deliver: deliver()

    def take_over_main_camera(self, carry: Callable[[Callable[[], None]], None]) -> None:
        """A `Link` feeds the pages from now on. The rest of what they see comes through `carry`."""
        self._has_link, self._carry = True, carry

    def _camera_of(self, viewer: Viewer) -> str:
        is_fed = viewer.view == "stereo" or (viewer.view and self._has_link)
        return "" if is_fed else viewer.camera or self.main_camera

    def join(self, viewer: Viewer) -> None:
        self.viewers.add(viewer)
        jpeg = self._images.get(self._camera_of(viewer))
        if jpeg and (viewer.camera or viewer.detailed):
            viewer.put(jpeg)

    def tell_all(self, text: str) -> None:
        for viewer in self.viewers:
            if viewer.camera is None:
                viewer.put(text)

    def tell_detail(self, text: str) -> None:
        for viewer in self.viewers:
            if viewer.detailed:
                viewer.put(text)

    def tell_status(self, status: Json) -> None:
        milestone: tuple[object, ...] = (status["state"],)
        if status["state"] != "initializing":
            milestone += (status["take_id"], status["received"])
        is_news, self._milestone = milestone != self._milestone, milestone
        (self.tell_all if is_news else self.tell_detail)(json.dumps(status))

    def show_telemetry(self, text: str) -> None:
        self._carry(partial(self.tell_detail, text))

    def show(self, camera: str, jpeg: bytes) -> None:
        self._carry(partial(self._show, camera, jpeg))

    def _show(self, camera: str, jpeg: bytes) -> None:
        self._images[camera] = jpeg
        for viewer in self.viewers:
            if camera == self._camera_of(viewer):
                viewer.put(jpeg)
