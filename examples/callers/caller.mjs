#!/usr/bin/env node
// Streams an agent's events to a chat through a running gateway, and prints the receipt.
//   node examples/callers/caller.mjs terminal me
// TUTUR_URL is the gateway's address, and TUTUR_TOKEN its token if it has one.

import { randomUUID } from "node:crypto";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * @typedef {{ type: string, text?: string, name?: string }} AgentEvent
 * @typedef {{ id: string, status: string, reason: string | null, messages: { id: string }[], uncertain: number,
 *   error: string | null }} Receipt
 */

/**
 * Sends each event as it comes. Calling again with the same key never sends twice.
 * @param {string} channel
 * @param {string} to
 * @param {AsyncIterator<AgentEvent>} events
 * @param {string} key
 * @returns {Promise<Receipt>}
 */
async function deliver(channel, to, events, key) {
  const gateway = process.env.TUTUR_URL ?? "http://127.0.0.1:8787";
  const query = new URLSearchParams({ channel, to, format: "events" });
  const headers = { Authorization: `Bearer ${process.env.TUTUR_TOKEN ?? ""}`, "Idempotency-Key": key };
  const request = { method: "POST", headers, body: lines(events), duplex: /** @type {const} */ ("half") };
  const response = await fetch(`${gateway}/v1/replies?${query}`, request);
  if (response.ok || response.status === 502) return /** @type {Receipt} */ (await response.json());
  const { error } = /** @type {{ error: { code: string, message: string } }} */ (await response.json());
  throw new Error(`refused: ${error.message}`);
}

/** @param {AsyncIterator<AgentEvent>} events */
function lines(events) {
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await events.next();
      if (done) stream.close();
      else stream.enqueue(new TextEncoder().encode(`${JSON.stringify(value)}\n`));
    },
  });
}

/**
 * Stands in for your model.
 * @returns {AsyncGenerator<AgentEvent>}
 */
async function* agent() {
  yield { type: "text_delta", text: "Checking stock." };
  yield { type: "tool_start", name: "stock" };
  for (const text of ["There ", "are ", "**four** ", "left."]) {
    await sleep(200);
    yield { type: "text_delta", text };
  }
}

const [channel = "terminal", to = "me"] = process.argv.slice(2);
const receipt = await deliver(channel, to, agent(), randomUUID());
console.log(JSON.stringify(receipt));
process.exitCode = ["delivered", "silent"].includes(receipt.status) ? 0 : 1;
