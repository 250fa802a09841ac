"""Run under LeRobot's own Python: merges an export with a recording, and deletes episodes.

For each result, it prints every row's state beside the number that the row's frame spells.
"""

import json
import sys
from pathlib import Path

import numpy as np
from lerobot.configs.video import RGBEncoderConfig
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_tools import delete_episodes, merge_datasets

KEY = "observation.images.head_camera"
root, codec = Path(sys.argv[1]), sys.argv[2]


def load(name):
    return LeRobotDataset(f"local/{name}", root=root / name, video_backend="pyav")


def record(names):
    vector = {"dtype": "float32", "shape": (14,), "names": names}
    camera = {"dtype": "video", "shape": (64, 96, 3), "names": ["height", "width", "channels"]}
    features = {"action": vector, "observation.state": vector, KEY: camera}
    encoder = {"rgb_encoder": RGBEncoderConfig(vcodec="h264")} if codec == "h264" else {}
    dataset = LeRobotDataset.create("local/theirs", 25, features, root / "theirs", **encoder)
    for first in (3000, 3100):
        for number in range(first, first + 15):
            stripes = np.repeat([(number >> n & 1) * 255 for n in range(12)], 8).astype(np.uint8)
            values = np.full(14, number, np.float32)
            picture = np.tile(stripes[None, :, None], (64, 1, 3))
            dataset.add_frame(
                {"action": values, "observation.state": values, KEY: picture, "task": "Theirs"}
            )
        dataset.save_episode()
    dataset.finalize()


def rows(name):
    dataset, found = load(name), []
    for item in (dataset[index] for index in range(len(dataset))):
        number = sum(int(value > 0.5) << n for n, value in enumerate(item[KEY][1, 32, 4::8]))
        found.append([int(item["observation.state"][0]), number])
    return found


record(load("ours").meta.features["action"]["names"])
for name, parts in (("merged", ("ours", "theirs")), ("merged_after", ("theirs", "ours"))):
    merge_datasets(list(map(load, parts)), f"local/{name}", root / name)
for name, source in (("deleted", "ours"), ("merged_and_deleted", "merged")):
    delete_episodes(load(source), [1], root / name, f"local/{name}")
names = ("ours", "merged", "merged_after", "deleted", "merged_and_deleted")
print(json.dumps({name: rows(name) for name in names}))
