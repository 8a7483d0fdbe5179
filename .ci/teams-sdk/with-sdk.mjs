// A bot on Microsoft's SDK does all that Tutur does, and hears all that a simulated user does.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ConfidentialClientApplication } from "@azure/msal-node";
import { MessageActivityInput, PUBLIC } from "@microsoft/teams.api";
import { App } from "@microsoft/teams.apps";
import { AdaptiveCard, RichTextBlock, SubmitAction, TextRun } from "@microsoft/teams.cards";
import { CHANNEL, PICTURE, THREAD, eventually, serve, simulate } from "./scene.mjs";

/** @typedef {import("./scene.mjs").Call} Call */

/** Longer than the gap that the simulator asks for between the calls of a stream. */
const GAP_MS = 1100;

/**
 * Signs in with the library that the SDK uses. The SDK's own use of it would ask Microsoft about an unknown host.
 * @param {import("./scene.mjs").Account} account
 * @param {Call[]} calls
 */
function signIn({ appId, appPassword, tenantId, apiRoot }, calls) {
  // The library takes only HTTPS, and the simulator speaks only HTTP.
  const authority = `${apiRoot.replace("http:", "https:")}/${tenantId}`;
  const [token_endpoint, authorization_endpoint] = ["token", "authorize"].map((it) => `${authority}/oauth2/v2.0/${it}`);
  const metadata = { token_endpoint, authorization_endpoint, issuer: `${authority}/v2.0`, jwks_uri: `${authority}/keys` };
  const client = new ConfidentialClientApplication({
    auth: {
      clientId: appId,
      clientSecret: appPassword,
      authority,
      knownAuthorities: [new URL(authority).host],
      authorityMetadata: JSON.stringify(metadata),
    },
    system: {
      networkClient: {
        sendGetRequestAsync: async (url) => assert.fail(`the sign-in asked for ${url}`),
        async sendPostRequestAsync(url, { headers, body } = {}) {
          assert(url.startsWith(authority), url);
          const path = new URL(url).pathname;
          calls.push({ method: "POST", path, body: Object.fromEntries(new URLSearchParams(body)) });
          const response = await fetch(apiRoot + path, { method: "POST", headers, body });
          return { status: response.status, headers: {}, body: /** @type {any} */ (await response.json()) };
        },
      },
    },
  });
  return async (/** @type {string | string[]} */ scope) =>
    (await client.acquireTokenByClientCredential({ scopes: [scope].flat() }))?.accessToken ?? assert.fail("no token");
}

/**
 * Gives the SDK's calls.
 * @param {string} folder
 */
export async function withSdk(folder) {
  /** @type {import("@microsoft/teams.apps").HttpRouteHandler} */
  let handle = async () => ({ status: 503 });
  const webhook = await serve(async ({ headers: { authorization = "" } }, body) => {
    const { status } = await handle({ headers: { authorization }, body: JSON.parse(body) });
    return new Response("", { status });
  });
  const simulator = await simulate(folder, webhook);
  const { account, chat } = simulator;
  const { appId, tenantId, apiRoot: root } = account;
  /** @type {Call[]} */
  const calls = [];
  const app = new App({
    clientId: appId,
    tenantId,
    token: signIn(account, calls),
    serviceUrl: root,
    cloud: {
      ...PUBLIC,
      loginEndpoint: root,
      tokenServiceUrl: root,
      graphScope: `${root}/.default`,
      openIdMetadataUrl: `${root}/v1/.well-known/openidconfiguration`,
    },
    httpServerAdapter: { registerRoute: (_method, _path, handler) => (handle = handler) },
    client: {
      interceptors: [
        {
          request({ config }) {
            const url = new URL(config.url ?? "");
            assert.equal(url.origin, root);
            const body = JSON.parse(JSON.stringify(config.data ?? null));
            calls.push({ method: (config.method ?? "").toUpperCase(), path: url.pathname, body });
            return Object.assign(config, { proxy: false });
          },
        },
      ],
    },
  });
  /** @type {any[]} */
  const heard = [];
  for (const route of /** @type {const} */ (["message", "messageUpdate", "file.consent.accept"])) {
    app.on(route, async (/** @type {unknown} */ context) => void heard.push(context));
  }
  await app.initialize();
  /** @type {(line: string) => Promise<import("@microsoft/teams.apps").IActivityContext<any>>} */
  const user = (line) => (simulator.write(line), eventually(`the SDK to hear ${line}`, () => heard.shift()));
  /** @type {(activity: MessageActivityInput, shown: string) => Promise<string>} */
  const send = async (activity, shown) => {
    const { id } = await app.send(chat, activity);
    await Promise.all([simulator.shows(shown), sleep(GAP_MS / 3)]);
    return id;
  };
  const markdown = (/** @type {string} */ text) => new MessageActivityInput(text).withTextFormat("markdown");

  const unsigned = await fetch(webhook, { method: "POST", body: "{}" });
  assert.equal(unsigned.status, 401, "the SDK checks tokens");
  const hello = await user("Hello");
  assert.deepEqual([hello.activity.text, hello.activity.from.id], ["Hello", account.allowFrom[0]]);
  await hello.send({ type: "typing" });
  await hello.reply(markdown("A **quote**"));
  await app.reply(CHANNEL, THREAD, { type: "typing" });
  await app.reply(CHANNEL, THREAD, markdown("In a thread"));
  const id = await send(markdown("First"), "First");
  await send(markdown("Second").withId(id), "Second");
  await app.api.conversations.deleteActivity(chat, id);
  const person = { id: account.allowFrom[0], name: "Sari" };
  await send(markdown("Hi ").addMention(/** @type {any} */ (person)), "Hi Sari");
  await send(new MessageActivityInput("|a|b|\n|-|-|\n|1|2|").withTextFormat("extendedmarkdown"), "1 | 2");
  const picture = { contentType: "image/png", contentUrl: `data:image/png;base64,${PICTURE}`, name: "a.png" };
  await send(markdown("A picture").addAttachments(picture), "a.png");

  for (const words of ["One", " two"]) {
    hello.stream.emit(markdown(words));
    await sleep(GAP_MS);
  }
  await hello.stream.close();
  await simulator.shows("One two");

  const quote = (await user(":quote Why?")).activity.getQuotedMessages()[0];
  assert.equal(quote.quotedReply.preview, "One two");
  const edit = (await user(":edit How?")).activity;
  assert.deepEqual([edit.type, edit.channelData.eventType], ["messageUpdate", "editMessage"]);
  writeFileSync(`${folder}/notes.txt`, "words");
  const [file] = await (await user(":file notes.txt")).files.list();
  assert.equal(file.name, "notes.txt");

  const submit = new SubmitAction({ title: "Pay", style: "positive", data: { tutur: "token" } });
  const line = new RichTextBlock({ spacing: "Default", inlines: [new TextRun("Pay?")] });
  const card = new AdaptiveCard(line).withActions(submit);
  await send(new MessageActivityInput().addCard("adaptive", card), "[ Pay ]");
  assert.deepEqual((await user(":press Pay")).activity.value, { tutur: "token" });

  const context = { file: "key" };
  const content = { description: "b.txt", sizeInBytes: 5, acceptContext: context, declineContext: context };
  const offer = { contentType: "application/vnd.microsoft.teams.card.file.consent", name: "b.txt", content };
  await send(new MessageActivityInput().addAttachments(offer), "b.txt");
  assert.deepEqual((await user(":press Allow")).activity.value.context, context);

  assert.doesNotMatch(simulator.output(), /refused|rate limit/i);
  return calls;
}
