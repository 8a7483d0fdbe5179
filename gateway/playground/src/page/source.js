import { afterTyping, find } from "./dom.js";
import { code, listed, note, showNotes } from "./notes.js";
import { labelOf } from "./specs.js";
import { restored } from "./storage.js";

/** @import { Catalog, Model } from "./api.js" */

/** @typedef {{ text: string, format: string }} Reply */

/** Stands for the user's own reply among the names of the samples. */
const OWN = "own";

/** The model's side of the page: a sample or the user's own reply, its speed, and the answers to its questions. */
export class Source {
  #sample = find(document, "#sample", HTMLSelectElement);
  #format = find(document, "#format", HTMLSelectElement);
  #speed = find(document, "#speed", HTMLInputElement);
  #reply = find(document, "#reply", HTMLTextAreaElement);
  #notes = find(document, "#source-notes", HTMLElement);
  #catalog;
  #page;
  /** What the user wrote, by the name of the sample that it stands in for. @type {Record<string, Reply>} */
  #written = {};
  /** The index of the choice made for each question so far. @type {number[]} */
  #answers = [];

  /**
   * @param {Catalog} catalog
   * @param {{ save: () => void, run: (question?: number) => void, turnOn: (keys: string[]) => void }} page
   */
  constructor(catalog, page) {
    this.#catalog = catalog;
    this.#page = page;
    this.#sample.append(...catalog.samples.map(({ title, name }) => new Option(title, name)));
    this.#sample.append(new Option("Your own reply", OWN));
    this.#format.append(...catalog.formats.map((name) => new Option(name)));
    this.#sample.addEventListener("change", () => this.#switchReply());
    this.#speed.addEventListener("input", () => this.#showLabels());
    for (const field of [this.#reply, this.#format]) field.addEventListener("input", () => this.#keep());
    for (const field of [this.#reply, this.#format, this.#speed]) afterTyping(field, () => page.run());
  }

  /** @returns {Model} */
  get model() {
    const [reply, format, speed] = [this.#reply.value, this.#format.value, this.#speed.valueAsNumber];
    return { reply, format, speed, answers: this.#answers };
  }

  get state() {
    const [sample, speed] = [this.#sample.value, this.#speed.valueAsNumber];
    return { sample, speed, written: this.#written, answers: this.#answers };
  }

  /** @param {unknown} stored A state, or null for the first one. */
  load(stored) {
    const { samples, speed, formats } = this.#catalog;
    const state = restored({ sample: samples[0].name, speed, written: {}, answers: [] }, stored);
    const written = Object.entries(state.written).filter(([, it]) => typeof it?.text === "string");
    this.#written = Object.fromEntries(written.filter(([, it]) => formats.includes(it.format)));
    this.#answers = state.answers.filter((choice) => Number.isInteger(choice) && choice >= 0);
    this.#sample.value = state.sample;
    this.#sample.selectedIndex = Math.max(this.#sample.selectedIndex, 0);
    this.#speed.valueAsNumber = state.speed;
    this.#showReply();
  }

  /**
   * @param {number} question
   * @param {number | null} choice Null takes the answer back.
   */
  answer(question, choice) {
    this.#answers = this.#answers.slice(0, question).concat(choice ?? []);
    this.#page.run(question);
  }

  /**
   * @param {string | null} format One that suits the reply better than the chosen one.
   * @param {(key: string) => boolean} isOff Whether a setup that could have this setting on has it off.
   */
  advise(format, isOff) {
    const notes = [];
    if (format) {
      const sentence =
        format === "text"
          ? ["This is not in the format ", code(this.#format.value), ", so it plays as ", code(format), "."]
          : ["This looks like the format ", code(format), "."];
      notes.push(note(sentence, { [`Use ${format}`]: () => this.#useFormat(format) }));
    }
    const sample = this.#chosenSample();
    const keys = sample?.suggests.filter(isOff) ?? [];
    if (sample && sample.name in this.#written) {
      notes.push(note(["You have edited this sample."], { "Restore it": () => this.#restoreSample() }));
    } else if (keys.length > 0) {
      const sentence = ["This sample shows more with ", ...listed(keys.map((key) => `“${labelOf(key)}”`)), "."];
      notes.push(note(sentence, { "Turn on": () => this.#page.turnOn(keys) }));
    }
    showNotes(this.#notes, notes);
  }

  #chosenSample() {
    return this.#catalog.samples.find(({ name }) => name === this.#sample.value);
  }

  /** The first text that the user writes becomes their own reply. After that, a sample keeps its own edits. */
  #keep() {
    const sample = this.#chosenSample();
    const [text, format] = [this.#reply.value, this.#format.value];
    const isFirstEdit = sample && !(sample.name in this.#written) && text !== sample.text;
    if (isFirstEdit && !this.#written[OWN]?.text) this.#sample.value = OWN;
    this.#written = { ...this.#written, [this.#sample.value]: { text, format } };
    if (text === sample?.text && format === sample.format) delete this.#written[sample.name];
    this.#answers = [];
    this.#showLabels();
    this.#page.save();
  }

  /** @param {string} format */
  #useFormat(format) {
    this.#format.value = format;
    this.#keep();
    this.#page.run();
  }

  #restoreSample() {
    delete this.#written[this.#sample.value];
    this.#switchReply();
  }

  #switchReply() {
    this.#answers = [];
    this.#showReply();
    this.#page.run();
  }

  #showReply() {
    const reply = this.#written[this.#sample.value] ?? this.#chosenSample() ?? { text: "", format: "text" };
    [this.#reply.value, this.#format.value] = [reply.text, reply.format];
    this.#showLabels();
  }

  #showLabels() {
    find(document, "#speed-shown", HTMLElement).textContent = `${this.#speed.value} tokens a second`;
    this.#catalog.samples.forEach(({ name, title }, index) => {
      this.#sample.options[index].text = name in this.#written ? `${title} (edited)` : title;
    });
  }
}
