"""A day of collecting: the queue, reviews and a restart."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support import commands, folders
from support.page import Console
from support.product import EPISODE, SMALL, Teleop, wsp


def test_next_export_label_and_restart_on_a_finished_queue(tmp_path, episode_root, browser):
    (tmp_path / "queue").write_text(f"{EPISODE}\r\n{EPISODE.upper()} 7\r\n", "utf-8-sig")
    flags = (*SMALL, "--queue", tmp_path / "queue", "--allow-scripted")
    folders.altered(tmp_path / "bags", "from_7", success=True)
    with Teleop(tmp_path, episode_root, *flags) as teleop, Console(browser, teleop.url) as console:
        page, toast = console.page, console.page.locator("#toast")
        console.wait_until_live()
        expect(page.locator("#queue")).to_have_text("1/2")
        console.press("q")
        first = page.inner_text("#live-note")
        page.keyboard.press("n")
        expect(toast).to_contain_text("The task is not done, so the episode stays in the queue")
        expect(page.locator("#live-note")).not_to_have_text(first)
        expect(page.locator("#queue")).to_have_text("1/2")

        page.click("#show-takes")
        row, review = page.locator(f'[data-take="{first}"]'), page.locator(".review")
        row.locator("a").click()
        review.get_by_text("Export").click()
        expect(row).to_contain_text("Exported")
        with page.expect_popup() as popup:
            page.click("#review-page")
        expect(popup.value.locator("#marks > *")).to_have_count(1)
        popup.value.close()
        page.locator("[data-take=from_7] a").click()
        page.keyboard.press("b")
        expect(page.locator("#queue")).to_have_text("0/2")
        assert commands.wsp("label", teleop.bag_root / "from_7", "good").returncode == 0
        expect(page.locator("#queue")).to_have_text("1/2")
        page.keyboard.press("Escape")

        assert teleop.interrupt() == 0
        folders.altered(tmp_path / "bags", "from_0", success=True, frame_id=0)
        with Teleop(tmp_path, episode_root, *flags, "--port", urlsplit(teleop.url).port) as again:
            expect(page.locator("#curtain")).to_contain_text("The queue is done")
            expect(page.locator("#start")).to_be_enabled()  # It still has control.
            assert again.get("status")["take_id"] is None


@pytest.mark.parametrize(
    ("line", "words"), [("stack 3-1", "line 1"), ("stak__000000", "unknown task")]
)
def test_a_bad_queue_stops_the_start(tmp_path, line, words):
    (tmp_path / "queue").write_text(line)
    done = wsp("teleop", "--port", 0, "--queue", "queue", cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr
