// What `wsp quality` says of the takes that match: the spread of each measure, and where the objects stood.

import { element, shape } from "../dom.js";
import { chip, count } from "./words.js";

const MARGIN_M = 0.02;
const DOT_SHARE = 0.012; // Of the map's width.
const MEASURES = {
  duration_s: "Duration, s",
  idle_share: "Idle share",
  path_efficiency: "Path efficiency",
  sparc: "Smoothness (SPARC)",
  rms_jerk_m_s3: "Tool's jerk, m/s³",
  stops: "Stops",
  saturation: "Saturation",
  retries: "Retries",
  tracking_lag_s: "Tracking lag, s",
  video_lag_s: "Video lag, s",
};

const short = (value) => `${Number(value.toPrecision(3))}`;
const degrees = (angleRad) => Math.round((angleRad * 180) / Math.PI);

function spread(title, { min, median, max, histogram }) {
  const most = Math.max(...histogram);
  const bars = histogram.map((takes, i) => {
    const height = takes && Math.max(0.06, takes / most); // One outlier among thousands still shows.
    return shape("rect", { x: i, y: 1 - height, width: 0.85, height }, shape("title", {}, count(takes, "take")));
  });
  return element(
    "figure",
    { className: "spread" },
    element("figcaption", {}, title),
    shape("svg", { viewBox: `0 0 ${histogram.length} 1`, preserveAspectRatio: "none" }, ...bars),
    element("p", { className: "details" }, ...[short(min), `median ${short(median)}`, short(max)].map((text) => element("span", {}, text))),
  );
}

/** The bins of one place on the table lie side by side, in the order of their yaw. */
function binShape(bin, all) {
  const { x_m: [left, right], y_m: [near, far], yaw_rad: yaws, episodes } = bin;
  const here = all.filter(({ x_m, y_m }) => x_m[0] === left && y_m[0] === near);
  const width = Math.max(right - left, MARGIN_M) / here.length;
  const place = { x: left + width * here.indexOf(bin), y: -far, width, height: Math.max(far - near, MARGIN_M) };
  const words = `${count(episodes, "usable take")} with a yaw from ${yaws.map(degrees).join("° to ")}°`;
  return shape("rect", { ...place, class: episodes ? "pass" : "fail" }, shape("title", {}, words));
}

/** The table from above, with the robot at the bottom. All of a task's maps show the same part of it. */
function tableMaps(objects) {
  const cells = objects.flatMap((object) => object.cells);
  const [xs, ys] = ["x_m", "y_m"].map((axis) => cells.flatMap((cell) => cell[axis]));
  const [width, height] = [xs, ys].map((values) => Math.max(...values) - Math.min(...values) + 2 * MARGIN_M);
  const viewBox = [Math.min(...xs) - MARGIN_M, -Math.max(...ys) - MARGIN_M, width, height].join(" ");
  const dots = (poses, tone) => poses.map(([x, y]) => shape("circle", { cx: x, cy: -y, r: DOT_SHARE * width, class: tone }));
  return objects.map(({ role, filled, bins, cells: own, poses, uncounted_poses: others }) =>
    element(
      "figure",
      { className: "map" },
      element("figcaption", {}, `${role}: ${filled} of ${bins} bins`),
      shape("svg", { viewBox }, ...own.map((bin) => binShape(bin, own)), ...dots(others, "unusable"), ...dots(poses, "usable")),
    ),
  );
}

const coverageNodes = ({ task, objects, next }) => [
  element("h2", {}, `${task}: where the objects started`),
  element("div", { className: "quality-plots" }, ...tableMaps(objects)),
  element("p", { className: "details" }, "Red bins have no usable take. A hollow dot is a take that is not usable."),
  next.length ? element("p", { className: "next" }, `Record these scenes next: ${next.map((id) => Number(id.split("__").at(-1))).join(", ")}.`) : "",
];

function queueLink(queue) {
  const href = `data:text/plain;charset=utf-8,${encodeURIComponent(queue)}`;
  return element("p", {}, element("a", { href, download: "queue.txt" }, "Download them as a queue"), ", for wsp teleop --queue queue.txt");
}

export const qualityNodes = ({ episodes, flagged, flags, measures, coverage, queue }) => [
  element("p", { className: "line" }, `${flagged} of ${count(episodes, "take")} flagged`, ...Object.entries(flags).map(([name, takes]) => chip(`${takes} ${name}`, "warning"))),
  element("div", { className: "quality-plots" }, ...Object.keys(MEASURES).filter((name) => measures[name]).map((name) => spread(MEASURES[name], measures[name]))),
  ...coverage.flatMap(coverageNodes),
  coverage.some(({ next }) => next.length) ? queueLink(queue) : "",
];
