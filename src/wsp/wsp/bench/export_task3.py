"""A bag to a take folder, over decoding and encoding its frames alone."""

from fractions import Fraction
from pathlib import Path

from wsp.bench.teleop import scripted_bag
from wsp.bench.timing import Comparison, of_medians, seconds
from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS
from wsp_data.bags.take import load_take
from wsp_data.export.task3.export import export_take
from wsp_data.media.video import decode_jpeg, write_video


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Takes the medians of five runs on a take of 100 commands."""
    bag = scripted_bag(folder, 2 if quick else 100)
    jpegs = list(load_take(bag).jpegs("head_camera", TASK3_FRAME_TICKS))

    def export(run: int) -> None:
        export_take(bag, folder / f"out-{run}", allow_scripted=True)

    def encode() -> None:
        write_video(folder / "plain.mp4", map(decode_jpeg, jpegs), Fraction(TASK3_FPS))

    pairs = [(seconds(export, run), seconds(encode)) for run in range(1 if quick else 5)]
    return of_medians(pairs, 1.1, {"frames": len(jpegs)})
