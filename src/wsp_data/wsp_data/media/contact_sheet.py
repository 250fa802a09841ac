"""Many captioned pictures on one page."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageOps

from wsp_core.world import RgbImage

TILE_PX = (320, 240)

_COLUMNS = 4
_CAPTION_PX, _GAP_PX = 22, 4
_PAPER, _INK, _WARNING = (24, 26, 30), (235, 235, 235), (190, 40, 40)


class Tile(NamedTuple):
    """One picture. A faulty one's caption is on red."""

    picture: RgbImage
    caption: str
    faulty: bool = False


def contact_sheet(tiles: Sequence[Tile]) -> Image.Image:
    """In rows of four."""
    step_px = (TILE_PX[0] + _GAP_PX, TILE_PX[1] + _CAPTION_PX + _GAP_PX)
    columns, rows = min(_COLUMNS, len(tiles)), math.ceil(len(tiles) / _COLUMNS)
    sheet = Image.new("RGB", (columns * step_px[0], rows * step_px[1]), _PAPER)
    pen = ImageDraw.Draw(sheet)
    for number, tile in enumerate(tiles):
        x, y = number % _COLUMNS * step_px[0], number // _COLUMNS * step_px[1]
        sheet.paste(ImageOps.pad(Image.fromarray(tile.picture), TILE_PX, color=_PAPER), (x, y))
        y += TILE_PX[1]
        if tile.faulty:
            pen.rectangle((x, y, x + TILE_PX[0] - 1, y + _CAPTION_PX - 1), _WARNING)
        pen.text((x + 6, y + 5), tile.caption, _INK)
    return sheet
