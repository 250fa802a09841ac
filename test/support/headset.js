/* global IWER */
// Meta's emulated headset, and what a test needs to work it.
{
  const device = new IWER.XRDevice(IWER.metaQuest3, { stereoEnabled: true });
  device.installRuntime({ forceInstall: true });
  device.fovy = (80 * Math.PI) / 180;

  // The emulator's pinch straightens the other fingers, so it gets the curled ones of its `point`.
  const { poses } = device.hands.left[IWER.P_HAND_INPUT];
  const mixed = (thumbAndIndex) => {
    const curled = Object.entries(poses.point.jointTransforms).filter(([name]) => /middle|ring|pinky|wrist/.test(name));
    return { ...thumbAndIndex, jointTransforms: { ...thumbAndIndex.jointTransforms, ...Object.fromEntries(curled) } };
  };
  const openPinch = poses.pinch;
  const clutchedPinch = mixed(openPinch);
  poses.clutched = mixed(poses.default);

  const getContext = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return getContext.call(this, kind, { ...options, preserveDrawingBuffer: true });
  };

  const latest = {};
  const sockets = [];
  globalThis.WebSocket = class extends WebSocket {
    constructor(...all) {
      super(...all);
      sockets.push(this);
      this.addEventListener("message", ({ data }) => {
        if (typeof data === "string") latest[JSON.parse(data).type] = JSON.parse(data);
        else if (!globalThis.headset.frozen) latest.view = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 8, new DataView(data).getUint32(4, true))));
      });
    }

    set onmessage(listener) {
      super.onmessage = (event) => (typeof event.data !== "string" && globalThis.headset.frozen) || listener(event);
    }
  };

  const frame = () => new Promise((resolve) => device.activeSession.requestAnimationFrame(resolve));
  const input = (side) => (device.primaryInputMode === "hand" ? device.hands : device.controllers)[side];

  globalThis.headset = {
    device,
    latest,
    sockets,
    frozen: false,
    input,
    async frames(count) {
      for (let i = 0; i < count; i++) await frame();
    },
    async ticks(count) {
      const [until, deadlineMs] = [latest.telemetry.tick + count, performance.now() + 90_000];
      while (latest.telemetry.tick < until) {
        if (performance.now() > deadlineMs) throw new Error("timed out waiting for physics");
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
    },
    look(yawRad, pitchRad) {
      const [sy, cy, sp, cp] = [Math.sin(yawRad / 2), Math.cos(yawRad / 2), Math.sin(-pitchRad / 2), Math.cos(-pitchRad / 2)];
      device.quaternion.set(cy * sp, sy * cp, -sy * sp, cy * cp);
    },
    clutch(side, pressed) {
      if (device.primaryInputMode !== "hand") return input(side).updateButtonValue("squeeze", Number(pressed));
      input(side).poseId = pressed ? "clutched" : "default";
      poses.pinch = pressed ? clutchedPinch : openPinch;
    },
    grip(side, share) {
      if (device.primaryInputMode === "hand") input(side).updatePinchValue(share);
      else input(side).updateButtonValue("trigger", share);
    },
    /** In the robot's world axes, a little each frame. */
    async move(side, [x, y, z]) {
      const { position } = input(side);
      const steps = Math.ceil(Math.hypot(x, y, z) / 0.008);
      for (let i = 0; i < steps; i++) {
        position.set(position.x + x / steps, position.y + z / steps, position.z - y / steps);
        await frame();
      }
    },
  };
}
