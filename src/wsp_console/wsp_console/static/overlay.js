// The ghost and the depth cues. They are drawn here, over the picture, and never recorded.

import { armColour, byId } from "./dom.js";
import { add, projector, rotate, scaled } from "./geometry.js";

const WIDTH_PX = 1280;
const INK = "#10141a";
const RING_M = 0.012;

export function drawOverlay({ info, telemetry, arm: activeArm, scale }, ghost) {
  const canvas = byId("overlay");
  if (!info || !telemetry) return;
  const camera = info.robot.cameras[0];
  const heightPx = (WIDTH_PX * camera.height_px) / camera.width_px;
  // Drawn in units of WIDTH_PX, on no more pixels than the screen shows.
  const zoom = Math.min(1, (canvas.clientWidth * devicePixelRatio) / WIDTH_PX) || 1;
  const size = [Math.round(WIDTH_PX * zoom), Math.round(heightPx * zoom)];
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(zoom, zoom);
  if (byId("ghost").checked && ghost) {
    context.globalAlpha = 0.4;
    context.drawImage(ghost, 0, 0, WIDTH_PX, heightPx);
    context.globalAlpha = 1;
  }
  if (!byId("cues").checked || !camera.posed) return;

  const project = projector(camera, telemetry.cameras[0].optical_pose, WIDTH_PX, heightPx);
  const pen = makePen(context, project);
  const onTable = ([x, y]) => [x, y, info.table_height_m];
  for (const object of telemetry.objects) {
    const foot = onTable(object.pose.xyz_m);
    pen.line([object.pose.xyz_m, foot], "#ffffff", 1.5);
    pen.ring(foot, RING_M / 2, "#ffffff", 2);
  }
  telemetry.arms.forEach((arm, index) => {
    const active = arm.name === activeArm;
    const colour = armColour(index);
    const tool = arm.tool_pose.xyz_m;
    const foot = onTable(tool);
    context.globalAlpha = active ? 1 : 0.45;
    pen.line([tool, foot], colour, 3, [9, 8]);
    pen.ring(foot, RING_M, colour, 3);
    if (!active) return;
    drawFingers(pen, arm, info.robot.arms[index].gripper, onTable, colour);
    // In the other modes a step's length on the table is not known beforehand.
    const { move_frame: frame, control_mode: mode } = info.settings;
    if (frame === "world" && mode === "calibrated" && info.settings.mode === "step") drawSteps(pen, foot, info.settings, scale, colour);
    pen.label(foot, `${Math.round((tool[2] - foot[2]) * 1000)} mm`, colour);
  });
}

/** Where the fingers would come down. */
function drawFingers(pen, arm, gripper, onTable, colour) {
  if (!gripper.present || Math.abs(gripper.open_m - gripper.closed_m) > 0.1) return; // Not a slide.
  const halfM = gripper.closed_m + arm.gripper_opening * (gripper.open_m - gripper.closed_m);
  const { xyz_m: tool, quat_wxyz: turn } = arm.tool_pose;
  for (const side of [-1, 1]) {
    const ends = [-0.012, 0.012].map((z) => onTable(add(tool, rotate(turn, [0, side * halfM, z]))));
    pen.line(ends, colour, 4);
  }
}

/** Where the next step along the table would land. */
function drawSteps(pen, foot, settings, scale, colour) {
  const across = settings.lateral_step_mult;
  for (const direction of [[across, 0, 0], [-across, 0, 0], [0, 1, 0], [0, -1, 0]]) {
    pen.ring(add(foot, scaled(direction, settings.planar_step * scale)), 0.0015, colour, 3);
  }
}

function makePen(context, project) {
  const line = (points, colour, width, dash = []) => {
    context.beginPath();
    for (const point of points) context.lineTo(...project(point));
    context.setLineDash(dash);
    context.lineCap = "round";
    // A dark edge keeps the line clear on any background.
    for (const [style, extra] of [[`${INK}90`, 3], [colour, 0]]) {
      context.strokeStyle = style;
      context.lineWidth = width + extra;
      context.stroke();
    }
  };
  const ring = (centre, radiusM, colour, width) => {
    const angles = Array.from({ length: 25 }, (_, i) => (i * Math.PI) / 12);
    line(angles.map((a) => add(centre, scaled([Math.cos(a), Math.sin(a), 0], radiusM))), colour, width);
  };
  const label = (point, text, colour) => {
    const [x, y] = add(project(point), [0, 92]);
    context.font = "600 25px system-ui, sans-serif";
    context.textAlign = "center";
    const width = context.measureText(text).width + 18;
    context.fillStyle = `${INK}d8`;
    context.beginPath();
    context.roundRect(x - width / 2, y - 26, width, 35, 8);
    context.fill();
    context.fillStyle = colour;
    context.fillText(text, x, y);
  };
  return { line, ring, label };
}
