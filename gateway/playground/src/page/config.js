import { afterTyping, find } from "./dom.js";
import { note, showNotes } from "./notes.js";

/** @import { Changes, Outcome } from "./api.js" */

/**
 * @typedef {object} ConfigState
 * @property {string | null} config The user's own text, without its credentials.
 * @property {Changes} changes
 * @property {boolean} hadCredentials
 */

/**
 * A setup's config. At first the server writes it for the chosen channel, from all that the controls were set to.
 * Once the user types in it, it is their own: a control then changes one value in it, and nothing else touches it.
 */
export class ConfigText {
  #field;
  #notes;
  #isOwn = false;
  /** In the user's own config, only those that it does not hold yet. @type {Changes} */
  #changes = {};
  /** Only the server can tell what is a credential, so this is as of its last answer. @type {ConfigState} */
  #storable = { config: null, changes: {}, hadCredentials: false };

  /**
   * @param {HTMLElement} root
   * @param {() => void} typed
   */
  constructor(root, typed) {
    this.#field = find(root, "textarea", HTMLTextAreaElement);
    this.#notes = find(root, ".notes", HTMLElement);
    this.#field.addEventListener("input", () => {
      [this.#isOwn, this.#changes] = [true, {}];
      showNotes(this.#notes, []);
    });
    afterTyping(this.#field, typed);
    const copy = find(root, ".copy", HTMLButtonElement);
    copy.addEventListener("click", () => this.#copy(copy));
  }

  /** What the server is sent. */
  get request() {
    return { config: this.#isOwn ? this.#field.value : null, changes: this.#changes };
  }

  get storable() {
    return this.#storable;
  }

  /** @param {ConfigState} state */
  load({ config, changes, hadCredentials }) {
    [this.#isOwn, this.#changes, this.#field.value] = [config !== null, changes, config ?? ""];
    // The text may be one with its credentials, so it is stored only once the server has seen it.
    this.#storable = { config: null, changes: {}, hadCredentials: false };
    const sentence = "Your credentials were not stored, so each is now a variable such as ${NAME}.";
    showNotes(this.#notes, hadCredentials ? [note([sentence])] : []);
  }

  /** @param {Changes} changes */
  change(changes) {
    // Keys apply in order, so the latest go last.
    const earlier = Object.entries(this.#changes).filter(([key]) => !(key in changes));
    this.#changes = { ...Object.fromEntries(earlier), ...changes };
    this.#storable = { ...this.#storable, changes: this.#changes };
  }

  /** @param {Outcome} outcome */
  take({ config, storable, explanation }) {
    if (config !== null) this.#field.value = config;
    this.#field.ariaInvalid = String(!explanation);
    if (this.#isOwn) this.#changes = {};
    // A text that is too long to run is not stored either.
    if (this.#isOwn && storable === null) return;
    const hadCredentials = this.#isOwn && (storable !== this.#field.value || this.#notes.hasChildNodes());
    this.#storable = { config: storable, changes: this.#changes, hadCredentials };
  }

  /** @param {HTMLButtonElement} button */
  async #copy(button) {
    try {
      await navigator.clipboard.writeText(this.#field.value);
      button.textContent = "Copied";
    } catch {
      this.#field.select();
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
}
