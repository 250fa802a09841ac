// The video, and which row the frame on the screen belongs to.

import { byId, setText } from "./dom.js";

const PATIENCE_MS = 250;

export class Player {
  #video = byId("video");
  #camera = null;
  #wanted = 0;
  #shownFrame = null;
  #loads = 0;
  #retry = null;

  /** `onRow` is called only when a row's own frame is presented, or when it has none. */
  constructor(onRow) {
    this.onRow = onRow;
    const video = this.#video;
    const presented = (_, { mediaTime }) => {
      this.#presented(mediaTime);
      video.requestVideoFrameCallback(presented);
    };
    video.requestVideoFrameCallback(presented);
    // Chromium at times does not report the frame of a seek that closely follows another frame.
    video.onseeked = () => {
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.#seekAgain(), PATIENCE_MS);
    };
    video.onplay = video.onpause = () => (byId("play").textContent = video.paused ? "Play" : "Pause");
    video.onerror = () => setText(byId("curtain"), "This browser cannot play the video.");
  }

  async load(camera, url, row) {
    const load = ++this.#loads;
    this.#camera = this.#shownFrame = null;
    this.#wanted = row;
    this.#video.pause();
    setText(byId("curtain"), camera ? "Loading" : "This episode has no video.");
    if (!camera) return this.onRow(row);
    // As a whole, since not every file server can serve parts, and seeking needs that.
    const response = await fetch(url);
    if (!response.ok) throw new Error((await response.json().catch(() => ({}))).message ?? `the video cannot be loaded (${response.status})`);
    const blob = await response.blob();
    if (load !== this.#loads) return;
    URL.revokeObjectURL(this.#video.src);
    this.#video.src = URL.createObjectURL(blob);
    await new Promise((resolve) => (this.#video.onloadeddata = resolve));
    if (load !== this.#loads) return;
    this.#camera = camera;
    this.seek(this.#wanted);
  }

  get wanted() {
    return this.#wanted;
  }

  toggle() {
    if (this.#camera) this.#video.paused ? this.#video.play() : this.#video.pause();
  }

  #seekAgain() {
    const frame = this.#camera?.row_frames[this.#wanted] ?? this.#shownFrame;
    // To another moment of the frame, as a seek to the same one is ignored.
    if (frame !== this.#shownFrame && this.#video.paused && !this.#video.seeking && !document.hidden) {
      this.seek(this.#wanted, 0.3 + 0.4 * Math.random());
    }
  }

  seek(row, share = 0.5) {
    this.#wanted = row;
    this.#video.pause();
    const frame = this.#camera?.row_frames[row] ?? null;
    if (frame === null || frame === this.#shownFrame) {
      if (this.#camera) setText(byId("curtain"), frame === null ? "This row has no frame." : "");
      this.onRow(row);
    }
    if (frame === null) return;
    // Well inside the frame, so that rounding cannot pick its neighbour.
    const times = this.#camera.frame_times;
    const length = (times[frame + 1] ?? times[frame] + 0.02) - times[frame];
    this.#video.currentTime = times[frame] + length * share;
  }

  #presented(mediaTime) {
    if (!this.#camera) return;
    const { frame_times: times, row_frames: frames } = this.#camera;
    const gap = (frame) => Math.abs(times[frame] - mediaTime);
    this.#shownFrame = times.reduce((best, _, frame) => (gap(frame) < gap(best) ? frame : best), 0);
    if (frames[this.#wanted] === null && this.#video.paused) return;
    const row = frames.indexOf(this.#shownFrame);
    if (!this.#video.paused) this.#wanted = row;
    setText(byId("curtain"), "");
    this.onRow(row);
  }
}
