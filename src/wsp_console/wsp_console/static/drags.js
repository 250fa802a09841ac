// Dragging in the picture: the tool follows the pointer at its own height, and the wheel lifts it.

import { byId } from "./dom.js";
import { add, projector, ray, scaled, subtract } from "./geometry.js";

const GRAB_SHARE = 0.12; // Of the picture's height. Further from every tool, the chosen arm is meant.
const WHEEL_M_PER_PX = 0.0001;

export class Drags {
  #drags = new Map();

  constructor(view) {
    this.view = view;
    const canvas = byId("overlay");
    canvas.onpointerdown = (event) => this.#begin(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = ({ pointerId }) => this.#drags.delete(pointerId);
    canvas.onwheel = (event) => {
      for (const drag of this.#drags.values()) {
        drag.liftM -= event.deltaY * WHEEL_M_PER_PX;
        drag.trusted &&= event.isTrusted;
      }
      return !this.#drags.size;
    };
  }

  of(arm) {
    return [...this.#drags.values()].find((drag) => drag.arm === arm);
  }

  release() {
    this.#drags.clear();
  }

  /** The pointer in the camera's own pixels. The canvas is letterboxed. */
  #pixel({ clientX, clientY }, { width_px: width, height_px: height }) {
    const box = byId("overlay").getBoundingClientRect();
    const zoom = Math.min(box.width / width, box.height / height);
    return [(clientX - box.x - box.width / 2) / zoom + width / 2, (clientY - box.y - box.height / 2) / zoom + height / 2];
  }

  #begin(event) {
    const { info, telemetry, arm: chosen } = this.view();
    const camera = info?.robot.cameras[0];
    if (!telemetry || info.settings.mode !== "continuous" || !camera.posed || event.button) return;
    const eye = telemetry.cameras[0].optical_pose;
    const project = projector(camera, eye, camera.width_px, camera.height_px);
    const from = this.#pixel(event, camera);
    const isNear = (arm) => Math.hypot(...subtract(project(arm.tool_pose.xyz_m), from)) < GRAB_SHARE * camera.height_px;
    const arm = telemetry.arms.find(isNear) ?? telemetry.arms.find(({ name }) => name === chosen);
    if (this.of(arm.name)) return;
    event.target.setPointerCapture(event.pointerId);
    const toolM = arm.tool_pose.xyz_m;
    const start = { arm: arm.name, camera, eye, toolM, grip: subtract(project(toolM), from) };
    this.#drags.set(event.pointerId, { ...start, shiftM: [0, 0, 0], liftM: 0, pixel: from, trusted: event.isTrusted });
  }

  #move(event) {
    const drag = this.#drags.get(event.pointerId);
    if (!drag) return;
    drag.trusted &&= event.isTrusted;
    drag.pixel = this.#pixel(event, drag.camera);
    const direction = ray(drag.camera, drag.eye, add(drag.pixel, drag.grip));
    const fromEyeM = subtract(drag.toolM, drag.eye.xyz_m);
    const reach = fromEyeM[2] / direction[2];
    if (reach > 0 && reach < 5) drag.shiftM = subtract(scaled(direction, reach), fromEyeM);
  }
}
