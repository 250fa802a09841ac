// The chosen take's verdict, label and note. A label looks pressed only once wsp has saved it.

import { element, sentence } from "../dom.js";
import { chips, details, labelButtons } from "./words.js";

export class Review {
  #take = null;
  #drafts = new Map(); // By take, a note that is not saved yet, and the note that it began from.
  #heading = element("div", { className: "line" });
  #reasons = element("ul", { id: "review-reasons" });
  note = element("textarea", { id: "review-note", placeholder: "Note  N", ariaLabel: "Note", maxLength: 2000, rows: 2 });

  /** Each action gets the take. `onChange` also gets the edit, and says whether it was saved. */
  constructor({ onChange, actions }) {
    this.onChange = onChange;
    this.labels = labelButtons((label) => onChange(this.#take, { label }), { keys: true });
    this.actions = Object.entries(actions).map(([name, { act, ...rules }]) => ({
      ...rules,
      button: element("button", { onclick: () => act(this.#take) }, name),
    }));
    const buttons = [...this.labels, element("span", { className: "line actions" }, ...this.actions.map(({ button }) => button))];
    this.node = element("div", { className: "review", hidden: true }, this.#heading, this.#reasons, element("div", { className: "line" }, ...buttons), this.note);
    this.note.oninput = () => {
      const { bag, note } = this.#take;
      this.#drafts.set(bag, { note_before: note, ...this.#drafts.get(bag), note: this.note.value });
    };
    this.note.onblur = () => this.#saveNote();
    this.note.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.note.blur();
    };
    addEventListener("beforeunload", (event) => {
      this.#saveNote();
      if (this.#drafts.size) event.preventDefault();
    });
  }

  async #saveNote() {
    const take = this.#take;
    const draft = this.#drafts.get(take?.bag);
    if (!draft || !(await this.onChange(take, draft))) return;
    const newer = this.#drafts.get(take.bag);
    if (newer === draft) this.#drafts.delete(take.bag);
    else if (newer) newer.note_before = draft.note;
    this.show(this.#take);
  }

  show(take) {
    this.#take = take;
    this.node.hidden = !take;
    if (!take) return;
    const name = element("b", { id: "review-title" }, take.bag);
    this.#heading.replaceChildren(name, ...chips(take), element("span", { className: "details" }, details(take)));
    const flags = take.flags.filter(({ message }) => !take.reasons.some((text) => text.includes(message)));
    this.#reasons.replaceChildren(
      ...take.reasons.map((text) => element("li", {}, sentence(text))),
      ...flags.map(({ name, message }) => element("li", { className: "flag" }, `${sentence(name)}: ${message}`)),
    );
    for (const button of this.labels) button.ariaPressed = Boolean(take.label) && button.dataset.label === take.label;
    // The rare ones come first and the row is set to the right, so none takes another's place.
    for (const { button, applies, isRare } of this.actions) button[isRare ? "hidden" : "disabled"] = !applies(take);
    const note = this.#drafts.get(take.bag)?.note ?? take.note;
    if (this.note.value !== note) this.note.value = note;
  }
}
