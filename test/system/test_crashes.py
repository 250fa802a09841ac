"""Kills, full disks and lost messages, with both bag writers."""

import json
import random
import re
import resource
import shutil
import signal
import time
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from wsp_msgs import msg, srv

from support.bags import read_bag
from support.commands import wsp as in_process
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
    kill,
    suspended,
    wait_until,
)
from support.ros import Peer
from support.sockets import Client
from support.writers import WRITERS, writers
from trials import soak
from wsp.workflows.checking import validate
from wsp_data.bags.reader import Bag
from wsp_data.bags.recovery import recover

NAMES = ["lift", "right", "close", "delift", "left", "open"] * 10
DEATHS = {
    "recorder": (signal.SIGKILL, "it was killed (SIGKILL), by someone or for lack of memory"),
    "simulator": (signal.SIGSEGV, "it was ended by SIGSEGV"),
}


def kill_all(running):
    kill([psutil.Process(running.process.pid), *running.descendants()])


@writers
@pytest.mark.parametrize("victim", ["recorder", "simulator", "all"])
def test_every_command_shown_as_saved_outlives_a_kill(tmp_path, episode_root, writer, victim):
    chance = random.Random(f"{writer} {victim}")
    (tmp_path / "script").write_text("\n".join(f"left {name}" for name in NAMES))
    flags = ("--episode-id", EPISODE, "--bag-root", tmp_path, "--episode-root", episode_root)
    line = command_line("drive", tmp_path / "script", *flags, *SMALL, "--bag-writer", writer)
    with Running(line) as drive:
        bag = Path(drive.expect(r"recording (/\S+)")[1])
        drive.expect(rf"saved {chance.randint(1, 12)}\n")
        time.sleep(chance.random() * 0.1)  # Anywhere in a command. Nothing depends on where.
        if victim == "all":
            kill_all(drive)
            drive.wait()
        else:
            processes, (cause, words) = drive.descendants(), DEATHS[victim]
            drive.node(victim).send_signal(cause)
            assert drive.wait() == 1 and not any(map(is_running, processes))
            assert drive.output.endswith(f"wsp: the {victim} node stopped: {words}\n")
    saved, before = int(re.findall(r"^saved (\d+)", drive.output, re.M)[-1]), digest(bag)

    recovered = recover(bag)
    assert digest(bag) == before
    commands = read_bag(recovered.folder)["/wsp/commands"]
    assert saved <= len(commands) == recovered.commands < len(NAMES)
    assert [command.name for command in commands] == NAMES[: len(commands)]
    assert validate(recovered.folder).failures == []
    assert recover(bag).folder == recovered.folder


@pytest.mark.parametrize("kind", ["continuous", "mock", "export"])  # Steps are killed above.
def test_a_round_of_the_soak_loses_nothing(tmp_path, episode_root, kind):
    soak.KINDS[kind](tmp_path, episode_root, random.Random(2))


@pytest.fixture(scope="class")
def teleop(tmp_path_factory, episode_root, writer):
    folder = tmp_path_factory.mktemp("faults")
    # After its usual 20 s, DDS would take a stalled recorder for dead.
    lease = "<leaseDuration><sec>300</sec></leaseDuration></discovery_config>"
    profile = (ROOT / "config/fastdds.xml").read_text().replace("</discovery_config>", lease)
    (folder / "dds.xml").write_text(profile)
    env = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(folder / "dds.xml")}
    flags = (*SMALL, "--bag-writer", writer, "--low-space-mb", 10**9, "--gripper-step", 1)
    with Teleop(folder, episode_root, *flags, env=env) as running:
        yield running


@pytest.mark.parametrize("writer", WRITERS, scope="class")
class TestOneGraph:
    """The last test kills it."""

    def test_a_failing_disk_stops_the_take_and_keeps_it(self, teleop):
        with Client(teleop.url) as client:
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
        assert validate(Path(bag)).failures == []

    def test_the_recorders_refusal_of_a_take_reaches_the_operator(self, teleop):
        with Client(teleop.url) as client:
            client.start(EPISODE)
            client.do("left", "lift")
            client.ask("finish", "ended")
            away = teleop.bag_root.rename(teleop.bag_root.with_name("away"))
            teleop.bag_root.touch()
            try:
                refusal = client.ask("start_session", "error", episode_id=EPISODE)
            finally:
                teleop.bag_root.unlink()
                away.rename(teleop.bag_root)
        assert "--bag-root" in refusal["message"]

    def test_with_a_stalled_recorder_stored_plus_lost_is_sent(self, teleop):
        with Peer() as peer:
            verdicts = peer.listen(msg.Verdict, "/wsp/verdicts")
            commands = peer.publisher(msg.Command, "/wsp/commands")
            results = peer.listen(msg.CommandResult, "/wsp/command_results")
            assert peer.call(srv.StartTake, "/wsp/start_take", episode_id=EPISODE).success
            with suspended(teleop.node("recorder")):
                for name in ["close", "open"] * 15:
                    commands.publish(msg.Command(arm="left", name=name))
                peer.until(lambda: len(verdicts) == 30)
            peer.until(lambda: results and results[-1].index == 30)  # Topics do not keep step.
            bag = Path(peer.call(srv.EndTake, "/wsp/finish_take").bag)
        topics, sent = read_bag(bag), results[-1].after.tick // 5 + 1
        end = json.loads(topics["/wsp/take"][-1].end_json)
        lost = sent - len(topics["/wsp/scene_state"])
        assert end["sent"]["wsp/scene_state"] == sent > 1000
        messages = [failure["message"] for failure in validate(bag).as_json()["failures"]]
        assert f"{lost} messages of /wsp/scene_state were lost" in messages

    def test_after_a_crash_the_console_offers_to_go_on(
        self, teleop, tmp_path, episode_root, browser, writer
    ):
        with Client(teleop.url) as client:
            take_id = client.start(EPISODE, 7)["take_id"]
            for name in ("lift", "up", "right"):
                client.do("left", name)
            client.undo()
            client.do("left", "left")
        kill_all(teleop)
        # Away from the other tests' takes.
        original = digest(shutil.copytree(teleop.bag_root / take_id, tmp_path / "bags" / take_id))

        flags = (*SMALL, "--allow-scripted", "--bag-writer", writer)
        with (
            Teleop(tmp_path, episode_root, *flags) as restarted,
            Console(browser, restarted.url) as console,
        ):
            page = console.page
            assert "recovered 3 commands" in restarted.output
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
            assert [t["commands"] for t in restarted.get("api/takes")["takes"]] == [3]
        trace = json.loads(
            (restarted.output_root / take_id / "teleoperation_trace.json").read_text()
        )
        assert (trace["commands"], trace["undos"]) == (["lift", "up", "down"], 2)
        assert in_process("replay", restarted.bag_root / f"{take_id}_recovered").returncode == 0
        assert digest(restarted.bag_root / take_id) == original
