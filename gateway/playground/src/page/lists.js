// What is told of a whole recording: its figures, cuts and calls.

import { briefly, wording } from "./causes.js";
import { button, element, seconds } from "./dom.js";
import { code, note } from "./notes.js";
import { labelOf } from "./specs.js";

/** @import { Cause, Cut, Recording } from "./api.js" */

/** More rows are drawn only when they are asked for, since every change of a setting draws the lists anew. */
const FIRST_ROWS = 300;
const TAIL = 40;

/** Where a cut fell. @type {Record<string, string>} */
const PLACES = {
  paragraph: "The cut is at a blank line.",
  "line end": "The cut is at the end of a line.",
  sentence: "The cut is after a sentence.",
  "white space": "The cut is between words, since no sentence ended within the limit.",
  "code line": "The cut is between lines of code, so the code block closes and opens again.",
  "table row": "The cut is between rows of a table, so the header is repeated.",
  "hard cut": "The cut is within a word, since no gap came within the limit.",
  "end of text": "The model’s text, or this part of it, ended here.",
};

/** @param {Recording} recording */
export function figures({ firstText, ended, steps, receipt }) {
  const values = {
    "First text": firstText === null ? "none" : seconds(firstText),
    Complete: seconds(ended),
    Messages: receipt.messages.length,
    Calls: steps.length,
  };
  return Object.entries(values).map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", String(value))),
  );
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} draw
 */
function list(items, draw) {
  if (items.length === 0) return [element("p", "hint more", "None.")];
  const rows = element("ol", "", ...items.slice(0, FIRST_ROWS).map(draw));
  if (items.length <= FIRST_ROWS) return [rows];
  const showRest = () => {
    // The button is about to go, and the keyboard's place would go with it.
    rows.parentElement?.focus({ preventScroll: true });
    items.slice(FIRST_ROWS).forEach((item) => rows.append(draw(item)));
    more.remove();
  };
  const more = element("p", "more", button(`Show the other ${items.length - FIRST_ROWS}`, showRest));
  return [rows, more];
}

/** @param {string} text */
function tail(text) {
  const characters = [...text.replace(/\n\s*/g, " ↵ ")];
  return `${characters.length > TAIL ? "…" : ""}${characters.slice(-TAIL).join("")}`;
}

/** @param {Cut} cut */
function fate({ messages, merged }) {
  const numbers = messages.map((number) => `#${number}`).join(", ");
  if (merged) return "merged with the next";
  if (messages.length > 1) return `cut again to fit: ${numbers}`;
  return messages.length === 1 ? `message ${numbers}` : "not sent";
}

/**
 * @param {Cause} cause
 * @param {(key: string) => void} goTo
 */
function drawCause(cause, goTo) {
  const { key, full } = wording(cause);
  if (!key) return note([full]);
  return note([`${full} The setting is `, code(key), "."], { [`Change “${labelOf(key)}”`]: () => goTo(key) });
}

/**
 * @param {Recording} recording
 * @param {(key: string) => void} goTo Moves to the control for a setting.
 */
export const cutList = ({ cuts }, goTo) =>
  list(cuts, (cut) => {
    const [opening, text, closing] = cut.parts;
    const repair = (/** @type {string} */ added) =>
      added ? Object.assign(element("mark", "", added), { title: "Added so that the block stands alone" }) : "";
    const facts = `${cut.size} chars · ${seconds(cut.at)} · ${fate(cut)}`;
    const heading = briefly(cut.causes, "end") || cut.boundary;
    const summary = element(
      "summary",
      "",
      element("span", "spread", element("b", "", heading), element("span", "hint", facts)),
      element("span", "tail", tail(text), repair(tail(closing))),
      element("span", "hint", PLACES[cut.boundary] ?? ""),
    );
    return element(
      "li",
      "",
      element("details", "", summary, element("pre", "", repair(opening), text, repair(closing))),
      element("div", "notes", ...cut.causes.map((cause) => drawCause(cause, goTo))),
    );
  });

/** @param {Recording} recording */
export function callList({ steps, pauses }) {
  const rows = [
    ...pauses.map(({ start, end }) => ({ at: start, order: 1, what: "pause", detail: seconds(end - start) })),
    ...steps.map(({ at, action, message, size, refusal }) => {
      const facts = [message && `#${message}`, size && `${size} chars`, refusal && `refused: ${refusal}`];
      return { at, order: 0, what: action, detail: facts.filter(Boolean).join(" · ") };
    }),
  ];
  rows.sort((one, other) => one.at - other.at || one.order - other.order);
  return list(rows, ({ at, what, detail }) =>
    element("li", "", element("span", "hint", seconds(at)), element("b", "", what), element("span", "hint", detail)),
  );
}
