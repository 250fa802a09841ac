"""A curator's work in `wsp view`, in Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

import wsp as api
from support import folders
from support.faults import Fault, SoundTake
from support.link import Link
from support.page import UNREACHABLE, Tab
from support.product import ROOT, Running, command_line
from support.recorded import STEPS
from wsp.bench.library import fill_library


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("curated") / "bags"
    fill_library(root, STEPS, 515)
    folders.altered(root, "oldest", drop="/joint_states", operator="<b>Ann</b>", started_unix_s=1e9)
    folders.altered(root, "real", success=True, started_unix_s=1.1e9)
    folders.foreign(root)
    return root


@pytest.fixture(scope="module")
def url(root):
    flags = ("--port", 0, "--output-root", root.parent / "out")
    with Running(command_line("view", root, *flags)) as server:
        yield server.expect(r"page is at (\S+)")[1]


@pytest.fixture(scope="module")
def tab(browser):
    with Tab(browser, viewport={"width": 1280, "height": 720}) as tab:
        yield tab


@pytest.fixture
def page(tab):
    yield tab.page
    tab.page.goto("about:blank")


def row(page, name):
    return page.locator(f'[data-take="{name}"]')


def test_the_oldest_failed_take_is_found_with_its_reason_and_its_link_leads_back(page, url):
    page.goto(url)
    expect(page.locator("#takes-note")).to_have_text("1\u201350 of 517 takes")
    page.select_option("[name=status]", "failed")
    page.keyboard.press("/")
    page.keyboard.type("ann")
    expect(page.locator("#takes-note")).to_have_text("1 take")
    expect(row(page, "oldest")).to_contain_text(re.compile("Failed.*<b>Ann</b>"))
    expect(row(page, "oldest").locator("img")).not_to_have_js_property("naturalWidth", 0)
    row(page, "oldest").locator("a").click()
    expect(page.locator("#review-reasons")).to_contain_text("off its grid: 60 messages for 61")
    expect(page.locator("#row")).to_have_text("0")
    page.fill("#seek", "7")
    expect(page).to_have_url(re.compile("search=ann&status=failed&take=oldest&row=7$"))
    page.reload()
    expect(page.locator("#row")).to_have_text("7")
    expect(page.locator("#takes-note")).to_have_text("1 take")
    expect(page.locator("#download")).to_have_attribute("download", "oldest.csv")
    page.click("#summary summary")
    expect(page.locator("#summary")).to_contain_text(re.compile("<b>Ann</b>10.000%0.*foreign"))


def test_the_keyboard_goes_through_a_filtered_set_and_skips_none_at_a_pages_end(page, url, root):
    unlabelled = [take.bag.name for take in api.takes(root, operator="operator 1")]
    page.goto(f"{url}#operator=operator+1&label=none&take={unlabelled[48]}")
    expect(page.locator("#review-title")).to_have_text(unlabelled[48])
    for key in "gub":
        page.keyboard.press(key)
    expect(page.locator("#review-title")).to_have_text(unlabelled[51])
    labels = [take.label for take in api.takes(root, operator="operator 1", offset=47, limit=5)]
    assert labels == ["", "good", "unsure", "bad", ""]


def test_double_clicks_label_once_and_bin_one_take_which_is_named(page, url, root):
    page.goto(f"{url}#operator=operator+2")
    expect(page.locator("#review-title")).to_have_text(name := "take_00512")
    page.dblclick(".review [data-label=bad]")
    expect(row(page, name)).to_contain_text("Bad")
    discard = page.locator(".review").get_by_text("Discard").bounding_box()
    for _ in range(2):
        page.mouse.click(discard["x"] + 9, discard["y"] + 9)
        expect(page.locator("#takes-message")).to_have_text(f"Moved to the bin: {name}")
    assert [(t.bag.name, t.label) for t in api.takes(root, discarded=True)] == [(name, "bad")]
    page.locator(".review").get_by_text("Restore").click()
    expect(row(page, name)).not_to_contain_text("In the bin")


def test_two_tabs_keep_and_see_each_others_edits_and_a_lost_one_is_not_shown_as_saved(tab, url):
    first, second = tab.page, tab.context.new_page()
    with Link(url) as link:
        for page in (first, second):
            page.goto(f"{link.url}#search=take_00003")
        second.fill("#review-note", "=1+1 <i>slipped</i>")
        first.click(".review [data-label=bad]")
        expect(second.locator(".review [data-label=bad]")).to_have_attribute("aria-pressed", "true")
        second.keyboard.press("Enter")
        expect(row(first, "take_00003")).to_contain_text(re.compile(r"Bad.*=1\+1 <i>slipped</i>"))
        second.close()
        with link.cut():
            first.click(".review [data-label=good]")
            expect(first.locator("#takes-problem")).to_contain_text("Not saved: take_00003")
            expect(first.locator(".review [aria-pressed=true]")).to_contain_text("Bad")
        first.goto("about:blank")


def test_many_are_labelled_at_once_and_a_selection_is_exported(page, url, root):
    page.goto(f"{url}#operator=operator+4")
    expect(page.locator("#takes-note")).to_contain_text("of 103")
    page.click("#select-all")
    page.click("#selection [data-label=unsure]")
    expect(page.locator("#takes-message")).to_have_text("Labelled unsure: 103 takes")
    assert len(api.takes(root, operator="operator 4", label="unsure")) == 103

    page.select_option("[name=operator]", "")
    page.fill("[name=until]", "2010-01-01")
    expect(page.locator("#takes-note")).to_have_text("2 takes")
    page.click("#select-all")
    page.get_by_label("Format").select_option("lerobot")
    page.locator("#selection").get_by_text("Export").dblclick()
    page.reload()
    expect(page.locator("#exports")).to_contain_text(
        re.compile("Exported 1 take.*1 left out.*oldest")
    )
    info = json.loads((root.parent / "out/datasets/dataset/meta/info.json").read_text())
    assert info["total_episodes"] == 1


def test_an_episode_that_fails_to_load_shows_an_error_and_nothing_else(page, url):
    page.goto(f"{url}#take=real")
    expect(page.locator("#plots figure").first).to_be_visible()
    # The page writes its own address now and then, which may be just after someone has changed it.
    page.evaluate("location.hash = 'take=foreign'; history.replaceState(null, '', '#take=real')")
    expect(page.locator("#curtain")).to_contain_text("it holds no take")
    expect(page.locator("#plots *, #facts *, #cameras *, #marks *")).to_have_count(0)
    expect(page.locator("#instruction, #row")).to_have_text(["", ""])
    expect(page.locator("#review-title, #download").locator("visible=true")).to_have_count(0)


def test_flags_show_in_the_list_and_on_the_timeline_with_the_spread_and_the_map(page, tmp_path):
    sample = SoundTake(ROOT / "bags/sample")
    sample.plant().write(tmp_path / "sound")
    sample.plant(Fault("black", ("head_camera",), 1, 3)).write(tmp_path / "dark")
    api.takes(tmp_path)
    with Running(command_line("view", tmp_path, "--port", 0)) as server:
        page.goto(server.expect(r"page is at (\S+)")[1])
        page.click("#quality summary")
        expect(page.locator("#quality")).to_contain_text("1 of 2 takes flagged1 video1 duplicate")
        expect(page.locator("#quality .map rect.pass")).to_have_count(2)
        expect(page.locator("#quality .spread").first).to_contain_text("Duration, s")
        with page.expect_download() as download:
            page.get_by_text("Download them as a queue").click()
        assert "stack_blocks_two__000001\n" in download.value.path().read_text()
        page.select_option("[name=flag]", "video")
        expect(page.locator("#takes-note")).to_have_text("1 take")
        row(page, "dark").get_by_text("video").click()
        page.locator("#marks .fail").click()
        expect(page.locator("#row")).to_have_text("10")
        expect(page.locator("#mark")).to_contain_text("head_camera is black from 1.0 s to 3.0 s")
        page.goto("about:blank")


def test_the_page_fits_a_phone_and_a_narrow_window(page, url):
    page.goto(f"{url}#take=oldest")
    expect(page.locator("#row")).to_have_text("0")
    page.click("#select-all")
    controls = ":is(button:not(#timeline *), select, textarea, input, a):not(#take-rows *)"
    for width, height in ((360, 4000), (960, 640), (1280, 720)):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate(UNREACHABLE, controls) == [], width
