// The status in the headset, as up to four lines with their tones.

import { sentence } from "../dom.js";
import { banner, UNSENT } from "../safety.js";
import { isQueueDone } from "../status.js";
import { describeLink } from "../timing.js";

const STALE_MS = 700;

function takeLine({ status, info, telemetry, control, link }) {
  if (!status) return ["No connection to wsp. The arms are held.", "fail"];
  if (control.asker === "you") return ["Someone else has control: hand it over on their page.", "warning"];
  if (control.holder !== "you") return ["You are watching. Look up, and choose Take control.", "warning"];
  if (status.activity) return [`${status.activity}…`];
  if (status.take_state !== "recording" && isQueueDone(status)) return ["The queue is done.", "pass"];
  if (status.take_state !== "recording") return [`${status.take_state ? `Take ${status.take_state}. ` : ""}Look up, and choose Start.`];
  if (info?.settings.mode !== "continuous") return ["This take is in steps. Look up, and choose Start.", "warning"];
  const [delay, tone] = link ? describeLink(link) : [];
  const clock = telemetry?.tick ? `● ${(telemetry.tick / 250).toFixed(0)} s` : "Ready: the clutch starts the take";
  const parts = [clock, status.origin === "mock" && "Mock robot", telemetry?.success && "✓ Task succeeded", delay];
  return [parts.filter(Boolean).join(" · "), telemetry?.success ? "pass" : tone];
}

/** `pictureAgeMs` is null outside VR. */
export function statusLines(state, pictureAgeMs) {
  const { status, info, notice } = state;
  const live = status?.take_state === "recording" && !status.activity && state.control.holder === "you";
  const lines = [
    state.stop.isUnsent && UNSENT,
    takeLine(state),
    status && banner(status.safety),
    status?.error && [sentence(status.error), "fail"],
    notice?.untilMs > performance.now() && [sentence(notice.text), notice.tone],
    live && pictureAgeMs > STALE_MS && [pictureAgeMs < Infinity ? "The picture has stopped." : "No stereo picture has come.", "fail"],
    status?.warning && [sentence(status.warning), "warning"],
    live && info && [info.episode.instruction, "muted"],
  ];
  return lines.filter((line) => line && line[0]).slice(0, 4);
}
