// Gamepads in the browser's standard layout. The first drives the chosen arm, a second the other.

const DEADZONE = 0.12;
const BUTTONS = { swap: 3, open: 6, close: 7, stop: 8, pitchUp: 12, pitchDown: 13, rollLeft: 14, rollRight: 15 };

const wasPressed = new Map();

function stick(value = 0) {
  return (-Math.sign(value) * Math.max(0, Math.abs(value) - DEADZONE)) / (1 - DEADZONE);
}

function justPressed(pad, name) {
  const key = `${pad.index} ${name}`;
  const pressed = Boolean(pad.buttons[BUTTONS[name]]?.pressed);
  const fresh = pressed && !wasPressed.get(key);
  wasPressed.set(key, pressed);
  return fresh;
}

/** Shares of full speed, along and about forward, left and up. Other layouts may rest off zero. */
export function readGamepads() {
  return [...(navigator.getGamepads?.() ?? [])].filter((pad) => pad?.mapping === "standard").map((pad) => {
    const held = (name) => pad.buttons[BUTTONS[name]]?.value ?? 0;
    const gripper = held("open") - held("close");
    return {
      index: pad.index,
      linear: [stick(pad.axes[1]), stick(pad.axes[0]), stick(pad.axes[3])],
      angular: [held("rollRight") - held("rollLeft"), held("pitchUp") - held("pitchDown"), stick(pad.axes[2])],
      gripper: Math.abs(gripper) > 0.05 ? gripper : 0,
      swap: justPressed(pad, "swap"),
      stop: justPressed(pad, "stop"),
      trusted: pad instanceof Gamepad,
      raw: { id: pad.id.slice(0, 80), axes: [...pad.axes], buttons: pad.buttons.map(({ value }) => value) },
    };
  });
}
