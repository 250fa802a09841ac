"""Run as a script under LeRobot's Python: times its writer, in both of its ways, on JPEG files."""

import json
import sys
import time
from pathlib import Path

import numpy as np
from lerobot.configs.video import RGBEncoderConfig
from lerobot.datasets import LeRobotDataset
from PIL import Image


def _write_s(folder: Path, crf: int, keyframe_every: int, *, streaming: bool) -> float:
    cameras = {
        f"observation.images.{p.name}": sorted(p.iterdir()) for p in (folder / "frames").iterdir()
    }
    vectors = dict.fromkeys(("action", "observation.state"), np.zeros(14, np.float32))
    features: dict[str, object] = {
        key: {"dtype": "float32", "shape": (14,), "names": None} for key in vectors
    }
    for key, files in cameras.items():
        shape = (*Image.open(files[0]).size[::-1], 3)
        features[key] = {"dtype": "video", "shape": shape, "names": ["height", "width", "channels"]}
    start_s = time.perf_counter()
    dataset = LeRobotDataset.create(
        "local/bench",
        fps=10,
        features=features,
        root=folder / f"theirs-{streaming}",
        video_backend="pyav",
        rgb_encoder=RGBEncoderConfig(vcodec="h264", crf=crf, g=keyframe_every, preset="veryfast"),
        streaming_encoding=streaming,
        encoder_queue_maxsize=100_000,  # Or it would drop frames.
    )
    for row in zip(*cameras.values(), strict=True):
        pictures = {
            key: np.asarray(Image.open(path)) for key, path in zip(cameras, row, strict=True)
        }
        dataset.add_frame({**pictures, **vectors, "task": "bench"})
    dataset.save_episode()
    dataset.finalize()
    return round(time.perf_counter() - start_s, 2)


if __name__ == "__main__":
    settings = (Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
    ways = {"default": False, "streaming": True}
    print(json.dumps({name: _write_s(*settings, streaming=on) for name, on in ways.items()}))
