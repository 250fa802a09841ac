// The list of takes.

import { byId, element } from "./dom.js";
import { getJson } from "./link.js";

const chip = (text, tone = "") => element("span", { className: `chip ${tone}` }, text);

function checksChip(take, isOpen) {
  if (isOpen) return chip("Recording", "recording");
  if (take.valid === null) return chip("Not closed", "warning");
  return take.valid ? chip("Passed", "pass") : chip("Failed", "fail");
}

function action(take, onExport) {
  if (take.video) {
    const href = `artifact?path=${encodeURIComponent(take.video)}`;
    return element("a", { href, target: "_blank" }, "Exported video");
  }
  return element("button", { onclick: () => onExport(take.take_id) }, "Export");
}

function row(take, isOpen, onExport) {
  const started = new Date(take.started_unix_s * 1000);
  const cells = [
    started.toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
    take.episode_id + (take.frame_id ? ` from ${take.frame_id}` : ""),
    take.operator_name ?? "",
    `${take.commands ?? ""}`,
    { human_teleoperation: "Human", scripted: "Scripted" }[take.source_type] ?? "",
    { true: chip("Succeeded", "pass"), false: chip("Not done") }[take.success] ?? "",
    checksChip(take, isOpen),
    isOpen ? "" : action(take, onExport),
  ];
  return element("tr", { title: take.take_id }, ...cells.map((cell) => element("td", {}, cell)));
}

export async function showTakes(openTakeId, onExport) {
  const { takes } = await getJson("api/takes");
  byId("takes-note").textContent = `${takes.length} in the bag folder`;
  byId("take-rows").replaceChildren(...takes.map((take) => row(take, take.take_id === openTakeId, onExport)));
}
