// The telemetry tables.

import { armColour, byId, element, sentence } from "./dom.js";
import { rotate, subtract } from "./geometry.js";

const millimetres = (metres) => `${Math.round(metres * 1000) || 0}`;
const degrees = (radians) => `${Math.round((radians * 180) / Math.PI) || 0}°`;
const cells = (values) => values.map((value) => element("td", {}, millimetres(value)));
const detail = (...content) => element("tr", { className: "detail" }, element("td", { colSpan: 4 }, ...content));

function armRows(arm, index, tableHeightM) {
  const [x, y, z] = arm.tool_pose.xyz_m;
  const name = element("th", {}, `${sentence(arm.name)} arm`);
  const head = element("tr", { className: "arm" }, name, ...cells([x, y, z - tableHeightM]));
  head.style.setProperty("--arm", armColour(index));
  const tiltRad = Math.acos(Math.min(1, -rotate(arm.tool_pose.quat_wxyz, [1, 0, 0])[2]));
  const state = arm.holding ? `holds ${arm.holding}` : `tilt ${degrees(tiltRad)}`;
  const gripper = `${Math.round(arm.gripper_opening * 100)}% open, ${state}`;
  return [head, detail(gripper), detail(`Joints ${arm.joint_positions_rad.map(degrees).join("  ")}`)];
}

export function showFigures({ info, telemetry, arm: activeArm }) {
  const active = telemetry?.arms.find((arm) => arm.name === activeArm);
  if (!info || !active) return;
  byId("arm-figures").replaceChildren(...telemetry.arms.flatMap((arm, i) => armRows(arm, i, info.table_height_m)));

  byId("objects-title").textContent = `From ${activeArm} tool`;
  const offsets = telemetry.objects.map((object) => subtract(object.pose.xyz_m, active.tool_pose.xyz_m));
  const distances = offsets.map(([x, y], i) => (telemetry.objects[i].name === active.holding ? Infinity : Math.hypot(x, y)));
  byId("object-figures").replaceChildren(
    ...telemetry.objects.map((object, i) => {
      const className = distances[i] === Math.min(...distances) ? "nearest" : "";
      const title = `${object.role} at ${object.pose.xyz_m.map(millimetres).join(", ")} mm`;
      return element("tr", { className, title }, element("td", {}, sentence(object.name)), ...cells(offsets[i]));
    }),
  );
}
