// What the page's tests share: the playground of $TUTUR, in the browser $CHROMIUM.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

/** @import { BrowserContextOptions, Locator, Page } from "playwright-core" */

const { TUTUR = "", CHROMIUM } = process.env;
const server = spawn(TUTUR, ["playground", "--listen", "127.0.0.1:0"], { stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => server.kill());
export const url = String(await once(server.stdout, "data")).match(/http\S+/)?.[0] ?? "";
const browser = await chromium.launch({ executablePath: CHROMIUM });
const folder = mkdtempSync(join(tmpdir(), "playground-"));
after(async () => {
  await browser.close();
  server.kill();
  rmSync(folder, { recursive: true });
});

/**
 * Tests a fresh page, which may log no error and ask nothing of another origin.
 * @param {string} name
 * @param {BrowserContextOptions} options
 * @param {(page: Page, a: Locator, b: Locator) => Promise<void>} body
 */
export function onPage(name, options, body) {
  test(name, async () => {
    const viewport = { width: 1440, height: 960 };
    const page = await (await browser.newContext({ viewport, reducedMotion: "reduce", ...options })).newPage();
    /** @type {string[]} */
    const faults = [];
    // The browser logs each request that a test has it drop.
    const isFault = (/** @type {string} */ text) => !text.includes("ERR_CONNECTION_REFUSED");
    page.on("console", (line) => line.type() === "error" && isFault(line.text()) && faults.push(line.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
    await page.goto(url);
    await settled(page);
    await body(page, page.getByRole("region", { name: "Setup A" }), page.getByRole("region", { name: "Setup B" }));
    assert.deepEqual(faults, []);
    await page.context().close();
  });
}

/** @param {Page} page */
export const settled = (page) => page.locator('.setup[aria-busy="false"]').nth(1).waitFor();

/**
 * Does something that runs a setup again, and waits for the result.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function rerun(page, action) {
  await Promise.all([page.waitForResponse("**/api/run"), action()]);
  await settled(page);
}

/** @param {Locator} setup */
export const texts = (setup) => setup.locator(".bubble > :not(footer)").allTextContents();

/** @param {Locator} setup */
export const config = (setup) => setup.locator(".config textarea");

/** @param {Page} page */
export const reply = (page) => page.getByLabel("Reply", { exact: true });

/**
 * @param {Page} page
 * @param {Locator} setup
 * @param {string} text
 */
export async function pasteConfig(page, setup, text) {
  await setup.getByRole("tab", { name: "Config" }).click();
  await rerun(page, () => config(setup).fill(text));
}

/** @param {string} text */
export function configCheck(text) {
  writeFileSync(join(folder, "tutur.json5"), text);
  const env = { HOME: folder, DISCORD_BOT_TOKEN: "token" };
  return spawnSync(TUTUR, ["config", "check"], { cwd: folder, env, encoding: "utf8" });
}
