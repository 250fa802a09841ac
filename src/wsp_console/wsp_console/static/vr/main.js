import { NO_CONTROL, noteRole, showControl, socketPath } from "../control.js";
import { byId, setText } from "../dom.js";
import { randomId } from "../http.js";
import { invite } from "../invitation.js";
import { connect } from "../link.js";
import { endedWords } from "../outcomes.js";
import { Requests } from "../requests.js";
import { isQueueDone } from "../status.js";
import { Stop } from "../stop.js";
import { Clock, localMs, newestDecoder } from "../timing.js";
import { aimedAt, Panels } from "./panels.js";
import { gazeOf, handsOf, isPerson, mayBeClutched, poseList } from "./sampling.js";
import { ahead, facing, matrixOf, Scene } from "./scene.js";
import { statusLines } from "./words.js";

const SCALES = [1, 0.5, 0.25, 1.5];
const LEAST_PERIOD_MS = 12;
const NOTICE_MS = 5000;
const PICTURE_M = 20;
const BUTTONS = { stick: 3, stop: 5 };

const stop = new Stop({ send: (message) => send(message), onChange: showOnPage });
const state = { stop, status: null, info: null, telemetry: null, link: null, notice: null, control: NO_CONTROL };
const operator = byId("operator");
operator.value = localStorage.getItem("operator") ?? "";
operator.oninput = () => localStorage.setItem("operator", operator.value);

let stance = null; // Where the operator recentred. Null asks for that at the next frame.
let session = "";
let scale = SCALES[0];
let arrived = null; // Decoded, and not yet drawn.
let picture = null;
let gaze = [0, 0];
let hands = [];
let sentMs = 0;
let wantsTake = false;
let inVr = false;
let wasPressed = {};

const clock = new Clock((message) => send(message));
const requests = new Requests({ send: (message) => send(message), onUnsent: (words) => notify(words, "fail") });
const request = (type, fields) => requests.ask({ type, ...fields, operator_name: operator.value.trim() });
const notify = (text, tone) => (state.notice = { text, tone, untilMs: performance.now() + NOTICE_MS });
// The robot then holds until each clutch has been let go of and pressed again.
const newSession = () => (session = randomId());
const recentre = () => (stance = null);
const start = () => request("start_session", { mode: "continuous", episode_id: state.info?.episode_id, frame_id: state.info?.frame_id });

function nextScale() {
  scale = SCALES[(SCALES.indexOf(scale) + 1) % SCALES.length];
  newSession();
}

function buttons() {
  const { status, control } = state;
  const free = Boolean(status) && !status.activity && control.holder === "you";
  const live = free && status.take_state === "recording";
  const { stopped = false, armed = true } = status?.safety ?? {};
  return [
    { label: "Recentre", enabled: true, act: recentre },
    { label: `Scale ${scale}×`, enabled: true, act: nextScale },
    control.holder === "you" ? { label: "Start", enabled: free, act: start } : { label: "Take control", enabled: Boolean(status), act: () => request("take_control") },
    { label: "Next", enabled: free, act: () => request("next", { mode: "continuous", take_id: status.take_id }) },
    { label: "Stop", tone: "fail", enabled: true, act: () => stop.press() },
    { label: "Finish", enabled: live, act: () => request("finish", { take_id: status.take_id }) },
    { label: "Discard", enabled: live, act: () => request("discard", { take_id: status.take_id }) },
    { label: "Reset stop", enabled: free && stopped, act: () => request("reset_stop") },
    { label: "Arm", enabled: free && !stopped && !armed, act: () => request("arm") },
  ];
}

function select({ inputSource: { handedness } }) {
  const all = buttons();
  const chosen = all[aimedAt(gaze, all.length)];
  // With the clutch in, the trigger is the gripper.
  const grips = hands.some((hand) => [hand.side, "none"].includes(handedness) && mayBeClutched(hand));
  if (chosen?.enabled && (!grips || chosen.label === "Stop")) chosen.act();
}

function readButtons(sources) {
  const controllers = [...sources].filter((source) => !source.hand);
  const pressed = Object.fromEntries(
    Object.entries(BUTTONS).map(([name, index]) => [name, controllers.some(({ gamepad }) => gamepad?.buttons[index]?.pressed)]),
  );
  if (pressed.stop && (!wasPressed.stop || !state.status?.safety.stopped)) stop.press();
  if (pressed.stick && !wasPressed.stick) recentre();
  wasPressed = pressed;
}

function startIfWanted() {
  const { status, info, control } = state;
  if (!wantsTake || control.holder !== "you" || !status || status.activity) return;
  wantsTake = false;
  if (status.take_state !== "recording" && status.queue?.given && isQueueDone(status)) return;
  // A take that has commands is never ended unasked.
  if (status.take_state !== "recording" || (info?.settings.mode === "step" && !status.received)) start();
}

function sample(pose, nowMs) {
  if (state.control.holder !== "you" || !stance || nowMs < sentMs + LEAST_PERIOD_MS) return;
  sentMs = nowMs;
  const xr = { session, scale, origin_m: stance.originM, heading_rad: stance.headingRad, head: poseList(pose), hands };
  request("tracking", { xr, human: isPerson(), sampled_ms: clock.consoleMs(localMs(nowMs)) });
}

function draw({ scene, panels, eyes }, frame, pose) {
  const { position } = pose.transform;
  const fresh = arrived;
  if (fresh) {
    fresh.bitmaps.forEach((bitmap, i) => {
      eyes[i] = scene.upload(bitmap, eyes[i]);
      bitmap.close();
    });
    [picture, arrived] = [fresh, null];
  }
  const lines = statusLines(state, picture ? localMs() - picture.receivedMs : Infinity);
  const frames = { head: matrixOf(pose.transform.matrix), body: facing(position, stance.headingRad) };
  const over = panels.content({ lines, buttons: buttons(), gaze, ...frames });
  scene.draw(frame.session.renderState.baseLayer, pose, (view) => {
    if (!picture) return over;
    // Where the cameras pointed and not where the head does, so a late picture stays put in the room.
    const [yawRad, pitchRad] = picture.gaze;
    const eye = view.eye === "right" ? 1 : 0;
    const camera = facing(view.transform.position, stance.headingRad + yawRad, pitchRad);
    return [[eyes[eye], ahead(camera, picture.bounds[eye], PICTURE_M)], ...over];
  });
  if (fresh) send(clock.confirmation(fresh, localMs(Math.max(frame.predictedDisplayTime || 0, performance.now()))));
}

async function enter() {
  const xr = await navigator.xr.requestSession("immersive-vr", { optionalFeatures: ["hand-tracking"] });
  const scene = new Scene();
  const drawing = { scene, panels: new Panels(scene), eyes: [] };
  await xr.updateRenderState({ baseLayer: new XRWebGLLayer(xr, scene.gl, { antialias: false, depth: false }) });
  const space = await xr.requestReferenceSpace("local");
  [inVr, wantsTake, picture, stance] = [true, true, null, null];
  if (state.control.holder !== "you") request("take_control"); // Once: entering is the asking.
  space.addEventListener("reset", recentre);
  xr.addEventListener("selectstart", select);
  xr.addEventListener("visibilitychange", newSession);
  xr.addEventListener("end", () => (inVr = false));
  xr.requestAnimationFrame(function onFrame(_, frame) {
    xr.requestAnimationFrame(onFrame);
    const nowMs = performance.now();
    const pose = frame.getViewerPose(space);
    readButtons(xr.inputSources);
    if (!stance && poseList(pose)) {
      stance = { originM: poseList(pose).slice(0, 3), headingRad: gazeOf(pose.transform.matrix)[0] };
      newSession();
    }
    startIfWanted();
    hands = handsOf(frame, space);
    sample(pose, nowMs);
    if (!pose || !stance) return;
    gaze = gazeOf(pose.transform.matrix, stance.headingRad);
    draw(drawing, frame, pose);
  });
}

function showOnPage() {
  const text = statusLines(state, inVr && picture ? localMs() - picture.receivedMs : null).map(([line]) => line);
  byId("status").textContent = inVr || !state.status || stop.isUnsent ? text.join("\n") : (state.info?.episode.instruction ?? "");
}

const handlers = {
  status: (status) => (state.status = status),
  control(control) {
    state.control = control;
    noteRole();
    showControl(control, ({ type }) => request(type));
  },
  take: ({ info }) => Object.assign(state, { info: { ...info, episode_id: `${info.episode.task}__${info.episode.index}` }, telemetry: null }),
  telemetry: (telemetry) => (state.telemetry = telemetry),
  link: (link) => (state.link = link),
  stop_heard: () => stop.onHeard(),
  pong: (pong) => clock.pong(pong),
  error: ({ message }) => notify(message, "fail"),
  ended: (ended) => notify(...endedWords({ ...ended, bag: ended.bag && "the bag folder" })),
};

const send = connect(() => socketPath({ view: "stereo" }), {
  onMessage(message) {
    if (requests.admit(message)) handlers[message.type]?.(message);
    if (message.type !== "telemetry") showOnPage();
  },
  onFrame: newestDecoder(
    (view) => {
      arrived?.bitmaps.forEach((bitmap) => bitmap.close());
      arrived = view;
    },
    (view) => send(clock.confirmation(view, null)),
  ),
  onOpen() {
    stop.onOpen();
    newSession();
    clock.ping();
    requests.recall();
  },
  onClose() {
    Object.assign(state, { status: null, control: NO_CONTROL });
    showControl(null);
    showOnPage();
  },
});

addEventListener("keydown", ({ code, repeat, target }) => code === "Space" && !repeat && (inVr || target !== operator) && stop.press(), true);
byId("enter").onclick = () => enter().catch((error) => setText(byId("problem"), `VR did not start: ${error.message}`));
history.replaceState(null, "", location.pathname); // A token is in a cookie by now.
if (await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false)) byId("enter").disabled = false;
else invite(byId("invitation")).catch((error) => setText(byId("problem"), error.message));
