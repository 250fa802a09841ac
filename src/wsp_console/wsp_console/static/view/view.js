import { byId, element, sentence, setText } from "./dom.js";
import { Player } from "./player.js";
import { Plots } from "./plots.js";

const now = { folder: "", episode: null, columns: {}, camera: null, plots: null, row: 0, problems: [] };
const player = new Player(showRow);
const complain = (error) => setText(byId("curtain"), sentence(error.message));
const seconds = (value) => (typeof value === "number" ? `${value.toFixed(3)} s` : "none");

async function getJson(path) {
  const response = await fetch(path);
  if (response.ok) return response.json();
  throw new Error((await response.json().catch(() => ({}))).message ?? `${path} cannot be loaded`);
}

function showRow(row) {
  const { episode, columns, camera } = now;
  now.row = row;
  byId("row").value = row;
  byId("seek").value = player.wanted;
  byId("row-time").value = seconds(columns.row_time_s?.[row]);
  byId("media-time").value = seconds(columns[`media_time_s.${camera?.name}`]?.[row]);
  const marks = episode.marks.filter(({ start, end }) => start <= row && row <= end);
  byId("mark").textContent = byId("mark").title = marks.map(({ label }) => label).join(" · ");
  byId("mark").className = `note ${marks[0]?.tone ?? ""}`;
  now.plots.show(row);
}

const seek = (row) => now.episode && player.seek(Math.max(0, Math.min(now.episode.rows - 1, row)));

function chooseCamera(index, row) {
  now.camera = now.episode.cameras[index];
  [...byId("cameras").children].forEach((button, i) => (button.ariaPressed = i === index));
  player.load(now.camera, `${now.folder}camera-${index}.mp4`, row).catch(complain);
}

function describe({ instruction, rows, cameras, marks, facts, problems, unsynchronised }) {
  byId("instruction").textContent = instruction;
  byId("last-row").value = byId("seek").max = rows - 1;
  byId("download").href = `${now.folder}data.csv`;
  const cameraButton = ({ name }, i) =>
    element("button", { title: name, onclick: () => chooseCamera(i, player.wanted) }, name.split(".").at(-1).replaceAll("_", " "));
  byId("cameras").replaceChildren(...cameras.map(cameraButton));
  const share = (count) => `${(100 * count) / Math.max(1, rows - 1)}%`;
  byId("marks").replaceChildren(
    ...marks.map(({ start, end, label, tone }) => {
      const mark = element("button", { className: tone, title: label, onclick: () => seek(start) });
      Object.assign(mark.style, { left: share(start), width: share(Math.min(end + 1, rows - 1) - start) });
      return mark;
    }),
  );
  byId("facts").replaceChildren(...Object.entries(facts).flatMap(([key, text]) => [element("dt", {}, key), element("dd", {}, text)]));
  byId("notes").replaceChildren(
    ...[...problems, ...now.problems].map((text) => element("li", { className: "warning" }, text)),
    ...unsynchronised.map((text) => element("li", {}, `Unsynchronised: ${text}`)),
  );
}

async function open(number) {
  const folder = (now.folder = `episodes/${number}/`);
  setText(byId("curtain"), "Loading");
  const episode = await getJson(`${folder}episode.json`);
  if (folder !== now.folder) return;
  const [columns, lastCamera] = [{}, now.camera?.name];
  const plots = new Plots(episode, columns, seek);
  Object.assign(now, { episode, columns, plots, row: 0 });
  describe(episode);
  chooseCamera(Math.max(0, episode.cameras.findIndex(({ name }) => name === lastCamera)), 0);
  for (let chunk = 0; chunk < episode.chunks; chunk += 1) {
    const rows = await getJson(`${folder}rows-${chunk}.json`);
    if (now.episode !== episode) return;
    for (const [name, values] of Object.entries(rows)) (columns[name] ??= []).push(...values);
    // Each drawing takes in every row so far, so there are ever fewer.
    if (!(chunk & (chunk + 1)) || chunk === episode.chunks - 1) plots.redraw();
    showRow(now.row);
  }
}

async function start() {
  const index = await getJson("index.json");
  document.title = `${index.title} · wsp review`;
  now.problems = index.problems;
  byId("episode").replaceChildren(...index.episodes.map((title, value) => element("option", { value }, title)));
  await open(0);
}

byId("episode").onchange = ({ target }) => {
  target.blur();
  open(target.value).catch(complain);
};
byId("seek").oninput = () => seek(byId("seek").valueAsNumber);
byId("back").onclick = () => seek(player.wanted - 1);
byId("forward").onclick = () => seek(player.wanted + 1);
byId("play").onclick = () => player.toggle();
addEventListener("keydown", (event) => {
  const id = { ArrowLeft: "back", ArrowRight: "forward", Space: "play" }[event.code];
  if (!id || event.target.matches("#filter, select")) return;
  event.preventDefault();
  byId(id).click();
});
start().catch(complain);
