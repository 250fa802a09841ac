// The episode picker, and the video of the original episode or of an earlier take.

import { byId, element, sentence, setText } from "./dom.js";
import { Goal } from "./goal.js";
import { getJson } from "./http.js";

const TICKS_PER_S = 250;

export const episodeId = ({ task, index }) => `${task}__${String(index).padStart(6, "0")}`;

/** Selects a value, adding it if the list lacks it, as when the command line named the episode. */
function choose(select, value) {
  if (![...select.options].some((option) => option.value === value)) select.append(element("option", {}, value));
  select.value = value;
}

export class Original {
  #episode = null;
  #tasks = [];
  #rowsPerFrame = 1;
  #asked = 0;
  #video = byId("original");
  #fps = 1; // Of the video that is shown.
  #goal = new Goal(() => this.#showEarlier());

  constructor({ onPicture, onStart }) {
    const video = this.#video;
    const start = () => onStart(this.#chosenId(), byId("frame").valueAsNumber);
    byId("task").onchange = () => {
      this.#listEpisodes();
      this.#preview();
    };
    byId("episode").onchange = () => this.#preview();
    byId("seed").onchange = ({ target }) => {
      if (!target.value || !target.reportValidity()) return;
      choose(byId("episode"), `${target.valueAsNumber}`);
      target.value = "";
      this.#preview();
    };
    byId("frame").oninput = () => this.#seek(byId("frame").valueAsNumber * this.#rowsPerFrame || 0);
    byId("picker").onsubmit = (event) => {
      event.preventDefault();
      document.activeElement.blur();
      start();
    };
    byId("use-frame").onclick = () => {
      byId("frame").value = this.#frame();
      start();
    };
    byId("scrub").oninput = () => this.#seek(byId("scrub").valueAsNumber);
    byId("play").onclick = () => (video.paused ? video.play() : video.pause());
    video.onplay = video.onpause = () => (byId("play").textContent = video.paused ? "Play" : "Pause");
    video.onloadeddata = () => setText(byId("original-curtain"), "");
    video.onseeked = onPicture;
    video.onerror = () => setText(byId("original-curtain"), "The episode has no video that plays here.");
    const onFrame = (_, { mediaTime }) => {
      if (!video.paused && this.#episode) this.#showRow(Math.round(mediaTime * this.#fps));
      onPicture();
      video.requestVideoFrameCallback(onFrame);
    };
    video.requestVideoFrameCallback(onFrame);
  }

  /** The video, if it shows the given episode. */
  ghostOf(episode) {
    const same = this.#episode && episodeId(this.#episode) === episodeId(episode);
    return same && !byId("original-transport").hidden && this.#video.readyState >= HTMLMediaElement.HAVE_CURRENT_DATA ? this.#video : null;
  }

  async follow(info) {
    this.#rowsPerFrame = info.settings.down_sample;
    this.#asked += 1;
    this.#show(info.episode, info.start_row);
    byId("frame").value = info.frame_id;
    await this.listTasks();
    choose(byId("task"), info.episode.task);
    this.#listEpisodes();
    choose(byId("episode"), `${info.episode.index}`);
  }

  async listTasks() {
    if (this.#tasks.length) return;
    this.#tasks = (await getJson("api/scenes?brief")).tasks;
    byId("task").replaceChildren(...this.#tasks.map((t) => element("option", { value: t.task }, t.label)));
    this.#listEpisodes();
  }

  #listEpisodes() {
    const listed = this.#tasks.find(({ task }) => task === byId("task").value)?.episodes ?? [];
    byId("episode").replaceChildren(...listed.map(({ episode }) => element("option", {}, `${episode}`)));
  }

  #chosenId() {
    return episodeId({ task: byId("task").value, index: byId("episode").value });
  }

  async #preview() {
    const asked = ++this.#asked;
    byId("frame").value = 0;
    setText(byId("original-curtain"), "Getting the episode ready");
    try {
      const episode = await getJson(`api/episodes/${this.#chosenId()}`);
      if (asked === this.#asked) this.#show(episode, 0);
    } catch (error) {
      if (asked === this.#asked) setText(byId("original-curtain"), sentence(error.message));
    }
  }

  #show(episode, row) {
    this.#episode = episode;
    byId("original-note").textContent = episodeId(episode);
    byId("original-scripted").hidden = !episode.scripted;
    byId("frame").max = Math.floor((episode.rows - 1) / this.#rowsPerFrame);
    byId("original-title").textContent = episode.video ? "Original episode" : "Goal";
    byId("earlier").hidden = Boolean(episode.video);
    byId("use-frame").hidden = !episode.video;
    if (!episode.video) {
      this.#goal.show(episode).catch(() => {}); // The list of takes says why, if it cannot be read.
      return this.#showEarlier();
    }
    this.#showWords(false);
    [byId("scrub").max, this.#fps] = [episode.rows - 1, episode.video_fps];
    this.#video.src = `reference-video?task=${episode.task}&episode=${episode.index}`;
    // RoboTwin's files claim 30 fps, which would run nearly twice as fast as the robot did.
    this.#video.defaultPlaybackRate = this.#video.playbackRate = TICKS_PER_S / episode.row_ticks / episode.video_fps;
    this.#seek(row);
  }

  #showWords(inWords) {
    byId("goal").hidden = !inWords;
    byId("original-transport").hidden = inWords;
    if (!inWords) return;
    this.#video.pause();
    setText(byId("original-curtain"), "");
  }

  async #showEarlier() {
    const { picked } = this.#goal;
    this.#showWords(!picked);
    if (!picked) return;
    setText(byId("original-curtain"), "Getting the take ready");
    const folder = `view/${encodeURIComponent(picked)}/episodes/0/`;
    try {
      const { rows, fps } = await getJson(`${folder}episode.json`);
      if (picked !== this.#goal.picked || this.#episode.video) return;
      [byId("scrub").max, this.#fps] = [rows - 1, fps];
      this.#video.src = `${folder}camera-0.mp4`;
      this.#video.defaultPlaybackRate = this.#video.playbackRate = 1;
      this.#seek(0);
    } catch (error) {
      setText(byId("original-curtain"), sentence(error.message));
    }
  }

  #seek(row) {
    if (!this.#episode) return;
    this.#video.pause();
    this.#showRow(row);
    // The middle of the frame, so that rounding cannot pick its neighbour.
    this.#video.currentTime = (byId("scrub").valueAsNumber + 0.5) / this.#fps;
  }

  #showRow(row) {
    byId("scrub").value = row;
    byId("scrub-frame").value = this.#episode.video ? `Frame ${this.#frame()} / ${byId("frame").max}` : `${(row / this.#fps).toFixed(1)} s`;
  }

  #frame() {
    return Math.floor(byId("scrub").valueAsNumber / this.#rowsPerFrame);
  }
}
