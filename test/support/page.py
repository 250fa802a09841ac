"""The console's page, worked as an operator works it."""

import json

import numpy as np
from playwright.sync_api import expect
from scipy.spatial.transform import Rotation

from support.product import wait_until

KEYS = {"up": "w", "down": "s", "left": "a", "right": "d"}
KEYS |= {"lift": "q", "delift": "e", "close": "z", "open": "x"}

# Those that are off the screen, or under something else.
UNREACHABLE = """(selector) => [...document.querySelectorAll(selector)].filter((node) => {
  const { left, right, top, bottom, width } = node.getBoundingClientRect();
  const y = (top + bottom) / 2;
  const isHidden = (x) => !node.contains(document.elementFromPoint(x, y));
  return width && [left + 3, right - 3].some(isHidden);
}).map((node) => node.id || node.textContent)"""

# Chromium takes gamepads only from the system's devices, so these stand in for two of them.
GAMEPADS = """
  window.pads = [0, 1].map((index) => ({
    id: "test pad", index, mapping: "standard", axes: [0, 0, 0, 0],
    buttons: Array.from({ length: 17 }, () => ({ value: 0, pressed: false })),
  }));
  let reads = 0;
  navigator.getGamepads = () => ++reads && pads;
  window.rested = async () => {
    for (const until = reads + 2; reads < until; ) await new Promise(requestAnimationFrame);
  };
"""


class Tab:
    """A page in a context of its own, which must end with no script error."""

    def __init__(self, browser, computer="the operator's", **options):
        """Tabs on one `computer` are one browser to wsp, so control passes on when one closes."""
        self.context = browser.new_context(**options)
        self.context.add_init_script(f"origin === 'null' || (localStorage.browser = {computer!r})")
        self.page = self.context.new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # Leaves first, or the server might hear of the next client before this one's end.
        self.page.goto("about:blank")
        self.context.close()
        assert self.errors == []


class Console(Tab):
    def __init__(self, browser, url, **options):
        super().__init__(browser, **options, viewport={"width": 1366, "height": 700})
        self.sent = 0
        self.latest = {}
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._hear))
        self.page.goto(url)

    def _hear(self, data):
        if isinstance(data, str):
            message = json.loads(data)
            self.latest[message["type"]] = message

    def wait_for(self, kind, condition):
        def check():
            self.page.evaluate("0")  # Playwright hears the socket only during a call.
            return kind in self.latest and condition(self.latest[kind])

        wait_until(check, kind)

    def wait_until_live(self):
        expect(self.page.locator("#curtain")).to_be_hidden()

    def start_take(self, button="#start"):
        expect(self.page.locator("#episode option").first).to_be_attached()
        self.wait_for("status", bool)
        # A take that was open already may be drawn late, and would pass for the new one.
        if old := self.latest["status"].get("take_id"):
            expect(self.page.locator("#live-note")).to_have_text(old)
        old = self.page.inner_text("#live-note")
        self.page.click(button)
        expect(self.page.locator("#live-note")).not_to_have_text(old)
        self.wait_until_live()
        self.sent = 0

    def next_row(self):
        self.sent += 1
        expect(self.page.locator("#saved")).to_have_text(f"{self.sent} saved")
        cells = self.page.locator(f"#command-{self.sent} span")
        expect(cells.nth(2)).not_to_have_text("…")
        return cells.nth(1).inner_text(), cells.nth(2).inner_text()

    def press(self, key):
        self.page.keyboard.press(key)
        return self.next_row()

    def command(self, name, scale):
        _, status = self.press(KEYS[name] if scale == 1 else f"Shift+{KEYS[name]}")
        assert status in ("pass", "warning")

    def tool_xyz(self):
        return self.latest["telemetry"]["arms"][0]["tool_pose"]["xyz_m"]

    def object_xyz(self, role):
        objects = self.latest["telemetry"]["objects"]
        return next(item["pose"]["xyz_m"] for item in objects if item["role"] == role)

    def screen_position(self, role):
        """As shares of the picture's width and height."""
        pose = self.latest["telemetry"]["cameras"][0]["optical_pose"]
        camera = self.latest["take"]["info"]["robot"]["cameras"][0]
        turn = Rotation.from_quat(pose["quat_wxyz"], scalar_first=True)
        x, y, z = turn.inv().apply(np.subtract(self.object_xyz(role), pose["xyz_m"]))
        half = np.tan(np.radians(camera["fovy_deg"]) / 2)
        return 0.5 + x / z / half * 3 / 8, 0.5 + y / z / half / 2

    def wait_for_pixel(self, canvas, u, v, condition):
        check = f"""() => {{
          const canvas = document.querySelector("{canvas}");
          const [r, g, b, a] = canvas.getContext("2d")
            .getImageData({u} * canvas.width, {v} * canvas.height, 1, 1).data;
          return {condition};
        }}"""
        wait_until(lambda: self.page.evaluate(check), condition)

    def painted_share(self, canvas):
        return self.page.locator(canvas).evaluate(
            """(canvas) => {
              const { width, height } = canvas;
              const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
              return data.filter((value, i) => i % 4 === 3 && value).length / (data.length / 4);
            }"""
        )
