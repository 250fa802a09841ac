// One small chart for each quantity, so that no axis has two units.

import { byId, element } from "../dom.js";

const WIDTH_PX = 640;
const HEIGHT_PX = 112;
const LEAST_SPAN = 0.002; // Or the rounding noise of a still object would fill its plot.
const COLOURS = { state: "#5aa9ff", value: "#5aa9ff", action: "#ffb454" };

/** Six significant digits, but never so few that whole numbers or stamps would look alike. */
export function figure(value) {
  if (typeof value !== "number" || Number.isInteger(value)) return `${value ?? "–"}`;
  return `${Number(Math.abs(value) < 100 ? value.toPrecision(6) : value.toFixed(4))}`;
}

function draw(canvas, series, rows) {
  const known = series.flatMap(([, values]) => values).filter((value) => value !== null).map(Number);
  const least = known.reduce((a, b) => Math.min(a, b), Infinity);
  const most = known.reduce((a, b) => Math.max(a, b), -Infinity);
  const margin = Math.max(0, Math.max(LEAST_SPAN, Math.abs(most) * 1e-15) - (most - least)) / 2;
  const [low, high] = [least - margin, most + margin];
  const context = canvas.getContext("2d");
  context.reset();
  context.lineWidth = 2.5;
  for (const [role, values] of series) {
    context.beginPath();
    context.strokeStyle = COLOURS[role];
    context.setLineDash(role === "action" ? [7, 5] : []);
    values.forEach((value, row) => {
      const share = (value - low) / (high - low);
      const point = [(row / Math.max(1, rows - 1)) * WIDTH_PX, HEIGHT_PX * (0.93 - 0.86 * share)];
      if (value !== null) context[(values[row - 1] ?? null) === null ? "moveTo" : "lineTo"](...point);
    });
    context.stroke();
  }
  if (!known.length) return;
  context.font = "19px system-ui, sans-serif";
  context.fillStyle = "#97a1b2";
  const digits = Math.min(17, 3 + Math.max(0, Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low)))));
  context.fillText(figure(Number(high.toPrecision(digits))), 5, 20);
  context.fillText(figure(Number(low.toPrecision(digits))), 5, HEIGHT_PX - 6);
}

function textItem(name) {
  const output = element("output");
  const node = element("figure", { className: "text" }, element("figcaption", {}, element("span", { title: name }, name)), output);
  node.dataset.name = name;
  return { node, series: [["value", name]], outputs: [output] };
}

export class Plots {
  #items = [];

  constructor({ plots, texts = [], rows }, columns, onSeek) {
    Object.assign(this, { rows, columns });
    this.#items = plots.map(({ name, unit, channels }) => {
      const canvas = element("canvas", { width: WIDTH_PX, height: HEIGHT_PX });
      const chart = element("div", { className: "chart" }, canvas);
      chart.onclick = ({ offsetX }) => onSeek(Math.round((offsetX / chart.clientWidth) * (rows - 1)));
      const series = Object.entries(channels);
      const outputs = series.map(([role, key]) => element("output", { className: role, title: key }));
      const caption = element("figcaption", {}, element("span", { title: name }, unit ? `${name}, ${unit}` : name), ...outputs);
      const node = element("figure", {}, caption, chart);
      node.dataset.name = name;
      return { node, canvas, series, outputs };
    });
    this.#items.unshift(...texts.map(textItem));
    byId("plots").replaceChildren(...this.#items.map(({ node }) => node));
    byId("filter").oninput = () => this.#filter();
    this.#filter();
  }

  #filter() {
    const words = byId("filter").value.toLowerCase();
    for (const { node } of this.#items) node.hidden = !node.dataset.name.toLowerCase().includes(words);
  }

  redraw() {
    for (const { canvas, series } of this.#items) {
      if (canvas) draw(canvas, series.map(([role, key]) => [role, this.columns[key] ?? []]), this.rows);
    }
  }

  show(row) {
    byId("plots").style.setProperty("--cursor", `${(100 * row) / Math.max(1, this.rows - 1)}%`);
    for (const { series, outputs } of this.#items) {
      series.forEach(([, key], i) => (outputs[i].value = figure(this.columns[key]?.[row])));
    }
  }
}
