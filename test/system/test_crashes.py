"""Kills, truncation, full disks and lost messages, with both bag writers."""

import json
import random
import re
import resource
import shutil
import time
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from wsp_msgs import msg, srv

from support.bags import read_bag
from support.page import Console
from support.product import (
    EPISODE,
    ROOT,
    SMALL,
    Running,
    Teleop,
    command_line,
    digest,
    is_running,
    wait_until,
    wsp,
)
from support.ros import Peer
from support.sockets import Client
from wsp.recording.bag_writers import choose_writer
from wsp_core.errors import WspError
from wsp_data.bags import folders
from wsp_data.bags.reader import Bag
from wsp_data.bags.recovery import recover
from wsp_data.export.task3.validation import validate_path

SAMPLE = ROOT / "bags" / "sample"
NAMES = ["lift", "right", "close", "delift", "left", "open"] * 10
no_rosbag2 = pytest.mark.skipif(not find_spec("rosbag2_py"), reason="rosbag2_py is not installed")
writers = pytest.mark.parametrize("writer", ["mcap", pytest.param("rosbag2_py", marks=no_rosbag2)])


def kill(processes):
    for process in processes:
        process.suspend()  # So that none sees another go.
    for process in processes:
        process.kill()
    wait_until(lambda: not any(map(is_running, processes)), "the processes to end")


def kill_all(running):
    kill([psutil.Process(running.process.pid), *running.descendants()])


@writers
@pytest.mark.parametrize("victim", ["recorder", "simulator", "validator", "all"])
def test_every_command_shown_as_saved_outlives_a_kill(tmp_path, episode_root, writer, victim):
    chance = random.Random(f"{writer} {victim}")
    (tmp_path / "script").write_text("\n".join(f"left {name}" for name in NAMES))
    flags = ("--episode-id", EPISODE, "--bag-root", tmp_path, "--episode-root", episode_root)
    line = command_line("drive", tmp_path / "script", *flags, *SMALL, "--bag-writer", writer)
    with Running(line) as drive:
        bag = Path(drive.expect(r"recording (/\S+)")[1])
        drive.expect(rf"saved {chance.randint(1, 12)}\n")
        time.sleep(chance.random() * 0.1)  # Anywhere in a command. Nothing depends on where.
        kill_all(drive) if victim == "all" else drive.node(victim).kill()
        drive.wait()
    saved, before = int(re.findall(r"^saved (\d+)", drive.output, re.M)[-1]), digest(bag)

    recovered = recover(bag)
    assert digest(bag) == before
    commands = read_bag(recovered.folder)["/wsp/commands"]
    assert saved <= len(commands) == recovered.commands < len(NAMES)
    assert [command.name for command in commands] == NAMES[: len(commands)]
    assert validate_path(recovered.folder)["failures"] == []
    assert recover(bag).folder == recovered.folder


@writers
def test_a_bag_cut_off_anywhere_gives_every_command_that_was_flushed(tmp_path, writer):
    source, live = Bag(SAMPLE), tmp_path / "live"
    messages, writing = list(source.messages())[:-1], choose_writer(writer)[1](live)
    for topic in source.topics.values():
        writing.add_topic(topic)
    file, sizes, results = Bag(live).files[0], [], {}
    # In order of time, so that a verdict is the last of its command.
    for message in sorted(messages, key=lambda m: (m.stamp_ns, m.topic == "wsp/verdicts")):
        writing.write(f"/{message.topic}", message.stamp_ns, message.cdr)
        if message.topic == "wsp/verdicts":
            writing.flush()
            sizes.append(file.stat().st_size)
    offsets = [0, 7, sizes[2] - 1, sizes[2], *random.Random(writer).sample(range(sizes[-1]), 8)]
    for offset in offsets:
        crashed = shutil.copytree(live, tmp_path / str(offset))
        (crashed / file.name).write_bytes(file.read_bytes()[:offset])
        flushed = sum(size <= offset for size in sizes)
        try:
            results[offset] = recover(crashed)
        except WspError as error:
            assert flushed == 0 and "nothing to recover" in str(error)
            continue
        assert flushed <= results[offset].commands <= flushed + 1  # Its index may be all it lacks.
        assert len(read_bag(results[offset].folder)["/wsp/verdicts"]) == results[offset].commands
        assert validate_path(results[offset].folder)["failures"] == []
    writing.abandon()
    assert len(results) >= 8


def test_recover_leaves_a_whole_bag_and_mends_a_closed_one_that_was_cut(tmp_path):
    whole = wsp("recover", shutil.copytree(SAMPLE, tmp_path / "bag"), "--json").json
    assert (whole["bag"], whole["was_whole"]) == (str(tmp_path / "bag"), True)
    (file,) = (tmp_path / "bag").glob("*.mcap")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    (tmp_path / "bag" / "review.json").write_text('{"label": "bad"}')
    cut = wsp("recover", tmp_path / "bag", "--json").json
    assert "bad" in Path(cut["bag"], "review.json").read_text()
    assert 0 < cut["commands"] < whole["commands"]
    assert wsp("replay", cut["bag"], "--json").json["identical"]


def test_a_crash_while_a_bag_is_rewritten_is_rolled_back(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / ".previous-bag")
    (tmp_path / "bag").mkdir()
    (tmp_path / "bag" / "bag_0.mcap").write_bytes(b"half")
    assert recover(tmp_path / "bag").was_whole
    assert digest(tmp_path / "bag") == digest(SAMPLE)
    with pytest.raises(OSError), folders.replacing(tmp_path / "bag"):
        raise OSError("no space")
    assert digest(tmp_path / "bag") == digest(SAMPLE)


@writers
def test_after_a_crash_the_console_offers_to_go_on(tmp_path, episode_root, browser, writer):
    flags = (*SMALL, "--allow-scripted", "--bag-writer", writer)
    with Teleop(tmp_path, episode_root, *flags, "--frame-id", 7) as teleop:
        with Client(teleop.url) as client:
            for name in ("lift", "up", "right"):
                take_id = client.do("left", name)["take_id"]
            client.undo()
            client.do("left", "left")
        kill_all(teleop)
    original = digest(teleop.bag_root / take_id)

    with Teleop(tmp_path, episode_root, *flags) as teleop, Console(browser, teleop.url) as console:
        page = console.page
        assert "recovered 3 commands" in teleop.output
        expect(page.locator("#notice")).to_contain_text("interrupted after 3 commands")
        page.click("#continue")
        expect(page.locator("#command-3")).to_contain_text("left · left")
        expect(page.locator("#arm-figures")).to_contain_text("holds red block")
        console.wait_until_live()
        page.keyboard.press("Backspace")
        expect(page.locator("#saved")).to_have_text("2 saved")
        console.sent = 2
        assert console.press("s") == ("left · down", "pass")
        page.click("#export")
        expect(page.locator("#toast")).to_contain_text("Exported and valid")
        assert [t["commands"] for t in teleop.get("api/takes")["takes"]] == [3]
    trace = json.loads((teleop.output_root / take_id / "teleoperation_trace.json").read_text())
    assert (trace["commands"], trace["undos"]) == (["lift", "up", "down"], 2)
    assert wsp("replay", teleop.bag_root / f"{take_id}_recovered").returncode == 0
    assert digest(teleop.bag_root / take_id) == original


@writers
def test_a_failing_disk_stops_the_take_and_keeps_it(tmp_path, episode_root, writer):
    flags = (*SMALL, "--low-space-mb", 10**9, "--bag-writer", writer)
    with Teleop(tmp_path, episode_root, *flags) as teleop, Client(teleop.url) as client:
        status = client.do("left", "lift")
        assert "MB are free" in status["warning"]
        size = Bag(teleop.bag_root / status["take_id"]).files[0].stat().st_size
        recorder, limit = teleop.node("recorder"), resource.RLIMIT_FSIZE
        recorder.rlimit(limit, (size + 100, resource.RLIM_INFINITY))
        message = client.ask("command", "error", command="up")["message"]
        assert "File too large" in message and "1 commands are kept" in message
        wait_until(lambda: teleop.get("status")["state"] == "closed", "the take to end")

        recorder.rlimit(limit, (resource.RLIM_INFINITY,) * 2)
        client.send("continue", take_id=status["take_id"])
        while True:  # The command that was cut short may still be reported.
            data = client.socket.recv(timeout=90)
            if isinstance(data, str) and json.loads(data).get("state") == "ready":
                break
        assert client.do("left", "up")["saved"] == 2
        bag = client.ask("finish", "ended")["bag"]
    assert validate_path(Path(bag))["failures"] == []


def test_a_take_stops_before_the_disk_is_full(tmp_path, episode_root):
    least_mb = (shutil.disk_usage(tmp_path).free >> 20) + 10_000
    (tmp_path / "script").write_text("left lift")
    flags = ("--episode-id", EPISODE, "--bag-root", tmp_path, "--episode-root", episode_root)
    done = wsp("drive", tmp_path / "script", *flags, *SMALL, "--least-space-mb", least_mb)
    assert done.returncode == 2 and "make room" in done.stderr


def test_with_a_stalled_recorder_stored_plus_lost_is_sent(tmp_path, episode_root):
    flags = ("--cameras", "head_camera", "--head-camera-size", "32x24", "--gripper-step", 1)
    with Teleop(tmp_path, episode_root, *flags) as teleop, Peer() as peer:
        states = peer.listen(msg.SceneState, "/wsp/scene_state", 5000)
        verdicts = peer.listen(msg.Verdict, "/wsp/verdicts")
        commands = peer.publisher(msg.Command, "/wsp/commands")
        teleop.node("recorder").suspend()
        for name in ["close", "open"] * 15:
            commands.publish(msg.Command(arm="left", name=name))
        peer.until(lambda: len(verdicts) == 30)
        teleop.node("recorder").resume()
        bag = Path(peer.call(srv.EndTake, "/wsp/finish_take").bag)
    topics, sent = read_bag(bag), states[-1].tick // 5 + 1
    end = json.loads(topics["/wsp/take"][-1].end_json)
    lost = sent - len(topics["/wsp/scene_state"])
    assert end["sent"]["wsp/scene_state"] == sent > 1000
    messages = [failure["message"] for failure in validate_path(bag)["failures"]]
    assert f"{lost} messages of /wsp/scene_state were lost" in messages
