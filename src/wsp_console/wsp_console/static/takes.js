// The console's Takes dialog: the library, with the chosen take's video beside it.

import { byId, element, setText } from "./dom.js";
import { Library } from "./library/library.js";

export class Takes {
  #dialog = byId("takes");
  #video = element("video", { id: "review-video", controls: true, autoplay: true, muted: true, playsInline: true });
  #curtain = element("p", { className: "curtain" });
  #link = element("a", { id: "review-page", target: "_blank", href: "view/" }, "Open the review page: every camera, with plots");

  /** `onContinue` gets an interrupted take, and `onCorrect` a policy's and a time. Leave them out where none can go on. */
  constructor({ onContinue, onCorrect }) {
    this.library = new Library({
      server: "",
      isActive: () => this.#dialog.open,
      onChoose: (take) => this.#show(take),
      onContinue: onContinue && ((take) => {
        this.#dialog.close();
        onContinue(take);
      }),
      onCorrect: onCorrect && ((take) => {
        this.#dialog.close();
        onCorrect(take, this.#video.currentTime);
      }),
    });
    const screen = element("div", { className: "screen" }, this.#video, this.#curtain);
    this.#dialog.append(this.library.node, element("section", { id: "review" }, screen, this.library.reviewNode, this.#link));
    this.#video.onloadeddata = () => setText(this.#curtain, "");
    this.#video.onerror = () => setText(this.#curtain, "The video cannot be played here. The review page says why.");
    this.#dialog.onclose = () => this.#video.pause();
    byId("show-takes").onclick = () => this.open();
    this.#show(null);
  }

  /** With a `name`, that take is chosen. */
  open(name) {
    this.#dialog.showModal();
    document.activeElement.blur();
    this.library.open({ name });
  }

  get isOpen() {
    return this.#dialog.open;
  }

  togglePlay() {
    if (this.#video.readyState) this.#video.paused ? this.#video.play() : this.#video.pause();
  }

  #show(take) {
    const hasVideo = take && take.status !== "recording";
    setText(this.#curtain, hasVideo ? "Loading" : take ? "It is still being recorded." : "Choose a take, or press the down arrow.");
    this.#link.href = take ? this.library.linkTo(take) : "view/";
    if (hasVideo) this.#video.src = `view/${encodeURIComponent(take.bag)}/episodes/0/camera-0.mp4`;
    else this.#video.pause();
  }
}
