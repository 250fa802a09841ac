// One episode: its video, its facts, and its values at the row on the screen.

import { byId, element, sentence, setText } from "../dom.js";
import { getJson } from "../http.js";
import { Player } from "./player.js";
import { Plots } from "./plots.js";

const NOTHING = { title: "", instruction: "", rows: 1, cameras: [], marks: [], flags: [], facts: {}, problems: [], unsynchronised: [], plots: [], texts: [] };
const IN_THE_LIST = ["Status", "Origin", "Operator", "Label", "Note", "Source", "Success"];

const seconds = (value) => (typeof value === "number" ? `${value.toFixed(3)} s` : "none");

/** The flags that have a span. One that the timeline marks as a failure already is left out. */
const flagMarks = ({ flags, marks }) =>
  flags.filter(({ start, label }) => start !== undefined && !marks.some((mark) => mark.label === label)).map((flag) => ({ ...flag, label: sentence(flag.label), tone: "warning" }));

export class EpisodeView {
  problems = []; // Those of the whole, which every episode shows.
  row = 0;
  #opened = 0;
  #now = null;
  #cameraName = "";
  #player = new Player((row) => this.#showRow(row));

  constructor({ onRow }) {
    this.onRow = onRow;
    byId("seek").oninput = () => this.seek(byId("seek").valueAsNumber);
    byId("back").onclick = () => this.seek(this.#player.wanted - 1);
    byId("forward").onclick = () => this.seek(this.#player.wanted + 1);
    byId("play").onclick = () => this.#player.toggle();
  }

  /** A take that `isListed` has its verdict and its review shown by the list, which keeps them fresh. */
  async open(folder, row, { isListed } = {}) {
    const opened = this.#clear("Loading");
    this.row = row;
    this.onRow();
    try {
      const episode = await getJson(`${folder}episode.json`);
      if (opened !== this.#opened) return;
      const now = (this.#now = { folder, episode, columns: {}, camera: null });
      this.#describe(episode, now.columns, isListed);
      this.#chooseCamera(Math.max(0, episode.cameras.findIndex(({ name }) => name === this.#cameraName)), Math.min(row, episode.rows - 1));
      for (let chunk = 0; chunk < episode.chunks; chunk += 1) {
        const rows = await getJson(`${folder}rows-${chunk}.json`);
        if (opened !== this.#opened) return;
        for (const [name, values] of Object.entries(rows)) (now.columns[name] ??= []).push(...values);
        // Each drawing takes in every row so far, so there are ever fewer.
        if (!(chunk & (chunk + 1)) || chunk === episode.chunks - 1) this.plots.redraw();
        if (byId("row").value) this.#showRow(this.row);
      }
    } catch (error) {
      if (opened === this.#opened) this.fail(error);
    }
  }

  /** Shows an error, and nothing of the episode that was open. */
  fail(error) {
    this.#clear(sentence(error.message));
  }

  seek(row) {
    if (this.#now) this.#player.seek(Math.max(0, Math.min(this.#now.episode.rows - 1, row)));
  }

  #clear(words) {
    this.#now = null;
    this.#player.unload();
    this.#describe(NOTHING, {});
    for (const id of ["row", "last-row", "row-time", "media-time", "mark"]) byId(id).textContent = "";
    setText(byId("curtain"), words);
    return ++this.#opened;
  }

  #showRow(row) {
    const { episode, columns, camera } = this.#now;
    this.row = byId("row").value = row;
    byId("seek").value = this.#player.wanted;
    byId("row-time").value = seconds(columns.row_time_s?.[row]);
    byId("media-time").value = seconds(columns[`media_time_s.${camera?.name}`]?.[row]);
    const marks = [...episode.marks, ...flagMarks(episode)].filter(({ start, end }) => start <= row && row <= end);
    byId("mark").textContent = marks.map(({ label }) => label).join(" · ");
    byId("mark").className = marks[0]?.tone ?? "";
    this.plots.show(row);
    this.onRow();
  }

  #chooseCamera(index, row) {
    const now = this.#now;
    now.camera = now.episode.cameras[index];
    this.#cameraName = now.camera?.name;
    [...byId("cameras").children].forEach((button, i) => (button.ariaPressed = i === index));
    this.#player.load(now.episode, now.camera, `${now.folder}camera-${index}.mp4`, row);
  }

  #describe(episode, columns, isListed) {
    const { title, instruction, rows, cameras, marks, flags, facts, problems, unsynchronised } = episode;
    byId("instruction").textContent = instruction;
    byId("last-row").value = byId("seek").max = rows - 1;
    byId("download").hidden = byId("link").hidden = !this.#now;
    Object.assign(byId("download"), { href: `${this.#now?.folder}data.csv`, download: `${title}.csv` });
    const cameraButton = ({ name }, i) =>
      element("button", { title: name, onclick: () => this.#chooseCamera(i, this.#player.wanted) }, name.split(".").at(-1).replaceAll("_", " "));
    byId("cameras").replaceChildren(...cameras.map(cameraButton));
    const share = (count) => `${(100 * count) / Math.max(1, rows - 1)}%`;
    const markButton = ({ start, end, label, tone }) => {
      const mark = element("button", { className: tone, title: label, onclick: () => this.seek(start) });
      Object.assign(mark.style, { left: share(start), width: share(Math.min(end + 1, rows - 1) - start) });
      return mark;
    };
    byId("marks").replaceChildren(...marks.filter(({ tone }) => tone !== "subtask").map(markButton));
    byId("subtasks").replaceChildren(...marks.filter(({ tone }) => tone === "subtask").map(markButton));
    byId("flags").replaceChildren(...flagMarks(episode).map(markButton));
    const shown = Object.entries(facts).filter(([key]) => !(isListed && IN_THE_LIST.includes(key)));
    byId("facts").replaceChildren(...shown.map(([key, text]) => element("div", {}, element("dt", {}, key), element("dd", {}, text))));
    byId("notes").replaceChildren(
      ...[...(isListed ? [] : (episode.reasons ?? [])), ...problems, ...(this.#now ? this.problems : [])].map((text) => element("li", { className: "warning" }, text)),
      ...(isListed ? [] : flags).map(({ name, label }) => element("li", {}, `${sentence(name)}: ${label}`)),
      ...unsynchronised.map((text) => element("li", {}, `Unsynchronised: ${text}`)),
    );
    this.plots = new Plots(episode, columns, (row) => this.seek(row));
  }
}
