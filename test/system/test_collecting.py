"""A day of collecting: the queue, reviews and the bin."""

import json

import pytest
from playwright.sync_api import expect

from support.page import Console
from support.product import EPISODE, SMALL, Teleop, digest, wait_until, wsp


def test_next_review_label_discard_and_restore(tmp_path, episode_root, browser):
    (tmp_path / "queue").write_text(f"{EPISODE}\r\n{EPISODE.upper()} 7\r\n", "utf-8-sig")
    flags = (*SMALL, "--queue", tmp_path / "queue", "--allow-scripted")
    with Teleop(tmp_path, episode_root, *flags) as teleop, Console(browser, teleop.url) as console:
        page = console.page
        console.wait_until_live()
        expect(page.locator("#queue")).to_have_text("0/2")
        console.press("q")
        first = page.inner_text("#live-note")
        page.keyboard.press("n")
        expect(page.locator("#queue")).to_have_text("1/2")
        expect(page.locator("#frame")).to_have_value("7")
        console.wait_until_live()
        console.sent = 0
        console.press("q")
        page.keyboard.press("n")
        expect(page.locator("#toast")).to_contain_text("The queue is done")

        page.click("#show-takes")
        row = page.locator(f'#take-rows tr[title="{first}"]')
        row.get_by_text("Export").click()
        expect(row).to_contain_text("Exported")
        exported = digest(teleop.output_root / first)
        row.get_by_text("Review").click()
        video = page.locator("#review-video")
        wait_until(lambda: video.evaluate("video => video.videoWidth") == 160, "the video")
        with page.expect_popup() as popup:
            page.click("#review-page")
        expect(popup.value.locator("#marks > *")).to_have_count(1)
        popup.value.close()
        page.fill("#review-note", "<i>dropped</i> it")
        page.click('[data-label="bad"]')
        expect(row).to_contain_text("Bad")
        expect(page.locator("#queue")).to_have_text("1/2")
        review = json.loads((teleop.bag_root / first / "review.json").read_text())
        assert (review["label"], review["note"]) == ("bad", "<i>dropped</i> it")

        bag = digest(teleop.bag_root / first)
        row.get_by_text("Discard").click()
        expect(row).to_have_count(0)
        assert not (teleop.bag_root / first).exists()
        page.click("#show-bin")
        row.get_by_text("Restore").click()
        expect(page.locator("#takes-note")).to_have_text("0 in the bin")
    assert digest(teleop.bag_root / first) == bag
    assert digest(teleop.output_root / first) == exported


@pytest.mark.parametrize(
    ("line", "words"), [("stack 3-1", "line 1"), ("stak__000000", "unknown task")]
)
def test_a_bad_queue_stops_the_start(tmp_path, line, words):
    (tmp_path / "queue").write_text(line)
    done = wsp("teleop", "--port", 0, "--queue", "queue", cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr
