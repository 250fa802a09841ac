"""A policy in the console: taking over, handing back, rewinding, and trials on a robot."""

import json
from itertools import groupby
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect

from support.commands import wsp
from support.page import UNREACHABLE, Console
from support.policies import episodes_of, provenance_of
from support.product import ROOT, SMALL, Teleop, digest
from support.sockets import Client
from wsp.workflows import api
from wsp_core import topics
from wsp_data.bags.rollouts import drivers_of
from wsp_data.bags.take import load_take
from wsp_data.sources.episode_data import Sampling

SWAY = "support.policies:Sway"
ENV = {"PYTHONPATH": str(ROOT / "test")}


@pytest.fixture(scope="module")
def teleop(tmp_path_factory, episode_root):
    folder = tmp_path_factory.mktemp("take_over")
    with Teleop(folder, episode_root, "--policy", SWAY, *SMALL, env=ENV) as running:
        yield running


def run_for(console, seconds):
    console.wait_for("telemetry", bool)
    until = console.latest["telemetry"]["tick"] + seconds * 250
    console.wait_for("telemetry", lambda telemetry: telemetry["tick"] >= until)


def correct(console, key):
    console.page.keyboard.down(key)
    expect(console.page.locator("#driver")).to_have_text("You drive")
    run_for(console, 0.5)
    console.page.keyboard.up(key)
    run_for(console, 0.2)


def finish(console):
    console.latest.pop("ended", None)
    console.page.click("#finish")
    console.wait_for("ended", bool)
    return load_take(Path(console.latest["ended"]["bag"]))


def asks_for_motion(message):
    """The page first says that the keys were at rest."""
    return any(any(arm["linear_m_s"]) for arm in json.loads(message.decode().raw_json)["arms"])


def turns(take):
    return [name for name, _ in groupby(driver.name for driver in drivers_of(take).values())]


def test_an_operator_takes_over_and_hands_back_and_the_export_flags_it(teleop, browser, tmp_path):
    with Console(browser, teleop.url) as console:
        page, driver = console.page, console.page.locator("#driver")
        console.start_take()
        expect(driver).to_have_text("The policy drives")
        run_for(console, 1)
        correct(console, "q")
        page.screenshot(path=tmp_path / "console.png")
        assert page.evaluate(UNREACHABLE, "button") == []
        page.keyboard.press("h")
        expect(driver).to_have_text("The policy drives")
        run_for(console, 1)
        page.keyboard.press("p")
        expect(driver).to_have_text("Paused")
        take = finish(console)
    assert turns(take) == ["policy", "operator", "policy", "paused"]
    assert take.tally.source_type == "mixed" and take.problems() == []
    assert wsp("replay", take.bag.folder, "--json").json["identical"]

    drivers, ticks = drivers_of(take), take.info.tick_at
    driven = [tick for tick, found in drivers.items() if found.name == "operator"]
    asked = {ticks(m.stamp_ns): m.decode().arms[0].source for m in take.messages(topics.REQUESTS)}
    first_key = next(m for m in take.messages(topics.INPUTS) if asks_for_motion(m))
    assert (driven[0], asked[driven[0]]) == (ticks(first_key.stamp_ns) + 5, "keyboard")
    targets = {tick: row for tick, row, _ in take.samples()}
    assert np.abs(np.diff(list(targets.values()), axis=0)).max() < 0.025
    # Stale actions would pull the arm back down to where the policy had it.
    assert targets[take.last_tick][1:6] == pytest.approx(targets[driven[-1]][1:6], abs=0.02)

    out, alone = tmp_path / "all", tmp_path / "alone"
    sources = (take.bag.folder, ROOT / "test/data/bags/steps", "--size", "64x48", "--workers", 1)
    assert wsp("export", "lerobot", *sources, "--out", out).returncode == 0
    rows, scripted = episodes_of(out)
    flagged = list(range((driven[0] - 5) // 25, -(-driven[-1] // 25)))
    assert np.flatnonzero(rows["intervention"]).tolist() == flagged
    assert not scripted["intervention"].any() and provenance_of(out)["source_type"] == "mixed"
    assert pq.read_schema(next(out.glob("data/*/*"))).field("intervention").type == "bool"
    assert wsp("export", "lerobot", *sources, "--out", alone, "--corrections-only").returncode == 0
    (correction,) = episodes_of(alone)
    np.testing.assert_array_equal(correction["action"], rows["action"][flagged])
    (stretch,) = api.open(sources[0]).episodes(Sampling(fps="10", corrections_only=True))
    assert len(stretch.action) == len(flagged)
    assert (wsp("verify", out).returncode, wsp("verify", alone).returncode) == (0, 0)


def test_a_rollout_is_rewound_and_corrected_from_there(teleop, browser):
    with Console(browser, teleop.url) as console:
        page = console.page
        console.start_take()
        run_for(console, 2.5)
        original = teleop.bag_root / console.latest["status"]["take_id"]
        page.keyboard.press("Backspace")
        expect(page.locator("#review-title")).to_have_text(original.name)
        expect(page.locator("#review .curtain")).to_be_hidden()
        page.locator("#review-video").evaluate("(v) => { v.pause(); v.currentTime = 1.2; }")
        before = digest(original)
        page.click("text=Correct from here")
        expect(page.locator("#driver")).to_have_text("Paused")
        console.wait_for("telemetry", lambda telemetry: telemetry["tick"] == 250)
        console.wait_until_live()
        correct(console, "q")
        page.keyboard.press("h")
        expect(page.locator("#driver")).to_have_text("The policy drives")
        run_for(console, 0.5)
        take = finish(console)
    assert digest(original) == before and turns(take)[:3] == ["policy", "operator", "policy"]
    assert (take.info.fork.take_id, take.info.fork.tick) == (original.name, 250)
    for (tick, *ours), (_, *theirs) in zip(
        take.samples(), load_take(original).samples(), strict=False
    ):
        assert tick > 250 or (ours[1] == theirs[1] and (ours[0] == theirs[0]).all())
    assert wsp("replay", take.bag.folder, "--json").json["identical"]
    assert wsp("validate", take.bag.folder).returncode == 0


def test_a_take_of_wsp_eval_is_corrected_without_its_policy(tmp_path, episode_root):
    given = ("--task", "stack_blocks_two", "--episodes", 1, "--out", tmp_path / "bags", *SMALL)
    line = ("eval", "--policy", "support.policies:NotFinite", *given, "--json")
    (bag,) = wsp(*line).json["bags"]
    with Teleop(tmp_path, episode_root) as teleop, Client(teleop.url) as client:
        client.send("correct", take_id=Path(bag).name, seek_s=0.5)
        status = client.until("status", lambda s: s["state"] == "ready" and s.get("policy"))
        assert "start wsp with that --policy" in client.ask("hand_back", "error")["message"]
        client.send("drive", human=True, arms=[{"arm": "left", "linear_m_s": [0, 0, 0.1]}])
        client.until("status", lambda s: s["received"] > status["received"])
        take = load_take(Path(client.ask("finish", "ended")["bag"]))
    assert (turns(take), take.tally.source_type) == (["policy", "operator"], "mixed")
    (report,) = wsp("report", tmp_path / "bags", "--workers", 1, "--json").json["reports"]
    assert (report["episodes"], len(report["errors"])) == (1, 1)


def test_on_a_robot_the_operator_starts_each_trial_and_marks_it(tmp_path, browser):
    flags = ("--robot", "mock", "--policy", SWAY)
    with (
        Teleop(tmp_path, tmp_path, *flags, env=ENV) as teleop,
        Console(browser, teleop.url) as console,
    ):
        page, driver = console.page, console.page.locator("#driver")
        expect(driver).to_have_text("Paused")
        page.click("#hand-back")
        expect(page.locator("#toast")).to_contain_text("arm it first")
        for key in "yf":
            page.click("#arm")
            expect(page.locator("#arm")).to_be_disabled()
            expect(driver).to_have_text("Paused")
            page.keyboard.press("h")
            expect(driver).to_have_text("The policy drives")
            run_for(console, 1)
            page.keyboard.press("Space")
            expect(page.locator("#driver-note")).to_contain_text("Emergency stop")
            page.click("#reset-stop")
            console.latest.pop("ended", None)
            page.keyboard.press(key)
            console.wait_for("ended", bool)
            assert console.latest["ended"]["success"] == (key == "y")
            take = load_take(Path(console.latest["ended"]["bag"]))
            assert turns(take) == ["policy", "paused"]
            assert np.ptp([targets[0] for _, targets, _ in take.samples()]) > 0.05
            console.start_take()
    (report,) = wsp("report", teleop.bag_root, "--workers", 1, "--json").json["reports"]
    assert (report["episodes"], report["successes"], report["failures"]) == (2, 1, 1)
