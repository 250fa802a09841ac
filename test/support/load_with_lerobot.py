"""Run under LeRobot's own Python: prints what its loader gives for some rows."""

import json
import sys

from lerobot.datasets import LeRobotDataset

dataset = LeRobotDataset("local/test", root=sys.argv[1], video_backend="pyav")
found = []
for index in range(0, len(dataset), 7):
    item = dataset[len(dataset) - 1 - index]
    stripes = item["observation.images.head_camera"][1, 32, 4::8]
    number = sum(int(value > 0.5) << n for n, value in enumerate(stripes))
    found.append(
        [number, item["observation.state"][0].item(), item["action"][0].item(), item["task"]]
    )
print(json.dumps(found))
