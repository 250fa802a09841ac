// Who this tab is to wsp, and whether it has control.

import { byId, setChip, setText } from "./dom.js";
import { randomId } from "./http.js";

export const NO_CONTROL = { holder: "nobody", asker: "nobody" };

// A duplicated tab starts with a copy of the original's storage, in which `open` is still set.
const wasReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
if (!sessionStorage.getItem("tab") || (sessionStorage.getItem("open") && !wasReloaded)) {
  sessionStorage.clear();
  sessionStorage.setItem("tab", randomId());
}
sessionStorage.setItem("open", "yes");
addEventListener("pageshow", () => sessionStorage.setItem("open", "yes"));
addEventListener("pagehide", () => sessionStorage.removeItem("open"));
if (!localStorage.getItem("browser")) localStorage.setItem("browser", randomId());

/** The socket's address. A tab that has been told its role is given no other unless it asks. */
export function socketPath(fields = {}) {
  const query = new URLSearchParams({ ...fields, tab: sessionStorage.getItem("tab"), browser: localStorage.getItem("browser") });
  return `ws?detail&${query}${sessionStorage.getItem("known") ? "&known" : ""}`;
}

export const noteRole = () => sessionStorage.setItem("known", "yes");

/** The chip's words, the button's words, and the request that the button makes. */
function offer({ holder, asker, away }) {
  if (holder === "you") return asker === "other" ? ["Someone asks for control", "Hand over", "release_control"] : [];
  if (asker === "you") return ["Watching. You have asked for control", "Withdraw", "withdraw"];
  const why = away ? ". The page in control is away" : holder === "nobody" ? ". Nobody has control" : "";
  return [`Watching${why}`, "Take control", "take_control"];
}

/** `control` is null while there is no connection. */
export function showControl(control, request) {
  const [words, action, type] = control ? offer(control) : [];
  setChip(byId("chip-control"), words, "warning");
  setText(byId("control"), action);
  // The second click of two would land on the button that the first has brought.
  byId("control").onclick = ({ detail }) => detail > 1 || request({ type });
}
