import { element, seconds } from "./dom.js";

/** @import { Recording } from "./api.js" */

const LEGEND = ["send", "edit", "delete", "typing", "pause", "cut", "answered"];
/** @type {Record<string, string>} */
const DRAWN_AS = { draft: "edit", stream: "edit" };
/** Marks of a kind that are closer than this part of the width are drawn as one. */
const RESOLUTION = 1000;

/** The model's writing above, the calls and pauses below, and a line at the moment shown. */
export class Timeline {
  #root;
  #tracks = element("div", "tracks");
  #playhead = element("div", "playhead");
  #legend = element("div", "legend");
  /** @type {Recording | null} */
  #recording = null;
  #length = 0;

  /**
   * @param {HTMLElement} root
   * @param {(time: number) => void} seek
   */
  constructor(root, seek) {
    this.#root = root;
    root.append(element("div", "lanes", element("span", "", "Model"), element("span", "", "Chat")));
    root.append(this.#tracks, this.#legend);
    this.#tracks.addEventListener("click", ({ clientX }) => {
      const { left, width } = this.#tracks.getBoundingClientRect();
      seek(((clientX - left) / width) * this.#length);
    });
  }

  /**
   * @param {Recording} recording
   * @param {number} time
   * @param {number} length
   */
  show(recording, time, length) {
    if (recording !== this.#recording || length !== this.#length) {
      [this.#recording, this.#length] = [recording, length];
      this.#draw(recording);
    }
    this.#playhead.style.left = this.#share(time);
  }

  /** @param {number} time */
  #share(time) {
    return `${(100 * time) / Math.max(this.#length, 1)}%`;
  }

  /** @param {Recording} recording */
  #draw({ steps, cuts, pauses, questions, written }) {
    /** @type {Map<string, HTMLElement>} */
    const marks = new Map();
    const kinds = new Set();
    const mark = (/** @type {string} */ kind, /** @type {string} */ title, start = 0, end = start) => {
      const made = element("i", `mark ${kind}`);
      made.title = title;
      made.style.left = this.#share(start);
      if (end > start) made.style.width = this.#share(end - start);
      marks.set(`${kind} ${Math.round((RESOLUTION * start) / this.#length)}`, made);
      kinds.add(kind);
    };
    mark("writing", `the model writes for ${seconds(written)}`, 0, written);
    pauses.forEach(({ start, end }) => mark("pause", `a pause of ${seconds(end - start)}`, start, end));
    cuts.forEach(({ at, boundary }) => mark("cut", `cut at ${seconds(at)}: ${boundary}`, at));
    steps.forEach(({ at, action }) => mark(DRAWN_AS[action] ?? action, `${action} at ${seconds(at)}`, at));
    questions.forEach(({ answer }) => answer && mark("answered", `answered at ${seconds(answer.at)}`, answer.at));
    this.#tracks.replaceChildren(...marks.values(), this.#playhead);
    const present = LEGEND.filter((kind) => kinds.has(kind));
    this.#legend.replaceChildren(...present.map((kind) => element("span", "", element("i", `mark ${kind}`), kind)));
    this.#root.ariaLabel = "Timeline of the calls and pauses; the Calls tab lists them";
  }
}
