// The user's side of a question: buttons to press, answers to write, and the answer that was given.

import { button, element } from "./dom.js";

/** @import { Content, Question } from "./api.js" */

/** @typedef {(choice: number | null) => void} Choose Takes a choice's index; null takes the answer back. */

/**
 * @param {Content["buttons"]} buttons
 * @param {Choose} choose
 */
export function drawButtons(buttons, choose) {
  const drawn = buttons.map(([label, style], index) => {
    const made = button(label, () => choose(index));
    made.dataset.style = style;
    return made;
  });
  return drawn.length > 0 ? [element("div", "buttons", ...drawn)] : [];
}

/**
 * @param {Question} question
 * @param {number} time
 */
export const isAnswered = ({ answer }, time) => answer !== null && answer.at <= time;

/**
 * What stands under a question at this time.
 * @param {Question} question
 * @param {number} time
 * @param {Choose} choose
 */
export function drawAnswer(question, time, choose) {
  const { answer, hasButtons, choices } = question;
  if (answer && isAnswered(question, time)) {
    const undo = button("Undo", () => choose(null));
    return element("div", "answer", hasButtons ? "You pressed" : "You wrote", element("b", "", answer.text), undo);
  }
  if (hasButtons) return element("div", "answer", "Press a button to go on");
  return element("div", "answer", "Write", ...choices.map((text, index) => button(text, () => choose(index))));
}
