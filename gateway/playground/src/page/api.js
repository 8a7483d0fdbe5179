// The server's two calls. Times are milliseconds from the start of the reply.

/**
 * @typedef {{ id: string, edits: boolean, native: boolean, rich: boolean }} Channel
 * @typedef {{ name: string, title: string, format: string, text: string, suggests: string[] }} Sample
 * @typedef {{ samples: Sample[], channels: Channel[], formats: string[], speed: number, mostBytes: number }} Catalog
 * @typedef {{ reply: string, format: string, speed: number, answers: number[] }} Model
 * @typedef {string | number | boolean | object | null} Value
 * @typedef {Record<string, Value>} Changes By dotted key; null removes a setting.
 * @typedef {{ value: Value, from: string, inactive?: boolean, clamped?: boolean, why?: string }} Setting
 * @typedef {{ path: string, why: string, settings: Record<string, Setting> }} Explanation
 * @typedef {"bold" | "italic" | "underline" | "strike" | "code" | "heading" | "subscript" | "superscript"
 *   | "mention"} Style
 * @typedef {{ text: string, link?: string, formula?: string } & Partial<Record<Style, boolean>>} Run
 * @typedef {{ align: "left" | "center" | "right", runs: Run[] }} Cell
 * @typedef {{ kind: "text" | "code" | "quote" | "table" | "formula" | "summary", language: string, runs: Run[],
 *   rows: Cell[][], folded: boolean }} Section
 * @typedef {{ attachment: string | null, sections: Section[], buttons: [label: string, style: string][],
 *   edited: boolean, silent: boolean, rich: boolean }} Content
 * @typedef {{ shown: number, message: number, hasButtons: boolean, choices: string[],
 *   answer: { at: number, text: string } | null }} Question
 * @typedef {{ at: number, action: string, message: number | null, size: number, refusal: string | null,
 *   content: Content | null, typing: boolean }} Step
 * @typedef {{ kind: string, limit?: number }} Cause
 * @typedef {{ at: number, boundary: string, size: number, parts: string[], messages: number[], merged: boolean,
 *   causes: Cause[] }} Cut
 * @typedef {{ status: string, reason: string | null, error: string | null, messages: unknown[] }} Receipt
 * @typedef {{ steps: Step[], cuts: Cut[], pauses: { start: number, end: number }[], firstText: number | null,
 *   questions: Question[], written: number, ended: number, receipt: Receipt }} Recording
 * @typedef {{ accounts: string[], account: string | null, agents: string[], agent: string | null,
 *   otherChannels: string[] }} Layers
 * @typedef {{ kind: "unsupported", key: string, why: string } | { kind: "blocked", key: string }
 *   | { kind: "variable", key: string, written: string }} Note
 * @typedef {{ config: string | null, storable: string | null, layers: Layers | null, notes: Note[],
 *   explanation: Explanation | null, betterFormat: string | null, recording: Recording | null,
 *   error: string | null }} Outcome
 */

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function call(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("the server does not answer; is `tutur playground` still running?");
  });
  if (response.ok) return response.json();
  const refusal = await response.json().catch(() => null);
  throw new Error(refusal?.error.message ?? `the server answered ${response.status}`);
}

/** @returns {Promise<Catalog>} */
export const fetchCatalog = () => call("api/catalog");

/**
 * Of a text that is too long, just enough is sent for the server to refuse it and name its limit.
 * @param {string} text
 * @param {number} mostBytes
 */
const clipped = (text, mostBytes) =>
  new TextDecoder("utf-8", { ignoreBOM: true }).decode(new TextEncoder().encode(text).subarray(0, mostBytes + 1));

/**
 * @param {Model & { channel: string, config: string | null, changes: Changes, account: string | null,
 *   agent: string | null }} setup
 * @param {number} mostBytes
 * @returns {Promise<Outcome | Error>} An error if the server did not run it.
 */
export function run(setup, mostBytes) {
  const [reply, config] = [setup.reply, setup.config].map((text) => text && clipped(text, mostBytes));
  return call("api/run", { method: "POST", body: JSON.stringify({ ...setup, reply, config }) }).catch((error) => error);
}
