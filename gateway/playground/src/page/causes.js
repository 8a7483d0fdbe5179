// Why a message was cut, in words.

/** @import { Cause } from "./api.js" */

/** @typedef {{ key?: string, brief: string, full: string }} Wording */

/** @type {Record<string, (limit?: number) => Wording>} */
const CAUSES = {
  messageLines: (limit) => ({
    key: "maxLinesPerMessage",
    brief: `${limit}-line cap`,
    full: `A message may have ${limit} lines. Only a code block or a table may run past that.`,
  }),
  messageSize: (limit) => ({
    key: "textChunkLimit",
    brief: `${limit}-character limit`,
    full: `A message may have ${limit} characters, and more text would pass that.`,
  }),
  platformSize: (limit) => ({
    brief: `${limit}-character limit`,
    full: `The platform takes ${limit} characters in a message, and more text would pass that.`,
  }),
  blockMin: (limit) => ({
    key: "blockStreamingChunk.minChars",
    brief: `block minimum of ${limit} reached`,
    full: `The block had reached its minimum of ${limit} characters, and this was the next good place.`,
  }),
  blockMax: (limit) => ({
    key: "blockStreamingChunk.maxChars",
    brief: `block maximum of ${limit}`,
    full: `A block may have ${limit} characters, and more text would pass that.`,
  }),
  shortBeforeWhole: (limit) => ({
    key: "blockStreamingChunk.maxChars",
    brief: `block maximum of ${limit}`,
    full:
      "The block is under its minimum, because the code, table or sentence after it is kept whole. " +
      `Together they would pass the maximum of ${limit} characters.`,
  }),
  shortAtEnd: (limit) => ({
    key: "blockStreamingChunk.minChars",
    brief: "",
    full: `The block is under its minimum of ${limit} characters, because no more text came.`,
  }),
  everyParagraph: () => ({ key: "chunkMode", brief: "every blank line", full: "Every blank line ends a message." }),
  structure: () => ({
    brief: "to keep the formatting",
    full: "The rest is short enough, but its formatting, such as a list’s numbers, needs a message of its own.",
  }),
  merged: () => ({
    key: "blockStreamingCoalesce",
    brief: "",
    full: "The next block was merged with it, so the message goes on.",
  }),
  mergeFull: (limit) => ({
    key: "blockStreamingCoalesce.maxChars",
    brief: `merge maximum of ${limit}`,
    full: `The next block was not merged with it, because together they would pass ${limit} characters.`,
  }),
  mergeIdle: (limit) => ({
    key: "blockStreamingCoalesce.idleMs",
    brief: `merge wait of ${limit} ms`,
    full: `The next block was not merged with it, because it did not come within ${limit} ms.`,
  }),
  recutLines: (limit) => ({
    key: "maxLinesPerMessage",
    brief: `${limit}-line cap`,
    full: `It was cut again, because a message may have only ${limit} lines.`,
  }),
  recutSize: (limit) => ({
    key: "textChunkLimit",
    brief: `${limit}-character limit`,
    full: `It was cut again, because a message may have only ${limit} characters once it is formatted.`,
  }),
  recutPlatformSize: (limit) => ({
    brief: `${limit}-character limit`,
    full: `It was cut again, because the platform takes only ${limit} characters once they are formatted.`,
  }),
};

/** @param {Cause} cause */
export const wording = ({ kind, limit }) => CAUSES[kind](limit);

/**
 * A few words on a block's own end, or on the cuts within it.
 * @param {Cause[]} causes
 * @param {"end" | "within"} which
 */
export function briefly(causes, which) {
  const chosen = causes.filter(({ kind }) => kind.startsWith("recut") === (which === "within"));
  return chosen.flatMap((cause) => wording(cause).brief || []).join(" and ");
}
