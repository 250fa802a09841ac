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
  #asking = new Set(); // Each arm and source that the last message moved.
  #situation = "";
  #restedPads = new Set(); // By index, those that have been at rest since the situation changed.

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

  get isDriving() {
    return this.#releases > 0;
  }

  /** After a stop, a reset, arming, or a change of arm, take or control, every input starts afresh. */
  noteChanges() {
    const { status, arm } = this.view();
    const situation = `${[status?.take_id, status?.safety.stopped, status?.safety.armed, arm, this.mayDrive()]}`;
    if (situation === this.#situation) return;
    this.#situation = situation;
    this.#letGo();
  }

  #letGo() {
    this.#restedPads.clear();
    this.drags.release();
    this.controls.letGo();
  }

  #loseFocus() {
    if (this.#releases && this.mayDrive()) this.request({ type: "drive", hold: "focus lost" });
    this.#focused = false;
    this.#letGo();
  }

  send() {
    const connected = readGamepads();
    if (connected.some((pad) => pad.stop)) this.view().stop.press();
    const pads = this.#focused ? connected : [];
    if (pads[0]?.swap) this.controls.swapArms();
    for (const pad of pads) if (!isMoving(pad)) this.#restedPads.add(pad.index);
    if (!this.mayDrive()) {
      this.#releases = 0;
      this.#asking.clear();
      return;
    }

    const { info, arm: chosen, scale } = this.view();
    const names = info.robot.arms.map((arm) => arm.name);
    const order = [chosen, ...names.filter((name) => name !== chosen)];
    const keys = this.#focused ? ofKeys(this.controls.held) : STILL;
    const rested = pads.map((pad) => (this.#restedPads.has(pad.index) ? pad : null));
    const parts = order.map((name, i) => this.#part(name, i ? STILL : keys, rested[i], info.settings, scale));
    const active = parts.filter((part) => part.active);
    const pressed = this.#newlyPressed(active.map((part) => part.message));
    this.#releases = active.length ? RELEASE_MESSAGES + 1 : Math.max(0, this.#releases - 1);
    if (!this.#releases) return;
    const message = {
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
    };
    // wsp may have missed an input's release, so word of it goes before each press.
    if (pressed.length) this.request({ ...message, arms: pressed });
    this.request(message);
  }

  /** Each arm and source that has just begun to move, as a part at rest. */
  #newlyPressed(messages) {
    const name = ({ arm, source }) => `${arm} ${source}`;
    const arms = messages.filter((message) => !this.#asking.has(name(message))).map(({ arm, source }) => ({ arm, source }));
    this.#asking = new Set(messages.map(name));
    return arms;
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
