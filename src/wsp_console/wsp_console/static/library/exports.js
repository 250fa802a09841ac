// Exports of chosen takes. They run in wsp, so their results outlive this page.

import { element, sentence } from "../dom.js";
import { getJson, postJson, randomId } from "../http.js";
import { count } from "./words.js";

const MOST_NOTES = 50;

function describe({ state, takes, out, message, added, skipped = [], errors = [], warnings = [], removed = [], outdated = [] }) {
  if (state === "running") return element("p", { className: "recording" }, `Exporting ${count(takes, "take")} to ${out}…`);
  if (state === "failed") return element("p", { className: "fail" }, `The export to ${out} failed: ${message}`);
  const groups = Object.entries({ failed: errors, "out of date": outdated, "taken out": removed, "left out": skipped, warning: warnings }).filter(([, notes]) => notes.length);
  const counts = groups.map(([kind, notes]) => (kind === "warning" ? count(notes.length, kind) : `${notes.length} ${kind}`));
  const notes = groups.flatMap(([kind, all]) => all.map((note) => `${sentence(kind)}: ${note.source.split("/").at(-1)}: ${note.message}`));
  return element(
    "div",
    { className: errors.length ? "fail" : groups.length ? "warning" : "pass" },
    element("p", {}, [`Exported ${count(added, "take")} to ${out}`, ...counts].join(" · ")),
    ...notes.slice(0, MOST_NOTES).map((note) => element("p", { className: "details" }, note)),
  );
}

export class Exports {
  node = element("div", { id: "exports", role: "status" });
  #shown = "";
  #ordering = "";
  #isRunning = false;
  #format = element("select", { ariaLabel: "Format" }, element("option", { value: "task3" }, "Task 3"), element("option", { value: "lerobot" }, "LeRobot"));
  #dataset = element("input", { value: "dataset", ariaLabel: "Dataset's name", size: 9, maxLength: 100, hidden: true });
  fields = [this.#format, this.#dataset];

  constructor(server) {
    this.url = `${server}api/exports`;
    this.#format.onchange = () => (this.#dataset.hidden = this.#format.value !== "lerobot");
  }

  /** Does nothing while the same export is under way, as after a double click. */
  async order(takes, format = this.#format.value) {
    const order = { takes, format, dataset: this.#dataset.value.trim() };
    if (JSON.stringify(order) === this.#ordering && this.#isRunning) return;
    [this.#ordering, this.#isRunning] = [JSON.stringify(order), true];
    await postJson(this.url, { ...order, id: randomId() }).catch((error) => {
      this.#isRunning = false;
      throw new Error(`the export was not started: ${error.message}`);
    });
    await this.refresh();
  }

  /** Shows those that are running, and the last that has ended. */
  async refresh() {
    const { exports } = await getJson(this.url);
    const shown = exports.filter((job) => job.state === "running" || job === exports.findLast(({ state }) => state !== "running"));
    this.#isRunning = exports.some((job) => job.state === "running");
    if (this.#shown !== (this.#shown = JSON.stringify(shown))) this.node.replaceChildren(...shown.reverse().map(describe));
  }
}
