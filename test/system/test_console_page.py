"""The console's page and server in Chromium, over a link that fails. A double is the graph."""

import random
from contextlib import ExitStack
from itertools import product
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support import folders
from support.console import GraphDouble, open_console, recorded_take, serving
from support.firefox import firefox
from support.link import Link
from support.page import GAMEPADS, UNREACHABLE, Tab
from support.product import wait_until
from support.recorded import CRASHED, STEPS
from wsp_core.records import Safety


class Robot(GraphDouble):
    """It keeps each step's arm, name and scale, which finish at once."""

    def send(self, command, _sampled_ns):
        self.calls.append((command.arm, command.name, command.scale))
        return command


def start(folder, robot, **settings):
    handler = open_console(folder, robot)
    handler.state.pending = type("Forgetful", (list,), {"append": lambda *_: None})()
    info = handler.state.info
    changed = {"take_id": "other", "settings": info.settings.model_copy(update=settings)}
    handler.state.on_take(info.model_copy(update=changed), None)
    handler.state.on_telemetry(recorded_take().first_telemetry)
    return handler


def has_control(page):
    expect(page.locator("#chip-state")).to_have_text("● Recording")
    expect(page.locator("#finish")).to_be_enabled()


def watches(page):
    expect(page.locator("#chip-control")).to_contain_text("Watching")


def tab_of(page):
    return page.evaluate("sessionStorage.tab")


def test_the_watchers_key_never_reaches_the_robot_through_reloads_cuts_and_restarts(
    browser, tmp_path
):
    robot, draw = Robot(), random.Random(16)
    with ExitStack() as server, Tab(browser) as tab:
        url, _ = server.enter_context(serving(start(tmp_path, robot)))
        with Link(url) as link:
            # Two tabs of one browser, which is the case that is hardest to tell apart.
            holder, watcher, pressed = tab.page, tab.context.new_page(), 0
            holder.goto(link.url)
            has_control(holder)
            watcher.goto(link.url)
            watches(watcher)

            def mash():
                for key in draw.sample(["q", "w", "Backspace", "n", "Shift+Backspace"], 2):
                    watcher.keyboard.press(key)

            kinds = ("reload", "leave", "cut", "restart")
            events = [*product(kinds, (holder, watcher)), ("ask", watcher)]
            for event, page in draw.sample(events, len(events)):
                if event == "reload":
                    page.reload(wait_until="commit")
                elif event == "leave":
                    page.goto("about:blank")
                    mash()
                    page.goto(link.url, wait_until="commit")
                elif event == "cut":
                    with link.cut(tab_of(page)):
                        expect(page.locator("#chip-state")).to_have_text("Disconnected")
                        mash()
                elif event == "restart":
                    with link.cut(tab_of(page)):  # So the other is the first to come back.
                        server.close()
                        server.enter_context(serving(start(tmp_path, robot), urlsplit(url).port))
                        if page is holder:
                            expect(watcher.locator("#chip-control")).to_contain_text("is away")
                        mash()
                        expect(page.locator("#chip-state")).to_have_text("Disconnected")
                else:
                    watcher.click("#control")
                    expect(holder.locator("#control")).to_have_text("Hand over")
                    holder.reload()
                    expect(holder.locator("#control")).to_have_text("Hand over")
                    watcher.get_by_text("Withdraw").click()
                mash()
                watches(watcher)
                mash()
                has_control(holder)
                holder.click('[data-command="delift"]')
                pressed += 1
                wait_until(lambda count=pressed: len(robot.calls) >= count, "the holder's step")
            assert robot.calls == [("left", "delift", 1)] * pressed
            watcher.close()


@pytest.fixture
def console(browser, tmp_path):
    folders.copy(STEPS, tmp_path / "bags")
    folders.copy(CRASHED, tmp_path / "bags")
    handler = start(tmp_path, Robot())
    with (
        serving(handler) as (url, call),
        Link(url) as link,
        Tab(browser, viewport={"width": 960, "height": 640}) as tab,
    ):
        tab.page.goto(link.url)
        has_control(tab.page)
        tab.handler, tab.calls, tab.link, tab.call = handler, handler.graph.calls, link, call
        yield tab


def test_the_arm_and_the_step_size_outlive_a_reload_and_a_duplicate_only_watches(console):
    page = console.page
    page.keyboard.press("2")
    page.click("[data-scale=quarter]")
    page.reload()
    has_control(page)
    with page.expect_popup() as opened:
        page.evaluate("open(location.href)")  # It gets a copy of the tab's storage.
    watches(opened.value)
    page.click('[data-command="lift"]')
    wait_until(lambda: console.calls, "the step")
    assert console.calls == [("right", "lift", 0.25)]


def test_a_request_is_shown_as_unsent_or_its_answer_comes_when_the_link_is_back(console):
    page, toast = console.page, console.page.locator("#toast")
    with console.link.cut():
        expect(page.locator("#chip-state")).to_have_text("Disconnected")
        page.keyboard.press("q")
        expect(toast).to_contain_text("That key was not sent")
    has_control(page)

    store, state = console.handler.store, console.handler.state
    exporting, export = [], store.export

    def slow_export(_name, **options):
        exporting.append(True)
        wait_until(lambda: not state.clients.viewers, "the link to go")
        return export("steps", **options)

    async def end(*_, **__):
        state.on_take(state.info, recorded_take().end)

    store.export, console.handler.graph.end, state.log.commands = slow_export, end, 1
    console.call(state.announce)
    page.dblclick("#export")
    wait_until(lambda: exporting, "the export to begin")
    with console.link.cut():
        wait_until(lambda: list(store.output_root.glob("*.jsonl")), "the export")
        expect(toast).to_have_text("Exporting…")
    expect(toast).to_contain_text("Exported and valid")
    assert exporting == [True] and console.calls == []


def test_a_link_that_dies_without_closing_is_noticed(console):
    with console.link.stalled():
        expect(console.page.locator("#chip-state")).to_have_text("Disconnected")
    has_control(console.page)


def test_the_dialog_fits_and_says_whether_space_plays_or_stops(console):
    page, video = console.page, console.page.locator("#review-video")
    page.click("#show-takes")
    page.locator("[data-take=steps] a").click()
    video.evaluate("video => video.loop = true")
    wait_until(lambda: video.evaluate("video => video.currentTime"), "the video")
    assert page.evaluate(UNREACHABLE, "#takes :is(button, select, textarea, input, a)") == []
    expect(page.locator("#takes-space")).to_contain_text("Space plays and pauses")
    page.keyboard.press("Space")
    assert video.evaluate("video => video.paused") and console.calls == []

    console.call(console.handler.state.on_safety, Safety(armed=True, is_hardware=True))
    expect(page.locator("#takes-space")).to_have_text("Space stops the robot.")
    page.keyboard.press("Space")
    wait_until(lambda: console.calls == [("stop",)], "the stop")


def test_two_gamepads_drive_swap_stop_and_let_go_when_unplugged(browser, tmp_path):
    def driven(arm):
        drives = [call[1] for call in robot.calls if call[0] == "drive"]
        return next((part for part in drives[-1].arms if part.arm == arm), None) if drives else None

    def until(arm, field, expected):
        def is_so():
            return (part := driven(arm)) and getattr(part, field) == pytest.approx(expected)

        wait_until(is_so, f"{arm} {field}")

    robot = Robot()
    with serving(start(tmp_path, robot, mode="continuous")) as (url, _), Tab(browser) as tab:
        page = tab.page
        page.add_init_script(GAMEPADS)
        page.goto(url)
        has_control(page)
        page.evaluate("rested()")
        page.evaluate("pads[0].axes[1] = -1; pads[1].buttons[7].value = 0.5")
        until("left", "linear_m_s", (0.15, 0, 0))
        until("right", "gripper_per_s", -0.5)
        page.evaluate("pads[0].axes[1] = pads[1].buttons[7].value = 0")
        page.evaluate("pads[0].buttons[3].pressed = true; rested()")
        page.evaluate("pads[0].axes[3] = -0.56")  # Half way from the dead zone to the end.
        until("right", "linear_m_s", (0, 0, 0.075))
        page.evaluate("pads[0] = null")
        until("right", "linear_m_s", (0, 0, 0))
        page.evaluate("pads[1].buttons[8].pressed = true")
        wait_until(lambda: ("stop",) in robot.calls, "the stop")
    assert not any(call[1].human for call in robot.calls if call[0] == "drive")


def test_firefox_drives_by_its_own_gamepad_service_keeps_control_and_labels(tmp_path):
    def lifts():
        drives = (call[1] for call in robot.calls if call[0] == "drive")
        return [drive for drive in drives if drive.arms[0].linear_m_s == (0, 0, 0.15)]

    robot, bag = Robot(), folders.copy(STEPS, tmp_path / "bags")
    with (
        firefox(tmp_path / "profile") as page,
        serving(start(tmp_path, robot, mode="continuous")) as (url, _),
    ):
        for _ in range(2):
            page.goto(url)
            page.until("document.getElementById('chip-state').textContent.includes('Recording')")
            page.until("!document.getElementById('finish').disabled")
        page.evaluate("""(async () => {
          window.service = navigator.requestGamepadServiceTest();
          navigator.getGamepads();
          window.pad = await service.addGamepad("test", "standard", "", 17, 4, 0, 0, 0);
          await service.newButtonEvent(pad, 0, true, true);  // A page sees no pad until then.
        })()""")
        page.until("navigator.getGamepads()[0] instanceof Gamepad")
        page.evaluate("new Promise((done) => setTimeout(done, 50))")  # The page reads it at rest.
        page.evaluate("service.newAxisMoveEvent(pad, 3, -1)")
        assert not wait_until(lifts, "the lift")[0].human  # The browser is automated.
        page.evaluate("service.newButtonEvent(pad, 8, true, true)")
        wait_until(lambda: ("stop",) in robot.calls, "the stop")

        page.goto(f"{url}view/#take=steps&row=5")
        page.until("document.getElementById('row').value === '5'")
        page.press("b")
        page.until("document.getElementById('takes-message').textContent.includes('Labelled')")
    assert '"bad"' in (bag / "review.json").read_text()
