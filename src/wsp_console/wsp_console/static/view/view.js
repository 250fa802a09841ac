// The review page: which episode is open, and the address that leads back to it.

import { atMostEvery, byId, element } from "../dom.js";
import { getJson } from "../http.js";
import { Library } from "../library/library.js";
import { EpisodeView } from "./episode.js";

const ADDRESS_MS = 400; // Browsers refuse a page that changes its address much more often.

let library = null;
let place = {}; // The `take` or the `episode` that is open.
let askedRow = 0;

const keepAddress = atMostEvery(ADDRESS_MS, () => history.replaceState(null, "", byId("link").href));
const view = new EpisodeView({ onRow: showAddress });

function showAddress() {
  byId("link").href = `#${new URLSearchParams({ ...library?.filters.query, ...place, row: view.row })}`;
  keepAddress();
}

function open(where, folder, options) {
  place = where;
  byId("episode").value = where.episode ?? "";
  view.open(folder, askedRow, options);
  askedRow = 0;
}

const openEpisode = (episode) => open({ episode }, `episodes/${episode}/`);

function openTake(take, problem = "No take matches.") {
  if (take) open({ take: take.bag }, `${library.server}view/${encodeURIComponent(take.bag)}/episodes/0/`, { isListed: true });
  else view.fail(new Error(problem));
}

function followAddress(address) {
  const { take, episode, row, ...query } = Object.fromEntries(new URLSearchParams(new URL(address).hash.slice(1)));
  const isOpen = take ? take === place.take : episode !== undefined && episode === place.episode;
  askedRow = Math.max(0, Math.trunc(row)) || 0;
  if (isOpen) return view.seek(askedRow);
  if (!library || episode !== undefined) openEpisode(/^\d+$/.test(episode) ? episode : "0");
  if (!library) return;
  library.filters.query = query;
  library.open({ name: take, first: episode === undefined });
}

async function start() {
  const { title, episodes, problems, server, evaluation, others = episodes.length } = await getJson("index.json");
  document.title = `${title} · wsp review`;
  view.problems = problems;
  const options = episodes.slice(0, others).map((text, value) => element("option", { value }, text));
  byId("episode").replaceChildren(...(server ? [element("option", { value: "", disabled: true }, "Other episodes")] : []), ...options);
  byId("episode").hidden = !options.length;
  if (server) {
    library = new Library({ server, isActive: () => true, onChoose: openTake, onQuery: showAddress });
    library.node.classList.add("card");
    document.querySelector("main").append(library.node);
    byId("facts").before(library.reviewNode);
  }
  if (evaluation) {
    byId("rollouts").open = true;
    if (!location.hash) history.replaceState(null, "", "#sort=success&ascending=true"); // Failures first.
  }
  // By the time the event arrives, `keepAddress` may have put the old address back.
  addEventListener("hashchange", ({ newURL }) => followAddress(newURL));
  followAddress(location.href);
}

byId("episode").onchange = ({ target }) => {
  target.blur();
  library?.chooseNone();
  openEpisode(target.value);
};
addEventListener("keydown", (event) => {
  const id = { ArrowLeft: "back", ArrowRight: "forward", Space: "play" }[event.code];
  if (!id || event.altKey || event.target.matches("input:not([type=range], [type=checkbox]), select, textarea")) return;
  event.preventDefault();
  byId(id).click();
});
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
start().catch((error) => view.fail(error));
