// What stands in for an original episode: the goal in words, or an earlier take of the task.

import { byId, element, sentence } from "./dom.js";
import { getJson } from "./http.js";

const MOST_TAKES = 30;

function describe({ started_unix_s: started, episode_id: id, success, operator_name: operator }) {
  const when = new Date(started * 1000).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
  return [success ? "✓" : "", `scene ${Number(id.split("__").at(-1))}`, when, operator].filter(Boolean).join(" ");
}

export class Goal {
  #task = "";

  /** `onPick` is called when the operator chooses a take, or the words again. */
  constructor(onPick) {
    const select = byId("earlier");
    select.onpointerenter = select.onfocus = () => this.#list().catch(() => {});
    select.onchange = () => {
      select.blur(); // The keys are for the robot.
      onPick();
    };
  }

  /** The name of the chosen take's bag, or "". */
  get picked() {
    return byId("earlier").value;
  }

  /** A take that was picked stays so, for as long as the task does. */
  async show({ task, instruction, goal = [] }) {
    byId("goal-instruction").textContent = instruction;
    byId("goal-conditions").replaceChildren(...goal.map((words) => element("li", {}, `${sentence(words)}.`)));
    byId("goal-done").hidden = !goal.length;
    if (task !== this.#task) byId("earlier").replaceChildren(byId("earlier").options[0]);
    this.#task = task;
    await this.#list();
  }

  async #list() {
    const [task, select] = [this.#task, byId("earlier")];
    const { takes } = await getJson(`api/takes?${new URLSearchParams({ task, limit: MOST_TAKES })}`);
    if (task !== this.#task) return;
    // Options are only added, as replacing them would shut a list that is open.
    const listed = new Set([...select.options].map(({ value }) => value));
    const added = takes.filter(({ bag, status }) => status !== "recording" && !listed.has(bag));
    select.options[0].after(...added.map((take) => element("option", { value: take.bag }, describe(take))));
  }
}
