// Shows the state of the take, and enables what can be done in it.

import { byId, sentence, setChip, setText } from "./dom.js";

export const isRecording = (status) => status?.take_state === "recording";

function curtainText(status) {
  if (!status) return "No connection to wsp. Trying again…";
  if (status.activity) return `${status.activity}…`;
  if (isRecording(status)) return "";
  return `${status.take_state ? `Take ${status.take_state}. ` : ""}Press Start take to record.`;
}

/** `status` is null while there is no connection. */
export function showStatus(status) {
  const free = Boolean(status) && !status.activity;
  const live = free && isRecording(status);
  setText(byId("curtain"), curtainText(status));
  if (!status) setChip(byId("chip-state"), "Disconnected", "fail");
  else if (live) setChip(byId("chip-state"), "● Recording", "recording");
  else setChip(byId("chip-state"), status.activity ? "Please wait" : sentence(status.take_state ?? "idle"));

  byId("start").disabled = byId("use-frame").disabled = !free;
  byId("finish").disabled = byId("discard").disabled = !live;
  byId("export").disabled = !free || !status.command_count || status.take_state === "discarded";
  for (const button of document.querySelectorAll("[data-command]")) button.disabled = !live;
  if (!status) return;

  byId("chip-scripted").hidden = !status.scripted;
  setText(byId("chip-failed"), status.failed ? `${status.failed} failed` : "");
  byId("saved").textContent = status.received ? `${status.saved} of ${status.received} saved` : "";
}

export function showTake(info) {
  byId("instruction").textContent = info.episode.instruction;
  byId("live-note").textContent = info.take_id;
  byId("chip-raster").hidden = !info.renderer.startsWith("raster");
  byId("chip-forced").hidden = info.settings.runtime_execution_mode !== "force_qpos";
}

export function showSuccess({ success_known: known, success }) {
  const text = success ? "✓ Task succeeded" : "Task not done yet";
  setChip(byId("chip-success"), known ? text : "", success ? "pass" : "");
}
