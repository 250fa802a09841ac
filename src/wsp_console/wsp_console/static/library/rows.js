// One page of takes. A row is drawn again only when its take changes.

import { element } from "../dom.js";
import { chips, details, title } from "./words.js";

export class Rows {
  node = element("ol", { className: "rows", id: "take-rows" });
  takes = [];
  #drawn = new Map(); // By folder name, the row and the JSON that it shows.

  constructor({ server, linkTo, onChoose, onSelect }) {
    Object.assign(this, { server, linkTo, onChoose, onSelect });
  }

  show(takes, { chosen, selected }) {
    const before = this.#drawn;
    [this.takes, this.#drawn] = [takes, new Map()];
    for (const take of takes) {
      const json = JSON.stringify(take);
      const row = before.get(take.bag)?.json === json ? before.get(take.bag).row : this.#row(take);
      row.ariaCurrent = take.bag === chosen ? "true" : null;
      row.firstChild.checked = selected.has(take.bag);
      this.#drawn.set(take.bag, { row, json });
    }
    const rows = [...this.#drawn.values()].map(({ row }) => row);
    if (rows.length !== this.node.children.length) this.node.replaceChildren(...rows);
    else rows.forEach((row, i) => row === this.node.children[i] || this.#put(row, i));
  }

  #put(row, position) {
    if (row.parentNode) this.node.insertBefore(row, this.node.children[position]);
    else this.node.children[position].replaceWith(row);
  }

  reveal(name) {
    this.#drawn.get(name)?.row.scrollIntoView({ block: "nearest" });
  }

  #row(take) {
    const box = element("input", { type: "checkbox", ariaLabel: `Select ${take.bag}` });
    box.onclick = ({ shiftKey }) => this.onSelect(take, box.checked, shiftKey);
    const picture = element("img", { alt: "", loading: "lazy" });
    if (take.status !== "recording") picture.src = `${this.server}api/takes/${encodeURIComponent(take.bag)}/thumbnail`;
    const link = element(
      "a",
      { href: this.linkTo(take), title: take.bag },
      picture,
      element("span", { className: "line" }, element("b", {}, title(take)), ...chips(take)),
      element("span", { className: "note" }, details(take)),
      take.note && element("span", { className: "note remark" }, take.note),
    );
    link.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return; // It opens in another tab.
      event.preventDefault();
      this.onChoose(take);
    };
    const row = element("li", {}, box, link);
    row.dataset.take = take.bag;
    return row;
  }
}
