import { run } from "./api.js";
import { channelName } from "./channels.js";
import { Chat } from "./chat.js";
import { ConfigText } from "./config.js";
import { Controls } from "./controls.js";
import { connectTabs, find } from "./dom.js";
import { callList, cutList, figures } from "./lists.js";
import { setupNotes, showNotes } from "./notes.js";
import { restored } from "./storage.js";
import { Timeline } from "./timeline.js";

/** @import { Catalog, Changes, Model, Outcome, Recording } from "./api.js" */

/** How long to wait before a server that is away is tried again, in milliseconds. */
const RETRY_AFTER = 1500;

/** One side of the page: a channel and a config, and what comes of delivering the reply with them. */
export class Setup {
  root = find(document.importNode(find(document, "#setup", HTMLTemplateElement).content, true), ".setup", HTMLElement);
  /** Whether the server has answered since it was loaded. */
  hasRun = false;
  #channel = find(this.root, ".channel", HTMLSelectElement);
  #config = new ConfigText(find(this.root, ".config", HTMLElement), () => this.run());
  #chat = new Chat(find(this.root, ".chat", HTMLElement), (message, choice) => this.#choose(message, choice));
  #controls;
  #timeline;
  #catalog;
  #page;
  /** @type {Recording | null} */
  #recording = null;
  #running = false;
  #outdated = false;
  #retry = 0;
  /** The question from whose answer the next recording plays. @type {number | undefined} */
  #resumeAt;

  /**
   * @param {string} letter
   * @param {Catalog} catalog
   * @param {{ model: () => Model, save: () => void, ran: (outcome: Outcome) => void, recorded: (from: number) => void,
   *   seek: (time: number) => void, answer: (question: number, choice: number | null) => void }} page
   */
  constructor(letter, catalog, page) {
    this.#catalog = catalog;
    this.#page = page;
    this.#controls = new Controls(this.root, letter, (changes) => this.change(changes));
    this.#timeline = new Timeline(find(this.root, ".timeline", HTMLElement), page.seek);
    this.root.ariaLabel = `Setup ${letter}`;
    find(this.root, ".letter", HTMLElement).textContent = letter;
    connectTabs(this.root, letter);
    this.#channel.append(...catalog.channels.map(({ id }) => new Option(channelName(id), id)));
    this.#channel.addEventListener("change", () => this.run());
  }

  get length() {
    return this.#recording?.ended ?? 0;
  }

  /** All that the user has chosen and typed, credentials included. */
  get state() {
    return { channel: this.#channel.value, ...this.#controls.target, ...this.#config.request };
  }

  get storable() {
    return { ...this.state, ...this.#config.storable };
  }

  /**
   * @param {{ channel: string, changes: Changes }} first
   * @param {unknown} stored A state, to take the place of `first`.
   */
  load(first, stored) {
    const state = restored({ ...first, account: null, agent: null, config: null, hadCredentials: false }, stored);
    this.#channel.value = state.channel;
    this.#channel.selectedIndex = Math.max(this.#channel.selectedIndex, 0);
    this.#controls.load(state, state.changes);
    this.#config.load(state);
    this.hasRun = false;
  }

  /** @param {string} key */
  isOff(key) {
    return this.#controls.isOff(key);
  }

  /** @param {Changes} changes */
  change(changes) {
    this.#config.change(changes);
    this.run();
  }

  /**
   * @param {number} time
   * @param {number} length Of the longer setup, so that both timelines have one scale.
   */
  show(time, length) {
    if (!this.#recording) return;
    this.#chat.show(this.#recording, time);
    this.#timeline.show(this.#recording, time, length);
  }

  /**
   * One request is out at a time, and an answer is dropped if anything was changed meanwhile.
   * @param {number} [resumeAt] A question that has just been answered.
   */
  async run(resumeAt) {
    this.#page.save();
    clearTimeout(this.#retry);
    this.#resumeAt = resumeAt;
    this.#outdated = true;
    if (this.#running) return;
    this.#running = true;
    this.root.ariaBusy = "true";
    while (this.#outdated) {
      this.#outdated = false;
      const state = this.state;
      const outcome = await run({ ...this.#page.model(), ...state }, this.#catalog.mostBytes);
      this.#outdated ||= state.config !== this.state.config;
      if (this.#outdated) continue;
      if (outcome instanceof Error) this.#awaitServer(outcome);
      else this.#take(outcome);
    }
    this.#running = false;
    this.root.ariaBusy = "false";
  }

  /**
   * @param {number} message
   * @param {number | null} choice
   */
  #choose(message, choice) {
    const question = this.#recording?.questions.findIndex((it) => it.message === message) ?? -1;
    if (question >= 0) this.#page.answer(question, choice);
  }

  /** @param {Error} error */
  #awaitServer(error) {
    this.#showError(`${error.message}\nYour changes are kept, and the page keeps trying.`);
    this.#retry = window.setTimeout(() => this.run(this.#resumeAt), RETRY_AFTER);
  }

  /** @param {string} error */
  #showError(error) {
    for (const place of this.root.querySelectorAll(".error")) {
      if (place.textContent !== error) place.textContent = error;
    }
    this.root.classList.toggle("stale", error !== "");
  }

  /** @param {Outcome} outcome */
  #take(outcome) {
    const channel = this.#catalog.channels[this.#channel.selectedIndex];
    const moveTo = (/** @type {string} */ id) => {
      this.#channel.value = id;
      this.#channel.focus();
      this.run();
    };
    this.hasRun = true;
    this.root.dataset.channel = channel.id;
    this.#config.take(outcome);
    this.#controls.show(outcome, channel);
    this.#showError(outcome.error ?? "");
    const notes = setupNotes(outcome, channel.id, this.state.config !== null, moveTo);
    showNotes(find(this.root, ".settings .notes", HTMLElement), notes);
    this.#page.save();
    this.#page.ran(outcome);
    if (outcome.recording) this.#draw(outcome.recording);
  }

  /** @param {Recording} recording */
  #draw(recording) {
    this.#recording = recording;
    find(this.root, ".figures", HTMLElement).replaceChildren(...figures(recording));
    find(this.root, ".cuts", HTMLElement).replaceChildren(...cutList(recording, (key) => this.#controls.focus(key)));
    find(this.root, ".calls", HTMLElement).replaceChildren(...callList(recording));
    const resumed = this.#resumeAt === undefined ? undefined : recording.questions[this.#resumeAt];
    this.#page.recorded(resumed?.answer?.at ?? resumed?.shown ?? 0);
  }
}
