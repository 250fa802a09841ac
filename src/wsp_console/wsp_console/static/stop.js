// The emergency stop's way to wsp. It is sent until wsp says that it has heard it.

const PATIENCE_MS = 250;
const REQUEST_MS = 2000;
const KEY = "unheard stop"; // In the tab's storage, so that a reload does not lose it.

export class Stop {
  /** Whether a stop was pressed a while ago, and wsp has still not heard it. */
  isUnsent = false;
  #sent = 0; // On this socket, and not yet answered.
  #presses = 0;
  #timer = null;

  constructor({ send, onChange }) {
    Object.assign(this, { send, onChange });
    if (sessionStorage.getItem(KEY)) this.#wait();
  }

  press() {
    this.#presses++;
    if (this.send({ type: "stop" })) this.#sent++;
    sessionStorage.setItem(KEY, "yes");
    if (!this.#timer) this.#wait();
  }

  /** Call it before anything else is sent on a new socket. */
  onOpen() {
    this.#sent = 0;
    if (this.#timer) this.press();
  }

  onHeard() {
    if (--this.#sent <= 0) this.#done();
  }

  #done() {
    clearTimeout(this.#timer);
    sessionStorage.removeItem(KEY);
    [this.#timer, this.isUnsent] = [null, false];
    this.onChange();
  }

  #wait() {
    this.#timer = setTimeout(() => this.#post(), PATIENCE_MS);
  }

  /** A connection of its own gets past a socket that is backed up, or dead without having closed. */
  async #post() {
    const [timer, presses] = [this.#timer, this.#presses];
    this.isUnsent = true;
    this.onChange();
    const response = await fetch("api/stop", { method: "POST", signal: AbortSignal.timeout(REQUEST_MS) }).catch(() => null);
    if (timer !== this.#timer) return;
    if (response?.ok && presses === this.#presses) this.#done();
    else this.#wait();
  }
}
