import { painter, showOtherCameras } from "./cameras.js";
import { NO_CONTROL, noteRole, showControl, socketPath } from "./control.js";
import { Controls, isByHand } from "./controls.js";
import { atMostEvery, byId, setChip, SIDE_VIEW_MS, toast } from "./dom.js";
import { Driver } from "./drive.js";
import { showFigures } from "./figures.js";
import { connect } from "./link.js";
import { resetLog, showLogRow } from "./log.js";
import { Original } from "./original.js";
import { endedWords, exportedWords } from "./outcomes.js";
import { drawOverlay } from "./overlay.js";
import { PolicyBar } from "./policy.js";
import { Prediction } from "./prediction.js";
import { Requests } from "./requests.js";
import { isQueueDone, isRecording, showStatus, showSuccess, showTake } from "./status.js";
import { Stop } from "./stop.js";
import { Takes } from "./takes.js";
import { Clock, describeLink } from "./timing.js";
import { Transport } from "./transport.js";

const MOVING_MS = 2000; // For this long after the take's clock last ran, the robot may be moving.

const stop = new Stop({ send: (message) => send(message), onChange: () => showStatus(state) });
const state = { stop, status: null, info: null, telemetry: null, control: NO_CONTROL };
let askedForFirstTake = false;
let redrawing = null;
let tickedMs = -Infinity;
const showFiguresSoon = atMostEvery(SIDE_VIEW_MS, showFigures);
const complain = (error) => toast(error.message, "fail");

const operator = byId("operator");
operator.value = localStorage.getItem("operator") ?? "";
operator.oninput = () => localStorage.setItem("operator", operator.value);

const clock = new Clock((message) => send(message));
const requests = new Requests({ send: (message) => send(message), onUnsent: (words) => toast(words, "fail") });
const request = ({ madeMs, ...message }) => requests.ask({ ...message, sampled_ms: clock.consoleMs(madeMs), operator_name: operator.value.trim() });

const undo = () => request({ type: "undo", only_one: true });
const redo = (event) => request({ type: "redo", human: isByHand(event), client_time_ms: Date.now() });
const onThisTake = (type, fields) => request({ type, take_id: state.status?.take_id, ...fields });
const spaceStops = () => !takes.isOpen || mayBeMoving() || state.status.safety.is_hardware;

const policyBar = new PolicyBar({ request, onThisTake, onRewind: (takeId) => takes.open(takeId) });
const prediction = new Prediction(request);
const showAll = () => {
  showStatus(state);
  policyBar.show(state.status, state.control.holder === "you");
};

const controls = new Controls({
  onCommand: request,
  onHeld: () => driver.send(),
  onChange() {
    driver.noteChanges();
    redraw();
  },
  mayBeMoving,
  shortcuts: {
    ...policyBar.shortcuts,
    Backspace(event) {
      if (policyBar.isShown) byId("rewind").click();
      else if (event.shiftKey) redo(event);
      else undo();
    },
    KeyN: next,
    Space() {
      if (document.body.classList.contains("playing")) byId("pause").click();
      else if (spaceStops()) stop.press();
      else takes.togglePlay();
    },
  },
});
const view = () => ({ ...state, arm: controls.arm, scale: controls.scale });
const driver = new Driver({
  controls,
  view,
  request,
  mayDrive: () => controls.continuous && isRecording(state.status) && !state.status.activity && !state.status.playback && state.control.holder === "you",
});
const transport = new Transport(request);
const takes = new Takes({
  onContinue: (take) => request({ type: "continue", take_id: take.bag }),
  onCorrect: (take, seconds) => request({ type: "correct", take_id: take.bag, seek_s: seconds }),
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
  return isHardware || (status.driver?.name === "policy" && isRecording(status)) || status.state === "running" || driver.isDriving || performance.now() < tickedMs + MOVING_MS;
}

function redraw() {
  if (!state.info) return;
  drawOverlay(view(), original.ghostOf(state.info.episode));
  showFiguresSoon(view());
  showOtherCameras(state.info.robot, controls.arm);
}

function next() {
  if (!state.status?.activity) onThisTake("next", { mode: byId("mode").value });
}

function sayWhatSpaceDoes() {
  if (!takes.isOpen) return;
  byId("takes-space").textContent = spaceStops() ? "Space stops the robot." : "Space plays and pauses the video, as the robot is at rest.";
  byId("takes-stop").lastChild.hidden = !spaceStops();
}

function startFirstTake() {
  if (state.status?.state !== "idle" || state.status.playback) return;
  original.listTasks().catch(complain);
  if (askedForFirstTake || state.control.holder !== "you" || (state.status.queue?.given && isQueueDone(state.status))) return;
  askedForFirstTake = true;
  request({ type: "start_session" });
}

const handlers = {
  status(status) {
    state.status = status;
    showAll();
    prediction.onStatus(status);
    if (status.playback) transport.show(status.playback);
    startFirstTake();
  },
  control(control) {
    state.control = control;
    noteRole();
    showControl(control, request);
    showAll();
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
  model_status: (message) => prediction.onModelStatus(message),
  model_result: (message) => prediction.onResult(message),
  stop_heard: () => stop.onHeard(),
  pong: (pong) => clock.pong(pong),
  link(link) {
    setChip(byId("chip-delay"), ...describeLink(link));
    const [video, input] = [link.video_ms, link.input_ms].map((ms) => (ms === null ? "?" : Math.round(ms)));
    byId("chip-delay").title = `Input to robot ${input} ms, camera to screen ${video} ms`;
  },
  log: ({ row }) => showLogRow(row),
  log_reset: ({ rows }) => resetLog(rows),
  ended: (ended) => toast(...endedWords(ended)),
  artifact: (artifact) => toast(...exportedWords(artifact), 15),
  error: (error) => error.refused || complain(error), // A refusal is shown in the log.
};

const send = connect(() => socketPath({ view: "flat" }), {
  onMessage(message) {
    if (requests.admit(message)) handlers[message.type]?.(message);
    driver.noteChanges();
  },
  onFrame: painter(byId("picture"), (view, displayedMs) => send(clock.confirmation(view, displayedMs))),
  onOpen() {
    stop.onOpen();
    clock.ping();
    requests.recall();
  },
  onClose() {
    Object.assign(state, { status: null, control: NO_CONTROL });
    showControl(null);
    driver.noteChanges();
    showAll();
  },
});

byId("cues").onchange = byId("ghost").onchange = redraw;
byId("finish").onclick = () => onThisTake("finish");
byId("discard").onclick = () => onThisTake("discard");
byId("export").onclick = () => onThisTake("export_trace", { brief: true }) && toast("Exporting…", "recording", 600);
byId("stop").onclick = byId("takes-stop").onclick = () => stop.press();
for (const id of ["reset-stop", "arm", "disarm"]) byId(id).onclick = () => request({ type: id.replace("-", "_") });
byId("undo").onclick = undo;
byId("redo").onclick = redo;
byId("next").onclick = next;
byId("continue").onclick = () => request({ type: "continue", take_id: state.status.resumable.bag });
byId("show-takes").addEventListener("click", sayWhatSpaceDoes);
setInterval(sayWhatSpaceDoes, SIDE_VIEW_MS);
history.replaceState(null, "", location.pathname); // A token is in a cookie by now, so keep it off the screen.
showStatus(state);
