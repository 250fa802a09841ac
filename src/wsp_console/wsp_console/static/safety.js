// The emergency stop, arming, and which guard is acting.

import { byId, sentence, setChip, setText } from "./dom.js";

export const UNSENT = ["The stop has not reached wsp. Trying again: use the robot's own stop.", "fail"];

export function banner({ stopped, armed, cause, guards, real_time_factor: factor }) {
  const line = (...parts) => parts.map(sentence).join(" · ");
  if (stopped) return [line("Emergency stop. Reset it to go on.", ...guards), "fail"];
  if (!armed && cause === "emergency stop") return [line("The stop is reset. Press Arm to move the robot.", ...guards), "warning"];
  // While its cause lasts, a notice says it again, perhaps with a later figure.
  const others = guards.filter((guard) => guard.split(/[:,]/)[0] !== cause.split(/[:,]/)[0]);
  if (!armed && cause) return [line(`Disarmed: ${cause}`, ...others), "fail"];
  if (!armed) return [line("Disarmed. Press Arm to move the robot.", ...guards), "warning"];
  const slow = factor && factor < 0.95 ? [`running at ${Math.round(factor * 100)}% of real time`] : [];
  return [line(...guards, ...slow), "warning"];
}

/** `safety` is undefined while there is no connection. */
export function showSafety(safety, mayAct, isStopUnsent) {
  const [text, tone] = isStopUnsent ? UNSENT : safety ? banner(safety) : ["", ""];
  setText(byId("guards"), text);
  byId("guards").className = `guards ${tone}`;
  setChip(byId("takes-stopped"), isStopUnsent ? "Stop not sent" : safety?.stopped ? "Stopped" : "", "fail");
  byId("reset-stop").disabled = byId("arm").disabled = true;
  if (!safety) return;
  // Each has its own button, so that a second click never undoes the first.
  byId("reset-stop").hidden = !safety.stopped;
  byId("reset-stop").disabled = !mayAct;
  byId("arm").hidden = byId("disarm").hidden = !safety.is_hardware;
  byId("arm").disabled = safety.armed || safety.stopped || !mayAct;
  byId("disarm").disabled = !safety.armed;
}
