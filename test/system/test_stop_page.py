"""The stop on the page, with the mock robot in a narrow window."""

import json
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from support.commands import wsp
from support.fake_robot import faults
from support.page import UNREACHABLE, Console
from support.product import ROOT, Teleop

# While `window.cut` is set, nothing that the page sends arrives, and nothing tells it so.
CUTTABLE = """() => {
  const [send, fetched] = [WebSocket.prototype.send, fetch];
  WebSocket.prototype.send = function (data) {
    window.socket = this;
    if (!window.cut) send.call(this, data);
  };
  window.fetch = (...given) => (window.cut ? Promise.reject(new TypeError()) : fetched(...given));
}"""


def two_arms():
    """Two UR5es, which the mock draws as rods in a fraction of a WidowX's time."""
    config = yaml.safe_load((ROOT / "config/robots/ur5e_arm.yaml").read_text())
    arm, home = config["arms"].pop("left"), config["mock"]["home"]
    config |= {"parts": [], "controllers": [], "mock": {"home": {}}}
    config["limits"] |= {"workspace_min_m": [-1, 0, 0], "workspace_max_m": [1, 1, 1]}
    for side, y_m in (("left", 0.4), ("right", -0.4)):
        joints, urdf = (
            [f"{side}_{name}" for name in arm["joints"]],
            ROOT / "config/robots/ur5e.urdf",
        )
        base = {"xyz_m": [0, y_m, 0]}
        config["parts"].append({"urdf": str(urdf), "prefix": f"{side}_", "base": base})
        config["arms"][side] = {"joints": joints, "tool": arm["tool"] | {"link": f"{side}_tool0"}}
        topic = f"/{side}/joint_trajectory"
        config["controllers"].append({"type": "joint_trajectory", "topic": topic, "joints": joints})
        config["mock"]["home"] |= {f"{side}_{name}": angle for name, angle in home.items()}
    return config


@pytest.fixture(scope="module")
def teleop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stops")
    config = two_arms()
    config["limits"]["max_tool_speed_m_s"] = 0.08  # So that a step lasts long enough to stop.
    config["limits"]["stale_state_s"] = 30  # The mock shares a busy machine with a browser.
    (folder / "robot.yaml").write_text(yaml.safe_dump(config))
    flags = ("--robot", "mock", "--robot", folder / "robot.yaml", "--allow-scripted")
    with Teleop(folder, folder, *flags, episode="demonstration__0") as running:
        yield running


@pytest.fixture(scope="module")
def console(browser, teleop):
    with Console(browser, teleop.url) as console:
        console.page.set_viewport_size({"width": 960, "height": 640})
        console.wait_until_live()
        yield console


def arm(page):
    page.click("#arm")
    expect(page.locator("#disarm")).to_be_enabled()


def reset(page):
    page.click("#reset-stop")
    expect(page.locator("#guards")).to_contain_text("The stop is reset. Press Arm")


def test_a_step_that_is_cut_short_is_marked_and_its_take_exports(console, teleop):
    page = console.page
    arm(page)
    assert console.press("q") == ("left · lift", "pass")
    page.fill("#custom-scale", "2")
    page.locator("#custom-scale").blur()
    tick = console.latest["telemetry"]["tick"]
    page.keyboard.press("w")
    console.wait_for("telemetry", lambda telemetry: telemetry["tick"] > tick)
    page.keyboard.press("Space")
    assert console.next_row()[1] == "warning"
    expect(page.locator("#command-2")).to_contain_text(
        "cut short (emergency stop)", ignore_case=True
    )
    reset(page)
    arm(page)
    page.click("[data-scale=full]")
    assert console.press("q") == ("left · lift", "pass")

    page.click("#export")
    expect(page.locator("#toast")).to_contain_text(str(teleop.output_root))
    folder = Path(console.latest["artifact"]["output_dir"])
    page.keyboard.press("Space")
    expect(page.locator("#reset-stop")).to_be_visible()
    for _ in range(2):  # As it is, and with the further controls that a simulator's page has.
        assert page.evaluate(UNREACHABLE, "button, input, select, a") == []
        assert page.evaluate("document.documentElement.scrollWidth") == 960
        page.evaluate("document.body.classList.toggle('hardware')")
    reset(page)

    log = json.loads((folder / "teleoperation_trace.json").read_text())["command_log"]
    assert [entry.get("cut_short_by") for entry in log] == [None, "emergency stop", None]
    for path in (folder, teleop.bag_root / folder.name):
        report = wsp("validate", path, "--json").json
        assert ("cut_short", 2) in [(w["check"], w["index"]) for w in report["warnings"]]
        assert faults(report["failures"]) == []


@pytest.mark.parametrize("clicked", ["#operator", "#custom-scale", "#mode", "#show-takes"])
def test_space_stops_wherever_the_focus_is(console, clicked):
    page = console.page
    arm(page)
    page.click(clicked)
    page.keyboard.press("Space")
    expect(page.locator("#guards")).to_contain_text("Emergency stop")
    if clicked == "#show-takes":
        assert page.evaluate(UNREACHABLE, "#takes-stop") == []
        expect(page.locator("#takes-stopped")).to_have_text("Stopped")
    page.keyboard.press("Escape")
    reset(page)


def test_a_name_with_a_space_can_be_typed_while_nothing_can_move(console, teleop):
    page = console.page
    page.fill("#operator", "")
    page.locator("#operator").press_sequentially("Ann Lee")
    expect(page.locator("#operator")).to_have_value("Ann Lee")
    arm(page)  # A stop would have come first, and refused this.
    page.click("#disarm")


def test_a_stop_on_a_dead_link_is_shown_as_unsent_and_arrives_when_it_is_back(console, teleop):
    page = console.page
    arm(page)
    page.evaluate(CUTTABLE)
    page.evaluate("window.cut = true")
    page.keyboard.press("Space")
    expect(page.locator("#guards")).to_contain_text("has not reached wsp")
    assert not teleop.get("status")["safety"]["stopped"]
    page.evaluate("socket.close(); window.cut = false")
    expect(page.locator("#guards")).to_contain_text("Emergency stop")
    reset(page)


def test_a_key_that_is_held_all_along_moves_neither_arm_nor_the_next_take(console):
    page = console.page

    def targets():
        return [arm["joint_targets_rad"] for arm in console.latest["telemetry"]["arms"]]

    def run_on():
        tick = console.latest["telemetry"]["tick"]
        console.wait_for("telemetry", lambda telemetry: telemetry["tick"] > tick + 75)

    page.select_option("#mode", "continuous")
    console.start_take()
    arm(page)
    page.keyboard.down("q")
    run_on()
    page.keyboard.press("Space")
    reset(page)
    arm(page)
    run_on()
    held = targets()
    page.keyboard.press("2")
    page.keyboard.down("q")  # Its auto-repeat.
    run_on()
    assert targets() == held
    page.keyboard.up("q")

    page.keyboard.down("j")
    console.wait_for("telemetry", lambda _: targets()[1] != held[1])
    console.start_take()
    page.keyboard.down("j")
    expect(page.locator(".held")).to_have_count(0)
    page.click("#finish")
    expect(page.locator("#toast")).to_contain_text("nothing was kept")
