"""Bags to a dataset, over LeRobot's own writer at the same codec settings.

That needs `LEROBOT_PYTHON`. Without it the baseline is decoding and encoding the frames alone.
"""

import json
import os
import subprocess
import time
from fractions import Fraction
from itertools import islice
from pathlib import Path

from wsp.bench.teleop import scripted_bag
from wsp.bench.timing import Comparison, seconds
from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_data.bags.take import load_take
from wsp_data.export.lerobot.dataset import Dataset
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.media.video import decode_jpeg, write_video
from wsp_data.sources.arm_bag import ArmBag

_WRITER = Path(__file__).with_name("lerobot_writer.py")


def measure(folder: Path, *, quick: bool) -> Comparison:
    """Exports a take of 100 commands and three cameras, once."""
    plan = DatasetPlan()
    bag = scripted_bag(folder, 2 if quick else 100)
    start_s = time.perf_counter()
    dataset, source = Dataset(folder / "ours", plan), ArmBag(bag)
    source.spool()
    dataset.add(next(source.episodes(plan.cut)))
    dataset.finish()
    product_s, take = time.perf_counter() - start_s, load_take(bag)

    for camera in take.info.robot.cameras:
        (frames := folder / "frames" / camera.name).mkdir(parents=True)
        jpegs = islice(take.jpegs(camera.name, TASK3_FRAME_TICKS), dataset.frames)
        for row, jpeg in enumerate(jpegs):
            (frames / f"{row:06d}.jpg").write_bytes(jpeg)
    details: dict[str, object] = {"rows": dataset.frames, "cameras": len(take.info.robot.cameras)}
    if python := os.environ.get("LEROBOT_PYTHON"):
        times_s = _lerobot_s(python, folder, plan)
        return Comparison(
            product_s, times_s["default"], 0.8, details | {"LeRobot's seconds": times_s}
        )
    encoding_s = seconds(_encode, folder, plan)
    return Comparison(product_s, encoding_s, 1.15, details | {"baseline": "encoding alone"})


def _lerobot_s(python: str, folder: Path, plan: DatasetPlan) -> dict[str, float]:
    done = subprocess.run(
        [python, "-I", _WRITER, folder, str(plan.crf), str(plan.keyframe_every)],
        env={"HF_HUB_OFFLINE": "1", "HOME": str(folder)},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise WspError(f"LeRobot's writer failed ({cause}): check LEROBOT_PYTHON")
    return dict(json.loads(done.stdout.strip().rpartition("\n")[2]))


def _encode(folder: Path, plan: DatasetPlan) -> None:
    out, fps = folder / "plain.mp4", Fraction(TASK3_FPS)
    for camera in (folder / "frames").iterdir():
        frames = (decode_jpeg(path.read_bytes()) for path in sorted(camera.iterdir()))
        write_video(out, frames, fps, keyframe_every=plan.keyframe_every, crf=plan.crf)
