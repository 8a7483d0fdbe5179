// Runs Tutur's programs, and serves HTTP on loopback.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {{ method: string, path: string, body: any }} Call */
/** @typedef {{ appId: string, appPassword: string, tenantId: string, apiRoot: string }} Account */

const PATIENCE_MS = 30_000;

/** @type {<T>(what: string, find: () => T) => Promise<NonNullable<T>>} */
export const eventually = async (what, find) => {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const found = find();
    if (found) return found;
  }
  assert.fail(`waited in vain for ${what}`);
};

/** @type {(folder: string, ...args: string[]) => { write(line: string): void, output(): string }} */
export const tutur = (folder, ...args) => {
  const child = spawn(process.argv[2], args, { cwd: folder, env: { HOME: folder } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (more) => (output += more));
  process.on("exit", (code) => {
    child.kill();
    if (code) console.error(`tutur ${args[0]} printed:\n${output}`);
  });
  return { write: (line) => child.stdin.write(`${line}\n`), output: () => output };
};

/**
 * Gives the server's root.
 * @param {(request: import("node:http").IncomingMessage, body: string) => Promise<Response>} answer
 */
export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const answered = await answer(request, await text(request));
    response.writeHead(answered.status, { "content-type": "application/json" }).end(await answered.text());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}

/**
 * Starts the simulator, and reads what it prints of itself.
 * @param {string} folder
 * @param {string} webhook
 */
export async function simulate(folder, webhook) {
  const program = tutur(folder, "simulate", "--channel", "msteams", "--listen", "127.0.0.1:0", "--webhook", webhook);
  const printed = await eventually("the simulator", () => /echo '(\{.*\})'[^]*--to '(.*)'/.exec(program.output()));
  /** @type {Account & { allowFrom: string[] }} */
  const account = JSON.parse(printed[1]).channels.msteams;
  const shows = (/** @type {string} */ words) => eventually(words, () => program.output().includes(words));
  return { ...program, account, chat: printed[2], shows };
}

/** @typedef {Awaited<ReturnType<typeof simulate>>} Simulator */

export const CHANNEL = "19:simulated@thread.tacv2";
export const THREAD = "1700000000007";
export const PICTURE = Buffer.from("a picture").toString("base64");
