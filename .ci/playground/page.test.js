// What the page shows. Screenshots go to $SCREENSHOTS.

import assert from "node:assert/strict";
import { config, configCheck, onPage, reply, rerun, settled, texts, url } from "./page-support.js";

/** @import { Locator } from "playwright-core" */

const { SCREENSHOTS } = process.env;

onPage("it plays, pauses, scrubs and skips to the end", { reducedMotion: "no-preference" }, async (page, a, b) => {
  // Slow enough that it still plays when a busy machine gets to the button.
  await rerun(page, () => page.getByLabel("Speed in tokens").fill("5"));
  await a.locator(".bubble").waitFor();
  await page.getByRole("button", { name: "Pause" }).click();
  await page.getByRole("button", { name: "Play", exact: true }).waitFor();
  await rerun(page, () => page.getByLabel("Speed in tokens").fill("40"));
  await page.getByLabel("Time", { exact: true }).fill("1300");
  assert.match((await texts(a)).join(), /^Retrying without a stampede.*comes back/s);
  assert.doesNotMatch((await texts(a)).join(), /In Python/);
  await page.getByRole("button", { name: "Skip to end" }).click();
  for (const setup of [a, b]) {
    assert.match((await texts(setup)).join(), /know when to stop/);
    const [, , messages, calls] = (await setup.locator(".figures dd").allTextContents()).map(Number);
    assert.equal(await setup.locator(".bubble").count(), messages);
    assert.equal(await setup.locator(".tracks .send").count(), messages);
    assert.equal(await setup.locator(".calls li").filter({ hasNotText: "pause" }).count(), calls);
  }
  assert.ok((await a.locator(".tracks .edit").count()) > 3);
  assert.ok((await b.locator(".tracks .pause").count()) > 0);
  assert.match(await b.locator(".cuts li").first().innerText(), /minimum of 200 reached.*message #1.*blank line/s);
});

onPage("every channel delivers on each path that it offers", {}, async (page, a) => {
  await rerun(page, () => reply(page).fill("Ripe **pears** today."));
  const { channels } = await (await fetch(`${url}api/catalog`)).json();
  assert.ok(channels.length >= 8);
  for (const { id: channel, edits } of channels.reverse()) {
    await rerun(page, () => a.getByLabel("Channel").selectOption(channel));
    assert.equal(await a.getByRole("radio", { name: "Preview" }).isEnabled(), edits);
    for (const name of ["Blocks", "Final", ...(edits ? ["Preview"] : [])]) {
      await rerun(page, () => a.getByRole("radio", { name }).click());
      assert.ok(await a.getByRole("radio", { name }).isChecked());
      assert.equal(await a.locator(".stage .error").textContent(), "", `${channel} ${name}`);
      assert.deepEqual(await texts(a), ["Ripe pears today."]);
      assert.equal(await a.locator(".bubble .bold").textContent(), "pears");
    }
  }
});

onPage("a status message is removed, and a draft gives way", {}, async (page, a) => {
  await rerun(page, () => a.getByLabel("Native stream").selectOption("on"));
  assert.equal(await a.locator(".bubble").count(), 1);
  await page.getByLabel("Time", { exact: true }).fill("3000");
  assert.match(await a.locator(".bubble footer").innerText(), /draft/);
  await rerun(page, () => a.getByLabel("Native stream").selectOption("off"));
  await rerun(page, () => a.getByLabel("Shows").selectOption("progress"));
  assert.equal(await a.locator(".tracks .delete").count(), 1);
  assert.match(await a.locator(".bubble footer").innerText(), /#2/);
});

onPage("an agent's tools show in a status, and its sources under the answer", {}, async (page, a) => {
  const sample = { label: "Reasoning, tools, a plan and sources" };
  await rerun(page, () => page.getByLabel("Sample").selectOption(sample));
  assert.match((await texts(a)).at(-1) ?? "", /Log of the nightly build/);
  await rerun(page, () => a.getByLabel("Sources").selectOption("off"));
  await rerun(page, () => a.getByLabel("Tool progress").selectOption("on"));
  assert.doesNotMatch((await texts(a)).join(), /Working|Log of the nightly build/);
  await page.getByLabel("Time", { exact: true }).fill("4000");
  assert.match((await texts(a)).join(), /Working….*▸ Read the log.*▸ read_log/s);
});

onPage(
  "controls and config follow each other",
  { permissions: ["clipboard-read", "clipboard-write"] },
  async (page, _, b) => {
    const before = await b.locator(".bubble").count();
    await b.getByLabel("Block max").fill("210");
    await rerun(page, () => page.keyboard.press("Enter"));
    assert.ok((await b.locator(".bubble").count()) > before);
    await b.getByRole("tab", { name: "Config" }).click();
    await b.getByRole("button", { name: "Copy" }).click();
    await b.getByRole("button", { name: "Copied" }).waitFor();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.match(copied, /maxChars: 210/);
    assert.match(configCheck(copied).stdout, /discord, account default: blocks/);

    const typed = `// mine\n{ agents: { list: [{ id: "slow", blockStreaming: true, blockStreamingChunk: { maxChars: 999 } }] } }`;
    await rerun(page, () => config(b).fill(typed));
    assert.ok(await b.getByRole("radio", { name: "Final" }).isChecked());
    await rerun(page, () => b.getByLabel("Agent", { exact: true }).selectOption("slow"));
    assert.equal(await b.getByLabel("Block max").inputValue(), "999");
    assert.equal(await config(b).inputValue(), typed);
    await rerun(page, () => config(b).fill(`${typed},`));
    assert.equal(await b.getByLabel("Agent", { exact: true }).inputValue(), "slow");
  },
);

onPage("a bad setting gets the message of config check, and stays as typed", {}, async (page, _, b) => {
  const sameMessage = async () => {
    const { status, stderr } = configCheck(await config(b).inputValue());
    assert.deepEqual([status, stderr], [2, `error: ${await b.getByRole("alert").innerText()}\n`]);
  };
  for (const typed of ["900", "many", "12.7"]) {
    await b.getByLabel("Block min").fill(typed);
    await rerun(page, () => page.keyboard.press("Enter"));
    await sameMessage();
    assert.equal(await b.getByLabel("Block min").inputValue(), typed);
  }
  await b.getByRole("tab", { name: "Config" }).click();
  for (const typed of ["{ channels: { discord: { blockStreeming: true } } } // mine", "{ channels: "]) {
    await rerun(page, () => config(b).fill(typed));
    await sameMessage();
    assert.equal(await config(b).inputValue(), typed);
  }
  await rerun(page, () => config(b).fill("{}"));
  assert.equal(await b.getByRole("alert").count(), 0);
});

onPage("pasted text stays text", {}, async (page, a, b) => {
  const markup = `Try <img src=x onerror="document.title=1"> and <script>document.title=1</script>`;
  await rerun(page, () => reply(page).fill(`${markup} [go](${url}elsewhere)`));
  await rerun(page, () => b.getByLabel("Channel").selectOption("matrix"));
  for (const setup of [a, b]) {
    assert.deepEqual(await texts(setup), [`${markup} go`]);
    assert.equal(await setup.locator("img, script, a").count(), 0);
  }
  assert.equal(await page.title(), "Tutur playground");
});

onPage("rich messages are drawn as such, and their text stays text", {}, async (page, a) => {
  await rerun(page, () => page.getByLabel("Sample").selectOption({ label: "Maths, a wide table and technical text" }));
  assert.equal(await a.locator(".bubble :is(table, .formula)").count(), 0);
  assert.match((await texts(a)).join(), /COUNT\(\*\) or SUM\(\*\)/);
  await rerun(page, () => a.getByLabel("Rich messages").selectOption("on"));
  await rerun(page, () => a.getByLabel("Mentions").selectOption("users"));
  assert.match(await a.locator(".bubble footer").innerText(), /rich/);
  assert.deepEqual(await a.locator(".bubble tr:last-child .right").allTextContents(), ["32", "640", "$75"]);
  assert.match((await a.locator(".display .formula").getAttribute("title")) ?? "", /frac/);
  assert.equal(await a.locator(".mention").textContent(), "@sari_w");
  assert.ok(await a.locator(".bubble").getByText("Each worker clears").isHidden());
  await a.locator(".bubble summary").click();
  assert.ok(await a.locator(".bubble").getByText("Each worker clears").isVisible());
  await page.screenshot({ path: `${SCREENSHOTS}/rich.png`, fullPage: true });
  await rerun(page, () => a.getByLabel("Hide secrets").selectOption("on"));
  assert.match((await texts(a)).join(), /replace the key \[redacted\], which/);
  await rerun(page, () => a.getByLabel("Maths").selectOption("source"));
  assert.equal(await a.locator(".formula").count(), 0);

  const markup = "<script>document.title=1</script>";
  await rerun(page, () => reply(page).fill(`|a|b|\n|-|-|\n||${markup}|`));
  assert.deepEqual(await a.locator(".bubble td").allTextContents(), ["", markup]);
  await rerun(page, () => a.getByLabel("Channel").selectOption("discord"));
  assert.equal(await a.locator(".stage .error").textContent(), "");
  assert.ok(await a.getByLabel("Rich messages").isHidden());
});

onPage("a sample offers the settings that show it in full", {}, async (page, a, b) => {
  const turnOn = page.getByRole("button", { name: "Turn on" });
  await rerun(page, () => page.getByLabel("Sample").selectOption("technical"));
  await rerun(page, () => turnOn.click());
  for (const setup of [a, b]) assert.match((await texts(setup)).join(), /the key \[redacted\]/);
  assert.deepEqual([await a.locator(".bubble table").count(), await b.locator(".bubble table").count()], [1, 0]);
  assert.equal(await turnOn.count(), 0);
  await rerun(page, () => page.getByLabel("Sample").selectOption("agent"));
  await rerun(page, () => turnOn.click());
  await page.getByLabel("Time", { exact: true }).fill("4000");
  for (const setup of [a, b]) assert.match((await texts(setup)).join(), /nightly build broke.*▸ read_log/s);
  await page.screenshot({ path: `${SCREENSHOTS}/progress.png` });
});

onPage("a cut names its true cause and its key, and leads to its control", {}, async (page, _, b) => {
  const cuts = b.locator(".cuts li");
  const type = async (/** @type {string} */ label, /** @type {string} */ value) => {
    await b.getByLabel(label).fill(value);
    await rerun(page, () => page.keyboard.press("Enter"));
  };
  await rerun(page, () => b.getByRole("radio", { name: "Final" }).click());
  assert.equal(await cuts.filter({ hasText: /may have 17 lines.*maxLinesPerMessage/ }).count(), 1);
  assert.deepEqual(await b.locator(".bubble footer b").allTextContents(), ["cut: 17-line cap", ""]);
  await page.screenshot({ path: `${SCREENSHOTS}/cuts.png`, fullPage: true });
  await b.getByRole("button", { name: "Change “Lines max”" }).first().click();
  await page.keyboard.type("99");
  await rerun(page, () => page.keyboard.press("Enter"));
  assert.equal(await b.locator(".bubble").count(), 1);
  await type("Message max", "700");
  assert.match(await cuts.first().innerText(), /may have 700 characters.*textChunkLimit/s);

  await type("Lines max", "3");
  await rerun(page, () => b.getByRole("radio", { name: "Blocks" }).click());
  assert.match(await cuts.nth(1).innerText(), /cut again to fit.*only 3 lines.*maxLinesPerMessage/s);
  await rerun(page, () => reply(page).fill(`Run this.\n\n\`\`\`\n${"let one = 1111;\n".repeat(30)}\`\`\`\`\n\nDone.`));
  await type("Block max", "490");
  assert.match(await cuts.first().innerText(), /under its minimum.*kept whole.*490.*blockStreamingChunk.maxChars/s);
  assert.match(await cuts.last().innerText(), /under its minimum of 200.*no more text came/s);
});

onPage("every call of a long run can be reached, and the limit on a reply is named", {}, async (page, a) => {
  await rerun(page, () => a.getByRole("radio", { name: "Final" }).click());
  await rerun(page, () => a.getByLabel("Split by").selectOption("newline"));
  await rerun(page, () => reply(page).fill("Yes.\n\n".repeat(320)));
  const [, , , calls] = (await a.locator(".figures dd").allTextContents()).map(Number);
  for (const [tab, rows] of /** @type {const} */ ([["Cuts", 320], ["Calls", calls]])) {
    await a.getByRole("tab", { name: tab }).click();
    await a.getByRole("button", { name: `Show the other ${rows - 300}` }).click();
    assert.equal(await a.getByRole("listitem").count(), rows);
  }
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(() => navigator.clipboard.writeText(`${"café ".repeat(200)}\n`.repeat(1000)));
  await rerun(page, () => reply(page).press("ControlOrMeta+v"));
  assert.match(await a.getByRole("alert").innerText(), /the reply has too many bytes.* 50000 at most/);
});

onPage("a reply's later messages are marked silent", {}, async (page, _, b) => {
  await rerun(page, () => b.getByLabel("Notify").selectOption("first"));
  const [first, ...later] = await b.locator(".bubble footer").allTextContents();
  assert.ok(!first.includes("silent") && later.length > 0 && later.every((label) => label.includes("silent")));
});

onPage("a question waits for a press or a written number, which can be undone", {}, async (page, a, b) => {
  const buttons = () => a.locator(".bubble button").allTextContents();
  await rerun(page, () => page.getByLabel("Sample").selectOption({ label: "Questions for the user" }));
  await rerun(page, () => b.getByLabel("Channel").selectOption("matrix"));
  assert.deepEqual(await buttons(), ["Refund", "Give credit", "Refuse"]);
  assert.equal(await b.locator(".bubble button").count(), 0);
  assert.match((await texts(b)).join(), /2\. Give credit.*Reply with a number/s);
  assert.doesNotMatch((await texts(a)).join(), /is noted/);

  await rerun(page, () => a.getByRole("button", { name: "Give credit" }).click());
  for (const setup of [a, b]) assert.match((await texts(setup)).join(), /✓ Give credit.*is noted/s);
  assert.deepEqual(await page.locator(".answer b").allTextContents(), ["Give credit", "2"]);
  assert.ok(await a.locator(".chat").evaluate((chat) => chat === document.activeElement));
  await page.screenshot({ path: `${SCREENSHOTS}/questions.png` });

  await rerun(page, () => b.getByRole("button", { name: "3", exact: true }).click());
  for (const setup of [a, b]) assert.match((await texts(setup)).join(), /✓ By letter.*last open case/s);
  assert.deepEqual(await buttons(), []);
  assert.equal(await a.locator(".tracks .answered").count(), 2);

  await rerun(page, () => a.getByLabel("Channel").selectOption("whatsapp"));
  assert.equal(await a.locator(".bubble button:disabled").count(), 7);
  await rerun(page, () => a.getByRole("button", { name: "Undo" }).first().click());
  assert.equal(await a.locator(".bubble button:enabled").count(), 3);
  assert.doesNotMatch((await texts(b)).join(), /✓/);

  const label = "<img src=x>";
  const ask = { type: "ask", id: "q", text: "Which?", choices: [{ id: "a", label }] };
  await rerun(page, () => reply(page).fill(JSON.stringify(ask)));
  await rerun(page, () => a.getByRole("button", { name: label }).click());
  assert.equal(await a.locator(".answer b").textContent(), label);
  assert.equal(await page.locator(".chat img").count(), 0);
});

onPage("after a press it plays on from there", { reducedMotion: "no-preference" }, async (page, a) => {
  await rerun(page, () => page.getByLabel("Sample").selectOption({ label: "Questions for the user" }));
  await page.getByRole("button", { name: "Skip to end" }).click();
  const time = async () => Number(await page.getByLabel("Time", { exact: true }).inputValue());
  const asked = await time();
  await rerun(page, () => a.getByRole("button", { name: "Refund" }).click());
  assert.ok((await time()) >= asked);
  await a.getByRole("button", { name: "By email" }).waitFor();
});

onPage("it works from the keyboard", {}, async (page, a) => {
  /** @param {Locator} target */
  const tabTo = async (target) => {
    for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
      assert.ok(presses < 40, `Tab does not reach ${target}`);
      await page.keyboard.press("Tab");
    }
    assert.equal(await target.evaluate((element) => getComputedStyle(element).outlineStyle), "solid");
  };
  await tabTo(page.getByLabel("Time", { exact: true }));
  await page.keyboard.press("Home");
  assert.equal(await a.locator(".bubble").count(), 0);
  await tabTo(page.getByLabel("Sample"));
  await rerun(page, () => page.keyboard.press("ArrowDown"));
  assert.match((await texts(a)).join(), /least-recently-used/);
  await tabTo(a.getByRole("radio", { name: "Preview" }));
  await rerun(page, () => page.keyboard.press("ArrowRight"));
  await tabTo(a.getByLabel("Block min"));
  await tabTo(a.getByRole("tab", { name: "Cuts" }));
  await page.keyboard.press("ArrowLeft");
  await tabTo(config(a));
  assert.match(await config(a).inputValue(), /blockStreaming: true/);
});

for (const [name, colorScheme, width] of /** @type {const} */ ([
  ["light", "light", 1440],
  ["dark", "dark", 1440],
  ["tablet", "light", 760],
  ["phone", "dark", 320],
])) {
  onPage(`it fits and has its colours: ${name}`, { colorScheme, viewport: { width, height: 960 } }, async (page) => {
    // The server's list, made up to eight platforms, among them the one with the longest name.
    const catalog = await (await fetch(`${url}api/catalog`)).json();
    const has = (/** @type {string} */ id) => catalog.channels.some((/** @type {{ id: string }} */ it) => it.id === id);
    catalog.channels.push(...["msteams", "feishu"].filter((id) => !has(id)).map((id) => ({ id })));
    await page.route("**/api/catalog", (route) => route.fulfill({ json: catalog }));
    await page.reload();
    await settled(page);
    assert.equal(await page.getByRole("option", { name: "Microsoft Teams" }).count(), 2);
    const misfits = await page.evaluate(() => {
      const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
      const right = (/** @type {Element} */ element) => element.getBoundingClientRect().right;
      const boxes = all("button, select, input, textarea, .bubble, .tracks, .note");
      const labels = all("html, h1, .field, .paths label, .spread, .figures div, .bubble footer");
      const [title, clock] = all("h1, .clock").map((it) => {
        const range = document.createRange();
        range.selectNodeContents(it);
        return range.getBoundingClientRect();
      });
      return [
        ...boxes.filter((it) => right(it) > right(it.closest(".setup") ?? document.body)),
        ...labels.filter((it) => it.scrollWidth > it.clientWidth),
        ...(title.right > clock.left ? all("h1") : []),
      ].map((it) => it.outerHTML.slice(0, 200));
    });
    assert.deepEqual(misfits, []);
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    assert.equal(Number(background.match(/\d+/)) < 128, colorScheme === "dark");
    await page.getByLabel("Time", { exact: true }).fill("7400");
    await page.getByLabel("Time", { exact: true }).blur();
    await page.screenshot({ path: `${SCREENSHOTS}/${name}.png`, fullPage: width < 1000 });
  });
}
