import { briefly } from "./causes.js";
import { element, seconds } from "./dom.js";
import { drawAnswer, drawButtons, isAnswered } from "./questions.js";
import { drawSections } from "./sections.js";

/** @import { Content, Recording } from "./api.js" */

/** Stands for the draft among the messages' numbers. */
const DRAFT = Infinity;
/** Within this many pixels of the bottom, the chat follows new text. */
const FOLLOWING = 40;

/**
 * Why a message ends where it does, once that is settled.
 * @param {Recording} recording
 * @param {number} number
 * @param {number} time
 */
function ending({ cuts }, number, time) {
  const cut = cuts.find(({ messages, merged }) => !merged && messages.includes(number));
  if (!cut || cut.at > time) return "";
  const cause = briefly(cut.causes, cut.messages.at(-1) === number ? "end" : "within");
  return cause && `cut: ${cause}`;
}

/** Draws a simulated chat as it stood at a moment. */
export class Chat {
  #root;
  #choose;
  #typing = element("div", "typing", element("i", ""), element("i", ""), element("i", ""));
  /** What is drawn, to leave it alone while nothing changes. @type {unknown[]} */
  #drawn = [];
  /** @type {WeakMap<Content, HTMLElement>} */
  #bubbles = new WeakMap();

  /**
   * @param {HTMLElement} root
   * @param {(message: number, choice: number | null) => void} choose Answers the question in this message.
   */
  constructor(root, choose) {
    this.#root = root;
    this.#choose = (/** @type {number} */ message) => (/** @type {number | null} */ choice) => {
      // The button is about to go, and the keyboard's place would go with it.
      root.focus({ preventScroll: true });
      choose(message, choice);
    };
    Object.assign(this.#typing, { role: "img", ariaLabel: "typing" });
  }

  /**
   * @param {Recording} recording
   * @param {number} time
   */
  show(recording, time) {
    const steps = recording.steps.filter(({ at }) => at <= time);
    const ended = time >= recording.ended;
    const answered = recording.questions.filter((question) => isAnswered(question, time));
    const state = [recording, steps.length, ended, answered.length];
    if (state.every((part, index) => part === this.#drawn[index])) return;
    const root = this.#root;
    const follows = recording !== this.#drawn[0] || root.scrollHeight - root.scrollTop - root.clientHeight < FOLLOWING;
    this.#drawn = state;

    /** @type {Map<number, { content: Content, at: number }>} */
    const messages = new Map();
    for (const { message, content, at } of steps) {
      if (content && message !== null) messages.delete(DRAFT);
      if (content) messages.set(message ?? DRAFT, { content, at });
      else if (message !== null) messages.delete(message);
    }
    const children = [...messages].flatMap(([number, { content, at }]) => {
      const bubble = this.#bubble(content, number, at, ending(recording, number, at));
      const question = recording.questions.find(({ message }) => message === number);
      // On WhatsApp, buttons stay after the answer.
      bubble.querySelectorAll("button").forEach((it) => (it.disabled = !question || answered.includes(question)));
      return question ? [bubble, drawAnswer(question, time, this.#choose(number))] : [bubble];
    });
    const { status, reason, error } = recording.receipt;
    if (ended && status !== "delivered") {
      children.push(element("p", "receipt", `${status}${reason ? ` (${reason})` : ""}${error ? `: ${error}` : ""}`));
    }
    if (!ended && steps.at(-1)?.typing) children.push(this.#typing);
    const { scrollTop } = root;
    root.replaceChildren(...children);
    root.scrollTop = follows ? root.scrollHeight : scrollTop;
  }

  /**
   * @param {Content} content
   * @param {number} number
   * @param {number} at
   * @param {string} cut
   */
  #bubble(content, number, at, cut) {
    const known = this.#bubbles.get(content);
    if (known) return known;
    const label = [number === DRAFT ? "draft" : `#${number}`, `${content.edited ? "edited " : ""}${seconds(at)}`];
    if (content.rich) label.push("rich");
    if (content.silent) label.push("silent");
    const bubble = element(
      "article",
      "bubble",
      ...(content.attachment === null ? [] : [element("p", "attachment", `📎 ${content.attachment}`)]),
      ...drawSections(content.sections),
      ...drawButtons(content.buttons, this.#choose(number)),
      element("footer", "", element("b", "", cut), label.join(" · ")),
    );
    this.#bubbles.set(content, bubble);
    return bubble;
  }
}
