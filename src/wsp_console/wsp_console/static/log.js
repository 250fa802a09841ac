// The commands and their verdicts, newest first.

import { byId, element, sentence, setText } from "./dom.js";

const MOST_ROWS = 200;

const oldestPass = (log) => [...log.children].findLast((item) => item.className === "pass") ?? log.lastChild;

export function resetLog(rows) {
  byId("log").replaceChildren();
  setText(byId("callout"), "");
  rows.forEach(showLogRow);
}

export function showLogRow({ number, arm, command, scale, seconds, status, messages = [] }) {
  if (command === undefined) return; // Its verdict came first. The row comes again, whole.
  const log = byId("log");
  const item = element(
    "li",
    { id: `command-${number}`, className: status ?? (command === "continuous" ? "pass" : "") },
    element("span", { className: "number" }, `${number}`),
    element("span", {}, command === "continuous" ? `to ${seconds.toFixed(1)} s` : `${arm} · ${command}${scale === 1 ? "" : ` ×${scale}`}`),
    element("span", { className: "chip" }, status ?? "…"),
    ...messages.slice(0, 1).map((why) => element("span", { className: "why" }, sentence(why))),
  );
  item.title = messages.join("\n");
  const old = byId(item.id);
  if (old) old.replaceWith(item);
  else log.prepend(item);
  if (log.children.length > MOST_ROWS) (command === "continuous" ? oldestPass(log) : log.lastChild).remove();

  // Also on the picture, where the operator is looking.
  if (item === log.firstChild) {
    const canUndo = status === "fail" && command !== "continuous" && !document.body.matches(".hardware, .playing");
    setText(byId("callout"), messages.length ? `${sentence(status)}: ${messages[0]}${canUndo ? ". Backspace takes it back" : ""}` : "");
    byId("callout").className = `callout ${status}`;
  }
}
