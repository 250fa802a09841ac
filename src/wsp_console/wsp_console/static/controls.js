// Keys and buttons that move an arm, or choose which arm and how far.

import { armColour, byId, element, sentence } from "./dom.js";
import { getJson } from "./http.js";
import { localMs } from "./timing.js";

const QUARTER = 0.25;
const FIELDS = "input:not([type=checkbox], [type=range]), select, option, textarea";
const TEXT_FIELDS = "input:not([type]), [type=search], textarea";
const TOGGLES = { KeyC: "cues", KeyG: "ghost" };

/** An automated browser, or an event that a script made, is not an operator. */
export const isByHand = (event) => event.isTrusted && !navigator.webdriver;

export class Controls {
  arm = sessionStorage.getItem("arm") ?? ""; // With the scale, it outlives a reload.
  continuous = false;
  held = new Map(); // In continuous mode: each held command, and whether a person pressed it.
  #arms = [];
  #scaleName = sessionStorage.getItem("scale") ?? "full";
  #shift = false;
  #bindings = {};

  constructor({ onCommand, onHeld, onChange, mayBeMoving, shortcuts = {} }) {
    Object.assign(this, { onCommand, onHeld, onChange, mayBeMoving, shortcuts });
    getJson("api/keys").then((bindings) => (this.#bindings = bindings));
    for (const button of document.querySelectorAll("[data-command]")) {
      button.title = button.dataset.command;
      button.onanimationend = () => button.classList.remove("hit");
      const { command } = button.dataset;
      button.onclick = (event) => this.continuous || this.#command(event, command, { type: "command" });
      button.onpointerdown = (event) => void (this.continuous && !event.button && this.#hold(command, event));
      button.onpointerup = button.onpointerleave = button.onpointercancel = () => this.#hold(command, null);
    }
    for (const button of byId("scales").querySelectorAll("button")) {
      button.onclick = () => this.#chooseScale(button.dataset.scale);
    }
    byId("custom-scale").oninput = () => this.#chooseScale("custom");
    for (const field of [byId("custom-scale"), byId("axes")]) {
      field.value = sessionStorage.getItem(field.id) ?? field.value;
      field.addEventListener("input", () => sessionStorage.setItem(field.id, field.value));
    }
    // While capturing, so that nothing on the page can take Space first.
    for (const type of ["keydown", "keyup"]) addEventListener(type, (event) => this.#space(event), true);
    addEventListener("focusin", ({ target }) => target.matches?.(FIELDS) && this.letGo());
    addEventListener("keydown", (event) => this.#keydown(event));
    addEventListener("keyup", ({ code, shiftKey, key }) => {
      this.#holdShift(shiftKey);
      if (key === "Meta") this.letGo(); // On a Mac, keys that rise under it say nothing.
      this.#hold(this.#bindings[code], null);
    });
    addEventListener("blur", () => this.#holdShift(false));
    // Hand the keyboard back to the robot once a field is set.
    addEventListener("change", ({ target }) => target.type === "number" || target.blur());
    addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
  }

  get scale() {
    if (this.#shift || this.#scaleName === "quarter") return QUARTER;
    return this.#scaleName === "custom" ? byId("custom-scale").valueAsNumber || 0 : 1;
  }

  letGo() {
    if (!this.held.size) return;
    this.held.clear();
    for (const button of document.querySelectorAll(".held")) button.classList.remove("held");
    this.onHeld();
  }

  swapArms() {
    this.#chooseArm((this.#arms.indexOf(this.arm) + 1) % this.#arms.length);
  }

  #hold(command, event) {
    if (event) this.held.set(command, event.isTrusted);
    else if (!this.held.delete(command)) return;
    document.querySelector(`[data-command="${command}"]`).classList.toggle("held", Boolean(event));
    this.onHeld();
  }

  setArms(names) {
    this.#arms = names;
    byId("arms").replaceChildren(
      ...names.map((name, index) => {
        const key = element("kbd", {}, `${index + 1}`);
        const button = element("button", { title: "Tab swaps arms" }, `${sentence(name)} arm`, key);
        button.onclick = () => this.#chooseArm(index);
        button.style.setProperty("--arm", armColour(index));
        return button;
      }),
    );
    this.#chooseArm(Math.max(0, names.indexOf(this.arm)));
    this.#chooseScale(this.#scaleName);
  }

  #chooseArm(index) {
    this.arm = this.#arms[index] ?? this.arm;
    sessionStorage.setItem("arm", this.arm);
    [...byId("arms").children].forEach((button, i) => (button.ariaPressed = this.#arms[i] === this.arm));
    this.onChange();
  }

  #chooseScale(name) {
    this.#scaleName = name;
    sessionStorage.setItem("scale", name);
    const shown = this.#shift ? "quarter" : name;
    for (const button of byId("scales").querySelectorAll("button")) {
      button.ariaPressed = button.dataset.scale === shown;
    }
    this.onChange();
  }

  #holdShift(held) {
    if (held === this.#shift) return;
    this.#shift = held;
    this.#chooseScale(this.#scaleName);
  }

  /** In a text field it types a space as well, and only types while nothing can be moving. */
  #space(event) {
    if (event.code !== "Space") return;
    const isTyped = event.target.matches?.(TEXT_FIELDS);
    if (!isTyped) {
      event.preventDefault(); // Or it would also press the button that has the focus.
      event.stopPropagation();
    }
    if (event.type === "keydown" && !event.repeat && (!isTyped || this.mayBeMoving())) this.shortcuts.Space();
  }

  #keydown(event) {
    const { code, target } = event;
    if (code === "Space") return;
    if (document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches?.(FIELDS)) {
      if (code === "Escape" || (code === "Enter" && !target.form)) target.blur();
      return;
    }
    this.#holdShift(event.shiftKey);
    const action = this.#actionOf(event);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  }

  #actionOf(event) {
    const { code, key } = event;
    const digit = /^(?:Digit|Numpad)([1-9])$/.exec(code);
    if (digit) return () => this.#chooseArm(digit[1] - 1);
    // Shift+Tab still moves the focus, for those who use no pointer.
    if (code === "Tab" && !event.shiftKey) return () => this.swapArms();
    if (TOGGLES[code]) return () => byId(TOGGLES[code]).click();
    if (document.body.classList.contains("playing")) return null; // There is no robot to move.
    const name = this.#bindings[code];
    if (name && this.continuous) return () => this.#hold(name, event);
    return name ? () => this.#command(event, name, { type: "keydown", code, key }) : this.shortcuts[code]?.bind(null, event);
  }

  #command(event, command, fields) {
    document.querySelector(`[data-command="${command}"]`).classList.add("hit");
    this.onCommand({
      ...fields,
      command,
      arm: this.arm,
      scale: this.scale,
      human: isByHand(event),
      client_time_ms: Date.now(),
      madeMs: localMs(event.timeStamp),
    });
  }
}
