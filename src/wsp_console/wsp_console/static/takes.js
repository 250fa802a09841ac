// The list of takes: review, label, export, continue, discard and restore.

import { byId, element, sentence } from "./dom.js";
import { getJson } from "./link.js";

const MOST_ROWS = 500;
const LABEL_TONES = { good: "pass", unsure: "warning", bad: "fail" };

const chip = (text, tone = "") => element("span", { className: `chip ${tone}` }, text);
const button = (text, onclick) => element("button", { onclick }, text);

function checksChip(take, isOpen) {
  if (isOpen) return chip("Recording", "recording");
  if (take.valid === null || take.resumable) return chip("Interrupted", "warning");
  return take.valid ? chip("Passed", "pass") : chip("Failed", "fail");
}

export class Takes {
  #chosen = null;
  #asked = 0;

  constructor({ request, openTakeId, onExport, onError }) {
    Object.assign(this, { request, openTakeId, onExport, onError });
    byId("show-takes").onclick = () => {
      byId("takes").showModal();
      this.refresh();
    };
    byId("takes").onclose = () => this.#review(null);
    byId("show-bin").onchange = () => this.#review(null);
    for (const choice of byId("labels").children) {
      const { label } = choice.dataset;
      choice.onclick = () => this.#label(label === this.#chosen.label ? "" : label);
    }
    byId("review-note").onchange = () => this.#label(this.#chosen.label);
  }

  async refresh() {
    if (!byId("takes").open) return;
    const binned = byId("show-bin").checked;
    const asked = ++this.#asked;
    try {
      const { takes } = await getJson(binned ? "api/takes?bin" : "api/takes");
      if (asked !== this.#asked) return;
      const more = takes.length > MOST_ROWS ? `; the newest ${MOST_ROWS} are shown` : "";
      byId("takes-note").textContent = `${takes.length} in the ${binned ? "bin" : "bag folder"}${more}`;
      byId("take-rows").replaceChildren(...takes.slice(0, MOST_ROWS).map((take) => this.#row(take, binned)));
    } catch (error) {
      this.onError(error);
    }
  }

  #row(take, binned) {
    const isOpen = take.take_id === this.openTakeId();
    const started = new Date(take.started_unix_s * 1000);
    const cells = [
      started.toLocaleString([], { dateStyle: "short", timeStyle: "short" }),
      take.episode_id + (take.frame_id ? ` from ${take.frame_id}` : ""),
      take.operator_name ?? "",
      take.mode === "continuous" ? "Continuous" : `${take.commands ?? ""}${take.undos ? `, ${take.undos} undone` : ""}`,
      { human_teleoperation: "Human", scripted: "Scripted" }[take.source_type] ?? "",
      { true: chip("Succeeded", "pass"), false: chip("Not done") }[take.success] ?? "",
      checksChip(take, isOpen),
      take.label ? Object.assign(chip(sentence(take.label), LABEL_TONES[take.label]), { title: take.note }) : "",
    ].map((cell) => element("td", {}, cell));
    const className = take.take_id === this.#chosen?.take_id ? "chosen" : "";
    const actions = element("td", {}, ...(isOpen ? [] : this.#actions(take, binned)));
    return element("tr", { title: take.take_id, className }, ...cells, actions);
  }

  #actions(take, binned) {
    const ask = (type) => this.request({ type, take_id: take.take_id });
    if (binned) return [button("Restore", () => ask("restore"))];
    const resume = () => {
      byId("takes").close();
      ask("continue");
    };
    const discard = () => {
      ask("discard");
      this.#review(null);
    };
    return [
      take.resumable ? button("Continue", resume) : "",
      button("Review", () => this.#review(take)),
      take.exported ? chip("Exported", "pass") : button("Export", () => this.onExport(take.take_id)),
      button("Discard", discard),
    ];
  }

  #review(take) {
    this.#chosen = take;
    byId("review").hidden = !take;
    if (take) {
      const page = `view/${encodeURIComponent(take.take_id)}/`;
      byId("review-video").src = `${page}episodes/0/camera-0.mp4`;
      byId("review-page").href = page;
      byId("review-title").textContent = take.take_id;
      byId("review-note").value = take.note;
      this.#showLabel();
    } else byId("review-video").pause();
    this.refresh();
  }

  #showLabel() {
    for (const choice of byId("labels").children) choice.ariaPressed = choice.dataset.label === this.#chosen.label;
  }

  #label(label) {
    this.#chosen.label = label;
    this.#showLabel();
    this.request({ type: "label", take_id: this.#chosen.take_id, label, note: byId("review-note").value });
  }
}
