// The settings that have a control.

/** @import { Changes, Channel, Explanation, Value } from "./api.js" */

/** @type {Record<string, Changes>} */
export const PATHS = {
  preview: { blockStreaming: false, streamMode: "partial" },
  blocks: { blockStreaming: true, streamMode: null },
  final: { blockStreaming: false, streamMode: "off" },
};

/**
 * @typedef {object} Spec
 * @property {string} key
 * @property {string} label
 * @property {Record<string, Value>} [choices] By their label. With none, it takes a number.
 * @property {(explanation: Explanation, channel: Channel) => boolean} [shows] By default, unless it is inactive.
 * @property {(explanation: Explanation) => string} [heldBy] Why another setting leaves no choice, if one does.
 */

/** @param {Explanation} explanation */
const onPreview = ({ path }) => path === "preview";
/** @param {Explanation} explanation */
const withCustomPauses = ({ path, settings }) => path === "blocks" && settings["humanDelay.mode"].value === "custom";
/** @param {Explanation} explanation */
const progressMode = ({ settings }) => (settings.streamMode.value === "progress" ? "on, since it shows progress" : "");

/** @param {...string} words */
const named = (...words) => Object.fromEntries(words.map((word) => [word, word]));

const SWITCH = { off: false, on: true };

/** @type {Spec[]} */
export const SPECS = [
  { key: "streamMode", label: "Shows", choices: named("partial", "block", "progress"), shows: onPreview },
  { key: "draftChunk.minChars", label: "Step min" },
  { key: "draftChunk.maxChars", label: "Step max" },
  {
    key: "nativeStreaming",
    label: "Native stream",
    choices: SWITCH,
    shows: (explanation, { native }) => native && onPreview(explanation),
  },
  { key: "blockStreamingChunk.minChars", label: "Block min" },
  { key: "blockStreamingChunk.maxChars", label: "Block max" },
  { key: "blockStreamingChunk.breakPreference", label: "Break at", choices: named("paragraph", "newline", "sentence") },
  { key: "blockStreamingBreak", label: "Send at", choices: named("text_end", "message_end") },
  { key: "blockStreamingCoalesce", label: "Merge blocks", choices: { on: {}, off: "off" } },
  { key: "blockStreamingCoalesce.minChars", label: "Merge min" },
  { key: "blockStreamingCoalesce.maxChars", label: "Merge max" },
  { key: "blockStreamingCoalesce.idleMs", label: "Merge idle, ms" },
  { key: "humanDelay.mode", label: "Pauses", choices: named("off", "natural", "custom") },
  { key: "humanDelay.minMs", label: "Pause min, ms", shows: withCustomPauses },
  { key: "humanDelay.maxMs", label: "Pause max, ms", shows: withCustomPauses },
  { key: "textChunkLimit", label: "Message max" },
  { key: "maxLinesPerMessage", label: "Lines max" },
  { key: "chunkMode", label: "Split by", choices: named("length", "newline") },
  { key: "markdown.tables", label: "Tables", choices: named("auto", "code", "bullets", "off") },
  { key: "markdown.math", label: "Maths", choices: named("auto", "source") },
  { key: "richMessages", label: "Rich messages", choices: SWITCH, shows: (_, { rich }) => rich },
  { key: "longCode", label: "Long code", choices: named("split", "file") },
  { key: "notify", label: "Notify", choices: named("all", "first") },
  { key: "mentions", label: "Mentions", choices: named("off", "users") },
  { key: "reasoning", label: "Reasoning", choices: named("off", "on", "stream"), shows: () => true },
  {
    key: "toolProgress",
    label: "Tool progress",
    choices: SWITCH,
    shows: (_, { edits }) => edits,
    heldBy: progressMode,
  },
  { key: "sources", label: "Sources", choices: named("list", "off") },
  { key: "reasoningFirst", label: "Thinks first", choices: SWITCH },
  { key: "redact.secrets", label: "Hide secrets", choices: SWITCH },
];

/** @param {string} key */
const specOf = (key) => SPECS.find((spec) => spec.key === key);

/** @param {string} key */
export const labelOf = (key) => specOf(key)?.label ?? key;

/**
 * @param {string[]} keys Of settings that have the choice "on".
 * @returns {Changes}
 */
export const switchedOn = (keys) => Object.fromEntries(keys.map((key) => [key, specOf(key)?.choices?.on ?? null]));
