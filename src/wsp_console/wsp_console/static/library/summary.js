// Totals for each task and operator, and what is left of the queue.

import { element, sentence } from "../dom.js";

const COLUMNS = {
  Takes: (row) => row.takes,
  Minutes: (row) => row.minutes.toFixed(1),
  Passed: (row) => row.passed,
  Success: (row) => (row.judged ? `${Math.round((100 * row.succeeded) / row.judged)}%` : "–"),
  Usable: (row) => row.usable,
};

function table(title, rows) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, `${cell}`)));
  const body = rows.map((row) => line("td", [row.name || "(no name)", ...Object.values(COLUMNS).map((cell) => cell(row))]));
  return element("table", {}, line("th", [title, ...Object.keys(COLUMNS)]), ...body);
}

function queueWords({ done, total, left }) {
  if (done === total) return `The queue is done: ${total} of ${total}.`;
  return `The queue has ${total - done} of ${total} left: ${left.join(", ")}${left.length < total - done ? "…" : "."}`;
}

export const summaryNodes = ({ tasks, operators, queue, skipped }) => [
  table("Task", tasks),
  table("Operator", operators),
  queue ? element("p", {}, queueWords(queue)) : "",
  ...Object.entries(skipped).map(([name, why]) => element("p", { className: "warning" }, sentence(`skipped ${name}: ${why}`))),
];
