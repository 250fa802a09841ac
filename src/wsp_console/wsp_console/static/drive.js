// Continuous mode: held keys, drags and gamepads, sent 50 times a second.

import { byId } from "./dom.js";
import { Drags } from "./drags.js";
import { readGamepads } from "./gamepads.js";
import { add, scaled } from "./geometry.js";

const PERIOD_MS = 20;
const RELEASE_MESSAGES = 3;
const STILL = { linear: [0, 0, 0], angular: [0, 0, 0], gripper: 0 };

const isMoving = ({ linear, angular, gripper }) => [...linear, ...angular, gripper].some(Boolean);

function ofKeys(held) {
  const pair = (plus, minus) => held.has(plus) - held.has(minus);
  return {
    linear: [pair("up", "down"), pair("left", "right"), pair("lift", "delift")],
    angular: ["roll", "pitch", "yaw"].map((axis) => pair(`${axis}_pos`, `${axis}_neg`)),
    gripper: pair("open", "close"),
    trusted: [...held.values()].every(Boolean),
  };
}

export class Driver {
  #releases = 0;
  #focused = true;
  #sources = {};

  /** `view` gives the page's state, and `mayDrive` whether there is a continuous take to drive. */
  constructor({ controls, view, mayDrive, request }) {
    Object.assign(this, { controls, view, mayDrive, request });
    this.drags = new Drags(view);
    addEventListener("blur", () => this.#loseFocus());
    addEventListener("contextmenu", () => this.#loseFocus()); // A menu swallows releases.
    addEventListener("focus", () => (this.#focused = true));
    for (const type of ["keydown", "pointerdown"]) addEventListener(type, () => (this.#focused = true), true);
    document.addEventListener("visibilitychange", () => document.hidden && this.#loseFocus());
    setInterval(() => this.send(), PERIOD_MS);
  }

  #loseFocus() {
    if (this.#releases && this.mayDrive()) this.request({ type: "drive", hold: "focus lost" });
    this.#focused = false;
    this.drags.release();
    this.controls.letGo();
  }

  send() {
    const connected = readGamepads();
    if (connected.some((pad) => pad.stop)) this.request({ type: "stop" });
    const pads = this.#focused ? connected : [];
    if (pads[0]?.swap) this.controls.swapArms();
    if (!this.mayDrive()) return;

    const { info, arm: chosen, scale } = this.view();
    const names = info.robot.arms.map((arm) => arm.name);
    const order = [chosen, ...names.filter((name) => name !== chosen)];
    const keys = this.#focused ? ofKeys(this.controls.held) : STILL;
    const parts = order.map((name, i) => this.#part(name, i ? STILL : keys, pads[i], info.settings, scale));
    const active = parts.filter((part) => part.active);
    this.#releases = active.length ? RELEASE_MESSAGES + 1 : Math.max(0, this.#releases - 1);
    if (!this.#releases) return;
    this.request({
      type: "drive",
      frame: parts.some((part) => part.message.clutch) ? "world" : byId("axes").value,
      arms: parts.map((part) => part.message),
      // An automated browser, or an event that a script made, is not an operator.
      human: active.every((part) => part.trusted) && !navigator.webdriver,
      raw: {
        time_ms: Date.now(),
        keys: [...this.controls.held.keys()],
        gamepads: pads.map((pad) => pad.raw),
        pointers: order.map((name) => this.drags.of(name)?.pixel).filter(Boolean),
      },
    });
  }

  #part(arm, keys, pad, settings, scale) {
    const usesPad = pad && !isMoving(keys) && isMoving(pad);
    const shares = usesPad ? pad : keys;
    const drag = this.drags.of(arm);
    const active = Boolean(drag) || isMoving(shares);
    const source = drag ? "drag" : usesPad ? "gamepad" : "keyboard";
    // A source is let go of under its own name, before another takes the arm.
    const last = this.#sources[arm] ?? source;
    if (active) this.#sources[arm] = source;
    if (!active || last !== source) return { active, trusted: true, message: { arm, source: last } };

    const message = {
      arm,
      source,
      linear_m_s: scaled(shares.linear, settings.linear_speed * scale),
      angular_rad_s: scaled(shares.angular, settings.angular_speed * scale),
      gripper_per_s: shares.gripper * Math.min(1, scale),
    };
    if (drag) {
      drag.liftM += (message.linear_m_s[2] * PERIOD_MS) / 1000;
      Object.assign(message, { clutch: true, pose: { xyz_m: add(drag.shiftM, [0, 0, drag.liftM]) } });
    }
    return { active, trusted: (drag?.trusted ?? true) && (shares.trusted ?? true), message };
  }
}
