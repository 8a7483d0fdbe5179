// What is told of a whole recording: its figures, cuts and calls.

import { element, seconds } from "./dom.js";

/** @import { Cut, Recording } from "./api.js" */

const MOST_ROWS = 300;
const TAIL = 40;

/** @type {Record<string, string>} */
const REASONS = {
  paragraph: "At a blank line, the best place there is.",
  "line end": "At the end of a line: no blank line suited, or lines are the preference.",
  sentence: "After a sentence: no line end suited, or sentences are the preference.",
  "white space": "Between words, since no sentence ended within the limit.",
  "code line": "Between lines of code that is too long for one block. The fence closes and opens again.",
  "table row": "Between rows of a table that is too long for one block. The header is repeated.",
  "hard cut": "Within a word, since no gap came within the limit.",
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
  const drawn = [element("ol", "", ...items.slice(0, MOST_ROWS).map(draw))];
  const rest = items.length - MOST_ROWS;
  const note = items.length === 0 ? "None." : rest > 0 ? `And ${rest} more.` : "";
  return note ? [...drawn, element("p", "hint", note)] : drawn;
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

/** @param {Recording} recording */
export const cutList = ({ cuts }) =>
  list(cuts, (cut) => {
    const [opening, text, closing] = cut.parts;
    const repair = (/** @type {string} */ added) =>
      added ? Object.assign(element("mark", "", added), { title: "Added so that the block stands alone" }) : "";
    const facts = `${cut.size} chars · ${seconds(cut.at)} · ${fate(cut)}`;
    const summary = element(
      "summary",
      "",
      element("span", "spread", element("b", "", cut.boundary), element("span", "hint", facts)),
      element("span", "tail", tail(text), repair(tail(closing))),
      element("span", "hint", REASONS[cut.boundary] ?? ""),
    );
    return element(
      "li",
      "",
      element("details", "", summary, element("pre", "", repair(opening), text, repair(closing))),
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
