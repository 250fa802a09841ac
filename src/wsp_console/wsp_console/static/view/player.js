// The video, and which row the frame on the screen belongs to.

import { byId, sentence, setText } from "../dom.js";
import { fetched } from "../http.js";

const PATIENCE_MS = 250;

export class Player {
  #video = byId("video");
  #camera = null;
  #wanted = 0;
  #shownFrame = null;
  #loads = 0;
  #retry = null;
  #unfilmed = null; // An episode with no video, whose rows a timer plays.
  #timer = null;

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
    video.onplay = video.onpause = () => this.#showPlaying();
    document.addEventListener("visibilitychange", () => this.#seekAgain());
  }

  unload() {
    this.#camera = this.#unfilmed = this.#shownFrame = null;
    this.#pause();
    return ++this.#loads;
  }

  /** Without a `camera`, or if its video cannot be shown, the rows can still be played. */
  async load(episode, camera, url, row) {
    const load = this.unload();
    this.#wanted = row;
    setText(byId("curtain"), "Loading");
    try {
      if (!camera) throw new Error("this episode has no video.");
      // As a whole, since not every file server can serve parts, and seeking needs that.
      const blob = await (await fetched(url)).blob();
      if (load !== this.#loads) return;
      URL.revokeObjectURL(this.#video.src);
      this.#video.src = URL.createObjectURL(blob);
      await new Promise((resolve, reject) => {
        this.#video.onloadeddata = resolve;
        this.#video.onerror = () => reject(new Error("this browser cannot play the video."));
      });
      if (load !== this.#loads) return;
      this.#camera = camera;
    } catch (error) {
      if (load !== this.#loads) return;
      this.#unfilmed = episode;
      setText(byId("curtain"), sentence(error.message));
    }
    this.seek(this.#wanted);
  }

  get wanted() {
    return this.#wanted;
  }

  toggle() {
    if (this.#timer || !this.#video.paused) this.#pause();
    else if (this.#camera) this.#video.play();
    else if (this.#unfilmed) this.#playRows(this.#unfilmed);
  }

  #playRows({ rows, fps }) {
    const [first, startMs] = [this.#wanted < rows - 1 ? this.#wanted : 0, performance.now()];
    this.#timer = setInterval(() => {
      this.#wanted = Math.min(rows - 1, first + Math.floor(((performance.now() - startMs) / 1000) * fps));
      if (this.#wanted === rows - 1) this.#pause();
      this.onRow(this.#wanted);
    }, 1000 / Math.min(fps, 60));
    this.#showPlaying();
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#video.pause();
    this.#showPlaying();
  }

  #showPlaying() {
    byId("play").textContent = this.#timer || !this.#video.paused ? "Pause" : "Play";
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
    this.#pause();
    if (!this.#camera && !this.#unfilmed) return; // The video is loading, and will then go there.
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
