export const byId = (id) => document.getElementById(id);

/** Children that are strings become text nodes, so names and instructions are never markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A name such as `head_camera` keeps its spelling. */
export const sentence = (text) => (/^\w*_/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));

export const armColour = (index) => ["#5aa9ff", "#ffb454"][index % 2];

export function setText(node, text) {
  node.textContent = text ?? "";
  node.hidden = !text;
}

export function setChip(node, text, tone = "") {
  setText(node, text);
  node.className = `chip ${tone}`;
}

export const SIDE_VIEW_MS = 100;

/** Calls with the latest value, a while after the first. The main picture gets the time between. */
export function atMostEvery(periodMs, act) {
  let latest;
  let timer = null;
  return (value) => {
    latest = value;
    timer ??= setTimeout(() => {
      timer = null;
      act(latest);
    }, periodMs);
  };
}

let toastTimer;

export function toast(text, tone, seconds = tone === "fail" ? 15 : 6) {
  const node = byId("toast");
  node.textContent = sentence(text);
  node.className = tone;
  node.hidePopover(); // Shown afresh, to lie above an open dialog.
  node.showPopover();
  node.onclick = () => node.hidePopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(node.onclick, seconds * 1000);
}

/** An SVG element. */
export function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
