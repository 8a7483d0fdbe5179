// Holds each of Tutur's calls to the SDK's call for the same action. usage: node check.mjs TUTUR
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { withSdk } from "./with-sdk.mjs";
import { withTutur } from "./with-tutur.mjs";

/** @typedef {import("./scene.mjs").Call} Call */

/** Members whose values say what a thing is, and so must be the same. */
const NAMING = /(^|\.)(type|textFormat|contentType|streamType|grant_type|scope|client_id|client_secret|style)$/;
/** What the SDK adds and the platform does not need: copies from the user's activity, defaults, and telemetry. */
const SPARE = [
  /^from\.(name|role)\b/,
  /^conversation\.(conversationType|tenantId)\b/,
  /^attachments\.\[\]\.content\.\$schema\b/,
  /^attachments\.\[\]\.content\.actions\.\[\]\.mode\b/,
  /^(x-client-|x-ms-|client-request-id|client_info|claims)/,
];

/** @type {(value: unknown, path?: string) => string[]} */
const shape = (value, path = "") => {
  if (value === null || value === "") return [];
  if (typeof value !== "object") return [`${path}: ${NAMING.test(path) ? value : typeof value}`];
  const name = (/** @type {string} */ key) => (path && `${path}.`) + (Array.isArray(value) ? "[]" : key);
  return Object.entries(value).flatMap(([key, member]) => shape(member, name(key)));
};

/**
 * The route, with what kind of activity it carries.
 * @param {Call} call
 */
function action({ method, path, body }) {
  const route = decodeURIComponent(path)
    .replace(/^\/amer/, "")
    .replace(/conversations\/[^;/]+/, "conversations/CHAT")
    .replace(/\d{13}/g, "ID");
  const stream = body?.channelData && [body.channelData.streamType, body.channelData.streamId ? "more" : "start"];
  const parts = [body?.entities, body?.attachments].flat().map((it) => it?.type ?? it?.contentType);
  return [method, route, body?.type, body?.textFormat, stream, parts].flat().filter(Boolean).join(" ");
}

const folder = mkdtempSync(`${tmpdir()}/teams-sdk-`);
const calls = await Promise.all([withSdk(mkdtempSync(`${folder}/sdk-`)), withTutur(mkdtempSync(`${folder}/tutur-`))]);
process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
const [theirs, ours] = calls.map((list) => new Map(list.map((call) => [action(call), shape(call.body)])));
assert.deepEqual([...ours.keys()].sort(), [...theirs.keys()].sort(), "both did the same");
const faults = calls[1].flatMap((call) => {
  const [name, own] = [action(call), shape(call.body)];
  const expected = theirs.get(name) ?? [];
  const needed = expected.filter((member) => !SPARE.some((spare) => spare.test(member)));
  return [
    ...own.filter((member) => !expected.includes(member)).map((member) => `${name}: only Tutur sends ${member}`),
    ...needed.filter((member) => !own.includes(member)).map((member) => `${name}: only the SDK sends ${member}`),
  ];
});
assert.deepEqual([...new Set(faults)], []);
console.log(`The SDK works with the simulator, and ${calls[1].length} calls of ${ours.size} kinds have its shape.`);
process.exit();
