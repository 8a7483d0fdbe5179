// A bot on Feishu's official SDK. It does what `conformance/feishu_sdk.rs` has Tutur do, and fails if a call does.
// Where the SDK has a helper that chooses a request's fields, the helper is used. Its types check the other calls.
// usage: node bot.mjs ROOT APP_ID APP_SECRET

import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { Client, EventDispatcher, LoggerLevel, WSClient, createLarkChannel, normalize } from "@larksuiteoapi/node-sdk";

const [domain, appId, appSecret] = process.argv.slice(2);
assert.match(domain, /^http:\/\/127\.0\.0\.1:\d+$/);
const settings = { domain, appId, appSecret, loggerLevel: LoggerLevel.error };
const client = new Client(settings);
const cards = client.cardkit.v1.card;
const helper = createLarkChannel(settings);

/**
 * The data of an answer that tells of a success.
 * @template T
 * @param {Promise<{ code?: number, data?: T }>} call
 */
async function taken(call) {
  const { code, data } = await call;
  assert.ok(code === 0 && data !== undefined);
  return data;
}

/**
 * @param {string} content
 * @param {object[]} buttons
 */
function card(content, buttons = []) {
  const elements = [{ tag: "markdown", element_id: "text", content }, ...buttons];
  const config = { streaming_mode: false, update_multi: true, summary: { content } };
  return { schema: "2.0", config, body: { elements } };
}

/** @param {import("@larksuiteoapi/node-sdk").RawMessageEvent} event */
async function answer(event) {
  const { bot } = await client.request({ method: "GET", url: "/open-apis/bot/v3/info" });
  const heard = await normalize(event, { botIdentity: { openId: bot.open_id, name: bot.app_name } });
  const { chatId, messageId, senderId, resources } = heard;
  assert.ok(heard.mentionedBot && heard.content.includes("猫".repeat(2000)), "the frames were joined");

  const path = { message_id: messageId, file_key: resources[0].fileKey };
  const picture = await client.im.v1.messageResource.get({ path, params: { type: "image" } });
  assert.equal(String(await buffer(picture.getReadableStream())), "pixels");
  const params = { card_msg_content_type: "user_card_content" };
  const { items } = await taken(client.im.v1.message.get({ path: { message_id: messageId }, params }));
  assert.equal(items?.[0].sender?.id, senderId);
  const users = client.contact.v3.user;
  const person = users.basicBatch({ params: { user_id_type: "open_id" }, data: { user_ids: [senderId] } });
  assert.equal((await taken(person)).users?.[0].name, "Sari");

  const first = await helper.send(chatId, { card: card("First") });
  await helper.updateCard(first.messageId, card("**Edited**"));
  await helper.recallMessage((await helper.send(chatId, { card: card("Recalled") })).messageId);
  await helper.send(chatId, { card: card("Quoting") }, { replyTo: messageId });
  await helper.send(chatId, { card: card("In a thread") }, { replyTo: messageId, replyInThread: true });
  await helper.send(chatId, { image: { source: Buffer.from("picture") } });
  await helper.send(chatId, { file: { source: Buffer.from("notes"), fileName: "notes.txt" } });
  const data = { receive_id: chatId, msg_type: "interactive", content: JSON.stringify(card("Once")), uuid: "once" };
  const once = () => taken(client.im.v1.message.create({ params: { receive_id_type: "chat_id" }, data }));
  assert.equal((await once()).message_id, (await once()).message_id);

  await helper.stream(chatId, { markdown: (stream) => stream.append("One **two**") });
  const draft = { ...card("Draft"), config: { streaming_mode: true, summary: { content: "Draft" } } };
  const { card_id } = await taken(cards.create({ data: { type: "card_json", data: JSON.stringify(draft) } }));
  await helper.send(chatId, { card: { type: "card", data: { card_id } } });
  const ended = JSON.stringify({ config: { ...draft.config, streaming_mode: false } });
  await taken(cards.settings({ path: { card_id }, data: { settings: ended, sequence: 1, uuid: "end" } }));
  const whole = { type: /** @type {const} */ ("card_json"), data: JSON.stringify(card("Replaced")) };
  await taken(cards.update({ path: { card_id }, data: { card: whole, sequence: 2, uuid: "new" } }));

  const behaviors = [{ type: "callback", value: { token: "yes" } }];
  const button = { tag: "button", text: { tag: "plain_text", content: "Yes" }, type: "default", behaviors };
  await helper.send(chatId, { card: card("Deploy?", [button]) });
}

const eventDispatcher = new EventDispatcher(settings).register({
  // A failure must end the process, and the dispatcher would catch it.
  "im.message.receive_v1": (event) => void answer(/** @type {Parameters<typeof answer>[0]} */ (event)),
  /** @param {import("@larksuiteoapi/node-sdk").RawCardActionEvent} press */
  "card.action.trigger": (press) => ({ toast: { type: "info", content: JSON.stringify(press.action?.value) } }),
});
await new WSClient({ ...settings, onError: (error) => assert.fail(error) }).start({ eventDispatcher });
process.stdin.resume().on("end", () => process.exit());
