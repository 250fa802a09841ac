import { painter, showOtherCameras } from "./cameras.js";
import { Controls } from "./controls.js";
import { atMostEvery, byId, setChip, SIDE_VIEW_MS, toast } from "./dom.js";
import { Driver } from "./drive.js";
import { showFigures } from "./figures.js";
import { connect, tabName } from "./link.js";
import { resetLog, showLogRow } from "./log.js";
import { Original } from "./original.js";
import { drawOverlay } from "./overlay.js";
import { isRecording, showStatus, showSuccess, showTake } from "./status.js";
import { Stop } from "./stop.js";
import { Takes } from "./takes.js";
import { Clock, describeLink } from "./timing.js";
import { Transport } from "./transport.js";

const MOVING_MS = 2000; // For this long after the take's clock last ran, the robot may be moving.

const stop = new Stop({ send: (message) => send(message), onChange: () => showStatus(state) });
const state = { stop, status: null, info: null, telemetry: null, control: { holder: "nobody", asker: "nobody" } };
let askedForFirstTake = false;
let redrawing = null;
let tickedMs = -Infinity;
const showFiguresSoon = atMostEvery(SIDE_VIEW_MS, showFigures);
const complain = (error) => toast(error.message, "fail");

const operator = byId("operator");
operator.value = localStorage.getItem("operator") ?? "";
operator.oninput = () => localStorage.setItem("operator", operator.value);

const clock = new Clock((message) => send(message));
const request = ({ madeMs, ...message }) => send({ ...message, sampled_ms: clock.consoleMs(madeMs), operator_name: operator.value.trim() });

const click = (id) => () => byId(id).click();
const undo = () => request({ type: "undo" });

const controls = new Controls({
  onCommand: request,
  onHeld: () => driver.send(),
  onChange() {
    driver.noteChanges();
    redraw();
  },
  mayBeMoving,
  shortcuts: {
    Backspace: undo,
    KeyN: click("next"),
    Space: () => (document.body.classList.contains("playing") ? byId("pause").click() : stop.press()),
  },
});
const view = () => ({ ...state, arm: controls.arm, scale: controls.scale });
const driver = new Driver({
  controls,
  view,
  request,
  mayDrive: () => controls.continuous && isRecording(state.status) && !state.status.activity && !state.status.playback && state.control.holder !== "other",
});
const transport = new Transport(request);
const takes = new Takes({
  request,
  openTakeId: () => (isRecording(state.status) ? state.status.take_id : null),
  onExport: exportTake,
  onError: complain,
});
const original = new Original({
  onPicture: redraw,
  onStart: (id, frame) => request({ type: "start_session", episode_id: id, frame_id: frame, mode: byId("mode").value }),
});

function mayBeMoving() {
  const { status } = state;
  if (!status) return true;
  const { stopped, armed, is_hardware: isHardware } = status.safety;
  if (stopped || !armed || status.playback) return false;
  return isHardware || status.state === "running" || driver.isDriving || performance.now() < tickedMs + MOVING_MS;
}

function redraw() {
  if (!state.info) return;
  drawOverlay(view(), original.ghostOf(state.info.episode));
  showFiguresSoon(view());
  showOtherCameras(state.info.robot, controls.arm);
}

function exportTake(takeId) {
  toast("Exporting…", "recording", 600);
  request({ type: "export_trace", take_id: takeId, brief: true });
}

function startFirstTake() {
  if (state.status?.state !== "idle" || state.status.playback) return;
  original.listTasks().catch(complain);
  if (askedForFirstTake || state.control.holder !== "you") return;
  askedForFirstTake = true;
  request({ type: "start_session" });
}

const handlers = {
  status(status) {
    state.status = status;
    showStatus(state);
    if (status.playback) transport.show(status.playback);
    startFirstTake();
  },
  control(control) {
    state.control = control;
    showStatus(state);
    startFirstTake();
  },
  take({ info, log }) {
    state.info = info;
    controls.continuous = info.settings.mode === "continuous";
    showTake(info);
    resetLog(log);
    controls.setArms(info.robot.arms.map((arm) => arm.name));
    if (!state.status.playback) original.follow(info).catch(complain);
  },
  telemetry(telemetry) {
    if (telemetry.tick > state.telemetry?.tick) tickedMs = performance.now();
    state.telemetry = telemetry;
    // However fast it comes, the page must stay free to send its input.
    redrawing ??= requestAnimationFrame(() => {
      redrawing = null;
      showSuccess(state.telemetry);
      redraw();
    });
  },
  stop_heard: () => stop.onHeard(),
  pong: (pong) => clock.pong(pong),
  link(link) {
    setChip(byId("chip-delay"), ...describeLink(link));
    const [video, input] = [link.video_ms, link.input_ms].map((ms) => (ms === null ? "?" : Math.round(ms)));
    byId("chip-delay").title = `Input to robot ${input} ms, camera to screen ${video} ms`;
  },
  log: ({ row }) => showLogRow(row),
  log_reset: ({ rows }) => resetLog(rows),
  shelved: () => takes.refresh(),
  ended({ bag, discarded }) {
    if (!bag) toast("The take had no commands, so nothing was kept.", "warning");
    else toast(discarded ? "Discarded. Takes can restore it from the bin." : `Saved in ${bag}`, "pass");
  },
  artifact({ output_dir: folder, valid, failures, audit }) {
    if (valid && audit.reasons.length) toast(`Exported and valid, but ${audit.label} (${audit.reasons[0]}): ${folder}`, "warning", 10);
    else if (valid) toast(`Exported and valid: ${folder}`, "pass", 10);
    else toast(`The take is not valid (${failures[0].message}). Its report is in ${folder}`, "fail");
    takes.refresh();
  },
  error: (error) => error.refused || complain(error), // A refusal is shown in the log.
};

const send = connect(`ws?detail&view=flat&tab=${tabName()}`, {
  onMessage(message) {
    handlers[message.type]?.(message);
    driver.noteChanges();
  },
  onFrame: painter(byId("picture"), (view, displayedMs) => send(clock.confirmation(view, displayedMs))),
  onOpen() {
    stop.onOpen();
    clock.ping();
  },
  onClose() {
    state.status = null;
    driver.noteChanges();
    showStatus(state);
  },
});

byId("cues").onchange = byId("ghost").onchange = redraw;
byId("finish").onclick = () => request({ type: "finish" });
byId("discard").onclick = () => request({ type: "discard" });
byId("export").onclick = () => exportTake(state.status.take_id);
byId("stop").onclick = byId("takes-stop").onclick = () => stop.press();
for (const id of ["reset-stop", "arm", "disarm"]) byId(id).onclick = () => request({ type: id.replace("-", "_") });
byId("undo").onclick = undo;
byId("next").onclick = () => request({ type: "next", mode: byId("mode").value });
byId("continue").onclick = () => request({ type: "continue", take_id: state.status.resumable.take_id });
byId("control").onclick = () => request({ type: state.control.holder === "you" ? "release_control" : "take_control" });
history.replaceState(null, "", location.pathname); // A token is in a cookie by now, so keep it off the screen.
showStatus(state);
