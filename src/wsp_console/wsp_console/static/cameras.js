import { armColour, byId, element, sentence } from "./dom.js";
import { connect } from "./link.js";

/** Returns a function that paints JPEGs. One that arrives during a decode replaces any waiting. */
export function painter(canvas) {
  let waiting = null;
  let busy = false;
  return async (jpeg) => {
    waiting = jpeg;
    if (busy) return;
    busy = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        const bitmap = await createImageBitmap(next);
        if (canvas.width !== bitmap.width) canvas.width = bitmap.width;
        if (canvas.height !== bitmap.height) canvas.height = bitmap.height;
        canvas.getContext("2d").drawImage(bitmap, 0, 0);
        bitmap.close();
      }
    } finally {
      busy = false;
    }
  };
}

const cards = new Map();

export function showOtherCameras(robot, activeArm) {
  for (const { name } of robot.cameras.slice(1)) {
    if (!cards.has(name)) {
      const canvas = element("canvas");
      const caption = element("p", { className: "caption" }, sentence(name.replaceAll("_", " ")));
      const screen = element("div", { className: "screen" }, canvas, caption);
      cards.set(name, byId("wrists").appendChild(element("div", { className: "card" }, screen)));
      connect(`ws/cameras/${name}`, { onFrame: painter(canvas) });
    }
    const index = robot.arms.findIndex((arm) => name.startsWith(arm.name));
    cards.get(name).style.setProperty("--arm", armColour(index));
    cards.get(name).classList.toggle("active", name.startsWith(activeArm));
  }
}
