"""`PYTHONPATH=test python -m trials.soak FOLDER ROUNDS [FIRST]`

Kills wsp at random moments, and checks that nothing is lost.
"""

import json
import random
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from contextlib import suppress
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from subprocess import TimeoutExpired

import psutil
from websockets.exceptions import ConnectionClosed

import wsp
from support.commands import wsp as in_process
from support.product import (
    SMALL,
    Running,
    Teleop,
    command_line,
    digest,
    is_running,
    kill,
    wait_until,
)
from support.sockets import Client
from wsp_data.bags.recovery import recover
from wsp_data.bags.take import load_take

STEPS = ("lift", "right", "close", "delift", "left", "open")
MOST_ROUNDS_IN_A_FOLDER = 20  # Each start recovers what the round before it left there.


def kill_some(running, chance):
    """Kills one of its processes, or all. Returns which, once every one of them has ended."""
    with suppress(psutil.NoSuchProcess):  # An export may be done already.
        top = psutil.Process(running.process.pid)
        everyone = [top, *running.descendants()]
        victims = everyone if chance.random() < 0.3 else [chance.choice([top, *top.children()])]
        names = [word for word in victims[0].cmdline() if word.startswith("wsp.nodes.")]
        kill(victims)
        running.wait()
        wait_until(lambda: not any(map(is_running, everyone)), "the others to end")
        return "all" if victims is everyone else names[0][10:] if names else "a process"
    return "none"


def drive(client, is_continuous, seconds):
    """Keeps the arm moving until so long after something is saved. Returns the steps sent."""
    sent, names, until_s = [], cycle(STEPS), time.monotonic() + 60
    while (left_s := until_s - (now_s := time.monotonic())) > 0:
        until_s = min(until_s, now_s + seconds) if saved(client) else until_s
        if is_continuous:  # Now and then it rests, as a new take waits for that.
            arm = {"arm": "left", "linear_m_s": [0, 0, (0.05, -0.05, 0)[int(3 * now_s) % 3]]}
            client.send("drive", arms=[arm])
        elif len(sent) < saved(client) + 3:
            sent.append(next(names))
            client.send("command", arm="left", command=sent[-1], scale=0.5)
        listen(client, min(left_s, 0.02))
    return sent


def listen(client, seconds):
    until_s = time.monotonic() + seconds
    with suppress(TimeoutError, ConnectionClosed):
        while True:
            data = client.socket.recv(timeout=max(0, until_s - time.monotonic()))
            client.seen += [json.loads(data)] if isinstance(data, str) else []


def saved(client):
    return max(message.get("saved") or 0 for message in client.seen)


def kill_a_take(folder, episodes, chance, *, mock=False, mode=""):
    mode = mode or chance.choice(["step", "continuous"])
    flags = ("--robot", "mock") if mock else SMALL
    earlier = {bag: digest(bag) for bag in folder.glob("bags/[!.]*")}
    with Teleop(folder, episodes, *flags, "--mode", mode) as teleop:
        client = Client(
            teleop.url, "ws?detail"
        ).__enter__()  # It gets every status, as a page does.
        if mock:
            client.send("arm")
            wait_until(lambda: teleop.get("status")["safety"]["armed"], "the mock to be armed")
        sent = drive(client, mode == "continuous", chance.uniform(0, 2))
        victim = kill_some(teleop, chance)
        listen(client, 90)  # Until the socket closes: all that was on its way was shown too.
    assert {bag: digest(bag) for bag in earlier} == earlier
    take = load_take(recover(folder / "bags" / client.first["take_id"]).folder)
    assert 0 < saved(client) <= len(take.results)
    # The mock is the camera too, so a take that outlives it is right to say that frames stopped.
    problems = [p for p in take.problems() if victim != "mock_robot" or "gave no frame" not in p]
    assert set(problems) <= {take.pace.describe()}, problems  # A busy machine loses only time.
    if mode == "step":
        assert [result.command.name for result in take.results] == sent[: len(take.results)]
    return victim, saved(client)


@cache
def sources(folder):
    """Three takes, and the seconds that each export of them lasts."""
    shutil.rmtree(folder, ignore_errors=True)  # Those of a run that was stopped.
    with wsp.Session(bag_root=folder, cameras="head_camera", head_camera_size="160x120") as session:
        for seed in range(3):
            session.start("stack_blocks_two", seed=seed)
            for name in STEPS:
                session.step("left", name)
    bags, began_s = sorted(folder.glob("[!.]*")), time.monotonic()
    Running(command_line("export", "lerobot", *bags, "--out", folder / ".timed")).wait()
    return bags, dict.fromkeys(("lerobot", "task3"), time.monotonic() - began_s)


def kill_an_export(folder, episodes, chance):
    bags, lasts_s = sources(episodes.with_name("soak-sources"))
    shutil.rmtree(out := folder / "export", ignore_errors=True)
    kind = chance.choice([("lerobot",), ("task3", "--allow-scripted")])

    def verified_videos():
        found = in_process("verify", out, "--bag-root", bags[0].parent, "--json").json
        assert found.get("problems") == [], found
        return found["videos"]

    assert in_process("export", *kind, bags[0], "--out", out).returncode == 0
    of_one = verified_videos()
    with Running(command_line("export", *kind, *bags, "--out", out)) as export:
        began_s = time.monotonic()
        with suppress(TimeoutExpired):  # Before 0.3 of its time, Python is only starting.
            export.process.wait(chance.uniform(0.3, 1) * lasts_s[kind[0]])
            lasts_s[kind[0]] = time.monotonic() - began_s  # It ended first, so aim earlier.
        victim = kill_some(export, chance)
    if victim == "none":
        return kill_an_export(folder, episodes, chance)
    assert verified_videos() >= of_one
    assert in_process("export", *kind, *bags, "--out", out).returncode == 0
    assert verified_videos() == len(bags) * of_one
    return victim, 0


KINDS = {
    "steps": partial(kill_a_take, mode="step"),
    "continuous": partial(kill_a_take, mode="continuous"),
    "mock": partial(kill_a_take, mock=True),
    "export": kill_an_export,
}


def run_round(root, number):
    kind = list(KINDS)[number % len(KINDS)]
    (place := root / str(number // MOST_ROUNDS_IN_A_FOLDER)).mkdir(exist_ok=True)
    try:
        victim, shown = KINDS[kind](place, root / "episodes", random.Random(number))
    except Exception:  # noqa: BLE001 - it is counted, and the others still run.
        print(f"round {number} ({kind}) failed: {traceback.format_exc()}", flush=True)
        victim, shown = "FAILED", 0
    return {"round": number, "kind": kind, "killed": victim, "saved": shown}


def main(folder, rounds, first=0):
    """Each round adds a line to rounds.jsonl, so a run that was stopped goes on from there."""
    (root := Path(folder).absolute()).mkdir(parents=True, exist_ok=True)
    with (root / "rounds.jsonl").open("a+", buffering=1) as log:
        log.seek(0)
        done = {row["round"]: row for row in map(json.loads, log)}
        for number in sorted({*range(int(first), int(first) + int(rounds))} - done.keys()):
            done[number] = run_round(root, number)
            print(json.dumps(done[number]), file=log)
    counts = {kind: Counter() for kind in KINDS}
    for row in done.values():
        counts[row["kind"]].update({"rounds": 1, row["killed"]: 1, "shown as saved": row["saved"]})
    print(json.dumps(counts, indent=1))
    return any(found["FAILED"] for found in counts.values())


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it stops its graph too.
    sys.exit(main(*sys.argv[1:]))
