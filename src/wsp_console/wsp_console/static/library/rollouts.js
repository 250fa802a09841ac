// What `wsp report` says of the policies' takes that match, and where on the table each policy failed.

import { element, shape } from "../dom.js";
import { chip, count } from "./words.js";

const MARGIN_M = 0.03;
const DOT_SHARE = 0.022; // Of the map's width.

const percent = (share) => `${Math.round(share * 100)}%`;
const nameOf = (bag) => bag.split("/").at(-1);
const toneOf = ({ success, error, taken_over: takenOver }) => (error ? "warning" : success && !takenOver ? "pass" : "fail");

/** The table from above, with the robot at the bottom. Each dot opens its take. */
function maps(rollouts, onChoose) {
  const places = rollouts.flatMap((rollout) => Object.values(rollout.start_xy_m));
  const [xs, ys] = [0, 1].map((axis) => places.map((place) => place[axis]).sort((a, b) => a - b));
  const [width, height] = [xs, ys].map((values) => values.at(-1) - values[0] + 2 * MARGIN_M);
  const viewBox = [xs[0] - MARGIN_M, -ys.at(-1) - MARGIN_M, width, height].join(" ");
  const failuresLast = rollouts.toSorted((a, b) => (toneOf(b) === "pass") - (toneOf(a) === "pass"));
  return Object.keys(rollouts[0]?.start_xy_m ?? {}).map((role) => {
    const dots = failuresLast.filter(({ start_xy_m: starts }) => starts[role]).map((rollout) => {
      const [x, y] = rollout.start_xy_m[role];
      const dot = shape("circle", { cx: x, cy: -y, r: DOT_SHARE * width, class: toneOf(rollout) }, shape("title", {}, `Scene ${rollout.seed}`));
      dot.onclick = () => onChoose(nameOf(rollout.bag));
      return dot;
    });
    return element("figure", { className: "outcomes" }, element("figcaption", {}, `Where ${role} started`), shape("svg", { viewBox }, ...dots));
  });
}

function reportNodes(report, onChoose) {
  const { episodes, successes, failures, errors, unjudged, interval, time_to_success_s: time, inference_s: delay } = report;
  const figures = [
    time && `median ${time.median.toFixed(1)} s to success`,
    delay && `median inference ${(delay.median * 1000).toFixed(1)} ms`,
    `a guard acted in ${(report.guarded_share * 100).toFixed(1)}% of the samples`,
    report.taken_over && `${report.taken_over} taken over`,
  ];
  const drawn = maps(report.rollouts, onChoose);
  return [
    element("h2", {}, `${report.policy} on ${report.task}`),
    element(
      "p",
      { className: "line" },
      chip(`${successes} of ${episodes} succeeded`, "pass"),
      `95% interval ${interval.map(percent).join(" to ")}`,
      chip(count(failures, "failure"), failures ? "fail" : ""),
      chip(count(errors.length, "error"), errors.length ? "warning" : ""),
      unjudged.length ? chip(`${unjudged.length} not marked`) : "",
    ),
    element("p", { className: "details" }, figures.filter(Boolean).join(" · ")),
    element("div", { className: "quality-plots" }, ...drawn),
    drawn.length ? element("p", { className: "details" }, "A hollow green dot succeeded, a red one failed, and an amber one ended in an error.") : "",
  ];
}

export const rolloutNodes = ({ reports }, onChoose) =>
  reports.length ? reports.flatMap((report) => reportNodes(report, onChoose)) : [element("p", { className: "details" }, "None of these takes is a trial of a policy.")];
