// The head and hands of one WebXR frame, in the form that the console takes.

const TRIGGER = 0;
const SQUEEZE = 1;

const rounded = (value) => Math.round(value * 1e5) / 1e5;

const isNative = () => `${navigator.xr.requestSession}`.includes("[native code]");

/** Null for a pose that is not tracked, or only guessed. An emulator calls every pose a guess. */
export function poseList(pose) {
  if (!pose || (pose.emulatedPosition && isNative())) return null;
  const { position: p, orientation: q } = pose.transform;
  return [p.x, p.y, p.z, q.x, q.y, q.z, q.w].map(rounded);
}

function handOf(source, frame, space) {
  const side = source.handedness;
  if (!source.hand) {
    const value = (index) => source.gamepad?.buttons[index]?.value ?? 0;
    const pose = source.gripSpace ? poseList(frame.getPose(source.gripSpace, space)) : null;
    return { side, kind: "controller", pose, squeeze: value(SQUEEZE), trigger: value(TRIGGER) };
  }
  const joints = [...source.hand.values()].map((joint) => poseList(frame.getJointPose(joint, space)));
  if (joints.includes(null)) return { side, kind: "hand", pose: null };
  return { side, kind: "hand", pose: joints[0], joints: joints.flatMap((joint) => joint.slice(0, 3)) };
}

/** One for each side. Some headsets list a hand as well as the controller that it holds. */
export function handsOf(frame, space) {
  const sources = [...frame.session.inputSources].filter((source) => source.targetRayMode !== "transient-pointer");
  const found = sources.map((source) => handOf(source, frame, space));
  const rank = ({ pose, kind }) => 2 * Boolean(pose) + (kind === "controller");
  found.sort((a, b) => rank(b) - rank(a));
  return ["left", "right"].map((side) => found.find((hand) => hand.side === side)).filter(Boolean);
}

/** Whether a clutch may be in. wsp_core/inputs/headset.py decides that; this only keeps the buttons quiet. */
export function mayBeClutched({ squeeze = 0, joints }) {
  if (!joints) return squeeze > 0.4;
  const reach = (joint) => Math.hypot(...[0, 1, 2].map((axis) => joints[3 * joint + axis] - joints[axis]));
  return (reach(14) + reach(19) + reach(24)) / 3 < 1.42 * reach(11);
}

/** Where a matrix's -z points: to the left of `headingRad`, and down. */
export function gazeOf(matrix, headingRad = 0) {
  const [x, y, z] = [-matrix[8], -matrix[9], -matrix[10]];
  const yawRad = Math.atan2(-x, -z) - headingRad;
  return [Math.atan2(Math.sin(yawRad), Math.cos(yawRad)), Math.atan2(-y, Math.hypot(x, z))];
}

/** An automated browser, or a script that stands in for WebXR, is not an operator. */
export const isPerson = () => !navigator.webdriver && isNative();
