// A world model's prediction of the last commands, beside what the robot did in them.

import { byId, element, sentence } from "./dom.js";
import { getJson } from "./http.js";

const LIST_MS = 5000;

export class Prediction {
  #select = byId("model");
  #video = byId("prediction-video");
  #note = byId("prediction-note");
  #chosen = "";
  #takeId = null;
  #caption = "";

  constructor(request) {
    this.#select.onchange = () => request({ type: "predict", model: this.#select.value });
    this.#select.append(element("option", { value: "" }, "No world model"));
    this.#list();
  }

  /** Asks again and again while any model is configured, as workers come and go. */
  async #list() {
    const { models } = await getJson("api/task3/models").catch(() => ({}));
    const configured = models?.filter(({ state }) => state !== "unconfigured");
    for (const { id, label, state } of configured ?? []) {
      const option = [...this.#select.options].find(({ value }) => value === id) ?? this.#select.appendChild(element("option", { value: id }));
      option.textContent = `${label}: ${state}`;
    }
    this.#select.hidden = this.#select.length < 2;
    this.#select.value = this.#chosen;
    if (configured?.length !== 0 && !document.body.classList.contains("playing")) setTimeout(() => this.#list(), LIST_MS);
  }

  onStatus({ model = "", take_id: takeId }) {
    if (model === this.#chosen && takeId === this.#takeId) return;
    [this.#chosen, this.#takeId, this.#select.value, this.#caption] = [model, takeId, model, ""];
    byId("prediction").hidden = !model;
    document.body.classList.toggle("predicting", Boolean(model));
    this.#video.hidden = true;
    this.#say("Each move is predicted here, beside what the robot did.");
  }

  onResult({ model, model_label: label, paired_url: url, take_id: takeId, start_s: startS, command_count: commands }) {
    if (model !== this.#chosen || takeId !== this.#takeId) return;
    Object.assign(this.#video, { src: url.slice(1), hidden: false });
    this.#caption = `The take on the left and ${label} on the right, from ${startS.toFixed(1)} s to command ${commands}.`;
  }

  onModelStatus({ model, model_label: label, state, message }) {
    if (model !== this.#chosen) return;
    this.#say({ running: `${label} is predicting…`, ready: this.#caption, error: message }[state], state === "error" ? "fail" : "");
  }

  #say(text, tone = "") {
    Object.assign(this.#note, { textContent: sentence(text), className: tone });
  }
}
