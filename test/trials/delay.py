"""`PYTHONPATH=test python -m trials.delay FOLDER [FLAG...]`

Presses keys in the console, and prints each stage's delay. The flags are those of `wsp teleop`.
"""

import sys
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from support.chromium import launch_chromium
from support.commands import wsp
from support.page import Tab
from support.product import Teleop

PRESSES = 100
PERIOD_S = 1 / 3


def main(folder, *flags):
    folder, held_ms = Path(folder).absolute(), 300 if "continuous" in flags else 0
    with (
        Teleop(folder, folder / "episodes", *flags) as teleop,
        sync_playwright() as playwright,
        # Not a `Console`, which has the browser pass every picture on to this process.
        Tab(launch_chromium(playwright), viewport={"width": 1366, "height": 700}) as tab,
    ):
        tab.page.goto(teleop.url)
        expect(tab.page.locator("#curtain")).to_be_hidden(timeout=60_000)
        time.sleep(10)  # The browser's start, and the making of the next episode, use the cores.
        for key in islice(cycle("wsad"), PRESSES):
            due_s = time.monotonic() + PERIOD_S
            tab.page.keyboard.press(key, delay=held_ms)
            time.sleep(max(0, due_s - time.monotonic()))
        take_id = teleop.get("status")["take_id"]
    print(wsp("audit", folder / "bags" / take_id).stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
