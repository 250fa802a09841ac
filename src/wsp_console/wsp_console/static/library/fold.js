// A part of the list that is folded away, and asks wsp for its contents only while it is open.

import { element, sentence } from "../dom.js";
import { getJson } from "../http.js";

export class Fold {
  #contents = element("div");
  #shown = "";

  /** `name` is also its route under the list's, and `draw` makes nodes of that route's answer. */
  constructor(name, draw, onToggle) {
    Object.assign(this, { name, draw });
    this.node = element("details", { id: name, className: "fold", ontoggle: onToggle }, element("summary", {}, sentence(name)), this.#contents);
  }

  async refresh(urlOf) {
    if (!this.node.open) return;
    const answer = await getJson(urlOf(`/${this.name}`));
    if (this.#shown !== (this.#shown = JSON.stringify(answer))) this.#contents.replaceChildren(...this.draw(answer));
  }
}
