import { painter, showOtherCameras } from "./cameras.js";
import { Controls } from "./controls.js";
import { byId, toast } from "./dom.js";
import { showFigures } from "./figures.js";
import { connect } from "./link.js";
import { resetLog, showLogRow } from "./log.js";
import { Original } from "./original.js";
import { drawOverlay } from "./overlay.js";
import { isRecording, showStatus, showSuccess, showTake } from "./status.js";
import { showTakes } from "./takes.js";

const state = { status: null, info: null, telemetry: null };
let askedForFirstTake = false;
const complain = (error) => toast(error.message, "fail");

const operator = byId("operator");
operator.value = localStorage.getItem("operator") ?? "";
operator.oninput = () => localStorage.setItem("operator", operator.value);

const request = (message) => send({ ...message, operator_name: operator.value.trim() });

const controls = new Controls({ onCommand: request, onChange: redraw });
const original = new Original({
  onPicture: redraw,
  onStart: (id, frame) => request({ type: "start_session", episode_id: id, frame_id: frame }),
});

function redraw() {
  if (!state.info) return;
  const view = { ...state, arm: controls.arm, scale: controls.scale };
  drawOverlay(view, original.ghostOf(state.info.episode));
  showFigures(view);
  showOtherCameras(state.info.robot, controls.arm);
}

function exportTake(takeId) {
  toast("Exporting…", "recording", 600);
  request({ type: "export_trace", take_id: takeId, brief: true });
}

function listTakes() {
  showTakes(isRecording(state.status) ? state.status.take_id : null, exportTake).catch(complain);
}

const handlers = {
  status(status) {
    state.status = status;
    showStatus(status);
    if (status.state !== "idle") return;
    original.listTasks().catch(complain);
    if (!askedForFirstTake) request({ type: "start_session" });
    askedForFirstTake = true;
  },
  take({ info, log }) {
    state.info = info;
    showTake(info);
    resetLog(log);
    controls.setArms(info.robot.arms.map((arm) => arm.name));
    original.follow(info).catch(complain);
  },
  telemetry(telemetry) {
    state.telemetry = telemetry;
    showSuccess(telemetry);
    redraw();
  },
  log: ({ row }) => row.take_id === state.info?.take_id && showLogRow(row),
  ended({ bag, discarded }) {
    if (!bag) toast("The take had no commands, so nothing was kept.", "warning");
    else toast(`${discarded ? "Discarded. It can be taken back from" : "Saved in"} ${bag}`, "pass");
  },
  artifact({ output_dir: folder, valid, failures }) {
    if (valid) toast(`Exported and valid: ${folder}`, "pass", 10);
    else toast(`The take is not valid (${failures[0].message}). Its report is in ${folder}`, "fail");
    if (byId("takes").open) listTakes();
  },
  error: (error) => error.refused || complain(error), // A refusal is shown in the log.
};

const send = connect("ws?detail", {
  onMessage: (message) => handlers[message.type]?.(message),
  onFrame: painter(byId("picture")),
  onClose: () => showStatus((state.status = null)),
});

byId("cues").onchange = byId("ghost").onchange = redraw;
byId("finish").onclick = () => request({ type: "finish" });
byId("discard").onclick = () => request({ type: "discard" });
byId("export").onclick = () => exportTake(state.status.take_id);
byId("show-takes").onclick = () => {
  byId("takes").showModal();
  listTakes();
};
showStatus(null);
