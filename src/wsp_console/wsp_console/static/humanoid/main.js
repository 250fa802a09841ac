import { painter } from "../cameras.js";
import { noteRole, showControl, socketPath } from "../control.js";
import { byId, element, sentence, setChip, setText, toast } from "../dom.js";
import { getJson } from "../http.js";
import { invite } from "../invitation.js";
import { chips } from "../library/words.js";
import { connect } from "../link.js";
import { endedWords } from "../outcomes.js";
import { Requests } from "../requests.js";
import { Takes } from "../takes.js";
import { Transport } from "../transport.js";
import { Chart } from "./chart.js";
import { Headset } from "./headset.js";

const MOST_LISTED = 20;
const MODES = { standing: "warning", blending: "warning", tracking: "pass", fallen: "fail" };
const chart = new Chart(byId("chart"));
const rad = (value) => (typeof value === "number" ? value.toFixed(3) : "–");
const errors = (of) => `${rad(of?.joint_error_live)} / ${rad(of?.joint_error_received)} rad`;
let listed = "";
let latest = { state: "connecting" }; // The last status.
const now = { isOpen: false, inControl: false, lines: [["Connecting"]] };

const operator = byId("operator");
operator.value = localStorage.getItem("operator") ?? "";
operator.oninput = () => {
  localStorage.setItem("operator", operator.value);
  sendName();
};

const send = connect(socketPath, {
  onFrame: painter(byId("picture")),
  onMessage: (message) => requests.admit(message) && handlers[message.type]?.(message),
  onOpen: () => requests.recall(),
  onClose() {
    now.inControl = false;
    showControl(null);
    showStatus({ state: "reconnecting" });
  },
});
const requests = new Requests({ send, onUnsent: (words) => toast(words, "fail") });
const request = (type, fields) => requests.ask({ type, ...fields, operator_name: operator.value.trim() });
const ask = ({ type, ...fields }) => request(type, fields);
const headset = new Headset({ request, send, picture: byId("picture"), now: () => now });
const transport = new Transport(ask);
const takes = new Takes({});
const handlers = {
  status: showStatus,
  control(control) {
    now.inControl = control.holder === "you";
    noteRole();
    showControl(control, ask);
    showStatus(latest);
    sendName();
  },
  ended: (ended) => toast(...endedWords(ended)),
  error: showError,
  pong: (pong) => headset.clock.pong(pong),
};
byId("start").onclick = () => request("start_session");
for (const type of ["finish", "discard"]) byId(type).onclick = () => request(type, { take_id: latest.take.take_id });
byId("takes").addEventListener("close", () => listTakes().catch(showError));
byId("enter").onclick = () => headset.enter().catch(showError);
addEventListener("keydown", (event) => {
  if (event.code !== "Space" || !takes.isOpen || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  takes.togglePlay();
});
history.replaceState(null, "", location.pathname); // A token is in a cookie by now.
offerHeadset().catch(showError);

async function offerHeadset() {
  const hasHeadset = await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false);
  if (hasHeadset) byId("enter").hidden = false;
  else if (location.pathname.endsWith("/vr")) await invite(byId("invitation"));
  else byId("vr").hidden = false;
}

/** At once, as a take may end by itself, when its clip does or the robot falls. */
function sendName() {
  if (now.inControl && !latest.playback) request("name");
}

function showError({ message }) {
  toast(message, "fail");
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
  const { take, step, fit, playback, ended_because: because } = (latest = status);
  // A bag that is played shows each moment's figures, and not its closing message.
  const { state, end } = playback ? { state: "replay" } : status;
  if (playback) transport.show(playback);
  const isOpen = state === "recording";
  const words = isOpen ? `● ${(step?.time_s ?? 0).toFixed(0)} s · ${step?.mode ?? ""}` : `${sentence(end?.cause || state)}.${take ? " Look up, and choose Start." : ""}`;
  Object.assign(now, { isOpen, lines: [[words, end?.cause ? "fail" : ""]] });
  const isWaiting = isOpen && !step?.time_s;
  setChip(byId("chip-state"), sentence(isWaiting ? "ready" : state), isOpen ? "recording" : "");
  setText(byId("curtain"), take ? "" : sentence(state));
  byId("start").disabled = !take || !now.inControl;
  byId("finish").disabled = byId("discard").disabled = !isOpen || !now.inControl;
  if (!take) return;
  byId("instruction").textContent = take.instruction;
  byId("conditions").textContent = describe(take);
  const ended = end && `${sentence(end.cause || `the take is ${state}${because ? `, as ${because}` : ""}`)}. Start take begins another.`;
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
  const { takes: newest } = await getJson(`api/takes?limit=${MOST_LISTED}`);
  const row = (take) =>
    element(
      "li",
      {},
      new Date(1000 * take.started_unix_s).toLocaleTimeString(),
      element("span", { className: "note" }, `${take.duration_s.toFixed(1)} s, ${errors(take)}`),
      ...chips(take),
      element("a", { href: takes.library.linkTo(take), target: "_blank" }, "Review"),
    );
  byId("take-list").replaceChildren(...newest.filter((take) => take.status !== "recording").map(row));
}
