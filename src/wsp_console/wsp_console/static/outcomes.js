// What became of a take, in words and with a tone.

const MOCK = " It is a rehearsal on the mock.";

export function endedWords({ bag, kept, discarded, status, reasons = [], success, origin, queue_done: isDone }) {
  const after = `${origin === "mock" ? MOCK : ""}${isDone ? " The queue is done." : ""}`;
  if (discarded && bag) return ["Discarded. Takes can restore it from the bin.", "pass"];
  if (!kept) return [`No command of the take stands, so nothing was kept.${isDone ? " The queue is done." : ""}`, "warning"];
  if (status === "failed") return [`Saved, but it failed validation (${reasons[0]}).${after}`, "fail"];
  if (status !== "passed") return [`Saved, but ${reasons[0]}.${after}`, "warning"];
  if (success === false) return [`Saved in ${bag}. The task is not done, so the episode stays in the queue.${after}`, "warning"];
  return [`Saved in ${bag}.${after}`, "pass"];
}

export function exportedWords({ output_dir: folder, valid, failures, audit, status, origin }) {
  if (!valid) return [`The take is not valid (${failures[0].message}). Its report is in ${folder}`, "fail"];
  const doubts = [
    status === "interrupted" && "the take was interrupted",
    origin === "mock" && "a rehearsal on the mock",
    audit.reasons.length && `${audit.label} (${audit.reasons[0]})`,
  ].filter(Boolean);
  return doubts.length ? [`Exported and valid, but ${doubts.join(", and ")}: ${folder}`, "warning"] : [`Exported and valid: ${folder}`, "pass"];
}
