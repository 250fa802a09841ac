"""Reading text files as people save them."""

import codecs
from pathlib import Path

from wsp_core.errors import WspError


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 with a byte-order mark, with any kind of line ending."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise WspError(f"cannot read {path} ({error.strerror}): check the path") from error
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise WspError(f"{path} is not UTF-8 at byte {error.start}: save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")
