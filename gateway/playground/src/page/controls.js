// Form controls for the common settings. Each shows the value in force, and only while it has an effect.

import { channelName } from "./channels.js";
import { element, find } from "./dom.js";
import { PATHS, SPECS } from "./specs.js";

/** @import { Changes, Channel, Explanation, Outcome, Setting } from "./api.js" */
/** @import { Spec } from "./specs.js" */

/** @typedef {{ account: string | null, agent: string | null }} Target Null leaves the choice to the config. */

/**
 * @param {string} label
 * @param {HTMLElement} input
 */
function field(label, input) {
  input.ariaLabel = label;
  const made = element("label", "field", label, input);
  made.hidden = true;
  return made;
}

/** The control for one setting. */
class Control {
  #spec;
  #note = element("small", "");
  /** What the input held when it was last set or sent. */
  #settled = "";
  #wasEmptied = false;

  /**
   * @param {Spec} spec
   * @param {(changes: Changes) => void} change
   */
  constructor(spec, change) {
    const { key, label, choices } = (this.#spec = spec);
    this.input = choices
      ? element("select", "", ...Object.keys(choices).map((choice) => new Option(choice)))
      : Object.assign(element("input", ""), { type: "text", inputMode: "numeric", placeholder: "none" });
    this.input.autocomplete = "off";
    this.input.addEventListener("change", () => {
      const typed = this.input.value.trim();
      [this.#settled, this.#wasEmptied] = [this.input.value, typed === ""];
      // What is no number goes as it is, so that the config's own message tells what is wrong with it.
      const number = Number.isFinite(Number(typed)) ? Number(typed) : typed;
      change({ [key]: choices ? choices[typed] : typed === "" ? null : number });
    });
    this.root = field(label, this.input);
    this.root.append(this.#note);
    this.root.title = key;
  }

  /**
   * Shows a stored number before the server has judged it, since a bad one has to be mended here.
   * @param {Changes} changes
   */
  load(changes) {
    const value = changes[this.#spec.key] ?? null;
    this.#wasEmptied = false;
    if (this.#spec.choices || value === null) return;
    this.input.value = this.#settled = String(value);
    this.root.hidden = false;
  }

  /**
   * @param {Explanation} explanation
   * @param {Channel} channel
   */
  show(explanation, channel) {
    const { key, choices, shows, heldBy } = this.#spec;
    const setting = explanation.settings[key];
    const { value, inactive } = setting;
    const held = heldBy?.(explanation) ?? "";
    this.root.hidden = !(shows?.(explanation, channel) ?? !inactive);
    this.input.disabled = held !== "";
    this.#note.textContent = held || this.#remark(setting);
    if (this.input === document.activeElement && this.input.value !== this.#settled && !choices) return;
    this.input.value = this.#settled = typeof value === "boolean" ? (value ? "on" : "off") : String(value ?? "");
  }

  /** @param {Setting} setting */
  #remark({ value, from, why }) {
    if (why) return why.replace("inactive", "no effect");
    if (["defaults", "account", "agent"].includes(from)) return `set by the ${from}`;
    return this.#wasEmptied && value !== null ? "back to the default" : "";
  }
}

export class Controls {
  #controls;
  #paths;
  #groups;
  /** @type {Target} */
  #target = { account: null, agent: null };
  #account = element("select", "");
  #agent = element("select", "");

  /**
   * @param {HTMLElement} setup
   * @param {string} name Sets these controls apart from those of the other setup.
   * @param {(changes: Changes) => void} change
   */
  constructor(setup, name, change) {
    this.#groups = [...setup.querySelectorAll("fieldset")];
    this.#controls = new Map(SPECS.map((spec) => [spec.key, new Control(spec, change)]));
    this.#paths = [...find(setup, ".paths", HTMLElement).querySelectorAll("input")];
    for (const path of this.#paths) {
      path.name = `path-${name}`;
      path.addEventListener("change", () => change(PATHS[path.value]));
    }
    const choose = (/** @type {Partial<Target>} */ chosen) => {
      this.#target = { ...this.#target, ...chosen };
      change({});
    };
    this.#account.addEventListener("change", () => choose({ account: this.#account.value }));
    this.#agent.addEventListener("change", () => choose({ agent: this.#agent.value }));
    const roots = [...this.#controls.values()].map(({ root }) => root);
    roots.unshift(field("Account", this.#account), field("Agent", this.#agent));
    find(setup, ".controls", HTMLElement).append(...roots);
  }

  get target() {
    return this.#target;
  }

  /**
   * @param {Target} target
   * @param {Changes} changes
   */
  load({ account, agent }, changes) {
    this.#target = { account, agent };
    this.#controls.forEach((control) => control.load(changes));
  }

  /**
   * Whether a setting is off and could be turned on.
   * @param {string} key
   */
  isOff(key) {
    const control = this.#controls.get(key);
    return control?.input.value === "off" && control.input.matches(":enabled") && !control.root.hidden;
  }

  /** @param {string} key */
  focus(key) {
    const input = this.#controls.get(key)?.input;
    input?.focus();
    if (input instanceof HTMLInputElement) input.select();
  }

  /**
   * @param {Outcome} outcome
   * @param {Channel} channel
   */
  show({ layers, explanation }, channel) {
    this.#groups.forEach((group) => (group.disabled = !layers));
    for (const path of this.#paths) {
      path.disabled = path.value === "preview" && !channel.edits;
      path.title = path.disabled ? `${channelName(channel.id)} cannot edit messages, so it has no live preview.` : "";
      if (explanation) path.checked = path.value === explanation.path;
    }
    if (layers) {
      offer(this.#account, layers.accounts, layers.account);
      offer(this.#agent, layers.agents, layers.agent, new Option("none", ""));
    }
    if (explanation) this.#controls.forEach((control) => control.show(explanation, channel));
  }
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} names
 * @param {string | null} chosen
 * @param {...HTMLOptionElement} first
 */
function offer(select, names, chosen, ...first) {
  select.replaceChildren(...first, ...names.map((name) => new Option(name, name, false, name === chosen)));
  select.closest("label")?.toggleAttribute("hidden", names.length === 0);
}
