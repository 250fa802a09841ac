import { painter } from "../cameras.js";
import { byId, element, sentence, setChip, setText, toast } from "../dom.js";
import { connect, getJson, tabName } from "../link.js";
import { Transport } from "../transport.js";
import { Chart } from "./chart.js";
import { Headset } from "./headset.js";

const MODES = { standing: "warning", blending: "warning", tracking: "pass", fallen: "fail" };
const chart = new Chart(byId("chart"));
const rad = (value) => (typeof value === "number" ? value.toFixed(3) : "–");
const errors = (of) => `${rad(of?.joint_error_live)} / ${rad(of?.joint_error_received)} rad`;
let listed = "";
const now = { isOpen: false, inControl: false, lines: [["Connecting"]] };

const operator = byId("operator");
operator.value = localStorage.getItem("operator") ?? "";
operator.oninput = () => localStorage.setItem("operator", operator.value);

const send = connect(`ws?detail&tab=${tabName()}`, {
  onFrame: painter(byId("picture")),
  onMessage: (message) => handlers[message.type]?.(message),
  onClose: () => showStatus({ state: "reconnecting" }),
});
const request = (type, fields) => send({ type, ...fields, operator_name: operator.value.trim() });
const headset = new Headset({ request, picture: byId("picture"), now: () => now });
const transport = new Transport(({ type, ...fields }) => request(type, fields));
const handlers = { status: showStatus, control: showControl, error: showError, pong: (pong) => headset.clock.pong(pong) };
byId("start").onclick = () => request("start_session");
byId("finish").onclick = () => request("finish");
byId("discard").onclick = () => request("discard");
byId("enter").onclick = () => headset.enter().catch(showError);
navigator.xr?.isSessionSupported("immersive-vr").then((is) => (byId("enter").hidden = !is), () => {});
history.replaceState(null, "", location.pathname); // A token is in a cookie by now.

function showError({ message }) {
  toast(message, "fail");
}

function showControl({ holder, asker }) {
  const watching = holder === "other";
  now.inControl = !watching;
  const asked = holder === "you" && asker === "other";
  setText(byId("chip-control"), watching ? "Someone else has control" : asked ? "Someone asks for control" : "");
  setText(byId("control"), watching ? (asker === "you" ? "Asked" : "Ask for control") : asked ? "Hand over" : "");
  byId("control").onclick = () => request(watching ? "take_control" : "release_control");
}

function describe({ policy, conditions: { delay_s, jitter_s, action_delay_s, push_n, predict } }) {
  return [
    policy,
    `delay ${delay_s} s`,
    jitter_s && `jitter ${jitter_s} s`,
    action_delay_s && `action delay ${action_delay_s} s`,
    push_n && `pushes of ${push_n} N`,
    predict && "predictor on",
  ].filter(Boolean).join(" · ");
}

function showStatus(status) {
  const { take, step, fit, playback } = status;
  // A bag that is played shows each moment's figures, and not its closing message.
  const { state, end } = playback ? { state: "replay" } : status;
  if (playback) transport.show(playback);
  const isOpen = state === "recording";
  const words = isOpen ? `● ${(step?.time_s ?? 0).toFixed(0)} s · ${step?.mode ?? ""}` : `${sentence(end?.cause || state)}.${take ? " Look up, and choose Start." : ""}`;
  Object.assign(now, { isOpen, lines: [[words, end?.cause ? "fail" : ""]] });
  const isWaiting = isOpen && !step?.time_s;
  setChip(byId("chip-state"), sentence(isWaiting ? "ready" : state), isOpen ? "recording" : "");
  setText(byId("curtain"), take ? "" : sentence(state));
  byId("start").disabled = !take;
  byId("finish").disabled = byId("discard").disabled = !isOpen;
  if (!take) return;
  byId("instruction").textContent = take.instruction;
  byId("conditions").textContent = describe(take);
  const ended = end && `${sentence(end.cause || `the take is ${state}`)}. Start take begins another.`;
  setText(byId("callout"), isWaiting ? "The clock starts with the first motion that arrives." : ended);
  byId("callout").className = `callout ${end?.cause ? "fail" : "recording"}`;
  if (!playback && listed !== (listed = `${take.take_id} ${state}`)) listTakes().catch(showError);
  if (!step) return;
  chart.add(step);
  setChip(byId("chip-mode"), sentence(step.mode), MODES[step.mode]);
  byId("chip-scripted").hidden = step.human || !step.frames_used;
  const pace = isOpen && step.real_time_factor < 0.95 ? ` at ${Math.round(100 * step.real_time_factor)}% of real time` : "";
  byId("live-note").textContent = `${step.time_s.toFixed(1)} s${pace}`;
  const figures = {
    [end ? "Mean, live / received" : "Live / received"]: errors(end ?? step),
    "Reference frames": `${step.frames_used} used, ${step.frames_skipped} skipped`,
    "Pelvis height": `${step.height_m.toFixed(2)} m`,
    "Retargeting error": fit ? `${(1000 * fit.error_m).toFixed(1)} mm, ${rad(fit.error_rad)} rad` : "–",
    "Retargeting time": fit ? `${(1000 * fit.solve_s).toFixed(1)} ms a frame` : "–",
  };
  byId("figures").replaceChildren(
    ...Object.entries(figures).map(([name, text]) => element("tr", {}, element("th", {}, name), element("td", {}, text))),
  );
}

async function listTakes() {
  const { takes } = await getJson("api/takes");
  const row = (take) =>
    element(
      "li",
      {},
      new Date(1000 * take.started_unix_s).toLocaleTimeString(),
      element("span", { className: "note" }, `${take.duration_s.toFixed(1)} s, ${errors(take)}`),
      element("span", { className: `chip ${take.fell ? "fail" : "pass"}` }, take.fell ? "Fell" : "Stood"),
      element("a", { href: `view/${encodeURIComponent(take.bag)}/`, target: "_blank" }, "Review"),
    );
  byId("take-list").replaceChildren(...takes.map(row));
}
