// Short notes that say why something is not as the user asked, and offer a way on.

import { channelName } from "./channels.js";
import { button, element } from "./dom.js";

/** @import { Outcome } from "./api.js" */

/**
 * @param {(Node | string)[]} sentence
 * @param {Record<string, () => void>} actions By their label.
 */
export function note(sentence, actions = {}) {
  const buttons = Object.entries(actions).map(([label, action]) => button(label, action));
  return element("p", "note", element("span", "", ...sentence), ...buttons);
}

/** @param {string} text */
export const code = (text) => element("code", "", text);

/** @param {(Node | string)[]} items */
export const listed = (items) =>
  items.flatMap((item, index) => [index === 0 ? "" : index === items.length - 1 ? " and " : ", ", item]);

/**
 * Leaves the notes alone if they say the same, so that a screen reader does not repeat them.
 * @param {HTMLElement} place
 * @param {HTMLElement[]} notes
 */
export function showNotes(place, notes) {
  if (place.textContent !== notes.map((it) => it.textContent).join("")) place.replaceChildren(...notes);
}

/**
 * @param {Outcome} outcome
 * @param {string} channel
 * @param {boolean} isOwn Whether the user wrote the config.
 * @param {(channel: string) => void} moveTo
 */
export function setupNotes({ layers, notes, explanation }, channel, isOwn, moveTo) {
  if (!layers) return [note(["The controls are off until the config can be read. Mend it under Config."])];
  const name = channelName(channel);
  const drawn = [];
  if (layers.otherChannels.length > 0) {
    const others = listed(layers.otherChannels.map(channelName));
    const actions = layers.otherChannels.map((id) => [`Show ${channelName(id)}`, () => moveTo(id)]);
    const sentence = [`Your config has no section for ${name}. What it says of `, ...others, " does not apply here."];
    drawn.push(note(sentence, Object.fromEntries(actions)));
  }
  for (const why of new Set(notes.flatMap((it) => (it.kind === "unsupported" ? [it.why] : [])))) {
    const keys = notes.filter((it) => it.kind === "unsupported" && it.why === why).map((it) => code(it.key));
    const fate = isOwn ? "Your config was not given " : "Until you choose another channel, this setup goes without ";
    drawn.push(note([`${name} ${why}. ${fate}`, ...listed(keys), "."]));
  }
  for (const it of notes) {
    if (it.kind === "blocked") {
      drawn.push(note([code(it.key), " was not changed, because the config has no object in which to write it."]));
    } else if (it.kind === "variable") {
      const value = JSON.stringify(explanation?.settings[it.key].value ?? null);
      const used = value === it.written ? ["the text as it is"] : value === "null" ? ["no value"] : [code(value)];
      const reason = ". The playground reads no variables, so it uses ";
      drawn.push(note([code(it.key), " is ", code(it.written), reason, ...used, "."]));
    }
  }
  return drawn;
}
