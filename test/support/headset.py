"""The VR page in an emulated headset, worn as an operator wears it."""

import base64
import io
import json
import math
import re

import numpy as np
from PIL import Image

from support.page import Tab
from support.product import ROOT, wait_until

BUTTONS = ("Recentre", "Scale", "Start", "Next", "Stop", "Finish", "Discard", "Reset stop", "Arm")
AT_TABLE_RAD = 0.75


class Headset(Tab):
    def __init__(self, browser, url):
        super().__init__(browser, viewport={"width": 640, "height": 320}, ignore_https_errors=True)
        scripts = (ROOT / "node_modules/iwer/build/iwer.min.js", ROOT / "test/support/headset.js")
        self.page.add_init_script(";\n".join(path.read_text() for path in scripts))
        self.page.goto(url)
        self.page.click("#enter")
        self.until_ready()

    def do(self, code):
        return self.page.evaluate(f"headset.{code}")

    def latest(self, kind):
        # As text, which is many times quicker than Playwright's own copying of an object.
        return json.loads(self.page.evaluate(f"JSON.stringify(headset.latest.{kind} ?? null)"))

    def until_told(self, text):
        """The page repeats what the headset shows."""
        wait_until(lambda: text in self.page.text_content("#status"), text)

    def until_ready(self):
        self.until_told("Ready")
        wait_until(lambda: self.latest("view"), "a stereo picture")

    def look(self, yaw_rad, pitch_rad):
        """Returns once a picture that was taken looking there has been drawn."""
        self.do(f"look({yaw_rad}, {pitch_rad})")
        wait_until(
            lambda: np.allclose(self.latest("view")["gaze"], (yaw_rad, pitch_rad), atol=1e-3),
            "the gaze",
        )
        first = self.latest("view")["sequence"]
        wait_until(lambda: self.latest("view")["sequence"] > first + 2, "more pictures")
        self.do("frames(2)")

    def choose(self, button, side="right"):
        x = 1.6 * ((BUTTONS.index(button) + 0.5) / len(BUTTONS) - 0.5)
        self.do(f"look({-math.atan(x)}, {-math.atan2(0.23, math.hypot(1, x))})")
        self.do("frames(2)")
        for share in (1, 0):
            self.do(f"grip('{side}', {share})")
            self.do("frames(2)")

    def clutch(self, side, pressed):
        self.do(f"clutch('{side}', {int(pressed)})")
        self.do("frames(3)")
        if self.latest("telemetry")["tick"] and self.latest("status")["take_state"] == "recording":
            self.run_for(25)  # So that it has arrived, however busy the simulator is.

    def arm(self, side):
        return next(arm for arm in self.latest("telemetry")["arms"] if arm["name"] == side)

    def tool_m(self, side):
        return np.array(self.arm(side)["tool_pose"]["xyz_m"])

    def object_m(self, role):
        objects = self.latest("telemetry")["objects"]
        return np.array(next(item["pose"]["xyz_m"] for item in objects if item["role"] == role))

    def run_for(self, ticks):
        self.do(f"ticks({ticks})")

    def at_rest_m(self, side):
        def rests():
            before = self.tool_m(side)
            self.run_for(25)
            return np.linalg.norm(self.tool_m(side) - before) < 5e-4

        wait_until(rests, "the arm to rest")
        return self.tool_m(side)

    def move(self, side, shift_m):
        self.do(f"move('{side}', {list(map(float, shift_m))})")
        self.run_for(25)
        return self.at_rest_m(side)

    def reach(self, side, goal_m):
        """By eye. On a busy machine the emulator stalls, which takes a new clutch."""
        for _ in range(8):
            if re.search("release|jump|clutch", str(self.latest("status")["safety"]["guards"])):
                self.clutch(side, False)
                self.clutch(side, True)
            if np.linalg.norm(goal_m - self.move(side, goal_m - self.tool_m(side))) < 0.004:
                return
        raise AssertionError(f"the tool is at {self.tool_m(side)}, not {goal_m}")

    def eyes(self):
        data = self.page.evaluate("document.querySelector('canvas').toDataURL()")
        picture = Image.open(io.BytesIO(base64.b64decode(data.partition(",")[2])))
        return np.split(np.asarray(picture.convert("RGB")), 2, axis=1)
