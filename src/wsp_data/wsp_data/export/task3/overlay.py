"""The command and the take's progress, drawn on `teleoperation.mp4` if the take asks for it."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.records import CommandResult
from wsp_core.world import RgbImage

_INK, _PAPER, _ACCENT = (16, 20, 26), (231, 234, 240), (90, 169, 255)


def captioned(frames: Iterable[RgbImage], executed: Sequence[CommandResult]) -> Iterator[RgbImage]:
    """Each of the frames, which are at Task 3's rate, with the command that was running."""
    font, at, last_tick = ImageFont.load_default(), 0, executed[-1].after.tick
    for number, rgb in enumerate(frames):
        tick = number * TASK3_FRAME_TICKS
        while at < len(executed) - 1 and executed[at].after.tick < tick:
            at += 1
        command = executed[at].command
        text = f"{at + 1}/{len(executed)}  {command.arm} {command.name}"
        image = Image.fromarray(rgb)
        draw = ImageDraw.Draw(image)
        draw.rectangle((4, 4, 16 + draw.textlength(text, font), 22), _INK)
        draw.text((10, 7), text, _PAPER, font)
        done = tick / last_tick
        draw.rectangle((0, image.height - 4, image.width * done, image.height), _ACCENT)
        yield np.asarray(image)
