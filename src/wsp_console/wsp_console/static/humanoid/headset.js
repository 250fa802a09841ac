// The page in a headset: the picture as a screen ahead, and the head and hands sent as they move.

import { Clock, localMs } from "../timing.js";
import { aimedAt, Panels } from "../vr/panels.js";
import { gazeOf, handsOf, isPerson, poseList } from "../vr/sampling.js";
import { ahead, facing, matrixOf, Scene } from "../vr/scene.js";

const LEAST_PERIOD_MS = 12;
const SCREEN_M = 3;
const SCREEN_HALF_HEIGHT = 0.4;

export class Headset {
  #stance = null; // Where the operator recentred. Null asks for that at the next frame.
  #session = "";
  #sentMs = 0;
  #gaze = [0, 0];

  /** `now` gives the status as lines with their tones, whether a take is open, and who has control. */
  constructor({ request, send, picture, now }) {
    Object.assign(this, { request, picture, now, clock: new Clock(send) });
  }

  #buttons() {
    const { isOpen, inControl } = this.now();
    const ask = (label, type, enabled) => ({ label, enabled, act: () => this.request(type) });
    return [
      { label: "Recentre", enabled: true, act: () => (this.#stance = null) },
      inControl ? ask("Start", "start_session", true) : ask("Take control", "take_control", true),
      ask("Finish", "finish", inControl && isOpen),
      ask("Discard", "discard", inControl && isOpen),
    ];
  }

  #sample(frame, space, pose) {
    const { isOpen, inControl } = this.now();
    if (!isOpen || !inControl || localMs() < this.#sentMs + LEAST_PERIOD_MS) return;
    this.#sentMs = localMs();
    const { originM, headingRad } = this.#stance;
    const xr = { session: this.#session, origin_m: originM, heading_rad: headingRad, head: poseList(pose), hands: handsOf(frame, space) };
    this.request("tracking", { xr, human: isPerson(), sampled_ms: this.clock.consoleMs() });
  }

  async enter() {
    const xr = await navigator.xr.requestSession("immersive-vr", { optionalFeatures: ["hand-tracking"] });
    const scene = new Scene();
    const panels = new Panels(scene);
    await xr.updateRenderState({ baseLayer: new XRWebGLLayer(xr, scene.gl, { antialias: false, depth: false }) });
    const space = await xr.requestReferenceSpace("local");
    let screen;
    this.#stance = null;
    space.addEventListener("reset", () => (this.#stance = null));
    xr.addEventListener("selectstart", () => {
      const all = this.#buttons();
      const chosen = all[aimedAt(this.#gaze, all.length)];
      if (chosen?.enabled) chosen.act();
    });
    const onFrame = (_, frame) => {
      xr.requestAnimationFrame(onFrame);
      const pose = frame.getViewerPose(space);
      if (!poseList(pose)) return;
      if (!this.#stance) {
        this.#stance = { originM: poseList(pose).slice(0, 3), headingRad: gazeOf(pose.transform.matrix)[0] };
        this.#session = String(localMs());
      }
      this.#sample(frame, space, pose);
      this.#gaze = gazeOf(pose.transform.matrix, this.#stance.headingRad);
      const frames = { head: matrixOf(pose.transform.matrix), body: facing(pose.transform.position, this.#stance.headingRad) };
      const over = panels.content({ lines: this.now().lines, buttons: this.#buttons(), gaze: this.#gaze, ...frames });
      const half = (SCREEN_HALF_HEIGHT * this.picture.width) / this.picture.height;
      screen = scene.upload(this.picture, screen);
      // Lower than the eyes, so that the buttons do not hide the robot.
      const placement = ahead(frames.body, [-half, half, -0.15, 2 * SCREEN_HALF_HEIGHT - 0.15], SCREEN_M);
      scene.draw(xr.renderState.baseLayer, pose, () => [[screen, placement], ...over]);
    };
    xr.requestAnimationFrame(onFrame);
  }
}
