// The page keeps what the user wrote and chose, and says why when it cannot do as they ask.

import assert from "node:assert/strict";
import { config, configCheck, onPage, pasteConfig, reply, rerun, settled, texts, url } from "./page-support.js";

/** @import { Locator, Page } from "playwright-core" */

const BOT = `// Sari's bot
{
  channels: {
    discord: {
      token: "\${DISCORD_BOT_TOKEN}",
      allowFrom: ["42"], // only me
    },
  },
  agents: {
    list: [{ id: "helper", notify: "first", backend: { api: "events", url: "http://127.0.0.1:1/" } }],
  },
  bindings: [{ agentId: "helper", match: { channel: "discord" } }],
}`;

/** @param {Locator} setup */
const notes = (setup) => setup.locator(".settings .notes").innerText();

/** @param {Page} page */
const stored = (page) => page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));

onPage("work outlives a reload, Back and a new tab, and Start over can be undone", {}, async (page, a, b) => {
  const work = async () => {
    await settled(page);
    const fields = [reply(page), a.getByLabel("Channel"), a.getByLabel("Tables"), config(b)];
    return [await texts(a), ...(await Promise.all(fields.map((field) => field.inputValue())))];
  };
  const first = await work();
  await rerun(page, () => reply(page).fill("My own words."));
  await rerun(page, () => a.getByLabel("Channel").selectOption("slack"));
  await rerun(page, () => a.getByLabel("Tables").selectOption("bullets"));
  await pasteConfig(page, b, BOT);
  const mine = [["My own words."], "My own words.", "slack", "bullets", BOT];
  await page.reload();
  assert.deepEqual(await work(), mine);
  await page.goto("about:blank");
  await page.goBack();
  assert.deepEqual(await work(), mine);
  const tab = await page.context().newPage();
  await tab.goto(url);
  await settled(tab);
  assert.equal(await reply(tab).inputValue(), "My own words.");
  await rerun(tab, () => reply(tab).fill("Another tab's words."));
  await tab.close();
  await page.reload();
  assert.deepEqual(await work(), mine);

  await rerun(page, () => page.getByRole("button", { name: "Start over" }).click());
  assert.deepEqual(await work(), first);
  assert.doesNotMatch(await stored(page), /own words|Sari/);
  await rerun(page, () => page.getByRole("button", { name: "Bring my work back" }).click());
  assert.deepEqual(await work(), mine);
});

onPage("a credential is not stored, even in a comment or a broken config", {}, async (page, _, b) => {
  const typed = BOT.replace("${DISCORD_BOT_TOKEN}", "hush").replace("only me", 'token: "hush"');
  for (const text of [typed.slice(0, -1), typed]) {
    await pasteConfig(page, b, text);
    assert.match(await stored(page), /Sari/);
    assert.doesNotMatch(await stored(page), /hush/);
    assert.equal(await config(b).inputValue(), text);
  }
  await page.reload();
  await settled(page);
  assert.equal(await config(b).inputValue(), BOT.replace("only me", 'token: "${DISCORD_BOT_TOKEN}"'));
  await b.getByRole("tab", { name: "Config" }).click();
  assert.ok(await b.getByText("Your credentials were not stored").isVisible());
});

onPage("what is stored may be damaged or bad, and the page still works", {}, async (page, _, b) => {
  await b.getByLabel("Block min").fill("many");
  await rerun(page, () => page.keyboard.press("Enter"));
  await page.reload();
  await settled(page);
  await b.getByLabel("Block min").fill("100");
  await rerun(page, () => page.keyboard.press("Enter"));
  assert.equal(await b.getByRole("alert").count(), 0);
  const odd = { source: { sample: "gone", written: { own: 1 }, answers: 2 }, setups: [{ channel: "irc" }, 3] };
  for (const text of ["{", JSON.stringify(odd)]) {
    await page.evaluate((text) => {
      localStorage.clear();
      Object.keys(sessionStorage).forEach((key) => sessionStorage.setItem(key, text));
    }, text);
    await page.reload();
    await settled(page);
    assert.match((await texts(b)).join(), /Retrying without a stampede/);
  }
});

onPage("a pasted config is never damaged", {}, async (page, _, b) => {
  await pasteConfig(page, b, BOT);
  await rerun(page, () => b.getByLabel("Channel").selectOption("slack"));
  assert.equal(await config(b).inputValue(), BOT);
  assert.match(await notes(b), /no section for Slack.*Discord does not apply/);
  await rerun(page, () => b.getByRole("button", { name: "Show Discord" }).click());
  assert.deepEqual([await b.getByLabel("Channel").inputValue(), await notes(b)], ["discord", ""]);
  await rerun(page, () => b.getByLabel("Sources").selectOption("off"));
  assert.equal(await config(b).inputValue(), BOT.replace("only me\n", 'only me\n      sources: "off",\n'));
  assert.equal(configCheck(await config(b).inputValue()).status, 0);
});

onPage("the user's own reply is kept when a sample is edited", {}, async (page) => {
  const choose = (/** @type {string} */ name) => rerun(page, () => page.getByLabel("Sample").selectOption(name));
  await rerun(page, () => reply(page).fill("My own words."));
  await choose("code");
  const sample = await reply(page).inputValue();
  await rerun(page, () => reply(page).fill(`${sample}More.`));
  await choose("own");
  assert.equal(await reply(page).inputValue(), "My own words.");
  await choose("code");
  assert.equal(await reply(page).inputValue(), `${sample}More.`);
  await rerun(page, () => page.getByRole("button", { name: "Restore it" }).click());
  assert.equal(await reply(page).inputValue(), sample);
});

onPage("Markdown over a sample of events plays, and events get their format offered", {}, async (page, a) => {
  await rerun(page, () => page.getByLabel("Sample").selectOption("agent"));
  await rerun(page, () => reply(page).fill("Ripe **pears** today."));
  assert.deepEqual(await texts(a), ["Ripe pears today."]);
  await rerun(page, () => page.getByRole("button", { name: "Use text" }).click());
  assert.equal(await page.getByLabel("Format").inputValue(), "text");
  await rerun(page, () => reply(page).fill('{"type":"text_delta","text":"Plums."}'));
  await rerun(page, () => page.getByRole("button", { name: "Use events" }).click());
  assert.deepEqual(await texts(a), ["Plums."]);
});

onPage("settings that one channel lacks come back on the next", {}, async (page, a) => {
  const [channel, preview] = [a.getByLabel("Channel"), a.getByRole("radio", { name: "Preview" })];
  await rerun(page, () => a.getByLabel("Reasoning").selectOption("stream"));
  await channel.focus();
  while ((await channel.inputValue()) !== "matrix") {
    await rerun(page, () => page.keyboard.press("ArrowDown"));
    if ((await channel.inputValue()) !== "whatsapp") continue;
    assert.match(await notes(a), /WhatsApp cannot edit.*without streamMode and reasoning/);
    assert.equal(await a.getByRole("alert").count(), 0);
  }
  assert.ok(await preview.isChecked());
  assert.deepEqual([await a.getByLabel("Reasoning").inputValue(), await notes(a)], ["stream", ""]);
});

onPage("a variable gives the default, with a note", {}, async (page, a) => {
  await pasteConfig(page, a, '{ channels: { telegram: { textChunkLimit: "${LIM}" } } }');
  assert.equal(await a.locator(".bubble").count(), 1);
  assert.match(await notes(a), /textChunkLimit is "\$\{LIM\}".*reads no variables.*uses 4000/);
});

onPage("a control works where a later layer sets its key, or says why not", {}, async (page, a, b) => {
  const field = (/** @type {Locator} */ setup, /** @type {string} */ label) =>
    setup.locator(".field", { hasText: label }).locator("small").innerText();
  await pasteConfig(page, b, BOT);
  assert.equal(await b.getByLabel("Agent", { exact: true }).inputValue(), "helper");
  await rerun(page, () => b.getByLabel("Notify").selectOption("all"));
  assert.deepEqual([await b.getByLabel("Notify").inputValue(), await field(b, "Notify")], ["all", "set by the agent"]);
  assert.equal(await config(b).inputValue(), BOT.replace('"first"', '"all"'));

  const defaults = '{ defaults: { blockStreamingCoalesce: "off" } }';
  const discord = "{ blockStreaming: true, accounts: { a: { blockStreaming: true }, b: {} } }";
  await pasteConfig(page, b, `{ agents: ${defaults}, channels: { discord: ${discord} } }`);
  await rerun(page, () => b.getByLabel("Merge blocks").selectOption("on"));
  assert.equal(await b.getByLabel("Merge blocks").inputValue(), "on");
  await rerun(page, () => b.getByRole("radio", { name: "Preview" }).click());
  assert.ok(await b.getByRole("radio", { name: "Preview" }).isChecked());

  await rerun(page, () => a.getByLabel("Shows").selectOption("progress"));
  assert.ok(await a.getByLabel("Tool progress").isDisabled());
  assert.match(await field(a, "Tool progress"), /since it shows progress/);
  await a.getByLabel("Message max").fill("9000");
  await rerun(page, () => page.keyboard.press("Enter"));
  assert.match(await field(a, "Message max"), /from 9000 to the platform's limit/);
});

onPage("a broken config gets its cause and place, and turns the controls off", {}, async (page, _, b) => {
  for (const [text, message] of /** @type {const} */ ([
    [BOT.replace("only me\n    },", "only me"), /line 4, column 14: this `\{` is never closed/],
    [BOT.replace('"first"', "newline"), /line 10, column 36: this text needs quotes/],
  ])) {
    await pasteConfig(page, b, text);
    assert.match(await b.getByRole("alert").innerText(), message);
    assert.match(configCheck(text).stderr, message);
    assert.ok((await b.getByLabel("Tables").isDisabled()) && (await b.getByRole("radio").last().isDisabled()));
    assert.match(await notes(b), /controls are off until the config can be read/);
  }
  await pasteConfig(page, b, BOT);
  assert.ok(await b.getByLabel("Tables").isEnabled());
});

onPage("a change made while the server is away applies when it is back", {}, async (page, a, b) => {
  await pasteConfig(page, b, BOT);
  await page.route("**/api/run", (route) => route.abort("connectionrefused"));
  for (const setup of [a, b]) {
    await setup.getByLabel("Tables").selectOption("bullets");
    assert.match(await setup.getByRole("alert").innerText(), /does not answer.*changes are kept/s);
  }
  await page.unroute("**/api/run");
  for (const setup of [a, b]) {
    await setup.getByRole("alert").waitFor({ state: "hidden" });
    assert.match(await config(setup).inputValue(), /tables: "bullets"/);
  }
});
