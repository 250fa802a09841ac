// The form that chooses and sorts the takes.

import { element, sentence } from "../dom.js";

const TYPING_MS = 250;
const named = (...values) => values.map((value) => [value, sentence(value)]);
const CHOICES = {
  task: ["Any task", []],
  operator: ["Any operator", []],
  status: ["Any status", named("recording", "interrupted", "passed", "failed")],
  label: ["Any label", [["none", "No label"], ...named("good", "unsure", "bad")]],
  success: ["Any outcome", [["true", "Succeeded"], ["false", "Not done"]]],
  origin: ["Any origin", named("simulator", "mock", "robot")],
  flag: ["Any quality", [["any", "Any flag"], ["none", "No flag"], ...named("idle", "jerky", "saturation", "retries", "lag", "video", "sensor", "outlier", "duplicate")]],
  sort: ["By time", ["episode", "operator", "duration", "status", "success", "label"].map((key) => [key, `By ${key}`])],
};

const options = (any, pairs) => [["", any], ...pairs].map(([value, text]) => element("option", { value }, text));
const labelled = (text, input) => element("label", {}, ...(input.type === "checkbox" ? [input, text] : [text, input]));

export class Filters {
  constructor(onChange) {
    const input = (name, type, more) => element("input", { name, type, ...more });
    this.search = input("search", "search", { placeholder: "Search takes  /", ariaLabel: "Search takes", maxLength: 500 });
    this.node = element(
      "form",
      { className: "filters", onsubmit: (event) => event.preventDefault() },
      this.search,
      ...Object.entries(CHOICES).map(([name, choices]) => element("select", { name, ariaLabel: sentence(name) }, ...options(...choices))),
      labelled("Reverse", input("ascending", "checkbox", { value: "true" })),
      labelled("Bin", input("discarded", "checkbox", { value: "true" })),
      labelled("From", input("since", "date")),
      labelled("To", input("until", "date")),
    );
    let timer;
    this.node.oninput = ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(onChange, target === this.search ? TYPING_MS : 0);
      if (target.matches("select, [type=checkbox]")) target.blur(); // The keys go back to the list.
    };
  }

  get query() {
    return Object.fromEntries([...new FormData(this.node)].filter(([, value]) => value));
  }

  set query(given) {
    for (const field of this.node.elements) {
      const value = given[field.name] ?? "";
      if (field.name in CHOICES && ![...field.options].some((option) => option.value === value)) field.append(element("option", {}, value));
      if (field.type === "checkbox") field.checked = Boolean(value);
      else field.value = value;
    }
  }

  /** Offers the tasks and operators of a summary. */
  offer(summary) {
    for (const name of ["task", "operator"]) {
      const select = this.node.elements[name];
      const chosen = select.value;
      const names = new Set([...summary[`${name}s`].map((row) => row.name), chosen].filter(Boolean));
      select.replaceChildren(...options(CHOICES[name][0], [...names].map((value) => [value, value])));
      select.value = chosen;
    }
  }
}
