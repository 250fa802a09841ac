// Every request gets an answer or is reported as unsent, across a lost link or a reload too.

import { randomId } from "./http.js";

const KEY = "unanswered";
const PATIENCE_MS = 3000;
const STREAMED = ["drive", "tracking"]; // The next one replaces it within milliseconds.
const ONE_AT_A_TIME = ["start_session", "next", "finish", "discard", "continue", "export_trace"];
const NAMES = { keydown: "That key", command: "That step", start_session: "Start take", export_trace: "Export", reset_stop: "Reset" };

export class Requests {
  #waiting = new Map(JSON.parse(sessionStorage.getItem(KEY) ?? "[]")); // By id, its type and when it was sent.

  /** `onUnsent` gets a sentence. */
  constructor({ send, onUnsent }) {
    Object.assign(this, { send, onUnsent });
    addEventListener("pagehide", () => sessionStorage.setItem(KEY, JSON.stringify([...this.#waiting])));
    sessionStorage.removeItem(KEY);
    setInterval(() => this.recall(PATIENCE_MS), PATIENCE_MS);
  }

  isWaitingFor(type) {
    return [...this.#waiting.values()].some((request) => request.type === type);
  }

  /** Returns whether it went. */
  ask(message) {
    const { type } = message;
    if (STREAMED.includes(type)) return this.send(message);
    if (ONE_AT_A_TIME.includes(type) && this.isWaitingFor(type)) return false;
    const id = randomId();
    if (this.send({ ...message, request_id: id })) return Boolean(this.#waiting.set(id, { type, sentMs: Date.now() }));
    this.#unsent(type, "there is no connection to wsp");
    return false;
  }

  /** Asks what became of them. It never sends one again, as the robot may have moved on. */
  recall(olderThanMs = 0) {
    for (const [id, { sentMs }] of this.#waiting) {
      if (Date.now() - sentMs >= olderThanMs) this.send({ type: "recall", request_id: id });
    }
  }

  /** Whether a message is news to the page: it is not if it repeats an answer. */
  admit({ request_id: id, unsent, message }) {
    if (!id) return true;
    const request = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (request && unsent) this.#unsent(request.type, message);
    return Boolean(request) && !unsent;
  }

  #unsent(type, why) {
    this.onUnsent(`${NAMES[type] ?? type.replace("_", " ")} was not sent: ${why}`);
  }
}
