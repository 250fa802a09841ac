// Shows the state of the take, and enables what can be done in it.

import { byId, sentence, setChip, setText } from "./dom.js";
import { showSafety } from "./safety.js";

export const isRecording = (status) => status?.take_state === "recording";

export const isQueueDone = ({ queue }) => queue?.total > 0 && queue.done === queue.total;

function curtainText(status) {
  if (!status) return "No connection to wsp. Trying again…";
  if (status.activity) return `${status.activity}…`;
  if (isRecording(status) || status.playback) return "";
  const ended = status.take_state ? `Take ${status.take_state}${status.ended_because ? `, as ${status.ended_because}` : ""}. ` : "";
  return ended + (isQueueDone(status) ? "The queue is done. Start take records an episode besides it." : "Press Start take to record.");
}

function showState(status, live) {
  const chip = byId("chip-state");
  if (!status) setChip(chip, "Disconnected", "fail");
  else if (status.playback) setChip(chip, "Replay", "recording");
  else if (live) setChip(chip, "● Recording", "recording");
  else setChip(chip, status.activity ? "Please wait" : sentence(status.take_state ?? "idle"));
}

/** What the recorder says, or the offer to go on with an interrupted take. */
function showNotice({ error, warning, resumable, received, take_state: takeState, activity }) {
  const offer = resumable && !activity && (takeState !== "recording" || !received);
  const commands = resumable?.commands && resumable.mode === "step" ? ` after ${resumable.commands} commands` : "";
  const text = error || warning || (offer ? `A take of ${resumable.episode_id} was interrupted${commands}.` : "");
  byId("notice-text").textContent = sentence(text);
  byId("notice").className = `notice ${error ? "fail" : "warning"}`;
  byId("notice").hidden = !text;
  byId("continue").hidden = !offer;
}

/** `status` is null while there is no connection. */
export function showStatus({ status, control, stop }) {
  const settled = Boolean(status) && !status.activity;
  const free = settled && control.holder === "you";
  const live = free && isRecording(status);
  setText(byId("curtain"), curtainText(status));
  showState(status, settled && isRecording(status));

  for (const id of ["start", "use-frame", "next", "continue"]) byId(id).disabled = !free;
  byId("finish").disabled = byId("discard").disabled = !live;
  byId("undo").disabled = !live || !(status.received || status.state === "running");
  byId("redo").disabled = !live || !status.redos;
  byId("export").disabled = !free || !status.command_count || status.take_state === "discarded";
  for (const button of document.querySelectorAll("[data-command]")) button.disabled = !live;
  showSafety(status?.safety, free, stop.isUnsent);
  if (!status) return;

  showNotice(status);
  byId("queue").textContent = status.queue ? `${status.queue.done}/${status.queue.total}` : "";
  byId("next").title = `Finish this take, and start ${status.queue?.next ?? "the queue's next episode"}`;
  byId("chip-mock").hidden = status.origin !== "mock";
  byId("chip-scripted").hidden = !status.scripted || Boolean(status.policy);
  setText(byId("chip-failed"), status.failed ? `${status.failed} failed` : "");
  const saved = status.mode === "continuous" ? `${((status.frames - 1) / 10).toFixed(1)} s` : status.received;
  byId("saved").textContent = status.received ? `${saved} saved` : "";
}

export function showTake(info) {
  byId("instruction").textContent = info.episode.instruction;
  byId("live-note").textContent = info.take_id;
  byId("mode").value = info.settings.mode;
  document.body.classList.toggle("continuous", info.settings.mode === "continuous");
  document.body.classList.toggle("hardware", info.backend === "robot");
  byId("chip-raster").hidden = !info.renderer.startsWith("raster");
  byId("chip-forced").hidden = info.settings.runtime_execution_mode !== "force_qpos";
}

export function showSuccess({ success_known: known, success }) {
  const text = success ? "✓ Task succeeded" : "Task not done yet";
  setChip(byId("chip-success"), known ? text : "", success ? "pass" : "");
}
