"""Sound takes of the mock robot, through its real graph and in real time, so never twice alike."""

import asyncio

import numpy as np
import yaml

from support.product import ROOT
from wsp import graph
from wsp.ros.client import GraphClient
from wsp.ros.driving import _glide, _Progress
from wsp.ros.runtime import Runtime
from wsp.settings.configuration import resolve
from wsp.supervisor import supervise
from wsp_core.control.commands import StepSizes
from wsp_core.records import Command

ROBOTS = ("pair", "ur5e", "franka", "pair_wrist")
_PAIRS = (
    *(("left", "right"), ("down", "up"), ("lift", "delift"), ("close", "open")),
    *((f"{axis}_pos", f"{axis}_neg") for axis in ("roll", "pitch", "yaw")),
)


def record(scratch, robot, seed, count):
    """Runs one graph. Returns the names and bags of its takes, which change mode by turns."""
    choice = {"pair": "mock", "pair_wrist": f"mock:{_with_wrist_camera(scratch)}"}
    values = {"robot": choice.get(robot, f"mock:{robot}"), "bag_root": scratch / "bags"}
    settings = resolve(None, values | {"discovery_timeout": 90.0})
    arms = ["left", "right"] if robot.startswith("pair") else ["left"]

    async def work(namespace):
        runtime, takes = Runtime("script", namespace), []
        client = GraphClient(runtime)
        try:
            progress = _Progress(client)
            await client.connected()
            for number in range(count):
                mode = ("step", "continuous")[number % 2]
                random = np.random.default_rng([seed, ROBOTS.index(robot), number])
                bag = await _take(client, progress, settings, mode, arms, random)
                way = "steps" if mode == "step" else mode
                takes += [(f"mock_{robot}-{way}-wander", bag)] if bag else []
            return takes
        finally:
            client.close()
            runtime.close()

    return asyncio.run(supervise(graph.HEADLESS_NODES, settings, work))


async def _take(client, progress, settings, mode, arms, random):
    """Goes out and comes back, as the mock stays where the last take left it."""
    await client.set_safety("arm")
    take_id = (await client.start("stack_blocks_two__000000", 0, mode)).take_id
    await progress.until(lambda: progress.recorder.take_id == take_id)
    moves = [
        (str(random.choice(arms)), _PAIRS[at], round(random.uniform(0.6, 1.8), 2))
        for at in random.choice(len(_PAIRS), 4, replace=False)
    ]
    script = [(arm, pair[0], scale) for arm, pair, scale in moves]
    script += [(arm, pair[1], scale) for arm, pair, scale in reversed(moves)]
    for number, (arm, name, scale) in enumerate(script, 1):
        command = Command(arm=arm, name=name, scale=scale, source="script", take_id=take_id)
        if mode == "step":
            client.send(command)
            await progress.until_saved(number)
        else:
            await _glide(client, command, StepSizes.model_validate(settings))
    return await client.end("")


def _with_wrist_camera(scratch):
    config = yaml.safe_load((ROOT / "config/mock.yaml").read_text())
    config["cameras"]["left_camera"] = {
        "topic": "/left_camera/image_raw",
        "optical_pose": {"link": "left_camera_optical_frame"},
    }
    (path := scratch / "pair_wrist.yaml").write_text(yaml.safe_dump(config))
    return path
