// A take's facts as chips and phrases, the same wherever it is shown.

import { element, sentence } from "../dom.js";

const TONES = { recording: "recording", interrupted: "warning", passed: "pass", failed: "fail", good: "pass", unsure: "warning", bad: "fail" };

const SOURCES = { human_teleoperation: "Human", scripted: "Scripted", policy_checkpoint: "Policy", mixed: "Policy, corrected" };

export const LABELS = { good: "G", unsure: "U", bad: "B", "": "0" }; // Each with its key.

export const chip = (text, tone = "") => element("span", { className: `chip ${tone}` }, text);
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const title = (take) => (take.episode_id || take.instruction) + (take.frame_id ? ` from ${take.frame_id}` : "");

export const chips = (take) =>
  [
    take.discarded && chip("In the bin", "fail"),
    chip(sentence(take.status), TONES[take.status]),
    take.status === "interrupted" && !take.valid && chip("Not valid", "fail"),
    take.success !== null && (take.success ? chip("Succeeded", "pass") : chip("Not done")),
    take.policy_error && chip("Policy error", "fail"),
    take.fell && chip("Fell", "fail"),
    take.origin !== "simulator" && chip(sentence(take.origin), take.origin === "mock" ? "warning" : ""),
    take.label && chip(sentence(take.label), TONES[take.label]),
    ...[...new Set(take.flags.map(({ name }) => name))].map((name) => chip(`⚑ ${name}`, "warning")),
    take.exported && chip("Exported"),
  ].filter(Boolean);

export const details = (take) =>
  [
    new Date(take.started_unix_s * 1000).toLocaleString([], { dateStyle: "short", timeStyle: "short" }),
    take.operator_name,
    take.status !== "recording" && `${take.duration_s.toFixed(1)} s`,
    take.status !== "recording" && take.mode === "step" && count(take.commands, "step"),
    take.status !== "recording" && SOURCES[take.source_type],
    take.policy,
  ].filter(Boolean).join(" · ");

export const labelButtons = (onLabel, { keys }) =>
  Object.entries(LABELS).map(([label, key]) => {
    const button = element("button", { onclick: () => onLabel(label) }, sentence(label || "clear"), keys ? element("kbd", {}, key) : "");
    button.dataset.label = label;
    return button;
  });
