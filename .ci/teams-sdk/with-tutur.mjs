// `tutur serve` does the same, through a server that notes each call on its way to the simulator.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { CHANNEL, PICTURE, THREAD, eventually, serve, simulate, tutur } from "./scene.mjs";

/** Longer than the gap between two frames. */
const PAUSE_MS = 3000;

/**
 * Gives Tutur's calls.
 * @param {string} folder
 */
export async function withTutur(folder) {
  /** @type {import("./scene.mjs").Call[]} */
  const calls = [];
  const root = await serve(({ method = "", url: path = "", headers }, body) => {
    const type = headers["content-type"] ?? "";
    const fields = type.includes("form") ? Object.fromEntries(new URLSearchParams(body)) : JSON.parse(body || "null");
    calls.push({ method, path, body: fields });
    const passed = { "content-type": type, ...(headers.authorization && { authorization: headers.authorization }) };
    return fetch(account.apiRoot + path, { method, headers: passed, body: body || undefined });
  });
  // The user does nothing here, so no webhook comes.
  const simulator = await simulate(folder, root);
  const { account, chat } = simulator;
  const own = { ...account, apiRoot: root, loginRoot: root, keysRoot: root, receive: true, mentions: "users" };
  const accounts = {
    default: own,
    edits: { ...own, streamMode: "partial", toolProgress: true },
    streams: { ...own, streamMode: "partial", nativeStreaming: true, replyToMode: "off" },
    rich: { ...own, richMessages: true },
  };
  const config = { gateway: { listen: "127.0.0.1:0", stateDir: "state" }, channels: { msteams: { accounts } } };
  writeFileSync(`${folder}/tutur.json`, JSON.stringify(config));
  const gateway = tutur(folder, "serve", "--config", "tutur.json");
  const [, address] = await eventually("the gateway", () => /listening on (\S+)\n/.exec(gateway.output()));

  /** @type {(query: Record<string, string>, ...events: object[]) => Promise<void>} */
  const reply = async (query, ...events) => {
    async function* body() {
      for (const [index, event] of events.entries()) {
        await sleep(index ? PAUSE_MS : 0);
        yield Buffer.from(`${JSON.stringify(event)}\n`);
      }
    }
    const parameters = new URLSearchParams({ channel: "msteams", to: chat, format: "events", ...query });
    const response = await fetch(`${address}/v1/replies?${parameters}`, { method: "POST", body: body(), duplex: "half" });
    const receipt = /** @type {{ status: string }} */ (await response.json());
    assert.equal(receipt.status, "delivered", JSON.stringify(receipt));
  };
  const say = (/** @type {string} */ text) => ({ type: "text_delta", text });
  const words = [say("Enough words for a first frame to show. "), say("More words. "), say("The end.")];

  await reply({ replyTo: THREAD }, say("A **quote**"));
  await reply({ to: CHANNEL, thread: THREAD }, say("In a "), say("thread"));
  await reply({}, say(`Hi <@${account.allowFrom[0]}|Sari>`));
  await reply({ account: "edits" }, { type: "tool", id: "t", name: "search", status: "running" }, ...words);
  await reply({ account: "streams", replyTo: THREAD }, ...words);
  await reply({ account: "rich" }, say("|a|b|\n|-|-|\n|1|2|"));
  await reply({}, { type: "media", name: "a.png", data: PICTURE, caption: "A picture" });
  await reply({}, { type: "media", name: "b.txt", data: PICTURE });
  await reply({}, { type: "ask", id: "q", text: "Pay?", choices: [{ id: "yes", label: "Pay", style: "primary" }] });
  assert.doesNotMatch(simulator.output(), /refused/i);
  return calls;
}
