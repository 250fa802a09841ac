// The bar that says who drives a take that has a policy, and the keys that change that.

import { byId, sentence, setChip } from "./dom.js";
import { isRecording } from "./status.js";

const DRIVERS = {
  policy: ["The policy drives", "recording", "Any input takes over."],
  operator: ["You drive", "pass", "This is recorded as a correction."],
  paused: ["Paused", "warning", "Drive, or hand back."],
};

export class PolicyBar {
  /** `onRewind` is called once the take is finished, with its id. */
  constructor({ request, onThisTake, onRewind }) {
    byId("pause-policy").onclick = () => request({ type: "pause" });
    byId("hand-back").onclick = () => request({ type: "hand_back" });
    byId("succeeded").onclick = () => onThisTake("finish", { success: "yes" });
    byId("failed").onclick = () => onThisTake("finish", { success: "no" });
    byId("rewind").onclick = () => {
      this.rewinding = this.status.take_id;
      if (isRecording(this.status)) onThisTake("finish");
      else this.show(this.status, true);
    };
    this.onRewind = onRewind;
    const press = (id) => () => byId(id).offsetParent && byId(id).click();
    this.shortcuts = { KeyP: press("pause-policy"), KeyH: press("hand-back"), KeyY: press("succeeded"), KeyF: press("failed") };
  }

  get isShown() {
    return !byId("policy").hidden;
  }

  /** `status` is null while there is no connection. */
  show(status, hasControl) {
    this.status = status;
    byId("policy").hidden = !status?.policy || Boolean(status.playback);
    if (!status?.policy) return;
    const { name, cause, failed } = status.driver;
    const [free, live] = [hasControl && !status.activity, isRecording(status)];
    const [words, tone, advice] = live ? DRIVERS[name] : ["Nobody drives", "", "The take has ended."];
    const why = cause === "thinking" ? "Waiting for its answer." : cause && `${sentence(cause)}.`;
    setChip(byId("driver"), words, live && failed ? "fail" : tone);
    byId("driver-note").textContent = byId("driver-note").title = `${(live && why) || advice} Policy: ${status.policy}`;
    byId("pause-policy").disabled = !hasControl || !live || name === "paused";
    byId("hand-back").disabled = !free || !live || name === "policy";
    byId("succeeded").disabled = byId("failed").disabled = !free || !live;
    byId("rewind").disabled = !free || !status.received || status.take_state === "discarded";
    if (this.rewinding && !live && !status.activity) {
      this.onRewind(this.rewinding);
      this.rewinding = null;
    }
  }
}
