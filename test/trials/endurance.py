"""`PYTHONPATH=test python -m trials.endurance FOLDER MINUTES`

Records one continuous take, and prints the nodes' memory and the delay for each twelfth of it.
"""

import json
import math
import signal
import struct
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from support.product import Teleop
from support.sockets import Client
from wsp.graph import TELEOP_NODES
from wsp_data.audit.takes import LinkLog
from wsp_data.bags.take import load_take

PARTS = 12
INPUT_PERIOD_S = 1 / 30


def circle(client, until_s):
    """Moves the left arm round a circle of 3 cm, and confirms each picture as a page does."""
    while (now_s := time.time()) < until_s:
        speed_m_s = [0.03 * math.cos(now_s), 0, 0.03 * math.sin(now_s)]
        client.send(
            "drive", arms=[{"arm": "left", "linear_m_s": speed_m_s}], sampled_ms=now_s * 1e3
        )
        with suppress(TimeoutError):
            while True:
                data = client.socket.recv(max(0, now_s + INPUT_PERIOD_S - time.time()))
                if isinstance(data, bytes):
                    confirm(client, data)


def confirm(client, picture):
    (size,), now_ms = struct.unpack_from("<I", picture, 4), time.time() * 1e3
    times = {"received_ms": now_ms, "displayed_ms": now_ms, "offset_ms": 0, "uncertainty_ms": 0}
    client.send("shown", shown={"sequence": json.loads(picture[8 : 8 + size])["sequence"], **times})


def main(folder, minutes):
    folder, part_s = Path(folder).absolute(), float(minutes) * 60 / PARTS
    flags = ("--mode", "continuous", "--cameras", "head_camera")
    with (
        Teleop(folder, folder / "episodes", *flags) as teleop,
        Client(teleop.url, "ws?detail&view=flat") as client,
    ):
        client.send("drive", arms=[])  # A new take waits for an input at rest.
        nodes = {name: teleop.node(name) for name in TELEOP_NODES}
        for _ in range(PARTS):
            circle(client, time.time() + part_s)
            memory_mb = {name: node.memory_info().rss >> 20 for name, node in nodes.items()}
            print("memory, MB:", json.dumps(memory_mb), flush=True)
        began_s = time.monotonic()
        client.send("finish")
        while '"type": "ended"' not in (ended := str(client.socket.recv())):
            pass
        print(f"Finish took {time.monotonic() - began_s:.0f} s:", ended)
    take = load_take(Path(json.loads(ended)["bag"]))
    stages = LinkLog.of(take).stages()
    for stage in ("input", "video"):
        times_s, delays_ms = np.transpose(stages[stage])
        parts = [delays_ms[times_s // part_s == part] for part in range(PARTS)]
        for share in (50, 95):
            figures = [round(np.percentile(part, share), 1) for part in parts if len(part)]
            print(f"{stage} delay, ms, percentile {share}:", *figures)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops its graph too.
    main(*sys.argv[1:])
