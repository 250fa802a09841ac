"""Real key presses in Chromium, through DDS, to SAPIEN and back."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.bags import read_bag
from support.page import Console
from support.product import HALF_SIZE, Teleop, wait_until, wsp
from support.stacking import stack_green_on_red


@pytest.fixture(scope="module")
def teleop(tmp_path_factory, episode_root):
    folder = tmp_path_factory.mktemp("browser")
    with Teleop(folder, episode_root, *HALF_SIZE, "--allow-scripted") as running:
        yield running


@pytest.fixture
def console(browser, teleop):
    with Console(browser, teleop.url) as console:
        console.start_take()
        yield console


def test_keys_stack_a_block_and_the_export_is_valid(console, teleop):
    page = console.page
    expect(page.locator("#instruction")).to_have_text("Stack the green block on the red block.")
    expect(page.locator("#chip-success")).to_have_text("Task not done yet")
    page.fill("#operator", "<b>Ada</b>")
    page.keyboard.press("Enter")

    stack_green_on_red(console.command, console.tool_xyz, console.object_xyz)
    expect(page.locator("#chip-success")).to_have_text("✓ Task succeeded")
    expect(page.locator("#log")).to_contain_text("Stopped by green block")
    page.click("#export")
    expect(page.locator("#toast")).to_contain_text("Exported and valid")

    folder = Path(page.inner_text("#toast").partition(": ")[2])
    assert wsp("validate", folder).returncode == 0
    trace = json.loads((folder / "teleoperation_trace.json").read_text())
    assert (trace["task_success"], trace["operator_name"]) == (True, "<b>Ada</b>")
    assert trace["source_type"] == "scripted"  # An automated browser is not an operator.
    assert {entry["input_event"]["source"] for entry in trace["command_log"]} == {"keyboard"}

    topics = read_bag(teleop.bag_root / folder.name)
    assert len(topics["/wsp/commands"]) == console.sent
    red, green = (item.pose.position for item in topics["/wsp/scene_state"][-1].objects)
    assert (green.x, green.y, green.z) == pytest.approx((red.x, red.y, red.z + 0.05), abs=0.012)
    assert max(m.objects[1].pose.position.z for m in topics["/wsp/scene_state"]) > 0.83

    page.click("#show-takes")
    row = page.locator(f'[data-take="{folder.name}"]')
    expect(row).to_contain_text(re.compile("Passed.*Succeeded.*Exported.*<b>Ada</b>.*Scripted"))


def test_every_key_and_button_of_the_contract(console):
    keys = {"w": "up", "ArrowDown": "down", "a": "left", "ArrowRight": "right", "q": "lift"}
    keys |= {"e": "delift", "u": "roll_neg", "o": "roll_pos", "k": "pitch_neg", "i": "pitch_pos"}
    keys |= {"j": "yaw_neg", "l": "yaw_pos", "z": "close", "x": "open", "ArrowUp": "up"}
    keys |= {"s": "down", "ArrowLeft": "left", "d": "right"}
    page = console.page
    page.keyboard.press("2")
    for key, name in keys.items():
        assert console.press(key) == (f"right · {name}", "pass")
    page.keyboard.press("Tab")
    assert console.press("Shift+Q") == ("left · lift ×0.25", "pass")
    page.fill("#custom-scale", "0.4")
    page.click('[data-command="up"]')
    assert console.next_row() == ("left · up ×0.4", "pass")
    assert page.locator("[data-command]").count() == 14


def test_auto_repeat_and_typing_in_a_field_move_nothing(console):
    page = console.page
    page.click("#operator")
    page.keyboard.type("wasd")
    page.keyboard.press("Escape")
    for _ in range(3):
        page.keyboard.down("q")
    page.keyboard.up("q")
    assert console.next_row() == ("left · lift", "pass")
    assert console.press("z") == ("left · close", "pass")


def test_a_refusal_is_shown_with_its_reason(console):
    console.page.fill("#custom-scale", "4")
    console.page.keyboard.press("Enter")
    assert console.press("w") == ("left · up ×4", "refused")
    expect(console.page.locator("#callout")).to_contain_text("left_joint_2 would pass its limit")
    console.page.click("#finish")
    expect(console.page.locator("#toast")).to_contain_text("nothing was kept")


def test_backspace_takes_back_a_refusal_alone_and_an_undo_can_be_redone(console):
    page, rows = console.page, console.page.locator("#log li")
    console.press("q")
    lifted = console.tool_xyz()
    page.fill("#custom-scale", "4")
    page.keyboard.press("Enter")
    assert console.press("w")[1] == "refused"
    page.keyboard.press("Backspace")
    expect(rows).to_have_count(1)
    assert console.tool_xyz() == lifted
    for key, count in (("Backspace", 0), ("Shift+Backspace", 1), ("Backspace", 0)):
        page.keyboard.press(key)
        expect(rows).to_have_count(count)
        expect(page.locator("#redo")).to_be_enabled(enabled=not count)
        if count:
            expect(page.locator("#saved")).to_have_text("1 saved")
            console.wait_for("telemetry", lambda _: console.tool_xyz() == lifted)
    page.click("#finish")
    expect(page.locator("#toast")).to_contain_text("nothing was kept")


def test_the_picture_is_in_true_colours_and_cues_and_ghost_are_drawn_over_it(console):
    page, u, v = console.page, *console.screen_position("block1")
    console.wait_for_pixel("#picture", u, v, "r > 140 && g < 90 && b < 90")
    wait_until(lambda: console.painted_share("#overlay") > 0.001, "the cues")
    page.keyboard.press("c")
    wait_until(lambda: console.painted_share("#overlay") == 0, "the cues to go")

    page.keyboard.press("g")
    console.wait_for_pixel("#overlay", u, v, "r > 140 && g < 90 && b < 90")
    page.fill("#scrub", "140")  # By now the expert has taken the red block away.
    console.wait_for_pixel("#overlay", u, v, "a > 0 && g > 150")


def test_a_take_starts_from_the_frame_in_view_and_can_be_discarded(console, teleop):
    page = console.page
    page.fill("#scrub", "21")
    expect(page.locator("#scrub-frame")).to_have_text("Frame 7 / 49")
    console.start_take("#use-frame")
    expect(page.locator("#arm-figures")).to_contain_text("holds red block")
    console.press("q")
    take_id = page.inner_text("#live-note")
    page.click("#discard")
    expect(page.locator("#curtain")).to_contain_text("Take discarded")
    assert not (teleop.bag_root / take_id).exists()
    assert len(read_bag(teleop.bag_root / ".discarded" / take_id)["/wsp/commands"]) == 1


def test_a_reload_resumes_the_take(console):
    console.press("q")
    take_id = console.page.inner_text("#live-note")
    console.page.reload()
    expect(console.page.locator("#live-note")).to_have_text(take_id)
    expect(console.page.locator("#command-1")).to_contain_text("left · lift")
    console.wait_until_live()
    assert console.press("e") == ("left · delift", "pass")


def test_a_failed_export_shows_its_error(console, teleop):
    console.press("q")
    teleop.output_root.mkdir(exist_ok=True)
    (teleop.output_root / console.page.inner_text("#live-note")).write_text("in the way")
    console.page.click("#export")
    expect(console.page.locator("#toast.fail")).to_contain_text("teleoperation_trace.json")


def test_everything_fits_a_laptop_screen(console):
    for width, height in ((1280, 600), (1366, 660), (1920, 1000)):
        console.page.set_viewport_size({"width": width, "height": height})
        clipped = console.page.evaluate(
            """() => [...document.querySelectorAll("button, input, select, canvas, video, td")]
              .filter((node) => node.checkVisibility())
              .filter((node) => {
                const box = node.getBoundingClientRect();
                const frame = (node.closest(".card") ?? document.body).getBoundingClientRect();
                return box.right > Math.min(frame.right, innerWidth)
                  || box.bottom > Math.min(frame.bottom, innerHeight);
              })
              .map((node) => node.outerHTML)"""
        )
        assert clipped == [], width
        assert console.page.locator("#picture").bounding_box()["height"] > 340, width
