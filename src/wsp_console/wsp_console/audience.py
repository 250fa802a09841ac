"""Everyone who is connected, and which messages each of them gets."""

import json

from wsp_console.backend import Json
from wsp_console.viewer import Viewer


class Audience:
    """A plain viewer gets Task 3's messages alone, in Task 3's order. A detailed one gets all."""

    def __init__(self) -> None:
        self.viewers: set[Viewer] = set()
        self.main_camera = ""
        self._images: dict[str, bytes] = {}
        self._milestone: tuple[object, ...] = ()

    def join(self, viewer: Viewer) -> None:
        self.viewers.add(viewer)
        jpeg = self._images.get(viewer.camera or self.main_camera)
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

    def show(self, camera: str, jpeg: bytes) -> None:
        self._images[camera] = jpeg
        for viewer in self.viewers:
            if camera == (viewer.camera or self.main_camera):
                viewer.put(jpeg)
