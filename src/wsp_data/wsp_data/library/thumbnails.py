"""A small picture of how a take ended."""

import io
from collections import deque
from functools import partial

from PIL import Image

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.library import ListedTake
from wsp_data.bags.reader import Bag
from wsp_data.library.memos import remembered
from wsp_data.media.depth import as_rgb
from wsp_data.media.images import decode_image

_SIZE_PX = (128, 96)


def thumbnail(take: ListedTake) -> bytes:
    """The main camera's last frame, as a JPEG. Raises `WspError` if there is none."""
    return remembered(take.bag, "thumbnail", partial(_draw, Bag(take.bag), take.camera))


def _draw(bag: Bag, camera: str) -> bytes:
    if (message := bag.last(topic := topics.image(camera))) is None:  # A crashed bag has no index.
        if not (last := deque(bag.messages(topic), maxlen=1)):
            raise WspError(f"{bag.folder.name} has no frame of {camera}")
        message = last[0].decode()
    picture, stream = Image.fromarray(as_rgb(decode_image(message))), io.BytesIO()
    picture.thumbnail(_SIZE_PX)
    picture.save(stream, "JPEG")
    return stream.getvalue()
