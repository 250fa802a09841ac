"""Any take on its way into a bag."""

import shutil
from collections import Counter
from pathlib import Path

from wsp_data.bags import folders
from wsp_data.bags.writer import BagWriter


class Recording:
    """An open bag. Writing raises OSError, and what was flushed then stays, as after a crash."""

    def __init__(self, folder: Path, writer: BagWriter) -> None:
        self.folder = folder
        self.writer = writer
        self.stored: Counter[str] = Counter()  # Messages by topic.

    def write(self, topic: str, stamp_ns: int, cdr: bytes) -> None:
        """Stores a serialised message. `topic` has no leading slash."""
        self.writer.write(f"/{topic}", stamp_ns, cdr)
        self.stored[topic] += 1

    def put_away(self, *, empty: bool, discarded: bool) -> Path | None:
        """Once the writer is closed: removes an empty bag, or says where the bag now lies."""
        if empty:
            shutil.rmtree(self.folder)
            return None
        if discarded:
            return folders.move_take(self.folder, self.folder.parent / folders.BIN_FOLDER)
        return self.folder
