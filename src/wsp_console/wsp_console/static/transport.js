// Pause, rate and seek, while a bag is played.

import { byId, element } from "./dom.js";

const RATES = [0.1, 0.25, 0.5, 1, 2, 4, 8];
const ARROW_S = { ArrowLeft: -0.1, ArrowRight: 0.1 }; // One frame, or with Shift ten.

export class Transport {
  #playback = null;
  #dragging = false;

  constructor(request) {
    const steer = (change) => {
      const { paused, rate } = this.#playback;
      request({ type: "playback", paused, rate, ...change });
    };
    byId("pause").onclick = () => steer({ paused: !this.#playback.paused });
    byId("rate").onchange = () => steer({ rate: Number(byId("rate").value) });
    byId("seek").oninput = () => steer({ seek_s: byId("seek").valueAsNumber });
    byId("seek").onpointerdown = () => (this.#dragging = true);
    addEventListener("keydown", (event) => {
      if (!this.#playback || !ARROW_S[event.code] || event.altKey || event.target.matches("select, option")) return;
      event.preventDefault();
      byId("seek").valueAsNumber += ARROW_S[event.code] * (event.shiftKey ? 10 : 1);
      steer({ seek_s: byId("seek").valueAsNumber, paused: true });
    });
    addEventListener("pointerup", () => (this.#dragging = false));
  }

  show(playback) {
    const { position_s: at, duration_s: end, rate, paused } = playback;
    if (rate !== this.#playback?.rate) {
      const rates = [...new Set([...RATES, rate])].sort((a, b) => a - b);
      byId("rate").replaceChildren(...rates.map((value) => element("option", { value }, `${value}×`)));
      byId("rate").value = rate;
    }
    this.#playback = playback;
    document.body.classList.add("playing");
    byId("pause").textContent = paused ? "Play" : "Pause";
    byId("seek").max = end;
    if (!this.#dragging) byId("seek").value = at;
    byId("position").value = `${at.toFixed(1)} / ${end.toFixed(1)} s`;
  }
}
