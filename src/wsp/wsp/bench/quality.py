"""`wsp quality` over decoding the same pictures once, for a bag and for its LeRobot export.

The result is the worse of the two ratios. Ten times the takes must need no more memory.
"""

import shutil
from collections import deque
from pathlib import Path
from statistics import median

from wsp.bench.teleop import scripted_bag
from wsp.bench.timing import Comparison, seconds, timed_command
from wsp.workflows.api import export, quality
from wsp_core import topics
from wsp_core.io.files import link_or_copy
from wsp_data.bags.reader import Bag
from wsp_data.library.database import Database
from wsp_data.media.images import decode_image
from wsp_data.media.video import read_video

_MOST_GROWTH = 1.1


def _decode_bag(bag: Path) -> None:
    for message in Bag(bag).messages():
        if message.topic.endswith(topics.image("")):
            decode_image(message.decode())


def _decode_dataset(dataset: Path) -> None:
    for path in dataset.rglob("*.mp4"):
        deque(read_video(path), maxlen=0)


def _copies(bag: Path, folder: Path, count: int) -> list[Path]:
    """Under new names, of which the cache knows nothing."""
    return [
        shutil.copytree(
            bag, folder / str(n), copy_function=lambda a, b: link_or_copy(Path(a), Path(b))
        )
        for n in range(count)
    ]


def _peak_mb(bag: Path, folder: Path, count: int) -> int:
    _copies(bag, folder, count)
    peak_mb = timed_command(["quality", folder], "wsp quality failed: see the message above")[1]
    Database(folder).delete()
    return peak_mb


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of five runs, on a take of 100 commands and the default three cameras."""
    bag, dataset = scripted_bag(folder, 2 if quick else 100), folder / "dataset"
    export(bag, dataset)
    runs = [
        (
            *(seconds(quality, copy), seconds(_decode_bag, copy)),
            *(seconds(quality, dataset), seconds(_decode_dataset, dataset)),
        )
        for copy in _copies(bag, folder / "timed", 1 if quick else 5)
    ]
    Database(folder / "timed").delete()
    times_s = list(map(median, zip(*runs, strict=True)))
    pairs = {"bag": times_s[:2], "dataset": times_s[2:]}
    counts = (1, 2) if quick else (5, 50)
    few_mb, many_mb = (_peak_mb(bag, folder / f"{count} takes", count) for count in counts)
    details = {f"{name}, s": f"{a:.2f} / {b:.2f} = {a / b:.2f}" for name, (a, b) in pairs.items()}
    details[f"MB for {counts[0]} and {counts[1]} takes"] = f"{few_mb}, {many_mb}"
    ours_s, decoding_s = max(pairs.values(), key=lambda pair: pair[0] / pair[1])
    return Comparison(ours_s, decoding_s, 1.5, details, holds=many_mb <= _MOST_GROWTH * few_mb)
