// The list of takes, for both consoles and the review page. It needs no control of the robot.

import { element, sentence, setText } from "../dom.js";
import { getJson, postJson } from "../http.js";
import { Exports } from "./exports.js";
import { Filters } from "./filters.js";
import { Fold } from "./fold.js";
import { qualityNodes } from "./quality.js";
import { Review } from "./review.js";
import { rolloutNodes } from "./rollouts.js";
import { Rows } from "./rows.js";
import { summaryNodes } from "./summary.js";
import { count, LABELS, labelButtons } from "./words.js";

const PAGE = 50;
const POLL_MS = 2000;
const FIELDS = "input:not([type=checkbox], [type=range]), select, option, textarea";
const KEYS = "↓ ↑ choose · G U B label · N note · X select · Del discard";

const button = (text, onclick, more) => element("button", { onclick, ...more }, text);

export class Library {
  #page = { total: 0, indexing: 0, offset: 0, nextOffset: 0 };
  #chosen = null;
  #selected = new Set();
  #lastSelected = null;
  #isPinned = false; // Once a row has been changed here, the rows stay until the user moves on.
  #version = 0; // It rises whenever an answer that is on its way becomes out of date.
  #isPolling = false;
  #turn = Promise.resolve();
  #message = element("p", { id: "takes-message", role: "status", hidden: true });
  #problem = element("p", { id: "takes-problem", role: "alert", className: "fail", hidden: true });
  #counted = element("span", { id: "takes-note", className: "note" });
  #folds = Object.entries({ summary: summaryNodes, quality: qualityNodes, rollouts: (found) => rolloutNodes(found, (name) => this.#chooseNamed(name)) }).map(([name, draw]) => new Fold(name, draw, () => this.#poll()));

  /** `server` is the path to wsp's root. `onQuery` is called when the filters change. */
  constructor({ server, isActive, onChoose, onContinue, onCorrect, onQuery }) {
    Object.assign(this, { server, isActive, onChoose, api: `${server}api/takes` });
    this.filters = new Filters(() => {
      this.#selected.clear();
      this.#inTurn(() => this.#load(0));
      onQuery?.();
    });
    this.exports = new Exports(server);
    this.rows = new Rows({ server, linkTo: (take) => this.linkTo(take), onChoose: (take) => this.#choose(take), onSelect: (...given) => this.#select(...given) });
    this.review = new Review({ onChange: (take, change) => this.#change([take.bag], change), actions: this.#actions(onContinue, onCorrect) });
    this.reviewNode = this.review.node;
    this.#build();
    addEventListener("keydown", (event) => this.#keydown(event));
    setInterval(() => this.#poll(), POLL_MS);
  }

  #actions(onContinue, onCorrect) {
    const isClosed = (take) => take.status !== "recording";
    const mark = (success) => ({
      act: (take) => this.#change([take.bag], { success: success ? "yes" : "no" }),
      applies: (take) => isClosed(take) && take.origin !== "simulator" && take.success !== success,
      isRare: true,
    });
    return {
      ...(onCorrect && { "Correct from here": { act: onCorrect, applies: (take) => take.correctable, isRare: true } }),
      "Mark succeeded": mark(true),
      "Mark failed": mark(false),
      ...(onContinue && { Continue: { act: onContinue, applies: (take) => take.resumable, isRare: true } }),
      Restore: { act: (take) => this.#move([take.bag], "restore"), applies: (take) => take.discarded, isRare: true },
      Export: {
        act: (take) => this.#inTurn(() => this.exports.order([take.bag], take.kind === "arm_bag" ? "task3" : "lerobot")),
        applies: (take) => isClosed(take) && !take.discarded && take.label !== "bad",
      },
      Discard: { act: (take) => this.#move([take.bag], "discard"), applies: (take) => isClosed(take) && !take.discarded },
    };
  }

  #build() {
    const selection = () => [...this.#selected];
    this.selectedCount = element("b");
    this.bulk = element(
      "div",
      { id: "selection", className: "line", hidden: true },
      this.selectedCount,
      ...labelButtons((label) => this.#change(selection(), { label }), { keys: false }),
      button("Discard", () => this.#move(selection(), "discard")),
      button("Restore", () => this.#move(selection(), "restore")),
      element("span", { className: "line" }, ...this.exports.fields, button("Export", () => this.#inTurn(() => this.exports.order(selection())))),
    );
    this.all = button("", () => this.#inTurn(() => this.#selectAll()), { id: "select-all" });
    this.previous = button("‹", () => this.#inTurn(() => this.#turnPage(-1)), { ariaLabel: "Previous page" });
    this.next = button("›", () => this.#inTurn(() => this.#turnPage(1)), { ariaLabel: "Next page" });
    const again = button("↻", () => this.#inTurn(() => this.#load(this.#page.offset)), { ariaLabel: "List again", title: "List again" });
    this.node = element(
      "section",
      { className: "library" },
      this.filters.node,
      element("div", { className: "folds" }, ...this.#folds.map(({ node }) => node)),
      element("div", { className: "line" }, this.all, this.#counted, again, this.previous, this.next),
      this.rows.node,
      // Below the rows, which then never move when one of these appears.
      this.bulk,
      element("div", { className: "messages" }, this.#problem, this.#message, this.exports.node),
      element("p", { className: "note keys" }, KEYS),
    );
  }

  linkTo(take) {
    return `${this.server}view/#${new URLSearchParams({ ...this.filters.query, take: take.bag })}`;
  }

  /** Lists the first page. It then chooses the take with this `name`, or with `first` the first. */
  open({ name, first } = {}) {
    return this.#inTurn(async () => {
      this.#selected.clear();
      await this.#load(0);
      const { takes, errors } = name ? await this.#find([name]) : { takes: first ? this.rows.takes : [] };
      if (takes.length || name || first) this.#choose(takes[0] ?? null, errors?.[name]);
      this.filters.offer(await getJson(`${this.api}/summary`));
    });
  }

  #chooseNamed(name) {
    return this.#inTurn(async () => this.#choose((await this.#find([name])).takes[0] ?? null));
  }

  chooseNone() {
    this.review.note.blur();
    this.#chosen = null;
    this.#show();
  }

  /** Runs after all that was asked before it, so quick keys act in order. Says if it succeeded. */
  #inTurn(work) {
    this.#turn = this.#turn.then(work).then(
      (outcome) => outcome ?? true,
      (error) => this.#say(error.message, "fail"),
    );
    return this.#turn;
  }

  /** A failure stays on show until it is clicked, whatever succeeds after it. */
  #say(text, tone) {
    const node = tone === "fail" ? this.#problem : this.#message;
    setText(node, text && sentence(text));
    this.#problem.onclick = () => setText(this.#problem, "");
    return false;
  }

  #url(route, more) {
    return `${this.api}${route}?${new URLSearchParams({ ...this.filters.query, ...more })}`;
  }

  #find(takes) {
    return takes.length ? postJson(`${this.api}/find`, { takes }) : { takes };
  }

  async #load(offset) {
    this.#version++;
    const { takes, ...page } = await getJson(this.#url("", { offset, limit: PAGE }));
    if (offset && !takes.length) return this.#load(Math.max(0, page.total - PAGE));
    [this.#page, this.#isPinned] = [{ ...page, offset, nextOffset: offset + takes.length }, false];
    this.#show(takes);
    this.rows.node.scrollTop = 0;
    await this.#summarise();
  }

  /** Shows what others have changed, without moving a row from under the pointer. */
  async #refresh() {
    const [version, { offset }] = [++this.#version, this.#page];
    const { takes: fresh, ...page } = await getJson(this.#url("", { offset, limit: PAGE }));
    const stays = this.rows.takes.length && (this.#isPinned || this.rows.node.matches(":hover"));
    const shown = stays ? this.rows.takes : fresh;
    const missing = [...shown, this.#chosen].filter((take) => take && !fresh.some(({ bag }) => bag === take.bag));
    const { takes: others } = await this.#find([...new Set(missing.map(({ bag }) => bag))]);
    if (version !== this.#version) return;
    // Rows that no longer match have left the query, so the next page begins that much sooner.
    const passed = fresh.findLastIndex((take) => shown.some(({ bag }) => bag === take.bag)) + 1;
    this.#page = { ...page, offset, nextOffset: offset + passed };
    this.#show(shown, [...fresh, ...others]);
  }

  async #poll() {
    if (this.#isPolling || !this.isActive() || document.hidden) return;
    this.#isPolling = true;
    try {
      await this.#turn;
      await Promise.all([this.#refresh(), this.exports.refresh(), this.#summarise()]);
    } catch {
      this.#counted.textContent = "No connection to wsp. Trying again…";
    }
    this.#isPolling = false;
  }

  #summarise() {
    return Promise.all(this.#folds.map((fold) => fold.refresh((route) => this.#url(route))));
  }

  #show(takes = this.rows.takes, newer = takes) {
    const latest = (take) => newer.find(({ bag }) => bag === take?.bag) ?? take;
    const [{ total, indexing, offset, nextOffset }, before] = [this.#page, this.#chosen];
    this.#chosen = latest(before);
    this.rows.show(takes.map(latest), { chosen: this.#chosen?.bag, selected: this.#selected });
    this.review.show(this.#chosen);
    if (before?.status === "recording" && this.#chosen.status !== "recording") this.onChoose(this.#chosen);
    const range = offset || nextOffset < total ? `${Math.min(offset + 1, nextOffset)}–${nextOffset} of ` : "";
    this.#counted.textContent = `${range}${count(total, "take")}${indexing ? `, and ${indexing} being read` : ""}`;
    [this.previous.disabled, this.next.disabled] = [!offset, nextOffset >= total];
    this.all.textContent = this.#selected.size ? "Select none" : "Select all";
    this.selectedCount.textContent = `${this.#selected.size.toLocaleString()} selected`;
    this.bulk.hidden = !this.#selected.size;
  }

  #choose(take, problem) {
    if (take && take.bag === this.#chosen?.bag) return;
    this.review.note.blur(); // Which saves it, for the take that it was typed for.
    this.#chosen = take;
    this.#show();
    this.rows.reveal(take?.bag);
    this.onChoose(take, problem);
  }

  #select(take, isSelected, isRange) {
    const places = [take.bag, isRange && this.#lastSelected].map((name) => this.rows.takes.findIndex(({ bag }) => bag === name));
    const takes = places.includes(-1) ? [take] : this.rows.takes.slice(Math.min(...places), Math.max(...places) + 1);
    for (const { bag } of takes) this.#selected[isSelected ? "add" : "delete"](bag);
    this.#lastSelected = take.bag;
    this.#show();
  }

  async #selectAll() {
    this.#selected = new Set(this.#selected.size ? [] : (await getJson(this.#url("/names"))).names);
    this.#show();
  }

  async #turnPage(direction) {
    if (direction > 0) await this.#refresh();
    const { offset, nextOffset, total } = this.#page;
    if (direction > 0 ? nextOffset >= total : !offset) return false;
    await this.#load(direction > 0 ? nextOffset : Math.max(0, offset - PAGE));
    return true;
  }

  async #step(direction) {
    const at = this.rows.takes.findIndex(({ bag }) => bag === this.#chosen?.bag);
    const take = this.rows.takes[at < 0 ? 0 : at + direction];
    if (take) this.#choose(take);
    else if (await this.#turnPage(direction)) this.#choose(this.rows.takes.at(direction > 0 ? 0 : -1) ?? null);
  }

  #change(names, edit) {
    return this.#inTurn(() => this.#label(names, edit));
  }

  #label(names, edit) {
    const words = edit.success ? "marked" : edit.note !== undefined ? "saved the note of" : edit.label ? `labelled ${edit.label}:` : "cleared the label of";
    return this.#post("review", names, words, { change: { ...edit, reviewer: localStorage.getItem("operator")?.trim() ?? "" } });
  }

  #move(names, route) {
    return this.#inTurn(() => this.#post(route, names, route === "discard" ? "moved to the bin:" : "restored"));
  }

  /** A page at a time, so that thousands show their progress. Throws unless all were changed. */
  async #post(route, names, words, more) {
    const what = names.length === 1 ? names[0] : count(names.length, "take");
    const failures = [];
    this.#isPinned = true;
    for (let done = 0; done < names.length; done += PAGE) {
      this.#say(`saving ${done ? `${done} of ` : ""}${what}…`);
      this.#version++;
      const asked = postJson(`${this.api}/${route}`, { takes: names.slice(done, done + PAGE), ...more }, { keepalive: true });
      const { takes, errors } = await asked.catch((error) => {
        this.#say("");
        throw new Error(`not saved: ${done ? `${names.length - done} of ` : ""}${what}. ${error.message}`);
      });
      this.#version++;
      this.#show(this.rows.takes, takes);
      failures.push(...Object.values(errors));
    }
    this.#say(failures.length ? "" : `${words} ${what}`);
    if (failures.length) throw new Error(`not saved: ${failures.length > 1 ? `${failures.length} takes. One: ` : ""}${failures[0]}`);
  }

  #keydown(event) {
    if (!this.isActive() || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches?.(FIELDS)) {
      if (event.key === "Escape" || (event.key === "Enter" && event.target === this.filters.search)) {
        event.preventDefault(); // Or Escape would close the dialog too.
        event.target.blur();
      }
      return;
    }
    const act = this.#actionOf(event.key.toUpperCase(), event.repeat);
    if (!act) return;
    event.preventDefault();
    act();
  }

  #actionOf(key, isRepeat) {
    const direction = { ARROWDOWN: 1, J: 1, ARROWUP: -1, K: -1 }[key];
    if (direction) return () => this.#inTurn(() => this.#step(direction));
    if (isRepeat) return null;
    // On whichever take is chosen by the time that the keys before this one have acted.
    const onChosen = (work) => () => this.#inTurn(async () => this.#chosen && work(this.#chosen));
    const label = Object.keys(LABELS).find((name) => LABELS[name] === key);
    if (label !== undefined) return onChosen(({ bag }) => this.#label([bag], { label }).then(() => label && this.#step(1)));
    return {
      X: onChosen((take) => this.#select(take, !this.#selected.has(take.bag))),
      DELETE: onChosen(({ bag }) => this.#post("discard", [bag], "moved to the bin:")),
      N: () => this.review.note.focus(),
      "/": () => this.filters.search.focus(),
    }[key];
  }
}
